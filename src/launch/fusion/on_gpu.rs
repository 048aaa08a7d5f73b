//! Queueing groups of loops on a GPU.

use super::batch::{Address, Batch, Flushing, Outcome, OwnKernel};
use super::grouping::{Group, Loop, Sharing, Stages, position};
use crate::device::gpu::{FaultWatch, Floats, GpuStream, KernelLaunch};
use crate::device::{Device, Taint};
use crate::error::Error;
use crate::exec::AccessMode;
use crate::launch::gpu::{Compiled, FusedKernel, FusedLaunch};
use crate::launch::request::ClauseKind;
use crate::range::{Bounds, MAX_RANK, Region};
use dualview_compiler::codegen::{FusedShape, Parameter, SharedView, Stage, ThreadMapping};
use smallvec::SmallVec;
use std::ops::Range;

/// A division takes a card about as long as the rest of a short body several times over.
const COST_OF_DIVIDING: usize = 3;

pub(super) struct GpuMethod {
    launch: FusedLaunch,
    /// The batch's number for each shared view, and whether the kernel touches its memory.
    views: Vec<(usize, bool)>,
}

fn kernel_of(queue: Flushing<'_>, number: usize) -> &OwnKernel {
    queue.batch.loops[number].kernel.as_ref().expect("it runs on a device")
}

fn own_kernels(queue: Flushing<'_>, loops: Range<usize>) -> Vec<(&'static Compiled, Bounds)> {
    loops.map(|number| (kernel_of(queue, number).compiled, queue.plan(number).range)).collect()
}

/// Gives the groups of the batch their kernels' shapes.
pub(super) fn with_methods(
    queue: Flushing<'_>,
    groups: Vec<Group<Sharing>>,
    has_come_before: bool,
) -> Vec<Group<GpuMethod>> {
    let with_method = |Group { loops, method, boundary }: Group<Sharing>| Group {
        method: method.map(|sharing| match sharing {
            Sharing::InTurn(stages) => GpuMethod::in_turn(queue, loops.clone(), &stages),
            Sharing::SideBySide => {
                let blocks = loops.clone().map(|number| kernel_of(queue, number).blocks).sum();
                GpuMethod {
                    launch: FusedLaunch::side_by_side(own_kernels(queue, loops.clone()), blocks),
                    views: Vec::new(),
                }
            }
        }),
        loops,
        boundary,
    };
    let mut groups = Vec::from_iter(groups.into_iter().map(with_method));
    groups
        .iter_mut()
        .flat_map(|group| &mut group.method)
        .for_each(|method| method.launch.has_come_before = has_come_before);
    groups
}

pub(super) fn describe(queue: Flushing<'_>, number: usize) -> Loop {
    let (general, plan, compiled) = (queue.describe(number), queue.plan(number), kernel_of(queue, number).compiled);
    let (variant, footprint) = (&compiled.variant, &plan.cached.plan.footprint);
    let has_own_mapping = variant.has_gaps
        || variant.has_own_rows
        || !variant.answers_inside.is_empty()
        || footprint.cross_axis.is_some()
        || plan.range.tiles.is_some();
    let obstacle = match plan.site.floats {
        Floats::Exact => variant.wide.then_some("a loop with 64-bit offsets runs alone"),
        // The compiler could then combine operations of different loops.
        _ => Some("a loop with inexact floats runs alone"),
    };
    Loop {
        weight: general.weight.saturating_mul(if plan.cached.plan.analysis.divides { COST_OF_DIVIDING } else { 1 }),
        can_fault: compiled.source.can_fault,
        argument_bytes: compiled.source.parameters.bytes(),
        has_own_mapping,
        obstacle: general.obstacle.or(obstacle),
        ..general
    }
}

impl GpuMethod {
    fn in_turn(queue: Flushing<'_>, loops: Range<usize>, stages: &Stages) -> Self {
        let (batch, last) = (queue.batch, queue.plan(loops.end - 1));
        let Bounds { rank, layout, .. } = last.range;
        let (mut views, mut shared) = (Vec::<(usize, bool)>::new(), Vec::<SharedView>::new());
        let mut share = |&(view, kind): &(usize, ClauseKind)| {
            let number = views.iter().position(|&(known, _)| known == view).unwrap_or_else(|| {
                let window = stages.window_of(view);
                let (producer, is_stored) = (window.map(|it| it.producer), window.is_some_and(|it| it.is_stored));
                views.push((view, window.is_none_or(|window| window.is_stored || window.is_fetched)));
                let geometry = |view: usize| {
                    let placement = &batch.views[view].slice.placement;
                    (placement.shape(), placement.strides)
                };
                let geometry =
                    views.iter().position(|&(other, _)| geometry(other) == geometry(view)).expect("it is like itself");
                shared.push(SharedView { geometry, is_written: false, producer, is_stored });
                views.len() - 1
            });
            shared[number].is_written |= kind != ClauseKind::Read;
            number
        };
        let by_axis = |shift: &[i32; MAX_RANK]| {
            std::array::from_fn(|axis| if axis < rank { shift[layout.axis(axis, rank)] } else { 0 })
        };
        let stage = |(number, shifts): (usize, &Vec<_>)| Stage {
            views: batch.uses_of(number)[..queue.plan(number).in_clauses].iter().map(&mut share).collect(),
            shifts: shifts.iter().map(by_axis).collect(),
        };
        let shape = FusedShape {
            stages: loops.clone().zip(&stages.shifts).map(stage).collect(),
            views: shared,
            mapping: ThreadMapping::Flat,
            unroll: 1,
            has_rim: stages.inside != stages.hull,
        };
        let bounds = |positions: &Region| {
            let (mut bounds, zero) = (last.range, position(0).expect("zero is near") as i128);
            for (depth, axis) in layout.axes(rank).enumerate() {
                (bounds.start[axis], bounds.shape[axis]) =
                    (positions.start[depth] as i128 - zero, positions.shape()[depth]);
            }
            bounds
        };
        let has_neighbours = loops.clone().any(|number| queue.plan(number).cached.plan.footprint.has_neighbours);
        let launch = FusedLaunch::in_turn(
            (own_kernels(queue, loops.clone()), kernel_of(queue, loops.end - 1).blocks),
            shape,
            [bounds(&stages.hull), bounds(&stages.inside)],
            (stages.weight, has_neighbours),
        );
        Self { launch, views }
    }

    /// It fails with the reason for running its loops one by one.
    pub(super) fn kernel(
        &self,
        queue: Flushing<'_>,
        loops: &Range<usize>,
        device: &dyn Device,
    ) -> Result<&'static FusedKernel, &'static str> {
        self.launch.kernel(device, || Vec::from_iter(loops.clone().map(|number| queue.name(number))).join(" + "))
    }
}

/// The loops of one launch, and their fused kernel if there are several.
pub(super) struct Step<'a> {
    pub(super) loops: Range<usize>,
    pub(super) fused: Option<(&'a GpuMethod, &'static FusedKernel)>,
}

/// Gives memory to the views that have none and that a step touches.
pub(super) fn allocate(batch: &Batch, step: &Step<'_>, device: &'static dyn Device) -> Result<(), Error> {
    let is_in_window = |view: usize| step.fused.is_some_and(|(method, _)| method.views.contains(&(view, false)));
    for &(view, _) in step.loops.clone().flat_map(|number| batch.uses_of(number)) {
        // The cells of a view that the program still holds are marked as being on the device.
        let (held, mode) = (&batch.views[view], AccessMode::to(Some(device), true));
        if held.base.get().is_none() && !(is_in_window(view) && held.is_dropped) {
            held.base.set(Some(Address(held.slice.make_current(mode, &mut Taint::default(), |_| ())?)));
        }
    }
    Ok(())
}

/// Buffers that one submission leaves for the next.
#[derive(Default)]
pub(super) struct Submitter {
    launches: Vec<KernelLaunch>,
    arguments: Vec<u8>,
}

impl Submitter {
    /// `outcomes` has one for each loop of the batch.
    pub(super) fn submit(
        &mut self,
        queue: Flushing<'_>,
        gpu: &'static GpuStream,
        steps: &[Step<'_>],
        outcomes: &mut [Outcome],
    ) {
        if steps.is_empty() {
            return;
        }
        let needs_ticket = |&number: &usize| {
            kernel_of(queue, number).compiled.source.can_fault || queue.batch.loops[number].returns_result
        };
        let tickets = steps.iter().flat_map(|step| step.loops.clone()).filter(needs_ticket).count();
        let mut submission = match gpu.begin_submission(tickets) {
            Ok(submission) => submission,
            Err(error) => return steps.iter().for_each(|step| step.give_up(queue, &error, outcomes)),
        };
        let mut tickets = submission.first_ticket..;
        self.launches.clear();
        self.arguments.clear();
        for step in steps {
            let (launch, places) = self.encode(queue, step);
            self.launches.push(launch);
            for (number, place) in step.loops.clone().zip(places).filter(|(number, _)| needs_ticket(number)) {
                let (ticket, own) =
                    (tickets.next().expect("there is no end"), &kernel_of(queue, number).compiled.source);
                submission.write_header(ticket, &mut self.arguments[place..]);
                outcomes[number].ticket = Some(ticket);
                queue.with_launch(number, |launch, plan| {
                    let watch = FaultWatch {
                        decode: step.fused.map_or(&own.messages, |(_, kernel)| &kernel.source.messages),
                        name: launch.name,
                        launched: queue.batch.loops[number].launched,
                        views: &SmallVec::<[_; 16]>::from_iter(
                            launch.views.iter().map(|it| (it.slice.id(), it.is_writable())),
                        ),
                        cells: plan.cached.plan.hash_of_written_cells(launch),
                        stream: gpu,
                        taint: &mut outcomes[number].taint,
                    };
                    if own.can_fault {
                        submission.watch(ticket, watch);
                    }
                });
            }
        }
        // SAFETY: each loop's arguments were packed for its variant while its views were borrowed. The queue has claimed
        // them since, so all other work on them follows these launches. Grouping has ruled out races in a fused kernel.
        unsafe {
            submission.launch_all(&self.launches, &mut self.arguments, &mut |step, error| {
                steps[step].give_up(queue, &error, outcomes)
            });
        }
    }

    /// Appends a step's arguments. It also returns where each loop's begin.
    fn encode(&mut self, queue: Flushing<'_>, step: &Step<'_>) -> (KernelLaunch, SmallVec<[usize; 16]>) {
        let (batch, start, last) = (queue.batch, self.arguments.len(), kernel_of(queue, step.loops.end - 1));
        let address_of = |view: usize| batch.views[view].base.get().map_or(0, |base| base.0.addr());
        // A view may have had no memory yet when its loop was queued.
        let copy_own = |number: usize, bytes: &mut [u8]| {
            let OwnKernel { compiled, arguments, .. } = kernel_of(queue, number);
            bytes[..arguments.len()].copy_from_slice(&batch.arguments[arguments.clone()]);
            compiled
                .source
                .parameters
                .write_views(bytes, batch.uses_of(number).iter().map(|&(view, _)| address_of(view)));
        };
        let mut places = SmallVec::new();
        let (kernel, blocks) = if let Some((method, fused)) = step.fused {
            method.launch.write_fixed_arguments(fused, &mut self.arguments);
            let (parameters, bytes) = (&fused.source.parameters, &mut self.arguments[start..]);
            parameters.write_views(bytes, method.views.iter().map(|&(view, _)| address_of(view)));
            for (parameter, place) in parameters.varying() {
                if let Parameter::Stage(stage) = *parameter {
                    places.push(start + place.start);
                    copy_own(step.loops.start + stage, &mut bytes[place]);
                }
            }
            (fused.kernel, method.launch.blocks)
        } else {
            self.arguments.resize(start + last.arguments.len(), 0);
            copy_own(step.loops.start, &mut self.arguments[start..]);
            places.push(start);
            (last.compiled.kernel, last.blocks)
        };
        let (kernel, threads) = (kernel.expect("a GPU has compiled it"), last.compiled.variant.threads as u32);
        (KernelLaunch { kernel, blocks: blocks as u32, threads, arguments: start..self.arguments.len() }, places)
    }
}

impl Step<'_> {
    /// Records that its loops cannot run.
    pub(super) fn give_up(&self, queue: Flushing<'_>, error: &Error, outcomes: &mut [Outcome]) {
        for number in self.loops.clone() {
            queue.fail(number, |launch| launch.add_context(error.clone()), &mut outcomes[number]);
            outcomes[number].ticket = None;
        }
    }
}
