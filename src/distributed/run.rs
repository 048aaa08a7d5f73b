//! One loop over distributed views: the messages before it, beside it and after it.

use super::communicator::CommState;
use super::ghosts::{BoxesByLink, Ghosts};
use super::halo::{Direction, Halo, Wanted, split_own_links};
use super::launch::{DistributedAccesses, distributed_accesses};
use super::ownership::{Ownership, StaleSides};
use super::progress::in_background;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::WorkSharing;
use crate::launch::request::{Distribution, Launch, LocalLaunch, Subdomain};
use crate::range::Bounds;
use crate::trace::LaunchOrigin;
use dualview_compiler::analysis::Analysis;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, mpsc};

/// A loop's result or its own failure. The other ranks go on after that, so this one must too.
type Outcome = Result<Vec<u64>>;

/// A loop that has iterations on some rank.
struct Loop<'a> {
    launch: &'a Launch<'a>,
    local: &'a LocalLaunch<'a>,
    views: Vec<(&'a DistributedAccesses<'a>, &'a Ghosts)>,
    ownership: Ownership<'a>,
    may_overlap: bool,
}

impl Distribution for Ghosts {
    fn subdomain(&self) -> &Subdomain {
        &self.subdomain
    }

    fn run(&self, launch: &Launch<'_>, analysis: &Analysis, local: &LocalLaunch<'_>) -> Result<Vec<u64>> {
        let accesses = distributed_accesses(launch, analysis);
        let with_ghosts = |view| Ok((view, self.ghosts_of_view(launch, [&accesses[0], view])?));
        let (views, group) = (accesses.iter().map(with_ghosts).collect::<Result<Vec<_>>>()?, &self.grid.group);
        let ownership = Ownership::of(&self.grid, launch, &accesses)?;
        if ownership.as_ref().is_some_and(|ownership| ownership.reads_what_it_writes) {
            (local.check_whole)()?;
        }
        let state = &mut *group.state();
        if !ownership.as_ref().is_some_and(|ownership| ownership.is_local) {
            self.grid.note_loop(launch.range);
        }
        let may_overlap = !analysis.prints && matches!(launch.backend.sharing, WorkSharing::None);
        let outcome = match ownership {
            Some(ownership) => Loop { launch, local, views, ownership, may_overlap }.run(state)?,
            None => (local.run_part)(launch.range),
        };
        if let Some(result) = launch.reducer.map(|reducer| reducer.result_type) {
            let operation = self.grid.operation(format_args!("loop {:?} for {result}", launch.name));
            return group.agree(state, operation, outcome, &|lower, higher| {
                let mut merged = lower.to_vec();
                launch.merge(&mut merged, higher).map(|()| merged)
            });
        }
        // Any error is kept until the next collective tells all ranks.
        if launch.backend.has_late_faults() {
            state.faults.watch(launch.backend.device(), launch.backend.launcher(), group);
        }
        outcome.or_else(|error| {
            state.faults.keep(error.clone(), group);
            // This error is also returned now, because the `forbid_transfers` scope may end before the next collective.
            if error.kind() == ErrorKind::ForbiddenTransfer { Err(error) } else { Ok(Vec::new()) }
        })
    }
}

impl Ghosts {
    /// The ghosts of another view of the same loop, which must have the same decomposition.
    fn ghosts_of_view<'a>(
        &self,
        launch: &Launch<'_>,
        [first, view]: [&DistributedAccesses<'a>; 2],
    ) -> Result<&'a Self> {
        let other =
            (view.owner as &dyn Any).downcast_ref::<Self>().filter(|other| Arc::ptr_eq(&other.grid, &self.grid));
        let (name, labels) = (launch.name, [first.slice.id(), view.slice.id()]);
        other
            .ok_or_else(|| Error::invalid(format!("loop {name:?}: the views {labels:?} have different decompositions")))
    }
}

impl<'a> Loop<'a> {
    /// It fails only if the messages do.
    fn run(&self, state: &mut CommState) -> Result<Outcome> {
        let (ownership, mut sides) = (&self.ownership, StaleSides::default());
        let stale = self.wanted(false, |ghosts, view| ghosts.take_stale(view, ownership, &mut sides));
        let sums = self
            .halo(&self.wanted(true, |ghosts, view| Some(ghosts.summed_into(view, ownership))), Direction::ToOwners);
        let types = Vec::from_iter(self.views.iter().filter_map(|(view, _)| view.sums));
        if !sums.is_empty() {
            state.run_or_abort(|state| sums.clear(state, &types))?;
        }
        let outcome = self.refresh_and_run(state, stale, &sides)?;
        self.views.iter().for_each(|(view, ghosts)| ghosts.forget_written(view, ownership, self.launch.range));
        let written =
            self.halo(&self.wanted(false, |ghosts, view| ghosts.written_beyond(view, ownership)), Direction::ToOwners);
        if !written.is_empty() {
            state.run_or_abort(|state| written.exchange(state))?;
        }
        if !sums.is_empty() {
            state.run_or_abort(|state| sums.add(state, &types))?;
        }
        Ok(outcome)
    }

    /// Some boxes of the views that the loop sums into, or of the others.
    fn wanted(
        &self,
        of_sums: bool,
        mut boxes: impl FnMut(&Ghosts, &DistributedAccesses<'a>) -> Option<BoxesByLink>,
    ) -> Vec<Wanted<'a>> {
        let views = self.views.iter().filter(|(view, _)| view.sums.is_some() == of_sums);
        views.filter_map(|&(view, ghosts)| Some((ghosts, view.slice, boxes(ghosts, view)?))).collect()
    }

    fn halo(&self, wanted: &[Wanted<'a>], direction: Direction) -> Halo<'a> {
        Halo::new(&self.views[0].1.grid.group, self.launch.backend, wanted, direction)
    }

    /// If the loop is long enough, its interior runs while the ghosts travel, and then its rim.
    fn refresh_and_run(&self, state: &mut CommState, stale: Vec<Wanted<'a>>, sides: &StaleSides) -> Result<Outcome> {
        let (run_part, gpu) =
            (self.local.run_part, self.launch.backend.device().filter(|device| device.gpu().is_some()));
        let is_stale = stale.iter().any(|(.., boxes)| boxes.iter().flatten().any(|boxes| !boxes.is_empty()));
        // A reduction is cut in the same way whether or not its ghosts are stale, so that its bits repeat.
        let is_cut = self.may_overlap && (is_stale || self.launch.reducer.is_some());
        let (interior, rim) = is_cut
            .then(|| self.ownership.interior_and_rim(sides, gpu.is_none()))
            .flatten()
            .unwrap_or_else(|| (self.ownership.own_part(), Vec::new()));
        let (before, beside) = match gpu {
            _ if rim.is_empty() || !state.transport.allows_other_threads() => (stale, Vec::new()),
            Some(_) => (Vec::new(), stale),
            None => stale.into_iter().map(split_own_links).unzip(),
        };
        let [before, mut beside] = [before, beside].map(|wanted| self.halo(&wanted, Direction::ToGhosts));
        if !before.is_empty() {
            state.run_or_abort(|state| before.exchange(state))?;
        }
        let first = if beside.is_empty() {
            run_part(&interior)
        } else {
            state.run_or_abort(|state| beside.pack(state, gpu))?;
            let work = || run_part(&interior);
            let first = match beside.travels_unattended() {
                true => once_posted(state, &beside, work),
                false => while_travelling(state, &beside, gpu.is_none(), work),
            };
            let first = first.inspect_err(|error| _ = state.transport.abort(error))?;
            state.run_or_abort(|state| beside.unpack(state))?;
            first
        };
        let run_next =
            |mut merged: Vec<u64>, part: &Bounds| self.launch.merge(&mut merged, &run_part(part)?).map(|()| merged);
        Ok(first.and_then(|first| rim.iter().try_fold(first, run_next)))
    }
}

/// Posts the messages, calls `work`, and receives.
fn once_posted<T>(state: &mut CommState, halo: &Halo<'_>, work: impl Fn() -> T) -> Result<T> {
    let mut outcome = None;
    let moved = halo.travel(state, Some(&mut || outcome = Some(catch_unwind(AssertUnwindSafe(&work)))));
    let value = outcome.transpose().unwrap_or_else(|panic| resume_unwind(panic));
    moved.map(|()| value.expect("the messages were posted"))
}

/// Calls `work` while another thread moves the cells.
fn while_travelling<T>(
    state: &mut CommState,
    halo: &Halo<'_>,
    works_on_host: bool,
    work: impl FnOnce() -> T,
) -> Result<T> {
    let ((tell, posted), origin) = (mpsc::channel(), LaunchOrigin::here());
    let travel =
        || origin.resume(|| state.run_or_abort(|state| halo.travel(state, Some(&mut move || _ = tell.send(())))));
    let outcome = in_background(travel, works_on_host, || {
        if works_on_host {
            // The loop may take every core, and would then hold the messages back.
            _ = posted.recv();
        }
        work()
    });
    outcome.and_then(|(moved, value)| moved.map(|()| value))
}
