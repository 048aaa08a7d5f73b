//! Which rank runs which iterations of a loop, and whether there are enough ghost layers for them.
//!
//! Both follow from the range and the indices alone. So every rank reaches the same answer without a message, and a run
//! on one rank refuses the same loops.

use super::decomposition::{Axis, GlobalBox, ProcessGrid, RankPosition};
use super::launch::{AccessExtent, DistributedAccesses};
use crate::error::{Error, Result};
use crate::launch::request::Launch;
use crate::range::{Bounds, PerAxis, Region};
use dualview_compiler::analysis::{CoordinateRange, LinearIndex};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// A loop of fewer iterations than this ends before a thread has woken and its rim has been launched.
const LEAST_OVERLAPPED_ON_HOST: usize = 1 << 17;
const LEAST_OVERLAPPED_ON_GPU: usize = 1 << 22;

/// On the host, coming back to one end of a row costs as much as some 60 cells. So a row needs this many for each such end.
const LEAST_ROW_ON_HOST: usize = 1024;

/// Along the fastest axis a rim is at least this thick, so that its rows are whole cache lines.
const THINNEST_ROW: i128 = 8;

const SCATTER: &str = "only added to with `+=` or `-=` under `atomic`, in cells of one type of 32-bit or 64-bit number";

/// For each axis, whether a loop reads ghost cells below this rank's block, and above it.
pub(super) type StaleSides = PerAxis<[bool; 2]>;

/// The owner-computes rule for one loop: an iteration runs on the rank that owns the cell at its *owner index*. That is
/// the first cell that it writes, if it writes any.
pub(super) struct Ownership<'a> {
    grid: &'a ProcessGrid,
    bounds: &'a Bounds,
    /// The owner index along each axis, as a function of the loop's variables. `None` for an axis that is not cut.
    owner_indices: SmallVec<[Option<LinearIndex>; 3]>,
    /// Whether each rank runs a range of its own, whole, and may touch any cell that it holds.
    pub(super) is_local: bool,
    /// Whether it reads neighbours in a view that it writes, as a red-black sweep does. No one rank's part proves that free of races.
    pub(super) reads_what_it_writes: bool,
}

/// Whether the two indices differ by a constant.
fn moves_with(index: LinearIndex, other: LinearIndex) -> bool {
    index.scale == other.scale && (index.scale == 0 || index.variable == other.variable)
}

/// The greatest distance between a coordinate and the owner index, in either direction.
fn reach(span: &CoordinateRange, owner_index: LinearIndex, bounds: &Bounds) -> i128 {
    let below = if moves_with(span.low, owner_index) {
        owner_index.offset - span.low.offset
    } else {
        CoordinateRange::at(owner_index).last(bounds.positions()) - span.first(bounds.positions())
    };
    let above = if moves_with(span.high, owner_index) {
        span.high.offset - owner_index.offset
    } else {
        span.last(bounds.positions()) - CoordinateRange::at(owner_index).first(bounds.positions())
    };
    if span.is_empty() { 0 } else { below.max(above) }
}

impl<'a> Ownership<'a> {
    /// Returns `None` if no rank has an iteration.
    pub(super) fn of(
        grid: &'a ProcessGrid,
        launch: &Launch<'a>,
        views: &[DistributedAccesses<'_>],
    ) -> Result<Option<Self>> {
        let (ghosts, bounds) = (grid.ghosts as i128, launch.range);
        let is_local = grid.is_per_rank.load(Relaxed);
        let is_set =
            |view: &&DistributedAccesses<'_>| view.sums.is_none() && view.extents.iter().any(|extent| extent.writes);
        if let Some(view) = views.iter().find(is_set).filter(|_| is_local) {
            return Err(Error::invalid(format!(
                "loop {:?}: it writes view {:?}, but within `per_rank` a distributed view must be either only read, or {SCATTER}",
                launch.name,
                view.slice.id()
            )));
        }
        if !is_local && bounds.len()? == 0 {
            return Ok(None);
        }
        let mut reads_what_it_writes = false;
        let index = |(number, axis): (usize, &Axis)| {
            (!axis.is_whole && !is_local)
                .then(|| owner_index_of(launch, views, (number, axis), ghosts, &mut reads_what_it_writes))
                .transpose()
        };
        let owner_indices = grid.axes.iter().enumerate().map(index).collect::<Result<_>>()?;
        Ok(Some(Self { grid, bounds, owner_indices, is_local, reads_what_it_writes }))
    }

    /// A rank's iterations, if it has any.
    pub(super) fn part(&self, position: &RankPosition) -> Option<Bounds> {
        self.part_within(self.grid.axes.iter().zip(position).map(|(axis, &position)| axis.share(position)))
    }

    /// This rank's iterations, which may be none.
    pub(super) fn own_part(&self) -> Bounds {
        self.part(&self.grid.position).unwrap_or_else(|| {
            let mut empty = *self.bounds;
            empty.shape[0] = 0;
            empty
        })
    }

    /// Adds the sides on which some ghost cells lie. They are in their owner's indices, from which ours differ by `shift`.
    pub(super) fn note_ghosts(&self, cells: &Region, shift: &PerAxis<i128>, sides: &mut StaleSides) {
        for (number, (axis, &position)) in self.grid.axes.iter().zip(&self.grid.position).enumerate() {
            sides[number][0] |= cells.start[number] as i128 + shift[number] < axis.start(position);
            sides[number][1] |= cells.end[number] as i128 + shift[number] > axis.start(position + 1);
        }
    }

    /// Divides this rank's iterations into those that touch no ghost cell on these sides, and boxes of the rest. Returns
    /// `None` if that would cost more than it can hide. On the host, ghosts of this rank's own cells do not count.
    pub(super) fn interior_and_rim(&self, sides: &StaleSides, on_host: bool) -> Option<(Bounds, Vec<Bounds>)> {
        let (mut rest, Bounds { rank, layout, .. }) =
            (self.part(&self.grid.position).filter(|_| !self.is_local)?, *self.bounds);
        let inner = |(number, axis): (usize, &Axis)| {
            let is_fastest =
                self.owner_indices[number].is_some_and(|index| index.variable == layout.axis(rank - 1, rank));
            let (depth, position) =
                ((self.grid.ghosts as i128).max(if is_fastest { THINNEST_ROW } else { 0 }), self.grid.position[number]);
            let (share, [low, high]) =
                (axis.share(position), sides[number].map(|side| side && (axis.ranks > 1 || !on_host)));
            (if low { axis.start(position) + depth } else { share.start })..if high {
                axis.start(position + 1) - depth
            } else {
                share.end
            }
        };
        let interior = self.part_within(self.grid.axes.iter().enumerate().map(inner))?;
        let least = if on_host { LEAST_OVERLAPPED_ON_HOST } else { LEAST_OVERLAPPED_ON_GPU };
        (interior.len().ok()? >= least.max(rest.len().ok()? / 2)).then_some(())?;
        let mut rim = Vec::new();
        for axis in layout.axes(rank) {
            let ends = |bounds: &Bounds| [bounds.start[axis], bounds.start[axis] + bounds.shape[axis] as i128];
            let ([first, end], [inner_first, inner_end]) = (ends(&rest), ends(&interior));
            let strips = [first..inner_first, inner_end..end].into_iter().filter(|along| !along.is_empty());
            if on_host
                && Some(axis) == rest.fastest_axis()
                && rest.shape[axis] < strips.clone().count() * LEAST_ROW_ON_HOST
            {
                return None;
            }
            for along in strips {
                (rest.start[axis], rest.shape[axis]) = (along.start, (along.end - along.start) as usize);
                rim.push(rest);
            }
            (rest.start[axis], rest.shape[axis]) = (interior.start[axis], interior.shape[axis]);
        }
        Some((interior, rim))
    }

    /// The iterations whose owner index lies in a range along each axis, if there are any.
    fn part_within(&self, shares: impl Iterator<Item = Range<i128>>) -> Option<Bounds> {
        let mut part = *self.bounds;
        for (index, share) in self.owner_indices.iter().zip(shares) {
            match *index {
                None => {}
                Some(LinearIndex { scale: 0, offset, .. }) => share.contains(&offset).then_some(())?,
                Some(LinearIndex { variable, scale, offset }) => {
                    let first_at = |index: i128| -(offset - index).div_euclid(scale);
                    let start = part.start[variable].max(first_at(share.start));
                    let end = (part.start[variable] + part.shape[variable] as i128).min(first_at(share.end));
                    (start < end)
                        .then(|| (part.start[variable], part.shape[variable]) = (start, (end - start) as usize))?;
                }
            }
        }
        Some(part)
    }

    /// Whether an access can leave the cells that its rank owns.
    pub(super) fn leaves_owned_cells(&self, extent: &AccessExtent) -> bool {
        let leaves = |((index, span), axis): ((&Option<LinearIndex>, &Option<CoordinateRange>), &Axis)| {
            let Some((index, span)) = index.zip(*span) else { return false };
            let wraps = axis.is_periodic
                && (span.first(self.bounds.positions()) < 0
                    || span.last(self.bounds.positions()) >= axis.cells as i128);
            wraps || reach(&span, index, self.bounds) > 0
        };
        self.is_local || self.owner_indices.iter().zip(&extent.spans).zip(&self.grid.axes).any(leaves)
    }

    /// The cells that an access touches in some iterations, which may lie outside the view.
    pub(super) fn touched(&self, extent: &AccessExtent, iterations: &Bounds, shape: &PerAxis<usize>) -> GlobalBox {
        std::array::from_fn(|axis| match extent.spans.get(axis).copied().flatten() {
            // Another rank's range and captures are not known here.
            _ if self.is_local => -(self.grid.ghosts as i128)..(shape[axis] + self.grid.ghosts) as i128,
            Some(span) if span.is_empty() => 0..0,
            Some(span) => span.first(iterations.positions())..span.last(iterations.positions()) + 1,
            None => 0..shape[axis] as i128,
        })
    }
}

/// Chooses the owner index along one axis, and refuses a loop that the ghost layers cannot serve.
fn owner_index_of(
    launch: &Launch<'_>,
    views: &[DistributedAccesses<'_>],
    (axis, cut): (usize, &Axis),
    ghosts: i128,
    reads_what_it_writes: &mut bool,
) -> Result<LinearIndex> {
    let refuse = |view: &DistributedAccesses<'_>, problem: String| {
        Error::invalid(format!("loop {:?}: on axis {axis} of view {:?}, {problem}", launch.name, view.slice.id()))
    };
    let mut spans = SmallVec::<[_; 32]>::new();
    for (view, extent) in views.iter().flat_map(|view| view.extents.iter().map(move |extent| (view, extent))) {
        let free = || {
            refuse(view, "an index could be anything: use a loop variable ± a constant, keep the axis whole, or launch a rank's own particles within `per_rank`".into())
        };
        spans.push((view, extent.writes, extent.spans[axis].ok_or_else(free)?));
    }
    let Some(&(_, writes, first_span)) = spans.iter().find(|(_, writes, _)| *writes).or(spans.first()) else {
        return Err(Error::invalid(format!(
            "loop {:?}: it indexes no distributed view, so no rank owns an iteration",
            launch.name
        )));
    };
    let widest = |owner_index| {
        let reaches = spans.iter().map(|(view, _, span)| (reach(span, owner_index, launch.range), *view));
        reaches.max_by_key(|&(reach, _)| reach).expect("there is a first span")
    };
    let (first, Bounds { origin, steps, .. }) = (first_span.low, launch.range);
    let offset = first.scale / i128::from(steps[first.variable]) * origin[first.variable];
    let centred = if first.scale > 0 { LinearIndex { offset, ..first } } else { first };
    // A loop that writes prefers its first written cell, and one that only reads its own index.
    let choices = if writes { [first, centred] } else { [centred, first] };
    let Some(owner_index) = choices.into_iter().find(|&choice| widest(choice).0 <= ghosts) else {
        let (reach, view) = widest(first);
        return Err(refuse(
            view,
            format!("the stencil reaches {reach} cells, but there are {ghosts} layers of ghosts"),
        ));
    };
    // If the owner index varies with the iteration, no two ranks may write the same cell, unless they add to it.
    for &(view, _, written) in spans.iter().filter(|(_, writes, _)| *writes && owner_index.scale > 0) {
        let is_that_cell = |span: &CoordinateRange| {
            span.low == written.low && span.high == span.low && moves_with(span.low, owner_index)
        };
        for (_, writes, _) in spans
            .iter()
            .filter(|(other, _, span)| std::ptr::eq(*other, view) && view.sums.is_none() && !is_that_cell(span))
        {
            if *writes || view.is_atomic || written.low != owner_index {
                let rule = format!(
                    "a view may be written at only one offset, and not in tiles, unless it is {SCATTER}; to read its neighbours \
                    too, write the first view at the same index"
                );
                return Err(refuse(view, rule));
            }
            *reads_what_it_writes = true;
        }
        let moving =
            if view.sums.is_some() { CoordinateRange { low: owner_index, high: owner_index } } else { written };
        if cut.is_periodic
            && moving.last(launch.range.positions()) - moving.first(launch.range.positions()) >= cut.cells as i128
        {
            return Err(refuse(view, "the writes go more than once round the period".into()));
        }
    }
    Ok(owner_index)
}
