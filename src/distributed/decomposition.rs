//! Domain decomposition: which rank owns which cells. It is all arithmetic, so any rank can work it out for any other.

use super::{Blocks, Communicator};
use crate::error::{Error, Result};
use crate::range::{Bounds, MAX_RANK, PerAxis, Region, trim};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// A box in global indices. On a periodic axis they may lie outside the view.
pub(super) type GlobalBox = PerAxis<Range<i128>>;

/// A grid cut into a block for each rank. All distributed views in one loop share one. It is a cheap handle.
///
/// Blocks differ by at most one cell along an axis. If there are more ranks along it than cells, the last have no block.
///
/// ```no_run
/// # use dualview::{distributed::*, prelude::*};
/// # let world = Communicator::world()?;
/// let grid = Decomposition::new(&world, Blocks::new([64, 64]))?;
/// let pressure = DistributedView::<f64, 2>::zeros("pressure", &grid, [64, 64])?;
/// let velocity = DistributedView::<f64, 3>::zeros("velocity", &grid, [64, 64, 2])?;
/// # Ok::<(), dualview::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Decomposition<const N: usize>(pub(super) Arc<ProcessGrid>);

/// A [`Decomposition`] with its number of axes erased.
#[derive(Debug)]
pub(super) struct ProcessGrid {
    pub(super) group: Communicator,
    pub(super) axes: Vec<Axis>,
    pub(super) ghosts: usize,
    pub(super) position: RankPosition,
    /// Sorted by peer, and then by shift.
    pub(super) links: Vec<Link>,
    /// A hash of the ranges of all loops so far, which must be equal on every rank.
    history: AtomicU64,
    /// Whether [`Decomposition::per_rank`] is under way.
    pub(super) is_per_rank: AtomicBool,
}

/// A rank's number along each axis.
pub(super) type RankPosition = PerAxis<usize>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub(super) cells: usize,
    pub(super) ranks: usize,
    pub(super) is_periodic: bool,
    /// Whether the axis is never cut, however many ranks there are.
    pub(super) is_whole: bool,
}

/// A neighbouring block that this rank's ghost cells reach. Its rank has the matching link back, with the opposite
/// shift.
#[derive(Debug)]
pub(super) struct Link {
    pub(super) peer: usize,
    pub(super) position: RankPosition,
    /// What is added to the peer's indices to give this rank's: a whole number of periods on each axis.
    pub(super) shift: PerAxis<i128>,
}

impl Axis {
    pub(super) fn start(&self, position: usize) -> i128 {
        (position * (self.cells / self.ranks) + position.min(self.cells % self.ranks)) as i128
    }

    /// The indices that a rank owns along this axis. The first and last rank also own everything beyond the grid's
    /// ends.
    pub(super) fn share(&self, position: usize) -> Range<i128> {
        const FAR: i128 = 1 << 100;
        match self.ranks.min(self.cells) {
            used if position >= used => 0..0,
            used => {
                (if position == 0 { -FAR } else { self.start(position) })..if position + 1 == used {
                    FAR
                } else {
                    self.start(position + 1)
                }
            }
        }
    }

    /// The positions and shifts of the blocks within `ghosts` cells of a block, itself included.
    fn near(&self, position: usize, ghosts: i128) -> Vec<(usize, i128)> {
        let (used, period) = (self.ranks.min(self.cells) as i128, self.cells as i128);
        let image = |step: i128| {
            let (turns, position) =
                ((position as i128 + step).div_euclid(used), (position as i128 + step).rem_euclid(used) as usize);
            (self.is_periodic || turns == 0).then_some((position, turns * period))
        };
        let is_near = |&(other, shift): &(usize, i128)| {
            self.start(other) + shift < self.start(position + 1) + ghosts
                && self.start(other + 1) + shift > self.start(position) - ghosts
        };
        let outward = |direction: i128| (1..).map_while(move |steps| image(direction * steps)).take_while(is_near);
        if position as i128 >= used {
            Vec::new()
        } else {
            outward(-1).chain([(position, 0)]).chain(outward(1)).collect()
        }
    }
}

impl<const N: usize> Decomposition<N> {
    /// Cuts a grid among the ranks of a group. It is collective.
    ///
    /// ```no_run
    /// # use dualview::{distributed::*, prelude::*};
    /// # let world = Communicator::world()?;
    /// let slabs = Decomposition::new(&world, Blocks::new([64, 64]).with_ranks([0, 1]))?;
    /// assert_eq!(slabs.ranks(), [world.size(), 1]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the grid has no cells, the ranks cannot be arranged as asked, there are more ghost layers
    ///   than a periodic axis has cells, or the ranks ask for different blocks.
    #[doc = crate::error::common_errors!(collective)]
    pub fn new(group: &Communicator, blocks: Blocks<N>) -> Result<Self> {
        const { assert!(0 < N && N <= MAX_RANK, "a grid has 1 to 8 axes") };
        let Blocks { cells, ghosts, periodic, ranks: given } = blocks;
        group.agree_on_success(format!("{blocks:?}"), Ok(()))?;
        if cells.iter().any(|&along| along == 0 || along > isize::MAX as usize) {
            return Err(Error::invalid(format!("a grid of {cells:?} cells cannot be cut")));
        }
        if let Some(axis) = (0..N).find(|&axis| periodic[axis] && ghosts > cells[axis]) {
            return Err(Error::invalid(format!(
                "{ghosts} ghosts go more than once round the {} cells of axis {axis}",
                cells[axis]
            )));
        }
        let ranks = blocks.arrange(group.size())?;
        let axis = |n: usize| Axis {
            cells: cells[n],
            ranks: ranks[n],
            is_periodic: periodic[n],
            is_whole: given[n] == 1 && !periodic[n],
        };
        let mut grid = ProcessGrid {
            group: group.clone(),
            axes: (0..N).map(axis).collect(),
            ghosts,
            position: [0; MAX_RANK],
            links: Vec::new(),
            history: AtomicU64::new(0),
            is_per_rank: AtomicBool::new(false),
        };
        grid.position = grid.position_of(group.rank());
        grid.links = grid.find_links();
        Ok(Self(Arc::new(grid)))
    }

    /// The ranks that share the grid.
    pub fn communicator(&self) -> &Communicator {
        &self.0.group
    }

    /// The number of ranks along each axis. They are numbered with the last axis fastest.
    pub fn ranks(&self) -> [usize; N] {
        std::array::from_fn(|axis| self.0.axes[axis].ranks)
    }

    /// Calls `launch`, in which each rank runs the whole of a range of its own, such as that of its particles. Every rank must
    /// launch the same loops.
    ///
    /// They may read any cell of the rank's block and ghosts, and add to those with `+=` or `-=` under `atomic`. What is
    /// added to a ghost reaches its owner. Across a periodic edge, a ghost's index is not wrapped. Any other cell is a fault.
    ///
    /// ```no_run
    /// # use dualview::{distributed::*, prelude::*};
    /// # let world = Communicator::world()?;
    /// # let exec = world.exec()?;
    /// let grid = Decomposition::new(&world, Blocks::new([64]))?;
    /// let mut charge = DistributedView::<f64, 1>::zeros("charge", &grid, [64])?;
    /// let [block] = charge.block();
    /// let cells = DualView::from_vec("cells", [block.len()], block.collect())?;
    /// grid.per_rank(|| parallel_for!(&exec, 0..cells.len(), read(cells), atomic(charge), |n| charge[cells[n]] += 1.0))?;
    /// # Ok::<(), dualview::Error>(())
    /// ```
    pub fn per_rank<R>(&self, launch: impl FnOnce() -> R) -> R {
        struct Restore<'a>(&'a AtomicBool, bool);
        impl Drop for Restore<'_> {
            fn drop(&mut self) {
                self.0.store(self.1, Relaxed);
            }
        }
        let _restore = Restore(&self.0.is_per_rank, self.0.is_per_rank.swap(true, Relaxed));
        launch()
    }
}

impl ProcessGrid {
    pub(super) fn note_loop(&self, bounds: &Bounds) {
        let Bounds { rank, start, shape, origin, steps, colour, .. } = *bounds;
        let along = |axis: usize| [start[axis] as u64, shape[axis] as u64, origin[axis] as u64, steps[axis]];
        let words = (0..rank).flat_map(along).chain(colour.map(u64::from));
        let hash = |seed, word: u64| xxhash_rust::xxh3::xxh3_64_with_seed(&word.to_le_bytes(), seed);
        self.history.store(words.fold(self.history.load(Relaxed), hash), Relaxed);
    }

    /// Describes a collective call, together with the loops that led to it. The ranks compare these descriptions.
    pub(super) fn operation(&self, call: std::fmt::Arguments<'_>) -> String {
        format!("{call} after loops whose ranges hash to {:x}", self.history.load(Relaxed))
    }

    pub(super) fn position_of(&self, mut rank: usize) -> RankPosition {
        let mut position = [0; MAX_RANK];
        for (along, axis) in position.iter_mut().zip(&self.axes).rev() {
            (*along, rank) = (rank % axis.ranks, rank / axis.ranks);
        }
        position
    }

    fn find_links(&self) -> Vec<Link> {
        let mut links = vec![Link { peer: 0, position: [0; MAX_RANK], shift: [0; MAX_RANK] }];
        for (number, axis) in self.axes.iter().enumerate() {
            let near = axis.near(self.position[number], self.ghosts as i128);
            let extended = |Link { peer, mut position, mut shift }| {
                near.iter().map(move |&near| {
                    (position[number], shift[number]) = near;
                    Link { peer: peer * axis.ranks + near.0, position, shift }
                })
            };
            links = links.into_iter().flat_map(extended).collect();
        }
        links.retain(|link| link.peer != self.group.rank() || link.shift != [0; MAX_RANK]);
        links.sort_by_key(|link| (link.peer, link.shift));
        links
    }

    /// The cells that a rank owns of a view, and `margin` more on each side as far as there are any.
    fn block(&self, position: &RankPosition, shape: &PerAxis<usize>, margin: usize) -> GlobalBox {
        let is_idle = self.axes.iter().zip(position).any(|(axis, &position)| axis.share(position).is_empty());
        std::array::from_fn(|number| match self.axes.get(number) {
            None => 0..shape[number] as i128,
            Some(_) if is_idle => 0..0,
            Some(axis) => {
                let (share, margin, extent) = (axis.share(position[number]), margin as i128, shape[number] as i128);
                let beyond = if axis.is_periodic { margin } else { 0 };
                let clip = |index: i128| index.clamp(-beyond, extent + beyond);
                clip(share.start - margin)..clip(share.end + margin)
            }
        })
    }

    pub(super) fn owned(&self, position: &RankPosition, shape: &PerAxis<usize>) -> GlobalBox {
        self.block(position, shape, 0)
    }

    /// The cells that a rank stores: those that it owns, and its ghost cells.
    pub(super) fn stored(&self, position: &RankPosition, shape: &PerAxis<usize>) -> GlobalBox {
        self.block(position, shape, self.ghosts)
    }
}

/// The cells of `within` that are in `cells` once `shift` is added to those. `within` has no negative index.
pub(super) fn overlap(cells: &GlobalBox, shift: &PerAxis<i128>, within: &GlobalBox) -> Region {
    let clip = |index: i128, axis: usize| (index + shift[axis]).clamp(within[axis].start, within[axis].end) as usize;
    Region {
        start: std::array::from_fn(|axis| clip(cells[axis].start, axis)),
        end: std::array::from_fn(|axis| clip(cells[axis].end.max(cells[axis].start), axis)),
    }
}

/// The first `N` axes of cells that have no negative index.
pub(super) fn ranges<const N: usize>(cells: &Region) -> [Range<usize>; N] {
    let (start, end): ([_; N], [_; N]) = (trim(&cells.start), trim(&cells.end));
    std::array::from_fn(|axis| start[axis]..end[axis])
}
