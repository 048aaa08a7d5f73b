//! What owners and slices have in common.

use super::buffer::host_is_full;
use super::{ErasedSlice, Geometry, Transfers, View, ViewMut};
use crate::coherence::Side;
use crate::device::Taint;
use crate::element::Element;
use crate::error::Result;
use crate::exec::{AccessMode, Executor};
use crate::range::{IndexRange, Layout, trim};
use crate::trace::traced;
use std::fmt;
use std::marker::PhantomData;

/// The cells of a [`DualView`](crate::DualView) or of a slice of one, as `[T]` is to `Vec<T>`.
///
/// A function that runs loops takes `&DualSlice` or `&mut DualSlice`, and so serves owners and slices alike. Of the
/// methods here, only `shape`, `len` and `is_empty` can be called in a loop body.
///
/// ```
/// # use dualview::prelude::*;
/// fn double(exec: &impl Executor, x: &mut DualSlice<f64, 1>) -> dualview::Result<()> {
///     parallel_for!(exec, 0..x.len(), write(x), |i| x[i] *= 2.0)
/// }
///
/// let (exec, mut x) = (Exec::from_env()?, DualView::from_vec("x", [3], vec![1.0; 3])?);
/// double(&exec, &mut x)?;
/// double(&exec, &mut *x.subview_mut(1..)?)?;
/// assert_eq!(x.to_vec()?, [2.0, 4.0, 4.0]);
/// # Ok::<(), dualview::Error>(())
/// ```
#[repr(transparent)]
pub struct DualSlice<T, const N: usize> {
    cells: PhantomData<T>,
    /// Always has one item. That makes `DualSlice` unsized, so `mem::swap` cannot move it out from behind the borrow
    /// that guards it.
    slice: [ErasedSlice],
}

impl<T: Element, const N: usize> DualSlice<T, N> {
    /// Gives `slice` its type back. Its cells must be `T`s, and its rank `N`.
    #[inline]
    pub(crate) fn new(slice: &ErasedSlice) -> &Self {
        // SAFETY: `Self` is a transparent wrapper of `[ErasedSlice]`.
        unsafe { &*(std::ptr::from_ref(std::slice::from_ref(slice)) as *const Self) }
    }

    /// As [`Self::new`]. The caller must also have borrowed the slice's cells exclusively.
    #[inline]
    pub(crate) fn new_mut(slice: &mut ErasedSlice) -> &mut Self {
        // SAFETY: `Self` is a transparent wrapper of `[ErasedSlice]`.
        unsafe { &mut *(std::ptr::from_mut(std::slice::from_mut(slice)) as *mut Self) }
    }

    #[inline]
    pub(crate) fn erased(&self) -> &ErasedSlice {
        &self.slice[0]
    }

    /// The name that errors use for the view and all its slices.
    pub fn label(&self) -> &str {
        self.erased().id()
    }

    /// The number of cells along each axis. **Works in a loop body**, on a view that the loop declares.
    #[inline]
    pub fn shape(&self) -> [usize; N] {
        trim(&self.erased().placement.shape)
    }

    /// The number of cells. **Works in a loop body**, on a view that the loop declares.
    pub fn len(&self) -> usize {
        self.erased().placement.len()
    }

    /// Whether there are no cells. **Works in a loop body**, on a view that the loop declares.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Which index runs fastest in memory.
    pub fn layout(&self) -> Layout {
        self.erased().placement.layout
    }

    /// All indices, in memory order, for a loop to run over.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// assert_eq!(DualView::<f64, 2>::zeros("u", [4, 6])?.range().axes(), [0..4, 0..6]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    pub fn range(&self) -> IndexRange<N> {
        self.interior(0)
    }

    /// The indices that are at least `width` cells from every face, in memory order, for a stencil to run over. The
    /// range may be empty.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// assert_eq!(DualView::<f64, 2>::zeros("u", [4, 6])?.interior(1).axes(), [1..3, 1..5]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    pub fn interior(&self, width: usize) -> IndexRange<N> {
        IndexRange::inside(self.shape(), width, self.layout())
    }

    /// Borrows the cells for reading on the host, after downloading those that are newer on the device.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let u = DualView::from_vec("u", [2, 2], vec![1, 2, 3, 4])?;
    /// let host = u.host()?;
    /// assert_eq!(host[[0, 1]] + host[[1, 0]], 5);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    #[doc = crate::error::common_errors!(host_access)]
    #[traced]
    pub fn host(&self) -> Result<View<'_, T, N>> {
        let first = self.erased().make_all_current(AccessMode::to(None, false), &mut Taint::default())?;
        // SAFETY: the cells are current on the host, and stay so while `self` is borrowed.
        Ok(unsafe { View::new(Geometry::new(self.erased(), first)) })
    }

    /// Borrows the cells for writing on the host, after downloading those that are newer on the device.
    ///
    /// All of the cells are marked as newest on the host. Take a [slice](Self::slice_mut) first to touch, and later
    /// upload, only some.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let mut u = DualView::<i32, 2>::zeros("u", [2, 2])?;
    /// u.host_mut()?[[1, 0]] = 7;
    /// assert_eq!(u.to_vec()?, [0, 0, 7, 0]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    #[doc = crate::error::common_errors!(host_access)]
    #[traced]
    pub fn host_mut(&mut self) -> Result<ViewMut<'_, T, N>> {
        let first = self.erased().lend_all(AccessMode::to(None, true))?;
        // SAFETY: the cells are current on the host, and `self` is borrowed exclusively.
        Ok(unsafe { ViewMut::new(Geometry::new(self.erased(), first)) })
    }

    /// Copies the cells into a `Vec` in row-major order, whatever the layout. It first downloads those that are newer
    /// on the device.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let u = DualView::from_fn("u", ([2, 2], Layout::ColumnMajor), |[i, j]| 10 * i + j)?;
    /// assert_eq!(u.to_vec()?, [0, 1, 10, 11]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    #[doc = crate::error::common_errors!(host_access)]
    #[traced]
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let (host, mut cells) = (self.host()?, Vec::new());
        cells
            .try_reserve_exact(self.len())
            .map_err(|_| self.erased().add_context(host_is_full(self.len() * size_of::<T>())))?;
        super::host_view::for_each_index(self.shape(), |index| cells.push(host[index]));
        Ok(cells)
    }

    /// Whether any cell is newer on the device.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let mut x = DualView::<f64, 1>::zeros("x", [4])?;
    /// dualview::algorithms::fill(&Exec::emulated(), &mut x, 1.0)?;
    /// assert!(x.need_sync_host());
    /// # Ok::<(), dualview::Error>(())
    /// ```
    pub fn need_sync_host(&self) -> bool {
        self.erased().is_stale_on(Side::Host)
    }

    /// Whether there is a device mirror, and any cell is newer on the host.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let mut x = DualView::<f64, 1>::zeros("x", [4])?;
    /// x.sync_device(&Exec::emulated())?;
    /// x.host_mut()?[0] = 1.0;
    /// assert!(x.need_sync_device());
    /// # Ok::<(), dualview::Error>(())
    /// ```
    pub fn need_sync_device(&self) -> bool {
        self.erased().is_stale_on(Side::Device)
    }

    /// Downloads the cells that are newer on the device. Host access does this by itself.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let mut x = DualView::<f64, 1>::zeros("x", [4])?;
    /// dualview::algorithms::fill(&Exec::emulated(), &mut x, 1.0)?;
    /// x.sync_host()?;
    /// assert_eq!((x.need_sync_host(), x.transfers().downloads), (false, 1));
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    #[doc = crate::error::common_errors!(host_access)]
    #[traced]
    pub fn sync_host(&self) -> Result<()> {
        self.erased().make_all_current(AccessMode::to(None, false), &mut Taint::default()).map(drop)
    }

    /// Makes all cells current on the device of `exec`, or on the host if it has none. Loops do this by themselves for
    /// the cells that they need, so it serves only to prefetch.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let x = DualView::from_vec("x", [2], vec![1.0, 2.0])?;
    /// x.sync_device(&Exec::emulated())?;
    /// assert_eq!((x.need_sync_device(), x.transfers().uploads), (false, 1));
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    #[doc = crate::error::common_errors!(launch)]
    #[traced]
    pub fn sync_device(&self, exec: &impl Executor) -> Result<()> {
        self.erased().make_all_current(exec.backend().access_mode(false), &mut Taint::default())?;
        self.erased().order_with_owner(true)
    }

    /// Marks all cells as newest on the host. Host access does this by itself.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let mut x = DualView::<f64, 1>::zeros("x", [4])?;
    /// x.sync_device(&Exec::emulated())?;
    /// x.modify_host()?;
    /// assert!(x.need_sync_device());
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `Conflict` if any cell is newer on the device. Nothing changes then.
    #[doc = crate::error::common_errors!(host_access)]
    #[traced]
    pub fn modify_host(&mut self) -> Result<()> {
        self.erased().modify(Side::Host)
    }

    /// Marks all cells as newest on the device, or on the host while there is no device mirror. Loops do this by
    /// themselves.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let mut x = DualView::<f64, 1>::zeros("x", [4])?;
    /// x.sync_device(&Exec::emulated())?;
    /// x.modify_device()?;
    /// assert!(x.need_sync_host());
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `Conflict` if there is a device mirror, and any cell is newer on the host. Nothing changes then.
    /// - `OutOfMemory` or `Fault` if there is no device mirror, and the host mirror cannot be allocated or its cells
    ///   come from a loop that faulted.
    /// - `Device` if the GPU's driver fails.
    #[traced]
    pub fn modify_device(&mut self) -> Result<()> {
        self.erased().modify(Side::Device)
    }

    /// Counts what the whole view has moved between host and device so far, through any of its slices.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let x = DualView::from_vec("x", [4], vec![1.0_f64; 4])?;
    /// x.subview(..1)?.sync_device(&Exec::emulated())?;
    /// assert_eq!(x.transfers().bytes_uploaded, 8);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    pub fn transfers(&self) -> Transfers {
        self.erased().transfers()
    }
}

/// Shows the label, shape and flags, and moves no data.
impl<T: Element, const N: usize> fmt::Debug for DualSlice<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DualView")
            .field("label", &self.label())
            .field("shape", &self.shape())
            .field("layout", &self.layout())
            .field("need_sync_host", &self.need_sync_host())
            .field("need_sync_device", &self.need_sync_device())
            .finish()
    }
}

/// Implements `Deref` and `Debug`, and with `mut` also `DerefMut`, for a type with a `slice` field.
macro_rules! deref_to_dual_slice {
    ($type:ty) => {
        impl<T: Element, const N: usize> std::ops::Deref for $type {
            type Target = DualSlice<T, N>;

            #[inline]
            fn deref(&self) -> &Self::Target {
                DualSlice::new(&self.slice)
            }
        }

        impl<T: Element, const N: usize> std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                (**self).fmt(f)
            }
        }
    };
    ($type:ty, mut) => {
        deref_to_dual_slice!($type);

        impl<T: Element, const N: usize> std::ops::DerefMut for $type {
            #[inline]
            fn deref_mut(&mut self) -> &mut Self::Target {
                DualSlice::new_mut(&mut self.slice)
            }
        }
    };
}
pub(super) use deref_to_dual_slice;
