//! When a kernel adds up part of a scatter before it touches the view. `compiler/kernels/scatter.h` is the other half.

use crate::device::gpu::BLOCK_THREADS;
use crate::launch::plan::Plan;
use crate::launch::request::Launch;

/// A shorter loop takes no longer than its launch, however its additions collide.
const FEWEST_ITERATIONS: usize = 1 << 14;
/// The shared memory for bins that still lets a multiprocessor hold all the blocks that it can run.
const BIN_BYTES: usize = 16 << 10;
/// About as many blocks as a card runs at once each add their bins to the view.
const ITERATIONS_PER_BIN: usize = 256;

/// The threads of a team or a scan wait for each other, so those keep to plain atomics.
fn applies(launch: &Launch<'_>, plan: &Plan) -> bool {
    !plan.analysis.sums.is_empty()
        && plan.iterations >= FEWEST_ITERATIONS
        && !launch.site.has_teams
        && launch.scan.is_none()
}

pub(super) fn combines_sums(launch: &Launch<'_>, plan: &Plan) -> bool {
    applies(launch, plan) && plan.footprint.has_collisions
}

/// The length of each block's private copy of a view, or 0. It is rounded up, so that views of like sizes share a kernel.
pub(super) fn bins(launch: &Launch<'_>, plan: &Plan, view: usize) -> usize {
    let (sums, cells) = (&plan.analysis.sums, launch.views[view].slice.placement.span());
    let Some((_, cell)) = sums.iter().find(|(number, _)| *number == view) else { return 0 };
    let bins = cells.max(BLOCK_THREADS).next_power_of_two();
    let pays = bins <= BIN_BYTES / sums.len() / cell.size() && cells <= plan.iterations / ITERATIONS_PER_BIN;
    if pays && applies(launch, plan) { bins } else { 0 }
}
