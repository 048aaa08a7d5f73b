//! Running part of a range on the host, and the rest on a device at the same time.
//!
//! The cut is a matter of a view's shape rather than of the range: across one axis, at a fixed share of it. So loops
//! over different ranges leave each cell on the same side, and a reduction repeats.

use crate::coherence::Side;
use crate::device::Device;
use crate::error::Result;
use crate::launch::cache::PlanCache;
use crate::launch::host::NativeBody;
use crate::launch::plan::{Plan, SplitAxis};
use crate::launch::request::Launch;
use crate::launch::spare;
use crate::launch::steps::{Execution, run_on_one_side};
use crate::launch::sync::write_to_target;
use crate::range::Bounds;
use crate::view::Regions;
use dualview_compiler::analysis::LinearIndex;

/// A multiprocessor moves about this many times the bytes that a host thread does.
const THREADS_PER_MULTIPROCESSOR: usize = 4;

pub(super) fn run(
    cache: &mut PlanCache,
    launch: &Launch<'_>,
    device: &dyn Device,
    native: NativeBody<'_>,
    result: &mut Vec<u64>,
) -> Result<()> {
    let ranges = cut(launch, &cache.plan(launch)?.plan, device);
    if let Some(idle) = Side::BOTH.into_iter().find(|&side| ranges[side as usize].shape.contains(&0)) {
        return run_on_one_side(cache, &launch.only(idle.other()), native, result);
    }
    let parts = Side::BOTH.map(|side| launch.only(side).part(&ranges[side as usize]));
    let plans = cache.two_plans(&parts)?;
    if may_share_a_written_cell(launch, plans.map(|cached| &cached.plan)) {
        return run_on_one_side(cache, &launch.only(Side::Device), native, result);
    }
    let [mut on_host, mut on_device] = [0, 1].map(|side| Execution::new(&parts[side], plans[side]));
    // A download waits for the stream, so it comes before the device's part is queued.
    on_host.sync()?;
    on_device.sync()?;
    let mut device_result = spare::words();
    let queued = on_device.run(native, &mut device_result)?;
    on_device.mark();
    let from_host = on_host.run(native, result).and_then(|ended| {
        on_host.mark();
        on_host.finish(ended, result)
    });
    let outcome = on_device
        .finish(queued, &mut device_result)
        // The device's part may have met the same fault, which should not come again from a later call.
        .and_then(|()| from_host.or_else(|fault| launch.backend.fence().and(Err(fault))))
        .and_then(|()| launch.merge(result, &device_result))
        .and_then(|()| write_to_target(launch, result));
    if let Some(target) = launch.target() {
        [on_host, on_device].iter().for_each(|part| target.add_taint(&part.views.taint));
    }
    outcome
}

/// The host's part and the device's. Either may be empty. The emulated device takes half.
fn cut(launch: &Launch<'_>, plan: &Plan, device: &dyn Device) -> [Bounds; 2] {
    let (range, threads) = (launch.range, launch.backend.threads().size());
    let rival = device.gpu().map_or(threads, |gpu| gpu.multiprocessors() * THREADS_PER_MULTIPROCESSOR);
    let share = |extent: usize| extent as i128 * threads as i128 / (threads + rival) as i128;
    let slowest = range.layout.axes(range.rank).next().unwrap_or(0);
    let (axis, on_host) = match plan.footprint.split_axis {
        Some(SplitAxis { index: LinearIndex { variable, scale: scale @ 1.., offset }, extent, .. }) => {
            (variable, -(offset - share(extent)).div_euclid(scale) - range.start[variable])
        }
        // A face, or a band, that lies on one side.
        Some(SplitAxis { last, extent, .. }) if last < share(extent) => (slowest, i128::MAX),
        Some(SplitAxis { index, extent, .. }) if index.offset >= share(extent) => (slowest, 0),
        _ => (slowest, share(range.shape[slowest])),
    };
    let (on_host, mut parts) = (on_host.clamp(0, range.shape[axis] as i128), [*range; 2]);
    parts[0].shape[axis] = on_host as usize;
    parts[1].shape[axis] -= on_host as usize;
    parts[1].start[axis] += on_host;
    parts
}

fn may_share_a_written_cell(launch: &Launch<'_>, plans: [&Plan; 2]) -> bool {
    launch.clause_views().iter().enumerate().filter(|(_, view)| view.is_writable()).any(|(number, view)| {
        let [ours, theirs] = plans.map(|plan| {
            let mut touched = Regions::new();
            plan.accesses_of(number).for_each(|access| _ = view.slice.locate(&access.cells, &mut touched));
            touched
        });
        ours.iter().any(|cells| theirs.iter().any(|rival| cells.overlaps(rival)))
    })
}
