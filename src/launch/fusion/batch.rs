//! The loops that wait for a flush, in a form that borrows nothing from their callers. Its buffers are reused.

use super::grouping::{Access, Loop, Offsets};
use super::plans::{Plans, QueuedPlan};
use crate::device::{Launched, Taint};
use crate::error::Error;
use crate::exec::Backend;
use crate::launch::gpu::Compiled;
use crate::launch::host::{KeptBodies, KeptBody};
use crate::launch::request::{ClauseKind, DeclaredView, Launch};
use crate::launch::steps::late_fault;
use crate::range::{PerAxis, Region};
use crate::trace::{LaunchOrigin, Pattern, Span};
use crate::view::{ErasedSlice, Regions};
use smallvec::SmallVec;
use std::cell::Cell;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Batch {
    pub(super) loops: Vec<QueuedLoop>,
    /// Each view once. The queue has claimed their storage.
    pub(super) views: Vec<HeldView>,
    /// The views of all loops, one after another: the number of each, and its clause. Loops with the same views share theirs.
    pub(super) uses: Vec<(usize, ClauseKind)>,
    pub(super) names: String,
    pub(super) bodies: KeptBodies,
    pub(super) arguments: Vec<u8>,
    /// Whether any cell of the views may have a taint.
    pub(super) is_tainted: bool,
    /// Whether a flush has left some of its loops waiting. The buffers then still hold the others' parts.
    pub(super) has_waited: bool,
}

pub(super) struct HeldView {
    pub(super) slice: ErasedSlice,
    /// The number of the first view with the same storage.
    pub(super) storage: usize,
    /// Its first cell where the loops run. `None` while a GPU has no memory for it.
    pub(super) base: Cell<Option<Address>>,
    /// Whether only the queue held the storage when it last looked. That cannot change back.
    pub(super) is_dropped: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Address(pub(super) *mut u8);

// SAFETY: it points into a view's mirror, and those may be used by any thread.
unsafe impl Send for Address {}

pub(super) struct QueuedLoop {
    pub(super) plan: usize,
    pub(super) name: Range<usize>,
    pub(super) uses: Range<usize>,
    pub(super) launched: Launched,
    pub(super) origin: LaunchOrigin,
    /// If it is a reduction, what writes the result to a cell.
    pub(super) store: Option<unsafe fn(&[u64], *mut u8)>,
    /// Whether its caller waits for the result.
    pub(super) returns_result: bool,
    /// Its body, unless it runs on a GPU.
    pub(super) body: Option<KeptBody>,
    /// Its own kernel, on a device.
    pub(super) kernel: Option<OwnKernel>,
}

pub(super) struct OwnKernel {
    pub(super) compiled: &'static Compiled,
    pub(super) blocks: usize,
    pub(super) arguments: Range<usize>,
}

/// How a loop has ended, as far as is known at the flush.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) taint: Taint,
    /// If it is on a GPU's stream, and can fault or sends the host a result.
    pub(super) ticket: Option<u64>,
}

impl Batch {
    /// The uses of the latest loop that has this plan and the same views as `launch`.
    pub(super) fn same_uses(&self, plan: usize, launch: &Launch<'_>) -> Option<Range<usize>> {
        let is_same = |(&(view, _), declared): (&(usize, _), &DeclaredView<'_>)| {
            self.views[view].slice.is_same_as(declared.slice)
        };
        let mut alike = self.loops.iter().rev().filter(|it| it.plan == plan && it.uses.len() == launch.views.len());
        alike.find(|it| self.uses[it.uses.clone()].iter().zip(launch.views).all(is_same)).map(|it| it.uses.clone())
    }

    /// The number of a view, which is added if it is new.
    pub(super) fn hold(&mut self, slice: &ErasedSlice) -> usize {
        self.views.iter().position(|view| view.slice.is_same_as(slice)).unwrap_or_else(|| {
            let storage = self.views.iter().position(|view| view.slice.storage_id() == slice.storage_id());
            let slice = slice.with_placement(slice.placement.clone());
            self.views.push(HeldView {
                slice,
                storage: storage.unwrap_or(self.views.len()),
                base: Cell::new(None),
                is_dropped: false,
            });
            self.views.len() - 1
        })
    }

    /// Updates `is_dropped`, and returns the memory that only the queue keeps from being freed.
    pub(super) fn find_dropped(&mut self) -> usize {
        let mut held = SmallVec::<[usize; 64]>::from_elem(0, self.views.len());
        self.views.iter().for_each(|view| held[view.storage] += 1);
        let mut bytes = 0_usize;
        for number in 0..self.views.len() {
            let HeldView { ref slice, storage, .. } = self.views[number];
            let is_dropped =
                if storage == number { slice.holders() == held[number] } else { self.views[storage].is_dropped };
            bytes = bytes.saturating_add(if is_dropped && storage == number { slice.storage_bytes() } else { 0 });
            self.views[number].is_dropped = is_dropped;
        }
        bytes
    }

    /// Frees the device mirrors of the dropped views that only the loops before `next` use. Those are on the stream.
    pub(super) fn free_dropped_before(&self, next: usize) {
        let later = || (next..self.loops.len()).flat_map(|number| self.uses_of(number));
        let is_needed = |storage: usize| later().any(|&(view, _)| self.views[view].storage == storage);
        self.views
            .iter()
            .filter(|view| view.is_dropped && !is_needed(view.storage))
            .for_each(|it| it.slice.free_device_mirror());
    }

    pub(super) fn uses_of(&self, number: usize) -> &[(usize, ClauseKind)] {
        &self.uses[self.loops[number].uses.clone()]
    }

    /// Appends all that the grouping of the loops depends on.
    pub(super) fn write_key(&self, key: &mut Vec<u64>) {
        key.push(self.loops.len() as u64);
        key.extend([
            self.uses.len() as u64,
            self.has_waited.into(),
            self.loops.last().is_some_and(|it| it.returns_result).into(),
        ]);
        key.extend(self.loops.iter().map(|it| (it.plan << 32 | it.uses.start) as u64));
        key.extend(self.uses.iter().map(|&(view, _)| view as u64));
        for view in &self.views {
            key.extend([view.storage as u64, view.is_dropped.into()]);
            view.slice.write_key(key);
        }
    }

    /// Forgets the loops, and lets go of their views.
    pub(super) fn clear(&mut self) {
        self.loops.clear();
        self.uses.clear();
        self.names.clear();
        self.bodies.clear();
        self.arguments.clear();
        (self.is_tainted, self.has_waited) = (false, false);
        self.views.drain(..).for_each(|view| view.slice.release_claim());
    }
}

/// A batch that is being flushed.
#[derive(Clone, Copy)]
pub(super) struct Flushing<'a> {
    pub(super) batch: &'a Batch,
    pub(super) plans: &'a Plans,
    pub(super) backend: Backend<'a>,
}

impl<'a> Flushing<'a> {
    pub(super) fn plan(self, number: usize) -> &'a QueuedPlan {
        &self.plans.all[self.batch.loops[number].plan]
    }

    /// Lends a loop's launch, less what only its planning and encoding needed.
    pub(super) fn with_launch<T>(self, number: usize, work: impl FnOnce(&Launch<'_>, &QueuedPlan) -> T) -> T {
        let (batch, plan) = (self.batch, self.plan(number));
        let declare = |&(view, kind): &(usize, _)| DeclaredView::new(&batch.views[view].slice, kind);
        let launch = Launch {
            backend: self.backend,
            site: plan.site,
            name: &batch.names[batch.loops[number].name.clone()],
            range: &plan.range,
            views: &SmallVec::<[_; 16]>::from_iter(batch.uses_of(number).iter().map(declare)),
            in_clauses: plan.in_clauses,
            captures: &[],
            scratch: &[],
            team_size: None,
            body_id: plan.body_id,
            describe: &|| unreachable!("a queued loop has been described"),
            reducer: None,
            scan: None,
        };
        work(&launch, plan)
    }

    /// Keeps a loop's failure for whoever needs its results.
    #[cold]
    pub(super) fn fail(self, number: usize, error: impl FnOnce(&Launch<'_>) -> Error, outcome: &mut Outcome) {
        let launched = self.batch.loops[number].launched;
        self.with_launch(number, |launch, plan| {
            outcome.taint.add(&late_fault(launch, &plan.cached.plan, launched, error(launch)));
        });
    }

    /// What a profile calls a loop.
    pub(super) fn name(self, number: usize) -> &'a str {
        let queued = &self.batch.loops[number];
        queued.origin.function().unwrap_or(&self.batch.names[queued.name.clone()])
    }

    /// Shows some loops in profiles as one launch, until the result is dropped.
    pub(super) fn profile(self, loops: Range<usize>) -> Span {
        let origin = &self.batch.loops[loops.start].origin;
        if !origin.is_recorded() {
            return Span::NONE;
        }
        let name = Vec::from_iter(loops.clone().map(|number| self.name(number))).join(" + ");
        let pattern = if self.batch.loops[loops.end - 1].store.is_some() { Pattern::Reduce } else { Pattern::For };
        let traffic = |number| self.with_launch(number, |launch, plan| plan.cached.plan.traffic(launch));
        origin.resume(|| self.backend.span(&name, pattern, || loops.map(traffic).fold(0, usize::saturating_add)))
    }

    /// A loop as grouping sees it.
    pub(super) fn describe(self, number: usize) -> Loop {
        let (queued, plan, uses) = (&self.batch.loops[number], self.plan(number), self.batch.uses_of(number));
        let (rank, layout) = (plan.range.rank, plan.range.layout);
        let access =
            |view: usize, cells: &Region, [writes, overwrites]: [bool; 2], offsets: PerAxis<Option<Offsets>>| {
                let (HeldView { slice, storage, .. }, mut boxes) = (&self.batch.views[view], Regions::new());
                let overwrites = slice.locate(cells, &mut boxes) && boxes.len() == 1 && overwrites;
                let follows = |depth: usize| offsets[depth].is_some_and(|it| it.axis == layout.axis(depth, rank));
                let is_aligned = slice.placement.rank == rank && (0..rank).all(follows);
                let cells = boxes.into_iter().reduce(|a, b| a.hull(&b))?;
                Some(Access {
                    view,
                    storage: *storage,
                    cells,
                    cell_bytes: slice.cell_bytes(),
                    writes,
                    overwrites,
                    offsets,
                    is_aligned,
                })
            };
        let in_body = plan.cached.plan.footprint.accesses.iter().zip(&plan.offsets);
        let in_body =
            in_body.map(|(it, &offsets)| access(uses[it.view].0, &it.cells, [it.writes, it.overwrites], offsets));
        let target =
            uses.get(plan.in_clauses).map(|&(view, _)| access(view, &Region::whole([1; _]), [true; 2], [None; _]));
        Loop {
            rank,
            layout,
            range: plan.positions.unwrap_or(Region::whole([0; _])),
            accesses: in_body.chain(target).flatten().collect(),
            reduces: queued.store.is_some(),
            weight: plan.cached.plan.analysis.weight,
            can_fault: false,
            argument_bytes: queued.body.map_or(0, KeptBody::bytes),
            has_own_mapping: false,
            obstacle: plan.obstacle,
        }
    }
}
