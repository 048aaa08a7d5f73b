//! What the ranks need to know of a loop over distributed views.

use crate::element::Primitive;
use crate::error::Result;
use crate::launch::request::{ClauseKind, DeclaredView, Distribution, Launch};
use crate::launch::with_coordinates;
use crate::view::ErasedSlice;
use dualview_compiler::analysis::{Access, Affine, Analysis, CoordinateRange};
use smallvec::SmallVec;

/// Combines the encoded results of a lower rank and a higher one.
pub(super) type Merge<'a> = &'a dyn Fn(&[u64], &[u64]) -> Result<Vec<u64>>;

/// All of a loop's accesses to one distributed view.
pub(super) struct DistributedAccesses<'a> {
    pub(super) owner: &'a dyn Distribution,
    pub(super) slice: &'a ErasedSlice,
    pub(super) extents: SmallVec<[AccessExtent; 1]>,
    pub(super) is_atomic: bool,
    /// The type of the numbers that make up its cells, if the loop only adds to them under `atomic`.
    pub(super) sums: Option<Primitive>,
}

/// The range of cells that one indexing expression covers, with its constants evaluated.
pub(super) struct AccessExtent {
    /// The range of each coordinate, or `None` for one that could be anything.
    pub(super) spans: SmallVec<[Option<CoordinateRange>; 3]>,
    pub(super) writes: bool,
    pub(super) overwrites: bool,
}

pub(super) fn distributed_accesses<'a>(launch: &Launch<'a>, analysis: &Analysis) -> Vec<DistributedAccesses<'a>> {
    with_coordinates(analysis, launch, |coordinates| {
        // The same on every rank: the whole view, and room for its ghosts.
        let span = |access: &Access, (axis, values): (usize, &Affine)| {
            let extent = launch.views[access.view].distribution?.subdomain().shape[axis] as i128;
            let may_wrap = !values.is_exact() && values.may_wrap_into(-extent..=2 * extent);
            CoordinateRange::around(values, launch.range.positions()).filter(|_| !may_wrap)
        };
        let extent_of = |access: &Access| AccessExtent {
            spans: coordinates.values_of(access).enumerate().map(|coordinate| span(access, coordinate)).collect(),
            writes: access.writes,
            overwrites: coordinates.overwrites(access),
        };
        let shared = |(number, view): (usize, &DeclaredView<'a>)| {
            let accesses = || analysis.accesses.iter().filter(|access| access.view == number);
            let is_atomic = view.kind == ClauseKind::Atomic;
            let is_summed = is_atomic && accesses().all(|access| access.only_accumulates);
            let sums = is_summed.then(|| analysis.cell_types[number].only_primitive()).flatten();
            Some(DistributedAccesses {
                owner: view.distribution?,
                slice: view.slice,
                extents: accesses().map(extent_of).collect(),
                is_atomic,
                sums: sums.filter(|ty| ty.size() >= 4),
            })
        };
        launch.views.iter().enumerate().filter_map(shared).collect()
    })
}
