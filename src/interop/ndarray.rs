//! Views as ndarray's arrays, and back.

use crate::element::Element;
use crate::error::Result;
use crate::range::Layout;
use crate::trace::traced;
use crate::view::{
    Arrangement, DualView, ErasedSlice, Geometry, Scope, Slice, SliceMut, View, ViewMut, unsigned_strides,
};
use ndarray::{Array, ArrayView, ArrayViewMut, Dim, Dimension, IxDyn, ShapeBuilder, StrideShape};

fn dimension<D: Dimension>(numbers: &[usize]) -> D {
    let mut dimension = D::zeros(numbers.len());
    numbers.iter().enumerate().for_each(|(axis, &number)| dimension[axis] = number);
    dimension
}

fn shape_of<T, D: Dimension, const N: usize>(cells: &Geometry<'_, T, N>) -> StrideShape<D> {
    let shape = dimension::<D>(&cells.shape);
    // ndarray steps along the other axes even of an empty array, which would leave the allocation. Its own strides are 0.
    if cells.shape.contains(&0) { shape.into() } else { shape.strides(dimension(&cells.strides)) }
}

macro_rules! borrowed {
    ($view:ident => $array:ident) => {
        borrowed!($view => $array, Dim<[usize; N]>, "The same cells, without a copy, for ranks 0 to 6.");
        borrowed!($view => $array, IxDyn, "The same cells, without a copy, for any rank.");
    };
    ($view:ident => $array:ident, $dimension:ty, $summary:literal) => {
        #[doc = $summary]
        /// It needs the feature `ndarray`.
        impl<'a, T: Element, const N: usize> From<$view<'a, T, N>> for $array<'a, T, $dimension>
        where
            $dimension: Dimension,
        {
            fn from(view: $view<'a, T, N>) -> Self {
                // SAFETY: the array takes over the view's borrow, of the same kind and for as long. Each index has a cell
                // of its own, aligned and initialised, in one allocation whose size fits an `isize`.
                unsafe { Self::from_shape_ptr(shape_of(&view.cells), view.cells.first) }
            }
        }
    };
}

borrowed!(View => ArrayView);
borrowed!(ViewMut => ArrayViewMut);

/// With the feature `ndarray`, for ranks 0 to 6.
impl<'scope> Scope<'scope, '_> {
    /// Makes a view that reads an array of ndarray's, without a copy. It may be a part of a larger one, with steps.
    ///
    /// ```
    /// let array = ndarray::array![[1, 2, 3], [4, 5, 6]];
    /// let corners = array.slice(ndarray::s![.., ..;2]);
    /// assert_eq!(dualview::scope(|scope| scope.borrow_ndarray("corners", corners)?.to_vec())?, [1, 3, 4, 6]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if an axis is reversed or broadcast, or if the axes are in neither C nor Fortran order.
    pub fn borrow_ndarray<T: Element, const N: usize>(
        &'scope self,
        label: impl AsRef<str>,
        array: ArrayView<'scope, T, Dim<[usize; N]>>,
    ) -> Result<Slice<'scope, T, N>>
    where
        Dim<[usize; N]>: Dimension,
    {
        // SAFETY: the array borrows its cells for all of the scope.
        unsafe { self.add_array::<T, N>(label.as_ref(), array.as_ptr(), (array.shape(), array.strides()), false) }
            .map(Slice::of)
    }

    /// Makes a view that reads and writes an array of ndarray's, without a copy. It may be a part of a larger one, with steps.
    ///
    /// ```
    /// # use dualview::{algorithms::fill, prelude::*};
    /// let (exec, mut array) = (Exec::from_env()?, ndarray::Array2::zeros((2, 2)));
    /// dualview::scope(|scope| fill(&exec, &mut *scope.borrow_ndarray_mut("column", array.column_mut(1))?, 7))?;
    /// assert_eq!(array, ndarray::array![[0, 7], [0, 7]]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if an axis is reversed, or if the axes are in neither C nor Fortran order.
    pub fn borrow_ndarray_mut<T: Element, const N: usize>(
        &'scope self,
        label: impl AsRef<str>,
        mut array: ArrayViewMut<'scope, T, Dim<[usize; N]>>,
    ) -> Result<SliceMut<'scope, T, N>>
    where
        Dim<[usize; N]>: Dimension,
    {
        // SAFETY: the array borrows its cells exclusively for all of the scope.
        unsafe { self.add_array::<T, N>(label.as_ref(), array.as_mut_ptr(), (array.shape(), array.strides()), true) }
            .map(SliceMut::of)
    }

    /// # Safety
    ///
    /// As [`Self::add`].
    unsafe fn add_array<T: Element, const N: usize>(
        &self,
        label: &str,
        first: *const T,
        (shape, strides): (&[usize], &[isize]),
        is_mutable: bool,
    ) -> Result<ErasedSlice> {
        let shape = std::array::from_fn(|axis| shape[axis]);
        let strides = unsigned_strides::<N>(shape, std::array::from_fn(|axis| strides[axis] as i64));
        let strides = strides.map_err(|error| error.about(format_args!("view {label:?}")))?;
        // SAFETY: the caller's promise.
        unsafe { self.add(label, Arrangement::Strided(shape, strides), (first, None), is_mutable) }
    }
}

/// With the feature `ndarray`, for ranks 0 to 6.
impl<T: Element, const N: usize> DualView<T, N>
where
    Dim<[usize; N]>: Dimension,
{
    /// A view whose host mirror is the array's memory, without a copy.
    ///
    /// An array in C order gives a row-major view, and one in Fortran order a column-major one. If slicing has cut
    /// cells off its front, the rest are moved up within that memory. An array in neither order, which has gaps or
    /// reversed or permuted axes, is copied into a new row-major view.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let array = ndarray::array![[1, 2, 3], [4, 5, 6]];
    /// let (address, view) = (array.as_ptr(), DualView::from_ndarray("a", array.reversed_axes())?);
    /// assert_eq!((view.shape(), view.layout()), ([3, 2], Layout::ColumnMajor));
    /// assert_eq!(view.into_ndarray()?.as_ptr(), address);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `OutOfMemory` if the array has to be copied, and the host has no room.
    #[traced]
    pub fn from_ndarray(label: impl AsRef<str>, array: Array<T, Dim<[usize; N]>>) -> Result<Self> {
        let (shape, len) = (std::array::from_fn(|axis| array.shape()[axis]), array.len());
        let layout = if array.is_standard_layout() {
            Layout::RowMajor
        } else if array.t().is_standard_layout() {
            Layout::ColumnMajor
        } else {
            let mut view = Self::to_fill(label.as_ref(), (shape, Layout::RowMajor))?;
            ArrayViewMut::<T, Dim<[usize; N]>>::from(view.host_mut()?).assign(&array);
            return Ok(view);
        };
        let (mut cells, first) = array.into_raw_vec_and_offset();
        let first = first.unwrap_or(0);
        cells.truncate(first + len);
        cells.drain(..first);
        Self::from_vec_with_layout(label, shape, layout, cells)
    }

    /// An array of the same shape and layout, after fetching the cells that are newer on the device.
    ///
    /// It takes over the host mirror if that came from [`from_ndarray`](Self::from_ndarray) or
    /// [`from_vec`](Self::from_vec). A mirror that this crate allocated is aligned in a way that a `Vec` cannot free,
    /// so it is copied. `ArrayView::from(view.host()?)` never copies.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let a = DualView::from_vec("a", [2, 2], vec![1, 2, 3, 4])?;
    /// assert_eq!(a.into_ndarray()?, ndarray::array![[1, 2], [3, 4]]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    #[doc = crate::error::common_errors!(host_access)]
    #[traced]
    pub fn into_ndarray(self) -> Result<Array<T, Dim<[usize; N]>>> {
        let shape = dimension::<Dim<[usize; N]>>(&self.shape()).set_f(self.layout() == Layout::ColumnMajor);
        Ok(Array::from_shape_vec(shape, self.into_vec()?).expect("a view has as many cells as its shape"))
    }
}
