//! Queueing an encoded launch, and collecting what it sends back.

use super::encode::EncodedLaunch;
use super::kernels::Compiled;
use super::print_buffer::PrintBuffer;
use crate::device::gpu::{FaultWatch, GpuStream, ResultSlot};
use crate::device::{Device, Taint};
use crate::error::Result;
use crate::launch::plan::Plan;
use crate::launch::request::Launch;
use dualview_compiler::codegen::ThreadMapping;
use smallvec::SmallVec;

/// A launch that is on its stream.
pub(in crate::launch) struct SubmittedLaunch {
    gpu: &'static GpuStream,
    compiled: &'static Compiled,
    ticket: u64,
    print_buffer: Option<PrintBuffer>,
    result_slot: Option<ResultSlot<'static>>,
}

/// If the kernel can fault, the launch is added to `taint` as pending.
pub(in crate::launch) fn submit(
    encoded: EncodedLaunch,
    launch: &Launch<'_>,
    plan: &Plan,
    taint: &mut Taint,
) -> Result<SubmittedLaunch> {
    let EncodedLaunch { gpu, compiled, blocks, threads, mut arguments, temporaries, print_buffer, result_slot } =
        encoded;
    let (source, mut views) = (&compiled.source, SmallVec::<[_; 16]>::new());
    if source.can_fault {
        views.extend(launch.views.iter().map(|view| (view.slice.id(), view.is_writable())));
    }
    let watch = source.can_fault.then(|| FaultWatch {
        decode: &source.messages,
        name: launch.name,
        launched: launch.backend.launcher().launch(),
        views: &views,
        cells: plan.hash_of_written_cells(launch),
        stream: gpu,
        taint,
    });
    let kernel = compiled.kernel.expect("a GPU has compiled it");
    // SAFETY: the arguments were packed for this kernel's variant, whose assumptions the plan meets. The views are
    // borrowed as their clauses say until the launch is queued, and later work follows it on the stream.
    let ticket = unsafe { gpu.launch(kernel, (blocks, threads), &mut arguments, watch)? };
    // They are freed in stream order, and so after the kernel.
    drop(temporaries);
    Ok(SubmittedLaunch { gpu, compiled, ticket, print_buffer, result_slot })
}

impl SubmittedLaunch {
    /// A reduction that a fused executor has queued.
    pub(in crate::launch) fn awaiting(
        gpu: &'static GpuStream,
        compiled: &'static Compiled,
        ticket: u64,
        slot: ResultSlot<'static>,
    ) -> Self {
        Self { gpu, compiled, ticket, print_buffer: None, result_slot: Some(slot) }
    }

    /// Prints the kernel's lines, and appends the words of its result. With neither to do, it does not wait.
    #[inline]
    pub(in crate::launch) fn collect(self, result: &mut Vec<u64>) -> Result<()> {
        let Compiled { source, variant, .. } = self.compiled;
        self.print_buffer.map_or(Ok(()), |buffer| buffer.print(&source.messages))?;
        let Some((slot, ty)) = self.result_slot.zip(source.result.as_ref()) else { return Ok(()) };
        match variant.mapping {
            // A scan's total may arrive while other tiles still run, and can fault.
            ThreadMapping::Scan { .. } => self.gpu.wait()?,
            _ => self.gpu.wait_for_result(&slot, self.ticket)?,
        }
        slot.read(|bytes| ty.unpack(bytes, result));
        Ok(())
    }
}
