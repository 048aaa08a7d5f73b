//! Where a view's cells lie in one mirror: the address of an index, and the geometry of a row or a box.

use super::ErasedSlice;
#[cfg(debug_assertions)]
use super::observer::{Event, notify};
use crate::element::Element;
use crate::pool::unwind::fault;
use crate::range::{Layout, for_each_axis, trim};
use dualview_compiler::codegen::messages::{describe_bad_axis, describe_bad_index, describe_bad_range};

/// Whether any view can be a part of a distributed one. If not, the arithmetic for that is compiled away.
const HAS_SUBDOMAINS: bool = cfg!(feature = "mpi");

/// The address, shape and strides of some cells. Making one is safe, but dereferencing its pointers is not.
#[derive(Clone, Copy)]
pub(crate) struct Geometry<'a, T, const N: usize> {
    pub(crate) first: *mut T,
    pub(crate) shape: [usize; N],
    pub(crate) strides: [usize; N],
    /// One process's part of a distributed view is indexed as the whole is. These are the index of its first cell,
    /// modulo 2⁶⁴, and the shape of the whole.
    origin: [u64; N],
    whole_shape: [usize; N],
    pub(super) label: &'a str,
    /// Whether only one thread uses the cells of an `AtomicView`, so that it can add with plain arithmetic.
    pub(crate) is_private: bool,
}

// SAFETY: it is only an address; the wrappers that dereference it argue for each access.
unsafe impl<T: Element, const N: usize> Send for Geometry<'_, T, N> {}
// SAFETY: as for `Send`.
unsafe impl<T: Element, const N: usize> Sync for Geometry<'_, T, N> {}

impl<'a, T: Element, const N: usize> Geometry<'a, T, N> {
    #[inline]
    pub(crate) fn new(slice: &'a ErasedSlice, first: *mut u8) -> Self {
        Self::strided(slice.id(), first.cast(), trim(&slice.placement.shape), trim(&slice.placement.strides))
    }

    #[inline(always)]
    pub(crate) fn strided(label: &'a str, first: *mut T, shape: [usize; N], strides: [usize; N]) -> Self {
        Self { first, shape, strides, origin: [0; N], whole_shape: shape, label, is_private: false }
    }

    pub(crate) fn as_part_of(self, whole_shape: [usize; N], origin: [i64; N]) -> Self {
        Self { origin: origin.map(i64::cast_unsigned), whole_shape, ..self }
    }

    /// The shape that the user sees.
    #[inline(always)]
    pub(crate) fn whole_shape(&self) -> [usize; N] {
        if HAS_SUBDOMAINS { self.whole_shape } else { self.shape }
    }

    /// Counts a coordinate from the first cell.
    #[inline(always)]
    fn local(&self, axis: usize, coordinate: u64) -> u64 {
        if HAS_SUBDOMAINS { coordinate.wrapping_sub(self.origin[axis]) } else { coordinate }
    }

    /// Sets the fastest stride to a constant 1, so that loops vectorise. The caller has checked
    /// [`Placement::has_unit_stride`](super::placement::Placement::has_unit_stride).
    #[inline(always)]
    pub(crate) fn with_unit_stride(mut self, layout: Layout) -> Self {
        if N > 0 {
            self.strides[layout.axis(N - 1, N)] = 1;
        }
        self
    }

    /// The cells as one run of memory, unless there are gaps between them.
    #[inline]
    pub(super) fn as_run(&self) -> Option<*mut [T]> {
        let len = self.shape.iter().product();
        let last = || (0..N).map(|axis| (self.shape[axis] - 1) * self.strides[axis]).sum::<usize>();
        (len == 0 || last() + 1 == len).then_some(std::ptr::slice_from_raw_parts_mut(self.first, len))
    }

    /// # Safety
    ///
    /// `index` is in bounds.
    #[inline(always)]
    pub(crate) unsafe fn cell_unchecked(&self, index: [u64; N]) -> *mut T {
        let mut offset = 0_usize;
        for_each_axis!(axis < N, {
            offset = offset.wrapping_add((self.local(axis, index[axis]) as usize).wrapping_mul(self.strides[axis]));
        });
        // SAFETY: a cell within the shape is within the mirror.
        unsafe { self.first.add(offset) }
    }

    /// Checks every coordinate but those with a bit in `proven`. A debug build checks the proof too.
    ///
    /// # Safety
    ///
    /// Those coordinates are in bounds.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn cell_partly_checked(&self, index: [u64; N], proven: u8, _writes: bool) -> *mut T {
        let mut inside = true;
        for_each_axis!(axis < N, {
            let is_in_bounds = self.local(axis, index[axis]) < self.shape[axis] as u64;
            debug_assert!(is_in_bounds || proven >> axis & 1 == 0, "{WRONG_PROOF}");
            inside &= proven >> axis & 1 != 0 || is_in_bounds;
        });
        if !inside {
            self.bad_index(index);
        }
        // SAFETY: each coordinate was proven or checked.
        let cell = unsafe { self.cell_unchecked(index) };
        #[cfg(debug_assertions)]
        notify(Event::Touch { address: cell.addr(), writes: _writes });
        cell
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn cell(&self, index: [u64; N], writes: bool) -> *mut T {
        // SAFETY: no coordinate goes unchecked.
        unsafe { self.cell_partly_checked(index, 0, writes) }
    }

    /// The arrays are copied on this cold path, because passing references to the originals would keep them out of
    /// registers in the hot loop.
    #[inline(always)]
    #[track_caller]
    fn bad_index(&self, index: [u64; N]) -> ! {
        let mut copies = [[0; N]; 2];
        for_each_axis!(axis < N, {
            (copies[0][axis], copies[1][axis]) = (index[axis], self.whole_shape()[axis] as u64);
        });
        fault(describe_bad_index(self.label, &copies[0], &copies[1]))
    }

    /// Keeps the cells `start..end` of one axis, which then count from 0.
    #[inline(always)]
    #[track_caller]
    pub(super) fn narrow(&mut self, axis: usize, start: u64, end: u64) {
        let (skipped, len, extent) = (self.local(axis, start), end.wrapping_sub(start), self.shape[axis] as u64);
        if skipped > extent || len > extent - skipped {
            fault(describe_bad_range(self.label, [axis as u64, start, end, self.whole_shape()[axis] as u64]));
        }
        self.first = self.first.wrapping_add((skipped as usize).wrapping_mul(self.strides[axis]));
        (self.shape[axis], self.whole_shape[axis], self.origin[axis]) = (len as usize, len as usize, 0);
    }

    /// The same cells without the axes that have been narrowed to one. `source` gives the old number of each new axis.
    #[inline(always)]
    pub(super) fn keep_axes<const M: usize>(&self, source: impl Fn(usize) -> usize) -> Geometry<'a, T, M> {
        let mut kept = Geometry::strided(self.label, self.first, [0; M], [0; M]);
        for_each_axis!(axis < M, {
            (kept.shape[axis], kept.strides[axis]) = (self.shape[source(axis)], self.strides[source(axis)]);
            (kept.origin[axis], kept.whole_shape[axis]) = (self.origin[source(axis)], self.whole_shape[source(axis)]);
        });
        kept
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn check_axis(&self, axis: usize) {
        if axis >= N {
            fault(describe_bad_axis(self.label, axis as u64));
        }
    }
}

pub(crate) const WRONG_PROOF: &str = "the launch proved something false of an index: this is a bug in dualview";
