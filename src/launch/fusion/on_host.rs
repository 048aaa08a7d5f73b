//! Running queued loops on the host's threads, where the emulated device runs its own too.

use super::batch::{Flushing, Outcome};
use super::grouping::{Group, HostMethod, Tiling};
use crate::error::Error;
use crate::launch::host::{self, PlaneRunner, Role, Schedule};
use crate::pool::{PrefetchHint, unwind};
use crate::range::Region;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A loop of a group, whose body any thread can run on a box.
struct Member<'a> {
    schedule: &'a Schedule,
    /// Its range, as grouping has it.
    positions: Region,
    run_plane: PlaneRunner<'a>,
    /// The cause of the fault at the least position.
    fault: Mutex<Option<(Region, String)>>,
}

impl Member<'_> {
    /// A fault ends only this box.
    fn run(&self, positions: &Region) {
        let own = positions.intersection(&self.positions);
        if own.is_empty() {
            return;
        }
        let iterations = own.moved(&self.positions.start, &[0; _]);
        if let Err(cause) =
            unwind::catch(|| self.schedule.for_each_plane_of(&iterations, 0, &mut |plane| (self.run_plane)(plane)))
        {
            let mut first = self.fault.lock();
            *first = first.take().filter(|(earlier, _)| earlier.start < own.start).or(Some((own, cause)));
        }
    }
}

/// The members that have lent their bodies so far, the latest first.
struct Lent<'a>(&'a Member<'a>, Option<&'a Lent<'a>>);

/// `outcomes` has one for each loop of the batch. The words of a result that the caller waits for are appended to `result`.
pub(super) fn run(queue: Flushing<'_>, group: &Group<HostMethod>, outcomes: &mut [Outcome], result: &mut Vec<u64>) {
    let (loops, last) = (group.loops.clone(), group.loops.end - 1);
    let _span = queue.profile(loops.clone());
    let (outcomes, result) = (Mutex::new(outcomes), Mutex::new(result));
    let run_last = |role: Role<'_>| run_loop(queue, last, role, &mut outcomes.lock()[last], &mut result.lock());
    match &group.method {
        None => run_last(Role::Alone),
        Some(HostMethod::Tiles(tiling)) => {
            with_members(queue, loops, None, &outcomes, &|members| run_tiles(queue, tiling, members));
        }
        Some(HostMethod::LedByReduction) => with_members(queue, loops.start..last, None, &outcomes, &|members| {
            let (schedule, corner) = (schedule_of(queue, last), positions_of(queue, last).start);
            let (has_begun, run_earlier) =
                (AtomicBool::new(false), |positions| members.iter().for_each(|it| it.run(&positions)));
            run_last(Role::Leads(&|plane| {
                has_begun.store(true, Relaxed);
                run_earlier(schedule.box_of(plane).moved(&[0; _], &corner));
            }));
            // Its reducer can fault before the first plane.
            if !has_begun.into_inner() {
                run_earlier(positions_of(queue, last));
            }
        }),
    }
}

/// Runs one loop, or lends its body.
pub(super) fn run_loop(
    queue: Flushing<'_>,
    number: usize,
    role: Role<'_>,
    outcome: &mut Outcome,
    result: &mut Vec<u64>,
) {
    let (batch, queued) = (queue.batch, &queue.batch.loops[number]);
    let base = |&(view, _): &(usize, _)| batch.views[view].base.get().expect("only a GPU puts off allocating").0;
    let base_pointers = SmallVec::<[_; 16]>::from_iter(batch.uses_of(number).iter().map(base));
    // SAFETY: the batch holds the views, whose mirrors cannot be freed or replaced while they are claimed. A body that
    // borrows anything else is flushed before its launch returns.
    let body = unsafe { batch.bodies.get(queued.body.expect("it runs on the host")) };
    let ended = queue.with_launch(number, |launch, plan| {
        result.clear();
        host::run_bound(launch, (&plan.cached.plan, plan.cached.schedule(launch)), &base_pointers, (body, role), result)
    });
    match (ended, queued.store.zip(base_pointers.get(queue.plan(number).in_clauses))) {
        (Err(fault), _) => queue.fail(number, |launch| Error::fault(launch.name, &fault.cause), outcome),
        // SAFETY: this is the one cell of a view of the result's type, in host memory. Others wait for the flush to use it.
        (Ok(()), Some((store, &cell))) => unsafe { store(result, cell) },
        (Ok(()), None) => {}
    }
}

fn schedule_of(queue: Flushing<'_>, number: usize) -> &Schedule {
    queue.with_launch(number, |launch, _| queue.plan(number).cached.schedule(launch))
}

fn positions_of(queue: Flushing<'_>, number: usize) -> Region {
    queue.plan(number).positions.expect("a loop that lies far out runs alone")
}

/// A body is lent only inside a call of its typed code, so this recurses through the loops.
fn with_members(
    queue: Flushing<'_>,
    mut loops: Range<usize>,
    lent: Option<&Lent<'_>>,
    outcomes: &Mutex<&mut [Outcome]>,
    work: &dyn Fn(&[&Member<'_>]),
) {
    let Some(number) = loops.next_back() else {
        let members = std::iter::successors(lent, |Lent(_, rest)| *rest).map(|Lent(member, _)| *member);
        return work(&SmallVec::<[_; 32]>::from_iter(members));
    };
    let with_body = |run_plane: PlaneRunner<'_>| {
        let (schedule, positions) = (schedule_of(queue, number), positions_of(queue, number));
        let member = Member { schedule, positions, run_plane, fault: Mutex::new(None) };
        with_members(queue, loops.clone(), Some(&Lent(&member, lent)), outcomes, work);
        if let Some((_, cause)) = member.fault.into_inner() {
            queue.fail(number, |launch| Error::fault(launch.name, &cause), &mut outcomes.lock()[number]);
        }
    };
    run_loop(queue, number, Role::Lends(&with_body), &mut Outcome::default(), &mut Vec::new());
}

fn run_tiles(queue: Flushing<'_>, tiling: &Tiling, members: &[&Member<'_>]) {
    for (phase, parts) in tiling.parts().into_iter().enumerate() {
        let run_part =
            |part| tiling.for_each_tile(phase, part, &mut |member, positions| members[member].run(positions));
        let ended = queue.backend.threads().run_catching(parts, PrefetchHint::default(), run_part);
        ended.expect("each member catches its own faults");
    }
}
