//! The view that owns its cells.

use super::buffer::HostBuffer;
use super::dual_slice::deref_to_dual_slice;
use super::host_view::for_each_index;
use super::placement::Placement;
use super::storage::Storage;
use super::{DualSlice, ErasedSlice};
use crate::device::{ALIGNMENT, ViewId};
use crate::element::{Bytes, Element};
use crate::error::Result;
use crate::range::{IntoShape, Layout, MAX_RANK};
use crate::trace::traced;
use std::marker::PhantomData;
use std::sync::Arc;

/// An array of rank `N`, from 0 to 8, with a mirror on the host and one on a device.
///
/// It knows which cells are newest on which side, and loops and host access move just the stale cells that they
/// need. A mirror is allocated when it is first used. Most methods are those of [`DualSlice`].
///
/// ```
/// use dualview::prelude::*;
///
/// let exec = Exec::from_env()?;
/// let mut x = DualView::from_vec("x", [2, 2], vec![1, 2, 3, 4])?;
/// parallel_for!(&exec, x.range(), write(x), |cell| x[cell] *= 10)?;
/// assert_eq!(x.host()?[[1, 0]], 30);
/// # Ok::<(), dualview::Error>(())
/// ```
pub struct DualView<T, const N: usize> {
    slice: ErasedSlice,
    cells: PhantomData<T>,
}

deref_to_dual_slice!(DualView<T, N>, mut);

/// What every view asks of its type.
pub(super) const fn check_cells<T: Element, const N: usize>() {
    assert!(N <= MAX_RANK, "a view has at most 8 axes");
    assert!(
        T::BYTES.allows(Bytes::Storable),
        "this type cannot be stored in a view: it must not hold an `Option`, and each enum in it needs a \
         variant numbered 0 and, if it has fields, an attribute such as `#[repr(u8)]`"
    );
    assert!(size_of::<T>() > 0, "a view's cells cannot be zero-sized");
    assert!(align_of::<T>() <= ALIGNMENT, "a view's cells can be aligned to at most 256 bytes");
}

impl<T: Element, const N: usize> DualView<T, N> {
    pub(super) fn new(id: ViewId, (shape, layout): ([usize; N], Layout), contents: Option<HostBuffer>) -> Result<Self> {
        const { check_cells::<T, N>() };
        let placement = Placement::dense(&shape, layout, size_of::<T>());
        let placement = placement.map_err(|error| error.about(format_args!("view {id:?}")))?;
        let storage =
            Arc::new(contents.into_iter().fold(Storage::new(id, &placement, size_of::<T>()), Storage::with_host));
        Ok(Self { slice: ErasedSlice { storage, placement }, cells: PhantomData })
    }

    /// Makes a view of zeros. It allocates nothing yet: each mirror starts as zeros, with no transfer.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let u = DualView::<f64, 2>::zeros("u", [2, 3])?;
    /// assert_eq!(u.to_vec()?, [0.0; 6]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the shape is too large to address.
    pub fn zeros(label: impl AsRef<str>, shape: impl IntoShape<N>) -> Result<Self> {
        Self::new(label.as_ref().into(), shape.into_shape(), None)
    }

    /// Makes a view and fills it on the host. `cell` is called in row-major order, whatever the layout.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let identity = DualView::from_fn("identity", [2, 2], |[i, j]| if i == j { 1.0 } else { 0.0 })?;
    /// assert_eq!(identity.to_vec()?, [1.0, 0.0, 0.0, 1.0]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the shape is too large to address.
    /// - `OutOfMemory` if the host has no room for the cells.
    #[track_caller]
    pub fn from_fn(
        label: impl AsRef<str>,
        shape: impl IntoShape<N>,
        mut cell: impl FnMut([usize; N]) -> T,
    ) -> Result<Self> {
        let mut view = Self::to_fill(label.as_ref(), shape.into_shape())?;
        let mut host = view.host_mut()?;
        for_each_index(host.shape(), |index| host[index] = cell(index));
        Ok(view)
    }

    /// Makes a deep copy with the same label and layout. Each cell is copied on the side where it is current, so
    /// nothing moves between host and device. The copy's transfer counts start at zero.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let x = DualView::from_vec("x", [2], vec![1, 2])?;
    /// let mut y = x.try_clone()?;
    /// y.host_mut()?[0] = 9;
    /// assert_eq!((x.to_vec()?, y.to_vec()?), (vec![1, 2], vec![9, 2]));
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `OutOfMemory` if the host or the device has no room for the copy.
    /// - `Fault` if the cells come from a loop that faulted, and this thread has not been given that error yet.
    /// - `Device` if the GPU's driver fails.
    #[traced]
    pub fn try_clone(&self) -> Result<Self> {
        self.slice.report_faults()?;
        self.copy_as(self.label().into(), self.shape())
    }

    /// Changes the shape. Cells at indices that both shapes have keep their values, wherever they are newest, and the
    /// rest are zero. Nothing moves between host and device, and an error leaves the view unchanged.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let mut a = DualView::from_vec("a", [2, 2], vec![1, 2, 3, 4])?;
    /// a.resize([1, 3])?;
    /// assert_eq!(a.to_vec()?, [1, 2, 0]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the shape is too large to address.
    /// - `OutOfMemory` if the host or the device has no room for the new cells.
    /// - `Device` if the GPU's driver fails.
    #[traced]
    pub fn resize(&mut self, shape: [usize; N]) -> Result<()> {
        if shape != self.shape() {
            let resized = self.copy_as(self.slice.id().clone(), shape)?;
            resized.slice.storage.lock().state.transfers = self.transfers();
            *self = resized;
        }
        Ok(())
    }

    /// Says that the contents are no longer needed, and frees both mirrors. The view then reads as zeros.
    ///
    /// Call it before `host_mut` or `with_raw_mut` to overwrite a view without fetching its old cells. Under
    /// [fusion](crate::manual::fusion), queued loops need not store what they had for it.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let mut x = DualView::<f64, 1>::zeros("x", [2])?;
    /// dualview::algorithms::fill(&Exec::emulated(), &mut x, 1.0)?;
    /// x.discard();
    /// x.host_mut()?[1] = 5.0;
    /// assert_eq!((x.to_vec()?, x.transfers().downloads), (vec![0.0, 5.0], 0));
    /// # Ok::<(), dualview::Error>(())
    /// ```
    pub fn discard(&mut self) {
        let fresh = Storage::new(self.slice.id().clone(), &self.slice.placement, size_of::<T>());
        fresh.lock().state.transfers = self.transfers();
        self.slice.storage = Arc::new(fresh);
    }

    fn copy_as(&self, id: ViewId, shape: [usize; N]) -> Result<Self> {
        let copy = Self::new(id, (shape, self.layout()), None)?;
        self.slice
            .storage
            .lock()
            .copy_overlap_to(&copy.slice.storage)
            .map_err(|error| self.slice.add_context(error))?;
        Ok(copy)
    }

    /// Downloads the cells that are newer on the device, and frees the device mirror. The view can then be used on
    /// another device. After an error the mirror is kept.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let mut x = DualView::<f64, 1>::zeros("x", [2])?;
    /// dualview::algorithms::fill(&Exec::emulated(), &mut x, 1.0)?;
    /// x.release_device()?;
    /// assert_eq!((x.need_sync_host(), x.to_vec()?), (false, vec![1.0, 1.0]));
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    #[doc = crate::error::common_errors!(host_access)]
    #[traced]
    pub fn release_device(&mut self) -> Result<()> {
        self.slice.report_faults()?;
        self.slice.storage.lock().release_device().map_err(|error| self.slice.add_context(error))
    }
}
