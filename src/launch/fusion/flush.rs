//! Running a batch, and passing taints from each loop to the next.

use super::batch::{Batch, Flushing, Outcome};
use super::grouping::{self, Boundary, Group, HostMethod, Loop, permute};
use super::on_gpu::{self, GpuMethod, Step, Submitter};
use super::on_host;
use super::plans::Plans;
use crate::device::{Device, has_second_stream};
use crate::exec::Backend;
use crate::launch::host::Role;
use crate::launch::spare;
use crate::launch::sync::{needed_cells, written_cells};
use crate::recent::Recent;
use crate::trace::{Span, is_on};
use crate::view::Regions;
use smallvec::SmallVec;

/// A time loop comes back to a few batches, which differ in where they begin and end.
const MOST_GROUPINGS: usize = 16;

/// How the batches with one key are run.
struct Grouping {
    key: Vec<u64>,
    /// The order that the loops are put in. The groups count them in that order.
    order: Vec<usize>,
    /// How many of them run. The others wait for the next flush.
    running: usize,
    groups: Groups,
    /// Whether each loop runs alone only because the batch is new.
    is_postponed: bool,
}

enum Groups {
    OnHost(Vec<Group<HostMethod>>),
    OnDevice(&'static dyn Device, Vec<Group<GpuMethod>>),
}

impl Grouping {
    /// Finding a GPU's groups takes longer than launching short loops does, so they wait for their batch to come again.
    fn postponed(key: &[u64], queue: Flushing<'_>) -> Option<Self> {
        const SHORT_LOOP_BYTES: usize = 64 << 20;
        let (device, len) = (queue.backend.device().filter(|device| device.gpu().is_some())?, queue.batch.loops.len());
        let is_short =
            |number| queue.with_launch(number, |launch, plan| plan.cached.plan.traffic(launch)) < SHORT_LOOP_BYTES;
        (len > 1 && !is_on() && (0..len).all(is_short)).then(|| {
            let alone = (0..len).map(|number| Group { loops: number..number + 1, method: None, boundary: None });
            let groups = Groups::OnDevice(device, alone.collect());
            Self { key: key.into(), order: Vec::new(), running: len, groups, is_postponed: true }
        })
    }

    /// It also puts the batch's loops in order.
    fn new(key: &[u64], batch: &mut Batch, (plans, backend): (&Plans, Backend<'_>), has_come_before: bool) -> Self {
        let (queue, len) = (Flushing { batch, plans, backend }, batch.loops.len());
        let describe =
            |number| if backend.device().is_some() { on_gpu::describe(queue, number) } else { queue.describe(number) };
        let mut loops: Vec<Loop> = (0..len).map(describe).collect();
        // A loop waits only once, so that the batch's buffers are emptied at every other flush.
        let some_may_wait = batch.loops[len - 1].returns_result && !batch.has_waited;
        let (mut order, running) =
            if some_may_wait { grouping::needed_first(&loops) } else { (Vec::from_iter(0..len), len) };
        permute(&mut loops, &order);
        let on_device = backend.device().map(|device| {
            let (within, groups) = grouping::for_gpu(&loops[..running], &|storage| batch.views[storage].is_dropped);
            permute(&mut order, &within);
            (device, groups)
        });
        permute(&mut batch.loops, &order);
        let groups = match on_device {
            Some((device, groups)) => Groups::OnDevice(
                device,
                on_gpu::with_methods(Flushing { batch, plans, backend }, groups, has_come_before),
            ),
            None => Groups::OnHost(grouping::for_host(&loops[..running], backend.threads().size())),
        };
        Self { key: key.into(), order, running, groups, is_postponed: false }
    }
}

/// What flushes keep for each other.
#[derive(Default)]
pub(super) struct Flusher {
    groupings: Recent<Grouping, MOST_GROUPINGS>,
    outcomes: Vec<Outcome>,
    submitter: Submitter,
}

impl Flusher {
    /// Their keys hold the numbers of plans.
    pub(super) fn forget_groupings(&mut self) {
        self.groupings = Recent::new();
    }

    /// Runs the loops of a batch that is not empty, and removes them. If the last returns a result, others may stay.
    ///
    /// Returns the outcome of the last loop, with the taint of all that it read. On the host, the words of that loop's
    /// result are left in `result`. `cause` says why the batch ends here.
    pub(super) fn flush(
        &mut self,
        (batch, plans, backend): (&mut Batch, &Plans, Backend<'_>),
        cause: &'static str,
        result: &mut Vec<u64>,
    ) -> Outcome {
        let (Self { groupings, outcomes, submitter }, mut key) = (self, spare::words());
        batch.find_dropped();
        batch.write_key(&mut key);
        if !groupings.promote(|known| known.key == *key) {
            let postponed = Grouping::postponed(&key, Flushing { batch, plans, backend });
            groupings.insert(postponed.unwrap_or_else(|| Grouping::new(&key, batch, (plans, backend), false)));
        } else if groupings.latest().is_postponed {
            *groupings.latest() = Grouping::new(&key, batch, (plans, backend), true);
        } else {
            permute(&mut batch.loops, &groupings.latest().order);
        }
        let (Grouping { running, groups, .. }, queue) = (&*groupings.latest(), Flushing { batch, plans, backend });
        outcomes.clear();
        outcomes.resize_with(*running, Outcome::default);
        match groups {
            Groups::OnDevice(device, groups) => {
                run_on_device(queue, (*device, submitter), groups, cause, outcomes, result)
            }
            Groups::OnHost(groups) => groups.iter().for_each(|group| {
                on_host::run(queue, group, outcomes, result);
                explain(queue, group.loops.end, group.boundary, cause);
            }),
        }
        if batch.is_tainted || has_second_stream() || outcomes.iter().any(|outcome| !outcome.taint.is_empty()) {
            outcomes.iter_mut().enumerate().for_each(|(number, outcome)| record_run(queue, number, outcome));
        }
        batch.loops.drain(..*running);
        batch.has_waited = true;
        let last = outcomes.pop().expect("the batch is not empty");
        outcomes.clear();
        last
    }
}

fn run_on_device(
    queue: Flushing<'_>,
    (device, submitter): (&'static dyn Device, &mut Submitter),
    groups: &[Group<GpuMethod>],
    cause: &'static str,
    outcomes: &mut [Outcome],
    result: &mut Vec<u64>,
) {
    // A graph cannot be timed launch by launch.
    let one_by_one = device.gpu().is_none() || queue.batch.loops.iter().any(|it| it.origin.is_recorded());
    let mut run = |steps: &[Step<'_>], outcomes: &mut [Outcome]| match device.gpu() {
        Some(gpu) => submitter.submit(queue, gpu, steps, outcomes),
        // The emulated device groups loops as a GPU does, and runs each by itself, under its checker.
        None => (steps.iter().flat_map(|step| step.loops.clone()))
            .for_each(|number| on_host::run_loop(queue, number, Role::Alone, &mut outcomes[number], result)),
    };
    let mut gathered = SmallVec::<[Step<'_>; 128]>::new();
    for group in groups {
        let mut fused = group.method.as_ref().map(|method| Ok((method, method.kernel(queue, &group.loops, device)?)));
        let mut first = group.loops.start;
        while first < group.loops.end {
            let (kernel, unfused) = (fused.and_then(Result::ok), fused.and_then(Result::err));
            let step = Step { loops: first..if kernel.is_some() { group.loops.end } else { first + 1 }, fused: kernel };
            let (end, allocate) = (step.loops.end, || on_gpu::allocate(queue.batch, &step, device));
            let allocated = allocate().or_else(|_| {
                // Without fusion, the temporaries of the earlier steps would have been freed by now.
                run(&std::mem::take(&mut gathered), outcomes);
                queue.batch.free_dropped_before(first);
                allocate()
            });
            match allocated {
                Err(_) if kernel.is_some() => {
                    fused = Some(Err("their views do not fit the card's memory together"));
                    continue;
                }
                Err(error) => step.give_up(queue, &error, outcomes),
                Ok(()) if one_by_one => {
                    let _span = queue.profile(first..end);
                    run(&[step], outcomes);
                }
                Ok(()) => gathered.push(step),
            }
            explain(
                queue,
                end,
                if end == group.loops.end { group.boundary } else { unfused.map(Boundary::Because) },
                cause,
            );
            first = end;
        }
    }
    run(&gathered, outcomes);
}

/// Tells profiles why a group ends before the loop `next`, as an empty region.
fn explain(queue: Flushing<'_>, next: usize, boundary: Option<Boundary>, cause: &'static str) {
    let origin = &queue.batch.loops[next - 1].origin;
    if origin.is_recorded() {
        let label = |view: usize| queue.batch.views[view].slice.id().to_string();
        let reason = boundary.map_or(cause.into(), |boundary| boundary.describe(label));
        let text = format!("fusion stops after {}: {reason}", queue.name(next - 1));
        origin.resume(|| drop(Span::region(&text)));
    }
}

/// Adds the taint of what a loop read to its outcome, and leaves that on what it wrote.
fn record_run(queue: Flushing<'_>, number: usize, outcome: &mut Outcome) {
    queue.with_launch(number, |launch, plan| {
        let (plan, views) = (&plan.cached.plan, || launch.views.iter().enumerate());
        for (number, view) in views() {
            view.slice.read_taint_of(&mut outcome.taint, |cells| needed_cells(launch, plan, number, cells));
        }
        for (number, view) in views() {
            let (mode, mut cells) = (launch.backend.access_mode(view.is_writable()), Regions::new());
            if view.is_writable() {
                written_cells(launch, plan, number, &mut cells);
                view.slice.record_run(mode, &cells, &outcome.taint);
            } else {
                view.slice.record_read(mode);
            }
        }
    });
}
