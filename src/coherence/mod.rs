//! Which side holds the newest value of each cell. Pure logic: no memory is touched here.
//!
//! A cell is newest on the host, newest on the device, or the same on both. A cell that still holds the zero it was
//! made with counts as the same on both, since either mirror is zeroed when it is allocated.

mod box_tree;
mod cell_set;
mod streams;

pub(crate) use cell_set::CellSet;
pub(crate) use streams::StreamOrder;

use crate::range::Region;

/// A set of boxes that would grow past this length is shortened by transferring its cells.
const MAX_BOXES: usize = 64;

/// One of the two mirrors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Host,
    Device,
}

impl Side {
    pub(crate) const BOTH: [Self; 2] = [Self::Host, Self::Device];

    pub(crate) fn other(self) -> Self {
        match self {
            Self::Host => Self::Device,
            Self::Device => Self::Host,
        }
    }
}

/// The state of every cell of one view. The two sets never overlap.
#[derive(Clone, Debug, Default)]
pub(crate) struct Coherence {
    newest: [CellSet; 2],
}

/// A transfer that has been planned and not yet recorded.
#[derive(Debug)]
pub(crate) struct SyncPlan {
    to: Side,
    /// The cells to copy: those of `synced` that are stale on `to`.
    pub(crate) cells: Vec<Region>,
    /// The boxes that are current on `to` once the copy is made.
    synced: Vec<Region>,
}

impl Coherence {
    /// The cells whose newest value is on `side` alone.
    #[inline]
    pub(crate) fn newest_on(&self, side: Side) -> &CellSet {
        &self.newest[side as usize]
    }

    /// Plans the copy that makes `wanted` current on `to`, or returns `None` if it is current already.
    ///
    /// `borrowed` is every cell that the caller has borrowed. If copying only `wanted` would leave too many boxes, the
    /// plan takes all of `borrowed`. It takes nothing beyond that, because another thread may be writing there.
    pub(crate) fn plan(&self, to: Side, wanted: &[Region], borrowed: &[Region]) -> Option<SyncPlan> {
        let stale = self.newest_on(to.other());
        if !stale.overlaps(wanted) {
            return None;
        }
        let leaves_few_boxes = || {
            let mut rest = stale.clone();
            wanted.iter().for_each(|region| rest.remove(region));
            rest.len() <= MAX_BOXES
        };
        let synced = if stale.len() <= MAX_BOXES && leaves_few_boxes() { wanted } else { borrowed };
        Some(SyncPlan { to, cells: stale.within(synced).boxes(), synced: synced.into() })
    }

    /// Whether so many boxes are newest on `side` that they should be synced.
    #[inline]
    pub(crate) fn has_too_many_boxes(&self, side: Side) -> bool {
        self.newest_on(side).len() > MAX_BOXES
    }

    /// Records that a planned copy was made.
    pub(crate) fn complete(&mut self, sync: SyncPlan) {
        sync.synced.iter().for_each(|region| self.newest[sync.to.other() as usize].remove(region));
    }

    /// Records that `cells` were written on `side`.
    pub(crate) fn write(&mut self, side: Side, cells: &[Region]) {
        for region in cells {
            if !self.newest_on(side).covers(region) {
                self.newest[side.other() as usize].remove(region);
                self.newest[side as usize].insert(region);
            }
        }
    }

    /// The state of a new view that holds a copy of the cells in `kept`, at the same indices.
    pub(crate) fn restricted_to(&self, kept: &Region) -> Self {
        Self { newest: self.newest.each_ref().map(|set| set.within(&[*kept])) }
    }
}
