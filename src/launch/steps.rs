//! The four steps of a launch that runs wholly on the host, or wholly on a device.

use super::cache::{CachedPlan, PlanCache};
use super::gpu::{self, SubmittedLaunch};
use super::host::{self, NativeBody};
use super::plan::Plan;
use super::request::Launch;
use super::sync::{CurrentViews, mark_written};
use crate::device::{Fault, Launched};
use crate::error::{Error, Result};
use crate::trace::{Pattern, Span};
use std::sync::Arc;

/// Runs a loop. If the caller waits for a result, its words are appended to `result`.
pub(super) fn run_on_one_side(
    cache: &mut PlanCache,
    launch: &Launch<'_>,
    native: NativeBody<'_>,
    result: &mut Vec<u64>,
) -> Result<()> {
    // 1. Plan: which cells does the body touch, and could two iterations race?
    let plan = cache.plan(launch)?;
    let mut execution = Execution::new(launch, plan);
    // 2. Sync: copy those of the cells that are stale to where the loop runs.
    execution.sync()?;
    // 3. Run the native body on the host's threads, or queue a kernel on the GPU.
    let running = execution.run(native, result)?;
    // 4. Mark the written cells as newest there.
    execution.mark();
    execution.finish(running, result)
}

/// A launch that has been planned. A refusal in any step before [`Self::mark`] has changed no cell's value.
pub(super) struct Execution<'a> {
    launch: &'a Launch<'a>,
    cached: &'a CachedPlan,
    pub(super) views: CurrentViews,
}

/// A loop that has begun to write.
#[must_use]
pub(super) enum Running {
    Ended(Result<()>),
    Queued(SubmittedLaunch),
}

impl<'a> Execution<'a> {
    #[inline]
    pub(super) fn new(launch: &'a Launch<'a>, cached: &'a CachedPlan) -> Self {
        Self { launch, cached, views: CurrentViews::default() }
    }

    #[inline]
    pub(super) fn sync(&mut self) -> Result<()> {
        self.views.make_current(self.launch, &self.cached.plan)
    }

    pub(super) fn run(&mut self, native: NativeBody<'_>, result: &mut Vec<u64>) -> Result<Running> {
        let (launch, CachedPlan { plan, gpu_plan, .. }) = (self.launch, self.cached);
        if plan.iterations == 0 && launch.reducer.is_none() {
            return Ok(Running::Ended(Ok(())));
        }
        if let Some(device) = launch.backend.device() {
            // The emulated device generates the kernel too, so that it refuses what a GPU would.
            let kernel = gpu_plan.prepare(launch, plan, device)?;
            if let Some(gpu) = device.gpu() {
                let encoded = gpu::encode(launch, &kernel, gpu, &self.views.base_pointers)?;
                let _span = self.profile();
                return gpu::submit(encoded, launch, plan, &mut self.views.taint).map(Running::Queued);
            }
        }
        let _span = self.profile();
        let outcome = host::run(launch, plan, self.cached.schedule(launch), &self.views.base_pointers, native, result);
        Ok(Running::Ended(outcome.or_else(|fault| self.record(fault))))
    }

    #[inline]
    pub(super) fn mark(&self) {
        mark_written(self.launch, &self.cached.plan, &self.views.taint);
    }

    /// Waits for a GPU only if the loop prints, or if the caller needs its result.
    #[inline]
    pub(super) fn finish(&mut self, running: Running, result: &mut Vec<u64>) -> Result<()> {
        match running {
            Running::Ended(outcome) => outcome?,
            Running::Queued(submitted) => submitted.collect(result)?,
        }
        if self.launch.backend.has_late_faults() && self.launch.returns_result() {
            self.views.taint.report()?;
            self.launch.backend.launcher().report_own()?;
        }
        Ok(())
    }

    /// Taints what the loop wrote. The emulated device and a fused host keep the fault for a later call, as a GPU does.
    #[cold]
    fn record(&mut self, host::BodyFault { cause, is_from_checker }: host::BodyFault) -> Result<()> {
        let (backend, error) = (self.launch.backend, Error::fault(self.launch.name, &cause));
        if !backend.has_late_faults() || is_from_checker {
            self.views.taint.add(&Fault::returned(error.clone()));
            return Err(error);
        }
        self.views.taint.add(&late_fault(self.launch, &self.cached.plan, backend.launcher().launch(), error));
        Ok(())
    }

    /// Shows the run in profiles, until the result is dropped.
    #[inline]
    fn profile(&self) -> Span {
        let pattern = match (self.launch.scan, self.launch.reducer) {
            (Some(_), _) => Pattern::Scan,
            (None, Some(_)) => Pattern::Reduce,
            (None, None) => Pattern::For,
        };
        self.launch.backend.span(self.launch.name, pattern, || self.cached.plan.traffic(self.launch))
    }
}

/// Logs the failure of a loop whose launch does not return it.
#[cold]
pub(super) fn late_fault(launch: &Launch<'_>, plan: &Plan, launched: Launched, error: Error) -> Arc<Fault> {
    let written = launch.views.iter().filter(|view| view.is_writable()).map(|view| view.slice.id().clone());
    Fault::found_late(error, launched, launch.name, (written.collect(), plan.hash_of_written_cells(launch)))
}
