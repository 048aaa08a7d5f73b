//! Packing one launch's arguments, and taking the memory that its kernel needs.

use super::arguments::FieldWriter;
use super::gpu_plan::PreparedKernel;
use super::kernels::Compiled;
use super::print_buffer::PrintBuffer;
use crate::device::Temporary;
use crate::device::gpu::{BLOCK_THREADS, GpuStream, ResultSlot, SCRATCH_BYTES};
use crate::element::Captured;
use crate::element::Type;
use crate::error::Result;
use crate::launch::request::Launch;
use crate::launch::spare::{self, Spare};
use dualview_compiler::codegen::Parameter;
use smallvec::SmallVec;

/// The grid of a reduction, or of a loop with bins, fills the card a few times over. More blocks would only lengthen the final merge.
const BLOCKS_PER_MULTIPROCESSOR: usize = 16;

/// A launch that is ready to be queued. It holds copies of the captures, and the addresses of the views.
pub(in crate::launch) struct EncodedLaunch {
    pub(super) gpu: &'static GpuStream,
    pub(super) compiled: &'static Compiled,
    pub(in crate::launch) blocks: usize,
    pub(super) threads: usize,
    pub(in crate::launch) arguments: Spare<Vec<u8>>,
    /// Device memory that the arguments point to.
    pub(super) temporaries: SmallVec<[Temporary<'static>; 1]>,
    pub(super) print_buffer: Option<PrintBuffer>,
    /// Set if the caller waits for the result.
    pub(in crate::launch) result_slot: Option<ResultSlot<'static>>,
}

/// The size of a scan's `dv::TileStates`. The levels above the tiles have fewer nodes together than there are tiles.
pub(crate) fn scan_state_bytes(tiles: usize, value_bytes: usize) -> usize {
    8 * (1 + 2 * tiles * value_bytes.max(1).div_ceil(4))
}

pub(in crate::launch) fn encode(
    launch: &Launch<'_>,
    kernel: &PreparedKernel<'_>,
    gpu: &'static GpuStream,
    base_pointers: &[*mut u8],
) -> Result<EncodedLaunch> {
    let PreparedKernel { compiled, tiles, threads, .. } = *kernel;
    let (source, mut arguments, mut temporaries) = (&compiled.source, spare::bytes(), SmallVec::new());
    let print_buffer = source.prints.then(|| PrintBuffer::new(gpu)).transpose()?;
    let returned = source.result.as_ref().filter(|_| launch.returns_result());
    let result_slot = returned.map(|ty| gpu.result_slot(ty.size())).transpose()?;
    let mut keep = |memory: Temporary<'static>| {
        let address = memory.address.0;
        temporaries.push(memory);
        address
    };
    arguments.extend_from_slice(&kernel.arguments);
    source.parameters.write_views(&mut arguments, base_pointers.iter().map(|base| base.addr()));
    for (parameter, place) in source.parameters.varying() {
        let mut fields = FieldWriter { bytes: &mut arguments[place], wide: compiled.variant.wide };
        match (parameter, launch.reducer, launch.scan) {
            (Parameter::Capture(capture, ty), ..) => store(launch.captures[*capture], ty, fields.bytes),
            (Parameter::CaptureAddress(capture, ty), ..) => {
                fields.word(keep(upload(gpu, launch.captures[*capture], ty)?))
            }
            (Parameter::PrintBuffer, ..) => fields.word(print_buffer.as_ref().map_or(0, PrintBuffer::address)),
            (Parameter::Reducer(ty), Some(reducer), _) => store(reducer.value, ty, fields.bytes),
            (Parameter::ScanInitial(ty), _, Some(scan)) => store(scan.initial, ty, fields.bytes),
            (Parameter::ScanTileStates, _, Some(scan)) if tiles > 1 => {
                fields.word(keep(Temporary::zeroed(gpu, scan_state_bytes(tiles, scan.value_bytes))?));
            }
            (Parameter::Partials, ..) => fields.word(gpu.reduction_scratch().0.0),
            (Parameter::FinishedBlocks, ..) => fields.word(gpu.reduction_scratch().1.0),
            (Parameter::Destination, ..) => {
                fields.word(base_pointers.get(launch.clause_views().len()).map_or(0, |target| target.addr()));
                fields.word(result_slot.as_ref().map_or(0, |slot| slot.address().0));
            }
            _ => {}
        }
    }
    let mut blocks = tiles.min(gpu.max_blocks());
    let enough = || gpu.multiprocessors() * BLOCKS_PER_MULTIPROCESSOR * BLOCK_THREADS / threads;
    if let Some(result) = source.result.as_ref().filter(|_| launch.scan.is_none()) {
        blocks = blocks.clamp(1, enough().min(SCRATCH_BYTES / (result.size() + 4)));
    } else if compiled.variant.has_bins() {
        blocks = blocks.min(enough());
    }
    Ok(EncodedLaunch { gpu, compiled, blocks, threads, arguments, temporaries, print_buffer, result_slot })
}

/// Writes a value as a device lays it out.
fn store(value: &dyn Captured, ty: &Type, bytes: &mut [u8]) {
    if ty.size() > 0 && !value.store_in(bytes) {
        let mut words = spare::words();
        value.encode_into(&mut words);
        ty.pack(&mut words.iter(), bytes);
    }
}

fn upload(gpu: &'static GpuStream, value: &dyn Captured, ty: &Type) -> Result<Temporary<'static>> {
    let mut bytes = vec![0; ty.size()];
    store(value, ty, &mut bytes);
    Temporary::starting_with(gpu, bytes.len(), &bytes)
}
