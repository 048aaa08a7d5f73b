//! The kernels that this process has printed, by instantiation, device and variant.

use super::dump::dump_if_asked;
use crate::device::gpu::{DecodeFault, Floats, Kernel, MAX_ARGUMENT_BYTES, RESULT_BYTES};
use crate::device::{Device, ViewId};
use crate::error::{Error, Result};
use crate::launch::plan::Plan;
use crate::launch::request::{DeclaredView, Launch};
use crate::trace::{Overhead, Span};
use dualview_compiler::codegen::messages::MessageSites;
use dualview_compiler::codegen::{KernelSpec, Source, Text, Unsupported, Variant};
use parking_lot::RwLock;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::any::TypeId;

pub(in crate::launch) struct Compiled {
    /// The loop can be printed again from this, as a stage of a fused kernel.
    pub(super) spec: KernelSpec<'static>,
    pub(in crate::launch) variant: Variant,
    pub(in crate::launch) source: Source,
    /// The emulated device prints the source, so that it fails where a GPU would, and runs the host's copy.
    pub(in crate::launch) kernel: Option<Kernel>,
}

static KERNELS: RwLock<FxHashMap<(TypeId, usize), Vec<&'static Compiled>>> =
    RwLock::new(FxHashMap::with_hasher(FxBuildHasher));

/// Dumps a kernel if that was asked for, and compiles it if the device is a GPU.
pub(super) fn build(device: &dyn Device, text: &Text, name: &str, floats: Floats) -> Result<Option<Kernel>> {
    dump_if_asked(text, name)?;
    let Some(gpu) = device.gpu() else { return Ok(None) };
    let _span = Span::overhead(Overhead::Compiling);
    gpu.compile(&text.whole(), floats).map(Some)
}

pub(super) fn find_or_compile(
    launch: &Launch<'_>,
    plan: &Plan,
    device: &dyn Device,
    variant: Variant,
) -> Result<&'static Compiled> {
    let key = (launch.body_id, device.card_id());
    if let Some(compiled) = KERNELS.read().get(&key).and_then(|known| known.iter().find(|it| it.variant == variant)) {
        return Ok(compiled);
    }
    // No lock is held here. Two threads may compile the same kernel, and either result serves.
    let spec = spec_of(launch, plan);
    let mut source = spec.print(&variant).map_err(|Unsupported(reason)| Error::invalid(reason))?;
    check_limits(&source)?;
    let kernel = build(device, &std::mem::take(&mut source.text), launch.name, launch.site.floats)?;
    let compiled = Box::leak(Box::new(Compiled { spec, variant, source, kernel }));
    KERNELS.write().entry(key).or_default().push(compiled);
    Ok(compiled)
}

fn spec_of(launch: &Launch<'_>, plan: &Plan) -> KernelSpec<'static> {
    KernelSpec {
        body: launch.function(),
        context: &plan.analysis.context,
        is_writable: launch.clause_views().iter().map(DeclaredView::is_writable).collect(),
        scratch: launch.scratch.iter().map(|array| array.name).collect(),
        captures: launch.site.captures,
        divisors: plan.analysis.divisors.len(),
        rank: launch.range.rank,
        reduction: launch.reducer.map(|reducer| reducer.methods),
    }
}

fn check_limits(source: &Source) -> Result<()> {
    let (arguments, result) = (source.parameters.bytes(), source.result.as_ref().map_or(0, |ty| ty.size()));
    if arguments > MAX_ARGUMENT_BYTES {
        let size = format!("its arguments take {arguments} bytes, and a device allows {MAX_ARGUMENT_BYTES}");
        return Err(Error::invalid(format!("{size}: split it into loops with fewer views")));
    }
    // The host's size was checked when the loop was compiled, but an enum can be larger on a device.
    if result > RESULT_BYTES {
        let size = format!("it reduces {result} bytes, and a device allows {RESULT_BYTES}");
        return Err(Error::invalid(format!("{size}: add into an `atomic` view instead")));
    }
    Ok(())
}

impl DecodeFault for MessageSites {
    fn decode(&self, loop_name: &str, views: &[ViewId], payload: &[u64]) -> Error {
        Error::fault(loop_name, &self.describe_fault(views, payload))
    }
}
