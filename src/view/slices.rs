//! Slices: borrowed parts of a view. Each is indexed from 0, and syncs and marks only its own cells.

use super::dual_slice::deref_to_dual_slice;
use super::placement::Placement;
use super::{DualSlice, ErasedSlice};
use crate::element::Element;
use crate::error::{Error, Result};
use crate::range::{IntoRanges, Layout, pad};
use crate::trace::traced;
use std::marker::PhantomData;
use std::ops::Range;

/// A shared borrow of part of a view. It derefs to [`DualSlice`].
///
/// ```
/// # use dualview::prelude::*;
/// let u = DualView::from_vec("u", [4], vec![1, 2, 3, 4])?;
/// let middle = u.slice([1..3])?;
/// let same_cells = middle.clone();
/// assert_eq!((middle.host()?[0], same_cells.len()), (2, 2));
/// # Ok::<(), dualview::Error>(())
/// ```
pub struct Slice<'a, T, const N: usize> {
    slice: ErasedSlice,
    parent: PhantomData<&'a T>,
}

/// An exclusive borrow of part of a view. It derefs to [`DualSlice`].
///
/// ```
/// # use dualview::prelude::*;
/// let mut u = DualView::from_vec("u", [4], vec![1, 2, 3, 4])?;
/// let mut middle = u.slice_mut([1..3])?;
/// middle.host_mut()?[0] = 0;
/// assert_eq!(u.to_vec()?, [1, 0, 3, 4]);
/// # Ok::<(), dualview::Error>(())
/// ```
pub struct SliceMut<'a, T, const N: usize> {
    slice: ErasedSlice,
    parent: PhantomData<&'a mut T>,
}

deref_to_dual_slice!(Slice<'_, T, N>);
deref_to_dual_slice!(SliceMut<'_, T, N>, mut);

/// Another borrow of the same cells. No data is copied, and the clone may outlive the slice that it came from.
impl<T, const N: usize> Clone for Slice<'_, T, N> {
    fn clone(&self) -> Self {
        Self::of(self.slice.with_placement(self.slice.placement.clone()))
    }
}

impl<T, const N: usize> Slice<'_, T, N> {
    pub(crate) fn of(slice: ErasedSlice) -> Self {
        Self { slice, parent: PhantomData }
    }
}

impl<T, const N: usize> SliceMut<'_, T, N> {
    pub(crate) fn of(slice: ErasedSlice) -> Self {
        Self { slice, parent: PhantomData }
    }
}

impl<T: Element, const N: usize> DualSlice<T, N> {
    /// Borrows a box of cells, given a range `a..b` for each axis. For open-ended ranges, use
    /// [`subview`](Self::subview).
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let a = DualView::from_vec("a", [2, 3], vec![1, 2, 3, 4, 5, 6])?;
    /// assert_eq!(a.slice([0..2, 1..3])?.to_vec()?, [2, 3, 5, 6]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if a range is reversed or reaches outside the view.
    #[doc = crate::error::common_errors!(slicing)]
    #[traced]
    pub fn slice(&self, ranges: [Range<usize>; N]) -> Result<Slice<'_, T, N>> {
        self.narrowed(ranges).map(Slice::of)
    }

    /// Borrows a box of cells for writing, given a range `a..b` for each axis. For open-ended ranges, use
    /// [`subview_mut`](Self::subview_mut).
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let mut a = DualView::<i32, 2>::zeros("a", [2, 2])?;
    /// a.slice_mut([1..2, 0..2])?.host_mut()?[[0, 1]] = 7;
    /// assert_eq!(a.to_vec()?, [0, 0, 0, 7]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if a range is reversed or reaches outside the view.
    #[doc = crate::error::common_errors!(slicing)]
    #[traced]
    pub fn slice_mut(&mut self, ranges: [Range<usize>; N]) -> Result<SliceMut<'_, T, N>> {
        self.narrowed(ranges).map(SliceMut::of)
    }

    /// Borrows a box of cells, given ranges that may be open-ended: `..`, `a..` or `..b`. A tuple can mix the kinds.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let a = DualView::from_vec("a", [2, 3], vec![1, 2, 3, 4, 5, 6])?;
    /// assert_eq!(a.subview((.., 1..))?.to_vec()?, [2, 3, 5, 6]);
    /// assert_eq!(a.subview((1..2, ..2))?.to_vec()?, [4, 5]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if a range is reversed or reaches outside the view.
    #[doc = crate::error::common_errors!(slicing)]
    #[traced]
    pub fn subview(&self, ranges: impl IntoRanges<N>) -> Result<Slice<'_, T, N>> {
        self.slice(ranges.into_ranges(self.shape()))
    }

    /// Borrows a box of cells for writing, given ranges that may be open-ended: `..`, `a..` or `..b`.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let mut a = DualView::<i32, 2>::zeros("a", [2, 2])?;
    /// a.subview_mut((.., 1..))?.host_mut()?.iter_mut().for_each(|cell| *cell = 7);
    /// assert_eq!(a.to_vec()?, [0, 7, 0, 7]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if a range is reversed or reaches outside the view.
    #[doc = crate::error::common_errors!(slicing)]
    #[traced]
    pub fn subview_mut(&mut self, ranges: impl IntoRanges<N>) -> Result<SliceMut<'_, T, N>> {
        self.slice_mut(ranges.into_ranges(self.shape()))
    }

    /// Borrows the cells in `range` along one axis, and all cells along the others.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let a = DualView::from_vec("a", [2, 3], vec![1, 2, 3, 4, 5, 6])?;
    /// assert_eq!(a.slice_axis(1, 0..2)?.to_vec()?, [1, 2, 4, 5]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if there is no such axis, or the range is reversed or reaches outside the view.
    #[doc = crate::error::common_errors!(slicing)]
    #[traced]
    pub fn slice_axis(&self, axis: usize, range: Range<usize>) -> Result<Slice<'_, T, N>> {
        self.erased().subslice(|placement| placement.narrowed(axis, range)).map(Slice::of)
    }

    /// Borrows, for writing, the cells in `range` along one axis and all cells along the others.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let mut a = DualView::<i32, 2>::zeros("a", [2, 2])?;
    /// a.slice_axis_mut(0, 1..2)?.host_mut()?[[0, 0]] = 7;
    /// assert_eq!(a.to_vec()?, [0, 0, 7, 0]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if there is no such axis, or the range is reversed or reaches outside the view.
    #[doc = crate::error::common_errors!(slicing)]
    #[traced]
    pub fn slice_axis_mut(&mut self, axis: usize, range: Range<usize>) -> Result<SliceMut<'_, T, N>> {
        self.erased().subslice(|placement| placement.narrowed(axis, range)).map(SliceMut::of)
    }

    /// Splits the view in two along `axis`: the cells before `index`, and the rest.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let a = DualView::<f64, 2>::zeros("a", [4, 6])?;
    /// let (left, right) = a.split_at(1, 2)?;
    /// assert_eq!((left.shape(), right.shape()), ([4, 2], [4, 4]));
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if there is no such axis, or `index` is past its end.
    #[doc = crate::error::common_errors!(slicing)]
    #[traced]
    pub fn split_at(&self, axis: usize, index: usize) -> Result<(Slice<'_, T, N>, Slice<'_, T, N>)> {
        self.halves(axis, index).map(|(low, high)| (Slice::of(low), Slice::of(high)))
    }

    /// Splits the view in two along `axis`, for writing: the cells before `index`, and the rest.
    ///
    /// One loop can read one half and write the other. Two threads can each take one half, even if one uses the host
    /// and the other a device.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let mut x = DualView::from_vec("x", [4], vec![1, 2, 0, 0])?;
    /// let (front, mut back) = x.split_at_mut(0, 2)?;
    /// dualview::algorithms::copy(&Exec::from_env()?, &front, &mut back)?;
    /// assert_eq!(x.to_vec()?, [1, 2, 1, 2]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if there is no such axis, `index` is past its end, or this is a reshaped slice whose halves
    ///   would not be contiguous.
    #[doc = crate::error::common_errors!(slicing)]
    #[traced]
    pub fn split_at_mut(&mut self, axis: usize, index: usize) -> Result<(SliceMut<'_, T, N>, SliceMut<'_, T, N>)> {
        let (low, high) = self.halves(axis, index)?;
        // Otherwise each half would be tracked as a run of memory that holds cells of the other.
        if !(low.placement.is_located_exactly() && high.placement.is_located_exactly()) {
            let message = "a reshaped slice splits only into contiguous halves: split it before reshaping";
            return Err(self.erased().add_context(Error::invalid(message)));
        }
        Ok((SliceMut::of(low), SliceMut::of(high)))
    }

    /// Borrows the cells at `index` along `axis`, as a slice without that axis. `M` must be `N - 1`.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let a = DualView::from_vec("a", [2, 3], vec![1, 2, 3, 4, 5, 6])?;
    /// let last_column = a.index_axis::<1>(1, 2)?;
    /// assert_eq!(last_column.to_vec()?, [3, 6]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if there is no such axis, or `index` is outside it.
    #[doc = crate::error::common_errors!(slicing)]
    #[traced]
    pub fn index_axis<const M: usize>(&self, axis: usize, index: usize) -> Result<Slice<'_, T, M>> {
        self.without_axis::<M>(axis, index).map(Slice::of)
    }

    /// Borrows the cells at `index` along `axis` for writing, as a slice without that axis. `M` must be `N - 1`.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let mut a = DualView::<i32, 2>::zeros("a", [2, 2])?;
    /// a.index_axis_mut::<1>(0, 1)?.host_mut()?[0] = 7;
    /// assert_eq!(a.to_vec()?, [0, 0, 7, 0]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if there is no such axis, or `index` is outside it.
    #[doc = crate::error::common_errors!(slicing)]
    #[traced]
    pub fn index_axis_mut<const M: usize>(&mut self, axis: usize, index: usize) -> Result<SliceMut<'_, T, M>> {
        self.without_axis::<M>(axis, index).map(SliceMut::of)
    }

    /// Borrows the same cells, in the same memory order, under another shape.
    ///
    /// A strided part of the result is synced as the whole run of memory from its first cell to its last.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let x = DualView::from_vec("x", [6], vec![1, 2, 3, 4, 5, 6])?;
    /// assert_eq!(x.reshape([2, 3])?.host()?[[1, 0]], 4);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the shapes have different numbers of cells, or these cells are not contiguous.
    #[doc = crate::error::common_errors!(slicing)]
    #[traced]
    pub fn reshape<const M: usize>(&self, shape: [usize; M]) -> Result<Slice<'_, T, M>> {
        self.reshaped(shape).map(Slice::of)
    }

    /// Borrows the same cells for writing, in the same memory order, under another shape.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let mut a = DualView::<i32, 2>::zeros("a", [2, 2])?;
    /// a.reshape_mut([4])?.host_mut()?[3] = 7;
    /// assert_eq!(a.host()?[[1, 1]], 7);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the shapes have different numbers of cells, or these cells are not contiguous.
    #[doc = crate::error::common_errors!(slicing)]
    #[traced]
    pub fn reshape_mut<const M: usize>(&mut self, shape: [usize; M]) -> Result<SliceMut<'_, T, M>> {
        self.reshaped(shape).map(SliceMut::of)
    }

    /// All cells in memory order, as a row-major slice of rank 1, if they are contiguous.
    pub(crate) fn flattened(&self) -> Option<Slice<'_, T, 1>> {
        let row_major = |placement: Placement| {
            let mut flat = placement.reshaped(&[self.len()])?;
            flat.layout = Layout::RowMajor;
            Ok(flat)
        };
        self.erased().placement.is_contiguous().then(|| self.erased().subslice(row_major).ok()).flatten().map(Slice::of)
    }

    fn narrowed(&self, ranges: [Range<usize>; N]) -> Result<ErasedSlice> {
        let narrow = |placement: Placement, (axis, range)| placement.narrowed(axis, range);
        self.erased().subslice(|placement| ranges.into_iter().enumerate().try_fold(placement, narrow))
    }

    fn halves(&self, axis: usize, index: usize) -> Result<(ErasedSlice, ErasedSlice)> {
        let low = self.erased().subslice(|placement| placement.narrowed(axis, 0..index))?;
        Ok((low, self.erased().subslice(|placement| placement.narrowed(axis, index..self.shape()[axis]))?))
    }

    fn without_axis<const M: usize>(&self, axis: usize, index: usize) -> Result<ErasedSlice> {
        const { assert!(M + 1 == N, "`index_axis` gives a slice with one axis fewer") };
        self.erased().subslice(|placement| placement.without_axis(axis, index))
    }

    fn reshaped<const M: usize>(&self, shape: [usize; M]) -> Result<ErasedSlice> {
        self.erased().subslice(|placement| placement.reshaped(&pad(shape, 1)[..M]))
    }
}
