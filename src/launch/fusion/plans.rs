//! The plans of a queue's loops. They are the queue's own, since any thread may flush it, and long after the launch.

use super::grouping::{Offsets, position};
use crate::element::Type;
use crate::error::Result;
use crate::launch::cache::{CachedPlan, write_key};
use crate::launch::plan::{analysis_of, with_coordinates};
use crate::launch::request::{ClauseKind, Launch};
use crate::launch::site::Site;
use crate::launch::spare;
use crate::range::{Bounds, MAX_RANK, PerAxis, Region};
use dualview_compiler::analysis::{Analysis, CoordinateRange, LinearIndex};
use rustc_hash::FxHashMap;
use std::any::TypeId;

/// A queue that has more starts afresh. A loop whose indices depend on the step has a new plan each time.
const MOST_PLANS: usize = 512;

pub(super) struct QueuedPlan {
    pub(super) cached: CachedPlan,
    pub(super) body_id: TypeId,
    pub(super) site: &'static Site,
    pub(super) range: Bounds,
    pub(super) in_clauses: usize,
    /// Whether the host's body holds references to the caller's variables.
    pub(super) borrows: bool,
    /// The range, as grouping takes it. `None` if it lies too far out.
    pub(super) positions: Option<Region>,
    /// For each access of the footprint, the coordinate that follows each depth of the range.
    pub(super) offsets: Vec<PerAxis<Option<Offsets>>>,
    /// Why no back end can fuse it.
    pub(super) obstacle: Option<&'static str>,
}

struct KnownLoop {
    analysis: &'static Analysis,
    borrows: bool,
    plans: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Plans {
    pub(super) all: Vec<QueuedPlan>,
    loops: FxHashMap<TypeId, KnownLoop>,
}

impl Plans {
    pub(super) fn is_full(&self) -> bool {
        self.all.len() >= MOST_PLANS
    }

    pub(super) fn clear(&mut self) {
        self.all.clear();
        self.loops.values_mut().for_each(|known| known.plans.clear());
    }

    /// Returns the number of the launch's plan. That fails if the launch is to be refused.
    pub(super) fn find(&mut self, launch: &Launch<'_>) -> Result<usize> {
        let new = || KnownLoop { analysis: analysis_of(launch), borrows: borrows(launch), plans: Vec::new() };
        let (known, mut key) = (self.loops.entry(launch.body_id).or_insert_with(new), spare::words());
        write_key(launch, known.analysis, &mut key);
        if let Some(&number) = known.plans.iter().find(|&&number| self.all[number].cached.key == *key) {
            return Ok(number);
        }
        let mut cached = CachedPlan::with_room_for(launch, known.analysis, &key);
        cached.remake(launch, &key)?;
        let (positions, is_empty) = (positions_of(launch.range), cached.plan.iterations == 0);
        let obstacle = match launch.views.iter().any(|view| view.kind == ClauseKind::Atomic) {
            true => Some("a loop with an `atomic` view runs alone"),
            false if launch.site.has_teams => Some("a loop with teams runs alone"),
            false if is_empty || launch.range.rank == 0 || positions.is_none() => {
                Some("a range is empty, has no axis, or lies far out")
            }
            false => None,
        };
        known.plans.push(self.all.len());
        self.all.push(QueuedPlan {
            offsets: if is_empty { Vec::new() } else { offsets_of(launch, known.analysis) },
            cached,
            body_id: launch.body_id,
            site: launch.site,
            range: *launch.range,
            in_clauses: launch.in_clauses,
            borrows: known.borrows,
            positions,
            obstacle,
        });
        Ok(self.all.len() - 1)
    }
}

fn borrows(launch: &Launch<'_>) -> bool {
    let function = launch.function();
    let is_reference =
        |number: usize| matches!(function.captures[number].0, Type::Reference(_)) && !function.is_constant(number);
    launch.site.borrows_captures || (0..function.captures.len()).any(is_reference)
}

fn positions_of(range: &Bounds) -> Option<Region> {
    let mut positions = Region { start: [position(0)?; MAX_RANK], end: [position(1)?; MAX_RANK] };
    for (depth, axis) in range.layout.axes(range.rank).enumerate() {
        positions.start[depth] = position(range.start[axis])?;
        positions.end[depth] = position(range.start[axis] + range.shape[axis] as i128)?;
    }
    Some(positions)
}

fn offsets_of(launch: &Launch<'_>, analysis: &Analysis) -> Vec<PerAxis<Option<Offsets>>> {
    /// Sums of a few of these still fit.
    const FURTHEST: i128 = 1 << 20;
    let range = launch.range;
    with_coordinates(analysis, launch, |coordinates| {
        let of_access = |access| {
            let mut found = [None; MAX_RANK];
            for (axis, values) in coordinates.values_of(access).enumerate().filter(|(_, values)| values.is_exact()) {
                if let Some(CoordinateRange { low: LinearIndex { variable, scale: 1, offset: low }, high }) =
                    CoordinateRange::of(values, range.positions())
                    && low.abs().max(high.offset.abs()) <= FURTHEST
                {
                    let offsets = Offsets { axis, low: low as i32, high: high.offset as i32 };
                    found[range.layout.axis(variable, range.rank)].get_or_insert(offsets);
                }
            }
            found
        };
        analysis.accesses.iter().map(of_access).collect()
    })
}
