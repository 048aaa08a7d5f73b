//! Where a loop's iterations run: all on one side, on the side that `auto` picks, on both, on several processes, or later.

pub(super) mod auto;
mod split;

use super::cache::PlanCache;
use super::fusion;
use super::host::NativeBody;
use super::request::{Distribution, Launch, LocalLaunch};
use super::steps::run_on_one_side;
use super::sync::write_to_target;
use crate::coherence::Side;
use crate::error::{Error, Result};
use crate::exec::WorkSharing;
use crate::range::Bounds;

/// Runs a loop. If the caller waits for a result, its words are appended to `result`.
pub(super) fn launch(launch: &Launch<'_>, native: NativeBody<'_>, result: &mut Vec<u64>) -> Result<()> {
    if let Some(owner) = launch.views.iter().find_map(|view| view.distribution) {
        return run_distributed(owner, launch, native, result);
    }
    if let Some(owner) = launch.backend.queue()
        && fusion::try_to_queue(owner, launch, native, result).map_err(|error| launch.add_context(error))?
    {
        return Ok(());
    }
    run_in_this_process(launch, native, result)
}

fn run_in_this_process(launch: &Launch<'_>, native: NativeBody<'_>, result: &mut Vec<u64>) -> Result<()> {
    let outcome = PlanCache::with(launch, |cache| match (launch.backend.device(), launch.backend.sharing) {
        (_, WorkSharing::None) => run_on_one_side(cache, launch, native, result),
        (Some(device), WorkSharing::Auto(costs)) => auto::run(cache, launch, (device, costs), native, result),
        (Some(device), WorkSharing::Split) if launch.scan.is_none() => {
            split::run(cache, launch, device, native, result)
        }
        _ => run_on_one_side(cache, &launch.only(Side::Device), native, result),
    });
    outcome.map_err(|error| launch.add_context(error))
}

#[cold]
fn run_distributed(
    owner: &dyn Distribution,
    launch: &Launch<'_>,
    native: NativeBody<'_>,
    result: &mut Vec<u64>,
) -> Result<()> {
    if launch.scan.is_some() {
        return Err(launch.add_context(Error::invalid("a scan cannot take a distributed view")));
    }
    let run_part = &|range: &Bounds| {
        let mut result = Vec::new();
        run_in_this_process(&launch.part(range), native, &mut result).map(|()| result)
    };
    let check_whole =
        &|| PlanCache::with(launch, |cache| cache.plan(launch).map(drop)).map_err(|error| launch.add_context(error));
    *result =
        owner.run(launch, PlanCache::with(launch, |cache| cache.analysis), &LocalLaunch { run_part, check_whole })?;
    write_to_target(launch, result)
}
