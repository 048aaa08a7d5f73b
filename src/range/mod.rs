//! Ranges of indices, boxes of cells, and memory layouts.

mod bounds;
mod index_range;
mod layout;
mod region;

pub use bounds::{Bounds, LoopIndex, LoopRange};
pub use index_range::IndexRange;
pub use layout::{IntoShape, Layout};
pub(crate) use region::Region;

/// The highest rank of a view or a range.
pub(crate) const MAX_RANK: usize = 8;

/// One value for each axis, whatever the rank.
pub(crate) type PerAxis<T> = [T; MAX_RANK];

/// Widens `values` to [`MAX_RANK`] axes.
#[inline(always)]
pub(crate) fn pad<T: Copy, const N: usize>(values: [T; N], filler: T) -> PerAxis<T> {
    const { assert!(N <= MAX_RANK, "views and ranges have at most 8 axes") };
    let mut padded = [filler; MAX_RANK];
    padded[..N].copy_from_slice(&values);
    padded
}

/// The inverse of [`pad`].
#[inline(always)]
pub(crate) fn trim<T: Copy, const N: usize>(values: &PerAxis<T>) -> [T; N] {
    *values.first_chunk().expect("ranks are checked by `pad`")
}
