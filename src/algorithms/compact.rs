//! Stream compaction: keeping the cells under a mask, in order. `compiler/kernels/compact.cpp` is the GPU version.

use super::column::Column;
use super::count;
use super::shapes::{check_holds, check_same, refuse};
use crate::device::gpu::BLOCK_THREADS;
use crate::device::{Device, Temporary};
use crate::element::Integer;
use crate::error::Result;
use crate::exec::{DeviceSupport, HostThreads};
use crate::launch::direct::{Direct, Program};
use crate::launch::scan_state_bytes;
use crate::launch::{ViewUse, fix_side};
use crate::prelude::*;
use crate::range::part_of;
use crate::trace::{Pattern, traced};
use dualview_compiler::kernels;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static COMPACT: Program = Program::new(&kernels::COMPACT, &kernels::TILE_STATES);

/// The fewest cells for which another host thread pays off.
const GRAIN: usize = 1 << 13;

/// The cells that a GPU's thread loads together, and the most that it takes.
const ROWS_AT_ONCE: usize = 16;
const MAX_ROWS: usize = 96;

/// Copies the cells of `from` at which `mask` is true to the front of `to`, in order, and returns their number. The
/// rest of `to` stays as it is.
///
/// ```
/// # use dualview::{algorithms::*, prelude::*};
/// # let exec = Exec::from_env()?;
/// let x = DualView::from_vec("x", [4], vec![1.0, 2.0, 3.0, 4.0])?;
/// let keep = DualView::from_vec("keep", [4], vec![false, true, false, true])?;
/// let mut kept = DualView::zeros("kept", [4])?;
/// let len = compact(&exec, &x, &keep, &mut kept)?;
/// assert_eq!(kept.to_vec()?[..len], [2.0, 4.0]);
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// - `InvalidArgument` if `from` and `mask` differ in length, or the kept cells do not fit in `to`. A `to` that is
///   shorter than `from` costs an extra pass over the mask to find that out.
#[doc = crate::error::common_errors!(launch)]
#[traced]
pub fn compact<T: Element>(
    exec: &impl Executor,
    from: &DualSlice<T, 1>,
    mask: &DualSlice<bool, 1>,
    to: &mut DualSlice<T, 1>,
) -> Result<usize> {
    check_same("compact", from, mask)?;
    fix_side(exec, mask.len(), 2, [ViewUse::reading(from), ViewUse::reading(mask), ViewUse::overwriting(to)]).run(
        |exec| {
            from.erased().report_faults()?;
            Column::lend(exec, from, |cells| {
                // SAFETY: it is asked only for cells of the mask, which has the same length.
                keep(exec, "compact", mask, Some(cells), move |at| unsafe { cells.get(at) }, to)
            })
        },
    )
}

/// Writes the indices at which `mask` is true to the front of `to`, in order, and returns their number. The rest of
/// `to` stays as it is.
///
/// ```
/// # use dualview::{algorithms::*, prelude::*};
/// # let exec = Exec::from_env()?;
/// let is_wet = DualView::from_vec("is wet", [4], vec![false, true, false, true])?;
/// let mut wet_cells = DualView::<usize, 1>::zeros("wet cells", [4])?;
/// let len = compact_positions(&exec, &is_wet, &mut wet_cells)?;
/// assert_eq!(wet_cells.to_vec()?[..len], [1, 3]);
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// - `InvalidArgument` if the indices do not fit in `to`, or `I` is too narrow for the mask's last index.
#[doc = crate::error::common_errors!(launch)]
#[traced]
pub fn compact_positions<I: Integer>(
    exec: &impl Executor,
    mask: &DualSlice<bool, 1>,
    to: &mut DualSlice<I, 1>,
) -> Result<usize> {
    check_holds("compact_positions", to, mask.len().saturating_sub(1) as u128)?;
    fix_side(exec, mask.len(), 2, [ViewUse::reading(mask), ViewUse::overwriting(to)])
        .run(|exec| keep(exec, "compact_positions", mask, None, |at| I::from_word(at as u64), to))
}

/// Compacts on either side. The host stores `value(i)`. A GPU stores cell `i` of `cells`, or `i` itself if there are
/// none.
fn keep<E: Executor, T: Element>(
    exec: &E,
    name: &str,
    mask: &DualSlice<bool, 1>,
    cells: Option<Column<T>>,
    value: impl Fn(usize) -> T + Copy + Sync,
    to: &mut DualSlice<T, 1>,
) -> Result<usize> {
    let (backend, len) = (exec.backend(), mask.len());
    let most = if to.len() < len { count(exec, mask, true, ..)? } else { len };
    if most > to.len() {
        return refuse(name, format_args!("{most} cells do not fit view {:?} of shape {:?}", to.label(), to.shape()));
    }
    let constants = [
        ("BYTES", size_of::<T>()),
        ("ALIGN", align_of::<T>()),
        ("POSITIONS", cells.is_none().into()),
        (
            "STRIDED",
            [mask.stride(), to.stride(), cells.map_or(1, |cells| cells.stride)]
                .iter()
                .any(|&stride| stride != 1)
                .into(),
        ),
        ("ROWS_AT_ONCE", ROWS_AT_ONCE),
        ("MAX_ROWS", MAX_ROWS),
    ];
    let kernel = if const { E::DeviceSupport::DEVICE } { COMPACT.on(backend, &constants)? } else { None };
    let stride = to.stride();
    mask.erased().report_faults()?;
    Column::lend(exec, mask, |mask| {
        // SAFETY: the views are lent where `backend` runs, and `to` has room for every true cell.
        to.overwrite_front(exec, |first| unsafe {
            let to = Column { first, stride };
            let _span = backend.span(name, Pattern::Scan, || len * (1 + cells.map_or(0, |_| size_of::<T>())));
            match kernel {
                _ if len == 0 => Ok(0),
                Some(kernel) => on_gpu(kernel, len, [mask.words(), cells.map_or([0; 2], Column::words), to.words()]),
                None => Ok(on_host(backend.threads(), len, mask, value, to)),
            }
        })
    })
}

/// # Safety
///
/// The columns are the mask and the cells, of this length, and a target with room. The kernel was made for their type.
unsafe fn on_gpu(kernel: Direct, len: usize, [mask, from, to]: [[usize; 2]; 3]) -> Result<usize> {
    // Long tiles wait less often for their predecessors, and short ones make enough blocks to fill the card.
    let rows = (len / kernel.gpu.concurrency() / 4).clamp(1, MAX_ROWS).next_multiple_of(ROWS_AT_ONCE);
    let tiles = len.div_ceil(rows * BLOCK_THREADS);
    // Where each tile publishes its count for the later ones. `compiler/kernels/tile_states.h` has the layout.
    let tile_states = Temporary::zeroed(kernel.gpu, scan_state_bytes(tiles, size_of::<usize>()))?;
    let slot = kernel.gpu.result_slot(size_of::<usize>())?;
    // SAFETY: the caller's promise, and the rest are this kernel's parameters.
    unsafe { kernel.launch(tiles, &[&mask, &from, &to, &[len, rows, tile_states.address.0, 0, slot.address().0]]) }?;
    kernel.gpu.wait()?;
    Ok(slot.read(|bytes| usize::from_le_bytes(bytes.try_into().expect("the slot has this size"))))
}

/// # Safety
///
/// The mask has this length, the target has room, and both are in host memory.
unsafe fn on_host<T: Element>(
    threads: HostThreads<'_>,
    len: usize,
    mask: Column<bool>,
    value: impl Fn(usize) -> T + Copy + Sync,
    to: Column<T>,
) -> usize {
    const AHEAD: usize = 8;
    let parts = (len / GRAIN).clamp(1, threads.size());
    let ends = Vec::from_iter((0..=parts).map(|_| AtomicUsize::new(0)));
    // SAFETY: it is asked only for cells of the mask.
    let is_kept = move |at: usize| usize::from(unsafe { mask.get(at) });
    threads.for_each(parts, |part| ends[part + 1].store(part_of(&(0..len), part, parts).map(is_kept).sum(), Relaxed));
    let kept = ends.iter().fold(0, |before, end| before + end.fetch_add(before, Relaxed));
    threads.for_each(parts, |part| {
        let (mut at, [mut next, end]) =
            (part_of(&(0..len), part, parts).start, [part, part + 1].map(|edge| ends[edge].load(Relaxed)));
        // The compiler keeps copies in registers, where it would load the originals again after each store.
        let (is_kept, value, to) = (is_kept, value, to);
        // Every cell is stored, and one that is not kept is overwritten by the next. That leaves no branch to
        // mispredict. The mask is read ahead, since some processors hold a load until they know where earlier stores go.
        while next < end {
            let ahead = if end - next < AHEAD { 1 } else { AHEAD };
            let steps: [usize; AHEAD] = std::array::from_fn(|n| if n < ahead { is_kept(at + n) } else { 0 });
            if steps != [0; AHEAD] {
                for (n, step) in steps.into_iter().enumerate().take(ahead) {
                    // SAFETY: this part owns the cells up to `end`, and has a true cell left to fill each.
                    unsafe { to.set(next, value(at + n)) };
                    next += step;
                }
            }
            at += ahead;
        }
    });
    kept
}
