//! Lending a view's memory to foreign code.

use super::DualSlice;
use crate::element::Element;
use crate::error::Result;
use crate::exec::Exec;
use crate::range::trim;
use std::ffi::c_void;

/// A view's memory where an [`Exec`] runs, lent for the length of one closure. Host only.
///
/// `P` is `*const T` or `*mut T`. Cell `[i, j]` is at `pointer.add(i * strides[0] + j * strides[1])`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Raw<P, const N: usize> {
    /// The first cell: a device address on a GPU, and host memory on any other back end.
    pub pointer: P,
    /// The number of cells along each axis.
    pub shape: [usize; N],
    /// The distance between neighbours along each axis, in cells.
    pub strides: [usize; N],
    /// The GPU's stream, or null. Work queued on it is ordered with loops, transfers and frees, and may outlast the
    /// closure. Any other use of the pointer must be ordered after the stream, and end before the closure returns.
    pub stream: *mut c_void,
}

impl<T: Element, const N: usize> DualSlice<T, N> {
    /// Makes the cells current where `exec` runs, and lends them for reading.
    ///
    /// # Errors
    ///
    /// As [`sync_device`](Self::sync_device). The closure is then not called.
    pub fn with_raw<R>(&self, exec: &Exec, borrow: impl FnOnce(Raw<*const T, N>) -> R) -> Result<R> {
        let first = self.window().bring_all(exec.device())?;
        self.raw(exec, first.cast_const().cast()).map(borrow)
    }

    /// Makes the cells current where `exec` runs, marks them as newest there, and lends them for writing.
    ///
    /// # Errors
    ///
    /// As [`sync_device`](Self::sync_device). The closure is then not called.
    pub fn with_raw_mut<R>(&mut self, exec: &Exec, borrow: impl FnOnce(Raw<*mut T, N>) -> R) -> Result<R> {
        let first = self.window().lend_all(exec.device())?;
        self.raw(exec, first.cast()).map(borrow)
    }

    fn raw<P>(&self, exec: &Exec, pointer: P) -> Result<Raw<P, N>> {
        let stream = exec.device().map_or(Ok(std::ptr::null_mut()), |device| device.stream())?;
        Ok(Raw { pointer, shape: self.shape(), strides: trim(&self.window().place.strides), stream })
    }
}
