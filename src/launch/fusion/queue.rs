//! Adding a launch to a queue, and when to flush that.

use super::batch::{Address, Batch, Outcome, OwnKernel, QueuedLoop};
use super::flush::Flusher;
use super::grouping::gains_from_tiles;
use super::plans::Plans;
use crate::device::gpu::{GpuStream, MOST_TICKETS, ResultSlot};
use crate::device::queues::{LARGE_BYTES, LoopQueue};
use crate::device::{Taint, this_thread};
use crate::error::Result;
use crate::exec::{Exec, Executor, QueueOwner};
use crate::launch::gpu::{self, Compiled, SubmittedLaunch};
use crate::launch::host::NativeBody;
use crate::launch::request::Launch;
use crate::launch::spare;
use crate::launch::sync::{needed_cells, written_cells};
use crate::trace::{LaunchOrigin, is_on};
use crate::view::{Readiness, Regions};
use dualview_compiler::codegen::Parameter;
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;
use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::ThreadId;

/// From this length on, a queue is flushed when a time step begins. It never holds more than the second.
const ENOUGH_LOOPS: usize = 60;
const MOST_LOOPS: usize = MOST_TICKETS;
/// Views are searched one by one.
const MOST_VIEWS: usize = 256;
/// The memory of dropped views that a queue may keep while the program makes new ones.
const MOST_DROPPED_BYTES: usize = 256 << 20;
const MUCH_IS_DROPPED: &str = "dropped views take much memory";

const NOBODY: u64 = u64::MAX;

struct Queue {
    /// The executor that runs the loops.
    exec: Exec,
    state: Mutex<State>,
    /// The thread that has locked `state`.
    holder: AtomicU64,
}

#[derive(Default)]
struct State {
    plans: Plans,
    batch: Batch,
    flusher: Flusher,
}

/// A queue that this thread has locked. It passes the gate of each view that the queue has claimed.
struct HeldQueue<'a> {
    queue: &'a Queue,
    state: MutexGuard<'a, State>,
}

enum Pushed {
    Queued,
    /// The caller waits for its result. On a GPU, that will be in this slot.
    Awaited(Option<(&'static Compiled, ResultSlot<'static>)>),
    /// It must be launched as it would be without fusion.
    Refused,
    /// Another queue has claimed one of its views.
    Blocked(Arc<dyn LoopQueue>),
}

/// Queues a loop, and returns whether it could. If the caller waits for a result, its words are appended to `result`.
pub(in crate::launch) fn try_to_queue(
    owner: &QueueOwner,
    launch: &Launch<'_>,
    native: NativeBody<'_>,
    result: &mut Vec<u64>,
) -> Result<bool> {
    if is_quicker_at_once(launch) {
        return Ok(false);
    }
    let shared = owner.queue(|exec| Arc::new(Queue { exec, state: Mutex::default(), holder: NOBODY.into() }));
    let queue: &Queue = (&**shared as &dyn Any).downcast_ref().expect("this is the only kind");
    loop {
        let mut held = queue.hold();
        let pushed = match held.push(shared, launch, native) {
            // The queue may have kept the memory of dropped views.
            Err(error) if error.is_out_of_memory() && !held.state.batch.loops.is_empty() => {
                held.flush("memory has run out");
                continue;
            }
            // It may have claimed views for this loop alone.
            Err(error) if held.state.batch.loops.is_empty() => {
                held.state.batch.clear();
                return Err(error);
            }
            pushed => pushed?,
        };
        match pushed {
            Pushed::Queued => return Ok(true),
            Pushed::Refused => {
                held.flush("the next loop cannot be queued");
                return Ok(false);
            }
            // No thread waits for one queue while it holds another.
            Pushed::Blocked(other) => {
                held.flush("another fused executor uses a view");
                drop(held);
                other.flush();
            }
            Pushed::Awaited(on_gpu) => {
                let Outcome { mut taint, ticket } = held.flush_into("the program waits for its result", result);
                drop(held);
                if let Some(((compiled, slot), ticket)) = on_gpu.zip(ticket) {
                    let gpu = gpu_of(launch).expect("only a GPU has slots");
                    SubmittedLaunch::awaiting(gpu, compiled, ticket, slot).collect(result)?;
                }
                taint.report()?;
                return launch.backend.launcher().report_own().map(|()| true);
            }
        }
    }
}

/// On the host, a loop whose views fit the cache gains nothing from the queue. If a queued loop uses one of them, the view's
/// gate keeps the two in order. A profile still needs the queue for its reasons, and a reduction for the earlier faults.
#[inline]
fn is_quicker_at_once(launch: &Launch<'_>) -> bool {
    let bytes = || launch.views.iter().fold(0_usize, |sum, view| sum.saturating_add(view.slice.storage_bytes()));
    launch.backend.device().is_none()
        && !(launch.returns_result() || is_on() || gains_from_tiles(bytes(), launch.backend.threads().size()))
}

fn gpu_of(launch: &Launch<'_>) -> Option<&'static GpuStream> {
    launch.backend.device()?.gpu()
}

impl Queue {
    fn hold(&self) -> HeldQueue<'_> {
        self.hold_locked(self.state.lock())
    }

    fn try_hold(&self) -> Option<HeldQueue<'_>> {
        self.state.try_lock().map(|state| self.hold_locked(state))
    }

    fn hold_locked<'a>(&'a self, state: MutexGuard<'a, State>) -> HeldQueue<'a> {
        self.holder.store(this_thread(), Relaxed);
        HeldQueue { queue: self, state }
    }
}

impl LoopQueue for Queue {
    fn flush(&self) {
        self.hold().flush("the program needs a view, or a fence");
    }

    fn flush_if_used_by(&self, thread: ThreadId) {
        let mut held = self.hold();
        if held.state.batch.loops.iter().any(|queued| queued.origin.thread == thread) {
            held.flush("a profiler starts or reports");
        }
    }

    fn try_flush(&self) -> bool {
        let held = self.try_hold().filter(|held| !held.state.batch.views.is_empty());
        held.map(|mut held| held.flush("memory has run out")).is_some()
    }

    fn try_to_free_dropped(&self) {
        if let Some(mut held) = self.try_hold()
            && held.state.batch.find_dropped() >= MOST_DROPPED_BYTES
        {
            held.flush(MUCH_IS_DROPPED);
        }
    }

    fn is_held_by_this_thread(&self) -> bool {
        self.holder.load(Relaxed) == this_thread()
    }
}

impl Drop for HeldQueue<'_> {
    fn drop(&mut self) {
        self.queue.holder.store(NOBODY, Relaxed);
    }
}

impl HeldQueue<'_> {
    fn flush(&mut self, cause: &'static str) {
        self.flush_into(cause, &mut spare::words());
    }

    fn flush_into(&mut self, cause: &'static str, result: &mut Vec<u64>) -> Outcome {
        /// Lets go of the views unless loops still wait. After a panic, no loop may run twice or outlive what it borrows.
        struct Emptied<'a> {
            batch: &'a mut Batch,
            has_ended: bool,
        }

        impl Drop for Emptied<'_> {
            fn drop(&mut self) {
                if !self.has_ended || self.batch.loops.is_empty() {
                    self.batch.clear();
                }
            }
        }

        let State { plans, batch, flusher } = &mut *self.state;
        let mut guard = Emptied { batch, has_ended: false };
        let outcome = match guard.batch.loops.is_empty() {
            true => Outcome::default(),
            false => flusher.flush((guard.batch, plans, self.queue.exec.backend()), cause, result),
        };
        guard.has_ended = true;
        outcome
    }

    /// All steps of a launch but its run. After an error, the loop is not queued.
    fn push(&mut self, shared: &Arc<dyn LoopQueue>, launch: &Launch<'_>, native: NativeBody<'_>) -> Result<Pushed> {
        // A reduction that would be flushed at once, and alone, is quicker without the queue.
        if launch.scan.is_some() || (launch.returns_result() && self.state.batch.loops.is_empty()) {
            return Ok(Pushed::Refused);
        }
        if self.state.plans.is_full() {
            self.flush("the queue is full");
            self.state.plans.clear();
            self.state.flusher.forget_groupings();
        }
        let plan = self.state.plans.find(launch)?;
        match &self.state.plans.all[plan].cached.plan {
            // Its lines must not come after those that the program prints next.
            planned if planned.analysis.prints => return Ok(Pushed::Refused),
            planned if planned.iterations == 0 && launch.reducer.is_none() => return Ok(Pushed::Queued),
            _ => {}
        }
        if self.is_full_before(plan) {
            self.flush("the queue is full");
        }
        // After a loop with the same plan and views, the cells are current and marked. Tools are told of each write.
        let pushed = match self.state.batch.same_uses(plan, launch).filter(|_| !is_on()) {
            Some(uses) => self.keep(launch, plan, uses, native),
            None => self.push_new(shared, launch, plan, native),
        };
        if matches!(pushed, Ok(Pushed::Queued)) && self.state.plans.all[plan].borrows && gpu_of(launch).is_none() {
            self.flush("it captures a reference");
        }
        pushed
    }

    /// The loop that comes back first is taken to begin a time step. Batches that end before it are all alike.
    fn is_full_before(&self, plan: usize) -> bool {
        let Batch { loops, views, .. } = &self.state.batch;
        let comes_back =
            |&at: &usize| loops[at].plan == plan || loops[at + 1..].iter().any(|later| later.plan == loops[at].plan);
        let begins_step = || (0..loops.len()).find(comes_back).is_some_and(|first| loops[first].plan == plan);
        loops.len() >= MOST_LOOPS || views.len() >= MOST_VIEWS || (loops.len() >= ENOUGH_LOOPS && begins_step())
    }

    /// Claims the launch's views, makes their cells current, keeps the loop, and marks what it writes.
    fn push_new(
        &mut self,
        shared: &Arc<dyn LoopQueue>,
        launch: &Launch<'_>,
        plan: usize,
        native: NativeBody<'_>,
    ) -> Result<Pushed> {
        let State { plans, batch, .. } = &mut *self.state;
        let (footprint, mode) = (&plans.all[plan].cached.plan, |view| launch.access_mode(view));
        let (known_views, mut claimed, mut cause) =
            (batch.views.len(), SmallVec::<[(usize, Readiness); 16]>::new(), None);
        for (number, view) in launch.views.iter().enumerate() {
            let wanted = |cells: &mut Regions| needed_cells(launch, footprint, number, cells);
            let need = match view.slice.claim(shared, mode(view), &mut batch.is_tainted, wanted) {
                Ok(need) => need,
                Err(other) => return Ok(Pushed::Blocked(other)),
            };
            let held = batch.hold(view.slice);
            let is_in_use = batch.views[held].storage < known_views;
            if need == Readiness::NeedsTransfer && is_in_use {
                cause = Some("the next loop needs a transfer");
            } else if !is_in_use
                && view.slice.storage_bytes() >= LARGE_BYTES
                && batch.find_dropped() >= MOST_DROPPED_BYTES
            {
                cause = Some(MUCH_IS_DROPPED);
            }
            claimed.push((held, need));
        }
        if let Some(cause) = cause {
            self.flush(cause);
            return self.push_new(shared, launch, plan, native);
        }
        for (number, (view, &(held, need))) in launch.views.iter().zip(&claimed).enumerate() {
            // It may be dropped before the flush, and then perhaps never needs memory.
            let can_wait =
                |reserve| (LARGE_BYTES..reserve).contains(&view.slice.storage_bytes()) && number < launch.in_clauses;
            // Without a transfer no cell is named, since queued loops may be about to replace its taint.
            let wanted = |cells: &mut Regions| {
                _ = (need == Readiness::NeedsTransfer).then(|| needed_cells(launch, footprint, number, cells))
            };
            let base = match need {
                Readiness::Ready(base) => base,
                Readiness::Unallocated if gpu_of(launch).is_some_and(|gpu| can_wait(gpu.most_kept_bytes())) => continue,
                _ => view.slice.make_current(mode(view), &mut Taint::default(), wanted)?,
            };
            batch.views[held].base.set(Some(Address(base)));
        }
        let first_use = batch.uses.len();
        batch.uses.extend(claimed.iter().zip(launch.views).map(|(&(held, _), view)| (held, view.kind)));
        let pushed = self.keep(launch, plan, first_use..first_use + claimed.len(), native);
        if let Ok(Pushed::Queued | Pushed::Awaited(_)) = pushed {
            for (number, view) in launch.views.iter().enumerate().filter(|(_, view)| view.is_writable()) {
                let mut cells = Regions::new();
                written_cells(launch, &self.state.plans.all[plan].cached.plan, number, &mut cells);
                view.slice.mark_newest(mode(view), &cells);
            }
        } else {
            self.state.batch.uses.truncate(first_use);
        }
        pushed
    }

    /// Copies what the launch borrows. Its views are these of the batch's uses.
    fn keep(&mut self, launch: &Launch<'_>, plan: usize, uses: Range<usize>, native: NativeBody<'_>) -> Result<Pushed> {
        let State { plans, batch, .. } = &mut *self.state;
        let cached = &plans.all[plan].cached;
        let base = |&(view, _): &(usize, _)| batch.views[view].base.get().map_or(std::ptr::null_mut(), |base| base.0);
        let base_pointers = SmallVec::<[_; 16]>::from_iter(batch.uses[uses.clone()].iter().map(base));
        let (mut kernel, mut body, mut slot) = (None, None, None);
        if let Some(device) = launch.backend.device() {
            let prepared = cached.gpu_plan.prepare(launch, &cached.plan, device)?;
            let (compiled, start) = (prepared.compiled, batch.arguments.len());
            let has_temporary = |(parameter, _)| matches!(parameter, &Parameter::CaptureAddress(..));
            if compiled.source.prints || compiled.source.parameters.varying().any(has_temporary) {
                return Ok(Pushed::Refused);
            }
            let mut blocks = 0;
            if let Some(gpu) = device.gpu() {
                let encoded = gpu::encode(launch, &prepared, gpu, &base_pointers)?;
                batch.arguments.extend_from_slice(&encoded.arguments);
                (blocks, slot) = (encoded.blocks, encoded.result_slot.map(|slot| (compiled, slot)));
            }
            kernel = Some(OwnKernel { compiled, blocks, arguments: start..batch.arguments.len() });
        }
        if gpu_of(launch).is_none() {
            // It follows from captures, which are not kept.
            cached.schedule(launch);
            native(&base_pointers, &mut |bound| body = batch.bodies.keep(bound));
            if body.is_none() {
                return Ok(Pushed::Refused);
            }
        }
        batch.names.push_str(launch.name);
        batch.loops.push(QueuedLoop {
            plan,
            name: batch.names.len() - launch.name.len()..batch.names.len(),
            uses,
            launched: launch.backend.launcher().launch(),
            origin: LaunchOrigin::here(),
            store: launch.reducer.map(|reducer| reducer.store),
            returns_result: launch.returns_result(),
            body,
            kernel,
        });
        Ok(if launch.returns_result() { Pushed::Awaited(slot) } else { Pushed::Queued })
    }
}
