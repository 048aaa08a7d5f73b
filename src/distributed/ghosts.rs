//! Which ghost cells of a distributed view are up to date, and which a loop must exchange.
//!
//! Both ends of a link keep the same record of up-to-date cells, in the owner's indices, and change it in the same way
//! at every loop. So each knows what the other needs, and no request is ever sent.

use super::communicator::CommState;
use super::decomposition::{GlobalBox, Link, ProcessGrid, overlap};
use super::launch::{AccessExtent, DistributedAccesses};
use super::ownership::{Ownership, StaleSides};
use crate::coherence::CellSet;
use crate::error::Result;
use crate::launch::request::Subdomain;
use crate::range::{Bounds, MAX_RANK, PerAxis, Region};
use parking_lot::Mutex;
use std::sync::Arc;

/// A record with more boxes than this is cleared, which only costs an extra exchange.
const MOST_BOXES: usize = 64;

/// The part of a distributed view that does not depend on its element type.
pub(super) struct Ghosts {
    pub(super) grid: Arc<ProcessGrid>,
    pub(super) subdomain: Subdomain,
    /// Identifies the view. It is equal on every rank, since making a view is collective.
    pub(super) serial: u64,
    /// For each link, two sets of up-to-date ghost cells: the peer's copies of this rank's cells, and this rank's
    /// copies of the peer's.
    up_to_date: Mutex<Vec<[CellSet; 2]>>,
}

/// For each link, the boxes to exchange, in their owners' indices: those that this rank owns, and those that the peer
/// owns.
pub(super) type BoxesByLink = Vec<[Vec<Region>; 2]>;

impl Ghosts {
    /// Agrees with the other ranks that the view can be made, and on its serial number.
    pub(super) fn new(
        grid: &Arc<ProcessGrid>,
        state: &mut CommState,
        subdomain: Subdomain,
        operation: String,
        outcome: Result<()>,
    ) -> Result<Self> {
        let own = outcome.map(|()| vec![state.views_made]);
        let serial = grid.group.agree(state, operation, own, &|a, b| Ok(vec![a[0].max(b[0])]))?[0];
        state.views_made = serial + 1;
        Ok(Self {
            up_to_date: Mutex::new(vec![Default::default(); grid.links.len()]),
            grid: Arc::clone(grid),
            subdomain,
            serial,
        })
    }

    /// [`Self::new`] for a copy of this view, whose ghost cells are as up to date as these.
    pub(super) fn duplicate(&self, state: &mut CommState, outcome: Result<()>) -> Result<Self> {
        let new = Self::new(&self.grid, state, self.subdomain, self.operation("cloning"), outcome)?;
        Ok(Self { up_to_date: Mutex::new(self.up_to_date.lock().clone()), ..new })
    }

    pub(super) fn operation(&self, action: &str) -> String {
        self.grid.operation(format_args!("{action} distributed view number {}", self.serial))
    }

    /// Marks all ghost cells as stale.
    pub(super) fn forget(&mut self) {
        self.up_to_date.get_mut().fill(Default::default());
    }

    /// For each link, the cells of this rank that the peer's iterations access, and the peer's cells that this rank's
    /// iterations access. `keep` is given each box, with the link's number and 0 or 1 for those two cases, and appends
    /// what is to be exchanged.
    fn boxes_by_link(
        &self,
        ownership: &Ownership<'_>,
        extents: &[&AccessExtent],
        mut keep: impl FnMut(usize, usize, Region, &mut Vec<Region>),
    ) -> BoxesByLink {
        let Self { grid, subdomain: Subdomain { shape, .. }, .. } = self;
        let side = |position: &super::decomposition::RankPosition| {
            (ownership.part(position), grid.stored(position, shape), grid.owned(position, shape))
        };
        let ours = side(&grid.position);
        let link_boxes = |(number, link): (usize, &Link)| {
            let theirs = side(&link.position);
            let ends = [(0, &theirs, &ours.2, link.shift), (1, &ours, &theirs.2, link.shift.map(|shift| -shift))];
            ends.map(|(end, (part, stored, _), owned, shift): (_, &(Option<Bounds>, GlobalBox, GlobalBox), _, _)| {
                let (mut boxes, stored) = (Vec::new(), overlap(stored, &shift, owned));
                for (extent, part) in extents.iter().filter_map(|extent| Some((extent, part.as_ref()?))) {
                    let cells = overlap(&ownership.touched(extent, part, shape), &shift, owned).intersection(&stored);
                    if !cells.is_empty() {
                        keep(number, end, cells, &mut boxes);
                    }
                }
                boxes
            })
        };
        grid.links.iter().enumerate().map(link_boxes).collect()
    }

    /// Before a loop: the ghost cells that it needs and that are stale, which from now on count as up to date. `sides` is told
    /// where any that it needs lie.
    pub(super) fn take_stale(
        &self,
        view: &DistributedAccesses<'_>,
        ownership: &Ownership<'_>,
        sides: &mut StaleSides,
    ) -> Option<BoxesByLink> {
        let is_needed = |extent: &&AccessExtent| {
            !(extent.overwrites && extent.spans.iter().all(Option::is_some)) && ownership.leaves_owned_cells(extent)
        };
        let (extents, mut up_to_date) = (Vec::from_iter(view.extents.iter().filter(is_needed)), self.up_to_date.lock());
        let stale_among = |link: usize, end: usize, cells: Region, stale: &mut Vec<Region>| {
            if end == 1 {
                ownership.note_ghosts(&cells, &self.grid.links[link].shift, sides);
            }
            let (up_to_date, mut wanted) = (&mut up_to_date[link][end], CellSet::default());
            wanted.insert(&cells);
            up_to_date.within(&[cells]).boxes().iter().for_each(|held| wanted.remove(held));
            wanted.boxes().iter().for_each(|cells| up_to_date.insert(cells));
            stale.extend(wanted.boxes());
        };
        (!extents.is_empty()).then(|| self.boxes_by_link(ownership, &extents, stale_among))
    }

    /// After a loop: marks all ghost copies of the cells that it wrote as stale.
    pub(super) fn forget_written(&self, view: &DistributedAccesses<'_>, ownership: &Ownership<'_>, range: &Bounds) {
        let shape = &self.subdomain.shape;
        for extent in view.extents.iter().filter(|extent| extent.writes) {
            let mut cells = ownership.touched(extent, range, shape);
            for (along, axis) in cells.iter_mut().zip(&self.grid.axes) {
                if axis.is_periodic && (along.start < 0 || along.end > axis.cells as i128) {
                    *along = 0..axis.cells as i128;
                }
            }
            let cells = overlap(&cells, &[0; MAX_RANK], &shape.map(|len| 0..len as i128));
            for record in self.up_to_date.lock().iter_mut().flatten() {
                record.remove(&cells);
                if record.len() > MOST_BOXES {
                    *record = CellSet::default();
                }
            }
        }
    }

    /// The ghost cells that a loop writes, which go to their owners.
    pub(super) fn written_beyond(
        &self,
        view: &DistributedAccesses<'_>,
        ownership: &Ownership<'_>,
    ) -> Option<BoxesByLink> {
        let extents =
            Vec::from_iter(view.extents.iter().filter(|extent| extent.writes && ownership.leaves_owned_cells(extent)));
        (!extents.is_empty()).then(|| self.boxes_by_link(ownership, &extents, |_, _, cells, boxes| boxes.push(cells)))
    }

    /// The ghost cells that a loop adds to, each just once.
    pub(super) fn summed_into(&self, view: &DistributedAccesses<'_>, ownership: &Ownership<'_>) -> BoxesByLink {
        let disjoint = |boxes: Vec<Region>| {
            let mut cells = CellSet::default();
            boxes.iter().for_each(|region| cells.insert(region));
            cells.boxes()
        };
        self.written_beyond(view, ownership).into_iter().flatten().map(|pair| pair.map(disjoint)).collect()
    }

    pub(super) fn in_subdomain(&self, cells: &Region, shift: &PerAxis<i128>) -> Region {
        let moved = |index: &PerAxis<usize>| {
            std::array::from_fn(|axis| {
                (index[axis] as i128 + shift[axis] - i128::from(self.subdomain.origin[axis])) as usize
            })
        };
        Region { start: moved(&cells.start), end: moved(&cells.end) }
    }
}
