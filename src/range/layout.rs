//! The order of cells in memory.

/// Which index runs fastest, in a view's memory or through a range. Host only.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// The last index runs fastest, as in C, NumPy and Kokkos's `LayoutRight`.
    #[default]
    RowMajor,
    /// The first index runs fastest, as in Fortran and Kokkos's `LayoutLeft`.
    ColumnMajor,
}

impl Layout {
    /// The axis that is `depth` places from the slowest. The mapping is its own inverse.
    #[inline(always)]
    pub(crate) const fn axis(self, depth: usize, rank: usize) -> usize {
        match self {
            Self::RowMajor => depth,
            Self::ColumnMajor => rank - 1 - depth,
        }
    }

    /// The axes from the slowest to the fastest.
    #[inline]
    pub(crate) fn axes(self, rank: usize) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone {
        (0..rank).map(move |depth| self.axis(depth, rank))
    }
}

/// The shape argument of a new view: `[usize; N]` for a row-major one, or `([usize; N], Layout)`. Host only.
///
/// The trait is sealed.
pub trait IntoShape<const N: usize>: sealed::Sealed {
    #[doc(hidden)]
    fn into_shape(self) -> ([usize; N], Layout);
}

impl<const N: usize> IntoShape<N> for [usize; N] {
    fn into_shape(self) -> ([usize; N], Layout) {
        (self, Layout::RowMajor)
    }
}

impl<const N: usize> IntoShape<N> for ([usize; N], Layout) {
    fn into_shape(self) -> Self {
        self
    }
}

mod sealed {
    pub trait Sealed {}
    impl<const N: usize> Sealed for [usize; N] {}
    impl<const N: usize> Sealed for ([usize; N], super::Layout) {}
}
