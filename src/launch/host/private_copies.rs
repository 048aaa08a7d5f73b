//! Memory in which a chunk adds to an `atomic` view with plain arithmetic.
//!
//! The only chunk of a launch has the view itself. Otherwise each gets a copy of a small view that the loop only adds to.

use super::schedule::Schedule;
use crate::element::Primitive;
use crate::launch::plan::Plan;
use crate::launch::request::{ClauseKind, Launch};
use crate::launch::spare::{self, Spare};
use crate::pool::PrefetchHint;
use crate::range::part_of;
use smallvec::SmallVec;

/// Clearing a copy and adding it up takes about half as long for each cell as an atomic addition does.
const ITERATIONS_PER_CELL: usize = 2;
/// The calling thread keeps this memory for its next launch.
const MOST_BYTES: usize = 32 << 20;
/// Copies do not share pages, within which a core prefetches lines that another is writing.
const ALIGNMENT: usize = 4096;
/// Fewer bytes are not worth handing to another thread.
const BYTES_PER_PART: usize = 1 << 17;

/// Where each chunk finds one view.
pub(super) struct PrivateView {
    number: usize,
    first: *mut u8,
    /// The bytes from one chunk's copy to the next.
    stride: usize,
    /// For a copy: the view's own first cell, and the type and the number of its cells.
    original: Option<(*mut u8, Primitive, usize)>,
}

// SAFETY: it only holds addresses, and each use of one argues for itself.
unsafe impl Sync for PrivateView {}

#[derive(Default)]
pub(super) struct PrivateCopies {
    pub(super) views: SmallVec<[PrivateView; 2]>,
    memory: Option<Spare<Vec<u8>>>,
}

/// The first cell of a view in memory that only this chunk uses, if it has any.
pub(super) fn first_cell(views: &[PrivateView], number: usize, chunk: usize) -> Option<*mut u8> {
    views.iter().find(|view| view.number == number).map(|view| view.first.wrapping_add(chunk * view.stride))
}

fn pays(cells: usize, plan: &Plan, chunks: usize) -> bool {
    cells <= plan.iterations / chunks / ITERATIONS_PER_CELL
}

/// Whether the loop adds to a view that is small enough for each of so many chunks to have a copy.
pub(super) fn any_pays(launch: &Launch<'_>, plan: &Plan, chunks: usize) -> bool {
    plan.analysis.sums.iter().any(|&(view, _)| pays(launch.views[view].slice.placement.span(), plan, chunks))
}

impl PrivateCopies {
    #[inline]
    pub(super) fn new(launch: &Launch<'_>, plan: &Plan, schedule: &Schedule, base_pointers: &[*mut u8]) -> Self {
        let mut atomic =
            launch.clause_views().iter().enumerate().filter(|(_, view)| view.kind == ClauseKind::Atomic).peekable();
        // A scan has chunks of its own.
        if atomic.peek().is_none() || launch.scan.is_some() {
            return Self::default();
        }
        if schedule.chunks() <= 1 {
            let itself = |(number, _)| PrivateView { number, first: base_pointers[number], stride: 0, original: None };
            return Self { views: atomic.map(itself).collect(), memory: None };
        }
        // The emulated device's checker knows a cell by its address.
        let copies =
            launch.backend.device().is_none().then(|| Self::allocate(launch, plan, schedule.chunks(), base_pointers));
        copies.flatten().unwrap_or_default()
    }

    fn allocate(launch: &Launch<'_>, plan: &Plan, chunks: usize, base_pointers: &[*mut u8]) -> Option<Self> {
        let (mut views, mut bytes) = (SmallVec::<[PrivateView; 2]>::new(), 0);
        for &(number, cell) in &plan.analysis.sums {
            let cells = launch.views[number].slice.placement.span();
            let stride = (cells * cell.size()).next_multiple_of(ALIGNMENT);
            if pays(cells, plan, chunks) && stride <= (MOST_BYTES - bytes) / chunks {
                let original = Some((base_pointers[number], cell, cells));
                views.push(PrivateView { number, first: std::ptr::null_mut(), stride, original });
                bytes += chunks * stride;
            }
        }
        let mut memory = (bytes > 0).then(spare::bytes)?;
        memory.try_reserve(bytes + ALIGNMENT).ok()?;
        let mut next = memory.as_mut_ptr().map_addr(|at| at.next_multiple_of(ALIGNMENT));
        for view in &mut views {
            (view.first, next) = (next, next.wrapping_add(chunks * view.stride));
        }
        let copies = Self { views, memory: Some(memory) };
        copies.sweep(launch, chunks, Sweep::Clear);
        Some(copies)
    }

    /// Adds the copies to their views, in the order of the chunks.
    #[inline]
    pub(super) fn add_up(&self, launch: &Launch<'_>, schedule: &Schedule) {
        if self.memory.is_some() {
            self.sweep(launch, schedule.chunks(), Sweep::Add);
        }
    }

    fn sweep(&self, launch: &Launch<'_>, chunks: usize, sweep: Sweep) {
        for view in &self.views {
            let parts = (chunks * view.stride / BYTES_PER_PART).clamp(1, chunks);
            let sweep_part = |part: usize| {
                let (original, cell, len) = view.original.expect("it is a copy");
                let cells = part_of(&(0..len), part, parts);
                for copy in (0..chunks).map(|chunk| view.first.wrapping_add(chunk * view.stride)) {
                    // SAFETY: both have `len` cells of this type, the body is not running, and the parts do not overlap.
                    unsafe { sweep.apply(cell, original, copy, cells.clone()) };
                }
            };
            let swept = launch.backend.threads().run_catching(parts, PrefetchHint::of(view), sweep_part);
            swept.expect("arithmetic on bits does not fault");
        }
    }
}

#[derive(Clone, Copy)]
enum Sweep {
    Clear,
    Add,
}

impl Sweep {
    /// A copy starts with what changes no sum, not even a negative zero. Cells that still hold that are left alone, since the
    /// loop may not own them.
    ///
    /// # Safety
    ///
    /// Both pointers lead to those cells of this type, and nothing else uses any that the loop has added to.
    unsafe fn apply(self, cell: Primitive, original: *mut u8, copy: *mut u8, cells: std::ops::Range<usize>) {
        macro_rules! on_words {
            ($word:ty, $empty:expr, $add:expr) => {{
                let (original, copy) = (original.cast::<$word>(), copy.cast::<$word>());
                // SAFETY: by the contract, and a copy is cleared before it is read.
                unsafe {
                    match self {
                        Self::Clear => cells.for_each(|at| copy.add(at).write($empty)),
                        Self::Add => cells
                            .filter(|&at| *copy.add(at) != $empty)
                            .for_each(|at| *original.add(at) = $add(*original.add(at), *copy.add(at))),
                    }
                }
            }};
        }
        match cell {
            Primitive::F32 => on_words!(u32, 1 << 31, |a, b| (f32::from_bits(a) + f32::from_bits(b)).to_bits()),
            Primitive::F64 => on_words!(u64, 1 << 63, |a, b| (f64::from_bits(a) + f64::from_bits(b)).to_bits()),
            _ if cell.size() == 4 => on_words!(u32, 0, u32::wrapping_add),
            _ => on_words!(u64, 0, u64::wrapping_add),
        }
    }
}
