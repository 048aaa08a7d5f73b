//! Plans that are kept for the next launch with the same range, the same views' geometry and the same captures in its indices.
//!
//! Each thread keeps its own. A plan that is used again is not written, so it also stays in the workers' caches.

use super::gpu::GpuPlan;
use super::host::Schedule;
use super::plan::{Plan, analysis_of};
use super::request::Launch;
use super::spare::{self, Spare};
use crate::error::Result;
use dualview_compiler::analysis::Analysis;
use rustc_hash::FxHashMap;
use std::any::TypeId;
use std::cell::{OnceCell, RefCell};

/// Enough for the faces of a box, or the levels of a multigrid.
const PLANS_PER_LOOP: usize = 8;

/// A plan, and what each back end has derived from it.
pub(super) struct CachedPlan {
    /// All that the rest depends on, apart from the loop itself. It is empty while there is no plan.
    pub(super) key: Vec<u64>,
    pub(super) plan: Plan,
    schedule: OnceCell<Schedule>,
    pub(super) gpu_plan: GpuPlan,
}

/// One loop's plans. All their memory is taken at the first launch, so that no later one allocates.
pub(super) struct PlanCache {
    pub(super) analysis: &'static Analysis,
    plans: Vec<CachedPlan>,
    /// When each was last found, by a count of the finds.
    last_uses: [u64; PLANS_PER_LOOP],
    finds: u64,
}

impl CachedPlan {
    /// A plan of nothing, which can be [remade](Self::remake) for any launch of this loop without allocating.
    pub(super) fn with_room_for(launch: &Launch<'_>, analysis: &'static Analysis, key: &[u64]) -> Self {
        Self {
            key: Vec::with_capacity(key.len()),
            plan: Plan::with_room_for(analysis),
            schedule: OnceCell::new(),
            gpu_plan: GpuPlan::with_room_for(launch),
        }
    }

    /// This fails if the launch is to be refused.
    pub(super) fn remake(&mut self, launch: &Launch<'_>, key: &[u64]) -> Result<()> {
        self.key.clear();
        self.schedule.take();
        self.gpu_plan.clear();
        self.plan.remake(launch)?;
        key.clone_into(&mut self.key);
        Ok(())
    }

    pub(super) fn schedule(&self, launch: &Launch<'_>) -> &Schedule {
        self.schedule.get_or_init(|| Schedule::new(launch, &self.plan))
    }
}

impl PlanCache {
    /// Lends this thread's cache for the loop.
    #[inline]
    pub(super) fn with<T>(launch: &Launch<'_>, work: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static CACHES: RefCell<Vec<FxHashMap<TypeId, PlanCache>>> = const { RefCell::new(Vec::new()) });
        let new = || Self { analysis: analysis_of(launch), plans: Vec::new(), last_uses: [0; _], finds: 0 };
        work(Spare::take(&CACHES).entry(launch.body_id).or_insert_with(new))
    }

    /// Finds the launch's plan, or makes it. That fails if the launch is to be refused.
    #[inline]
    pub(super) fn plan(&mut self, launch: &Launch<'_>) -> Result<&CachedPlan> {
        self.find(launch).map(|number| &self.plans[number])
    }

    pub(super) fn two_plans(&mut self, [first, second]: &[Launch<'_>; 2]) -> Result<[&CachedPlan; 2]> {
        // The first is then the newest, so the second does not replace it.
        Ok([self.find(first)?, self.find(second)?].map(|number| &self.plans[number]))
    }

    fn find(&mut self, launch: &Launch<'_>) -> Result<usize> {
        let mut key = spare::words();
        write_key(launch, self.analysis, &mut key);
        let known = self.plans.iter().position(|cached| cached.key == *key);
        let number = known.map_or_else(|| self.add(launch, &key), Ok)?;
        self.finds += 1;
        self.last_uses[number] = self.finds;
        Ok(number)
    }

    /// Replaces the plan that was used longest ago, and returns its number.
    fn add(&mut self, launch: &Launch<'_>, key: &[u64]) -> Result<usize> {
        self.plans.resize_with(PLANS_PER_LOOP, || CachedPlan::with_room_for(launch, self.analysis, key));
        let number = (0..PLANS_PER_LOOP).min_by_key(|&number| self.last_uses[number]).expect("there are plans");
        self.plans[number].remake(launch, key).map(|()| number)
    }
}

/// Appends [`CachedPlan::key`].
pub(super) fn write_key(launch: &Launch<'_>, analysis: &Analysis, key: &mut Vec<u64>) {
    let range = launch.range;
    for axis in 0..range.rank {
        key.extend([range.start[axis] as u64, range.shape[axis] as u64]);
        key.push(range.tiles.map_or(0, |tiles| tiles[axis] as u64));
    }
    if range.has_gaps() {
        key.extend(range.origin.map(|index| index as u64).into_iter().chain(range.steps));
        key.extend(range.colour.map(u64::from));
    }
    key.extend([launch.backend.kind_id(), range.layout as u64, launch.team_size.is_some().into()]);
    key.push(launch.team_size.unwrap_or(0) as u64);
    for view in launch.clause_views() {
        let placement = &view.slice.placement;
        key.push(placement.layout as u64);
        (0..placement.rank).for_each(|axis| key.extend([placement.shape[axis] as u64, placement.strides[axis] as u64]));
        if let Some(verified) = view.verified {
            key.extend([*verified.bounds.start() as u64, *verified.bounds.end() as u64]);
        }
        if let Some(subdomain) = view.distribution.map(|owner| owner.subdomain()) {
            key.extend(subdomain.origin.map(|index| index as u64));
            key.extend(subdomain.shape.map(|extent| extent as u64));
        }
    }
    key.extend(launch.scratch.iter().flat_map(|array| array.shape).map(|&extent| extent as u64));
    analysis.graph.write_captures(|capture, words| launch.captures[capture].encode_into(words), key);
}
