//! Rows, columns, lines, planes and boxes of a [`View`] or a [`ViewMut`]. `compiler/kernels/view.h` has a GPU's.

use super::{Geometry, View, ViewMut};
use crate::element::{Element, Integer};
use crate::range::for_each_axis;
use std::ops::Range;

impl<'a, T: Element, const N: usize> Geometry<'a, T, N> {
    #[inline(always)]
    #[track_caller]
    fn slice<I: Integer>(mut self, ranges: [Range<I>; N]) -> Self {
        for_each_axis!(axis < N, { self.narrow(axis, ranges[axis].start.to_word(), ranges[axis].end.to_word()) });
        self
    }

    #[inline(always)]
    #[track_caller]
    fn index_axis<const M: usize>(mut self, axis: usize, index: u64) -> Geometry<'a, T, M> {
        const { assert!(M + 1 == N, "`index_axis` gives a view with one axis fewer") };
        self.check_axis(axis);
        self.narrow(axis, index, index.wrapping_add(1));
        self.keep_axes(|kept| kept + usize::from(kept >= axis))
    }

    #[inline(always)]
    #[track_caller]
    fn line<I: Integer>(mut self, axis: usize, through: [I; N]) -> Geometry<'a, T, 1> {
        self.check_axis(axis);
        for_each_axis!(other < N, {
            if other != axis {
                self.narrow(other, through[other].to_word(), through[other].to_word().wrapping_add(1));
            }
        });
        self.keep_axes(|_| axis)
    }
}

/// Defines each subview for a `View`, for reading a `ViewMut`, and for writing one.
macro_rules! subviews {
    (impl[$($generics:tt)*] $rank:tt: $(
        $(#[$doc:meta])* fn $name:ident, $name_mut:ident [$($own:tt)*] ($($argument:ident: $type:ty),*) -> $result:tt
            = |$cells:ident| $find:expr;
    )*) => {
        impl<'a, T: Element, $($generics)*> View<'a, T, $rank> {$(
            $(#[$doc])*
            #[inline(always)]
            #[track_caller]
            pub fn $name<$($own)*>(&self, $($argument: $type),*) -> View<'a, T, $result> {
                let $cells = self.cells;
                // SAFETY: they are some of this view's cells.
                unsafe { View::new($find) }
            }
        )*}

        impl<T: Element, $($generics)*> ViewMut<'_, T, $rank> {$(
            #[doc = concat!("[`View::", stringify!($name), "`], for reading. **Works in a loop body.**")]
            ///
            /// # Panics
            ///
            /// If an argument is out of bounds. In a loop that is a fault.
            #[inline(always)]
            #[track_caller]
            pub fn $name<$($own)*>(&self, $($argument: $type),*) -> View<'_, T, $result> {
                self.view().$name($($argument),*)
            }

            #[doc = concat!("[`View::", stringify!($name), "`], for writing. **Works in a loop body.**")]
            ///
            /// # Panics
            ///
            /// If an argument is out of bounds. In a loop that is a fault.
            #[inline(always)]
            #[track_caller]
            pub fn $name_mut<$($own)*>(&mut self, $($argument: $type),*) -> ViewMut<'_, T, $result> {
                let $cells = self.cells;
                // SAFETY: they are some of this view's cells, and `self` stays borrowed.
                unsafe { ViewMut::new($find) }
            }
        )*}
    };
}

subviews! {
    impl[] 2:

    /// The cells `[i, ..]`. **Works in a loop body.**
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let a = DualView::from_fn("a", [2, 3], |[i, j]| 10 * i + j)?;
    /// let mut sums = DualView::<usize, 1>::zeros("sums", [2])?;
    /// parallel_for!(&Serial, 0..2, read(a), write(sums), |i| sums[i] = a.row(i).iter().sum())?;
    /// assert_eq!(sums.to_vec()?, [3, 33]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If there is no such row. In a loop that is a fault.
    fn row, row_mut [] (i: impl Integer) -> 1 = |cells| cells.index_axis(0, i.to_word());

    /// The cells `[.., j]`. **Works in a loop body.**
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let a = DualView::from_fn("a", [2, 3], |[i, j]| 10 * i + j)?;
    /// assert!(a.host()?.column(2).iter().eq(&[2, 12]));
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If there is no such column. In a loop that is a fault.
    fn column, column_mut [] (j: impl Integer) -> 1 = |cells| cells.index_axis(1, j.to_word());
}

subviews! {
    impl[const N: usize] N:

    /// A box of cells, whose indices start at 0. **Works in a loop body.**
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let a = DualView::from_fn("a", [4, 4], |[i, j]| 10 * i + j)?;
    /// assert_eq!(a.host()?.slice([1..3, 2..4])[[1, 0]], 22);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If a range is reversed or reaches outside the view. In a loop that is a fault.
    fn slice, slice_mut [I: Integer] (ranges: [Range<I>; N]) -> N = |cells| cells.slice(ranges);

    /// The cells at one index of an axis, such as a plane of a cube. `M` is `N - 1`. **Works in a loop body.**
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let u = DualView::from_fn("u", [2, 3, 4], |[i, j, k]| 100 * i + 10 * j + k)?;
    /// assert_eq!(u.host()?.index_axis::<2>(1, 2)[[1, 3]], 123);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If there is no such axis, or no such index on it. In a loop that is a fault.
    fn index_axis, index_axis_mut [const M: usize] (axis: usize, index: impl Integer) -> M
        = |cells| cells.index_axis(axis, index.to_word());

    /// The whole line along `axis` that passes through a cell, whose coordinate on that axis is ignored.
    /// **Works in a loop body.**
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let u = DualView::from_fn("u", [2, 3, 4], |[i, j, k]| 100 * i + 10 * j + k)?;
    /// assert!(u.host()?.line(1, [1, 0, 3]).iter().eq(&[103, 113, 123]));
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If there is no such axis, or another coordinate is out of bounds. In a loop that is a fault.
    fn line, line_mut [I: Integer] (axis: usize, through: [I; N]) -> 1 = |cells| cells.line(axis, through);
}
