//! A scan on the host. `compiler/kernels/scan.h` is the GPU's.
//!
//! The host cuts the range into blocks whose size depends only on the loop, so any number of threads gives the same
//! bits. It takes them in rounds that stay in cache: each block is filled and scanned alone, and then offset.

use super::host_launch::HostLaunch;
use super::schedule::{GRAIN, Plane};
use crate::element::Element;
use crate::launch::spare::with_results;
use crate::pool::{PrefetchHint, unwind};
use crate::range::Region;
use crate::reduce::reduction::Reduction;
use crate::view::Geometry;

/// The cells that each thread takes in one round.
const ROUND_CELLS: usize = 1 << 15;
const SMALLEST_BLOCK: usize = 64;

/// `fill` writes each iteration's value to its cell of `output`.
pub(in crate::launch) fn run_scan<R: Reduction<V, I, State = V>, V: Element, I: Element>(
    host: &HostLaunch<'_>,
    (inclusive, mut total): (bool, V),
    reducer: R,
    output: Geometry<'_, V, 1>,
    fill: &(dyn Fn(&Plane) + Sync),
) -> Result<V, String> {
    let (threads, schedule, bounds, len) =
        (host.launch.backend.threads(), host.schedule, host.launch.range, host.plan.iterations);
    let block_len = (GRAIN / host.plan.analysis.weight).clamp(SMALLEST_BLOCK, ROUND_CELLS / 4);
    let blocks = len.div_ceil(block_len);
    let round_len = (threads.size() * (ROUND_CELLS / block_len)).min(blocks).max(1);
    let span = |block: usize| block * block_len..len.min((block + 1) * block_len);
    let start = bounds.start[0] as u64;
    // The closure owns what it uses, so that a loop's copy of it stays in registers.
    // SAFETY: the output has a cell for each iteration.
    let cell = move |iteration: usize| unsafe { output.cell_unchecked([start + iteration as u64]) };

    // Each block's own total, and then that of the blocks before it.
    with_results(round_len, total, |sums| {
        for first in (0..blocks).step_by(round_len) {
            let sums = &sums[..round_len.min(blocks - first)];
            threads.run_catching(sums.len(), PrefetchHint::of(fill), |number| {
                let (iterations, mut cells) = (span(first + number), Region::whole(bounds.shape));
                (cells.start[0], cells.end[0]) = (iterations.start, iterations.end);
                schedule.for_each_plane_of(&cells, 0, &mut |plane| fill(plane));
                let mut sum = reducer.start();
                for cell in iterations.map(cell) {
                    // SAFETY: only the thread that holds a block touches its cells.
                    let (before, cell) = (sum, unsafe { &mut *cell });
                    sum = reducer.merge(sum, *cell);
                    *cell = if inclusive { sum } else { before };
                }
                *sums[number].0.lock() = sum;
            })?;
            unwind::catch(|| {
                for mut sum in sums.iter().map(|sum| sum.0.lock()) {
                    (*sum, total) = (total, reducer.merge(total, *sum));
                }
            })?;
            threads.run_catching(sums.len(), PrefetchHint::of(fill), |number| {
                let before = *sums[number].0.lock();
                for cell in span(first + number).map(cell) {
                    // SAFETY: as above.
                    unsafe { *cell = reducer.merge(before, *cell) };
                }
            })?;
        }
        Ok(total)
    })
}
