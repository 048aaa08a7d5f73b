//! What one loop needs of another.

use super::Boundary;
use crate::range::{Layout, PerAxis, Region};

/// Loops whose indices are further than this from zero run alone.
const FURTHEST_INDEX: i128 = 1 << 40;

/// An index as a [`Region`] holds it. That has no sign, so zero lies far up.
pub(in crate::launch::fusion) fn position(index: i128) -> Option<usize> {
    (index.abs() < FURTHEST_INDEX).then(|| (index + 2 * FURTHEST_INDEX) as usize)
}

#[derive(Clone, Debug)]
pub(in crate::launch::fusion) struct Loop {
    pub(in crate::launch::fusion) rank: usize,
    pub(in crate::launch::fusion) layout: Layout,
    /// The [`position`]s that it runs over.
    pub(in crate::launch::fusion) range: Region,
    pub(in crate::launch::fusion) accesses: Vec<Access>,
    pub(in crate::launch::fusion) reduces: bool,
    /// A rough count of the operations in one iteration.
    pub(in crate::launch::fusion) weight: usize,
    /// Whether it has a kernel that can fault.
    pub(in crate::launch::fusion) can_fault: bool,
    /// The size of its kernel's arguments, or of its body's closure.
    pub(in crate::launch::fusion) argument_bytes: usize,
    /// Whether its kernel covers the range in a way that other loops cannot share.
    pub(in crate::launch::fusion) has_own_mapping: bool,
    /// Why it must run alone, if it must.
    pub(in crate::launch::fusion) obstacle: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub(in crate::launch::fusion) struct Access {
    /// Views with the same number name the same cells by the same indices.
    pub(in crate::launch::fusion) view: usize,
    /// Slices of one view have the same storage.
    pub(in crate::launch::fusion) storage: usize,
    /// A storage box around the cells.
    pub(in crate::launch::fusion) cells: Region,
    pub(in crate::launch::fusion) cell_bytes: usize,
    pub(in crate::launch::fusion) writes: bool,
    /// Whether it assigns all of `cells`, and reads none of them first.
    pub(in crate::launch::fusion) overwrites: bool,
    /// For each depth of the range, the coordinate that follows it.
    pub(in crate::launch::fusion) offsets: PerAxis<Option<Offsets>>,
    /// Whether the view has just the range's axes, each of which follows its own.
    pub(in crate::launch::fusion) is_aligned: bool,
}

/// A coordinate that is the loop's index plus anything from `low` to `high`.
#[derive(Clone, Copy, Debug)]
pub(in crate::launch::fusion) struct Offsets {
    /// The view's axis.
    pub(in crate::launch::fusion) axis: usize,
    pub(in crate::launch::fusion) low: i32,
    pub(in crate::launch::fusion) high: i32,
}

impl Access {
    pub(super) fn bytes(&self) -> usize {
        self.cells.len() * self.cell_bytes
    }

    /// An iteration `n` of this access can only share a cell with the iterations `n + low..=n + high` of the earlier one.
    pub(super) fn distance_to(&self, earlier: &Self, depth: usize) -> Option<(i32, i32)> {
        let (ours, theirs) = (self.offsets[depth]?, earlier.offsets[depth]?);
        (self.view == earlier.view && ours.axis == theirs.axis)
            .then(|| (ours.low - theirs.high, ours.high - theirs.low))
    }

    /// Whether only iterations with the same index can share a cell.
    pub(super) fn is_pointwise_with(&self, earlier: &Self, rank: usize) -> bool {
        (0..rank).all(|depth| self.distance_to(earlier, depth) == Some((0, 0)))
    }
}

impl Loop {
    /// The pairs of one of its accesses and one of an earlier loop's whose order matters.
    pub(super) fn dependences_on<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = (&'a Access, &'a Access)> {
        let pairs = self.accesses.iter().flat_map(|ours| earlier.accesses.iter().map(move |theirs| (ours, theirs)));
        pairs.filter(|(a, b)| a.storage == b.storage && (a.writes || b.writes) && a.cells.overlaps(&b.cells))
    }

    /// What no back end can fuse.
    pub(super) fn check_after(&self, previous: &Self) -> Result<(), Boundary> {
        let reason = match previous.obstacle.or(self.obstacle) {
            Some(obstacle) => obstacle,
            None if previous.reduces => "a reduction ends its group",
            None if (self.rank, self.layout) != (previous.rank, previous.layout) => {
                "the ranges differ in rank or layout"
            }
            None => return Ok(()),
        };
        Err(Boundary::Because(reason))
    }
}

pub(super) const OUTSIDE_REDUCTION: Boundary =
    Boundary::Because("a reduction keeps its own range, which does not hold the others");

/// The size of the cells that the loops use.
pub(super) fn bytes_of(loops: &[Loop]) -> usize {
    let mut storages = Vec::<(usize, Region, usize)>::new();
    for access in loops.iter().flat_map(|it| &it.accesses) {
        match storages.iter_mut().find(|(storage, ..)| *storage == access.storage) {
            Some((_, cells, _)) => *cells = cells.hull(&access.cells),
            None => storages.push((access.storage, access.cells, access.cell_bytes)),
        }
    }
    // An index that could be anything declares far more than a short loop can touch.
    let touches = loops.iter().fold(0, |most, it| it.range.len().saturating_mul(it.weight).max(most));
    storages.iter().fold(0, |sum, (_, cells, bytes)| sum.saturating_add(cells.len().min(touches) * bytes))
}

/// Whether nothing will read what an access stores: the `later` loops overwrite it first, or leave it in a dropped view.
pub(super) fn is_dead(store: &Access, later: &[Loop], is_dropped: bool) -> bool {
    /// Finding out must stay cheap.
    const MOST_PIECES: usize = 32;
    let mut pieces = Vec::from([store.cells]);
    for next in later {
        let accesses = || next.accesses.iter().filter(|access| access.storage == store.storage);
        if accesses().any(|access| !access.overwrites && pieces.iter().any(|piece| piece.overlaps(&access.cells))) {
            return false;
        }
        for access in accesses().filter(|access| access.overwrites) {
            std::mem::take(&mut pieces)
                .iter()
                .for_each(|piece| piece.subtract(&access.cells, |rest| pieces.push(rest)));
        }
        if pieces.is_empty() || pieces.len() > MOST_PIECES {
            return pieces.is_empty();
        }
    }
    is_dropped
}
