//! Ranges of indices, boxes of cells, and memory layouts.

mod bounds;
mod index_range;
mod into_ranges;
mod layout;
mod region;
mod stepped;

pub use bounds::{Bounds, LoopIndex, LoopRange};
pub(crate) use dualview_compiler::axes::{MAX_RANK, PerAxis};
pub use index_range::IndexRange;
pub use into_ranges::IntoRanges;
pub use layout::{IntoShape, Layout};
pub(crate) use region::Region;
pub use stepped::{HasGaps, SteppedRange};

use std::ops::Range;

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

/// Cuts a range into `parts` nearly equal parts, and returns part `number`. The longer parts are spread evenly, so that
/// a thread that takes consecutive parts does not get all of them.
#[inline]
pub(crate) fn part_of(range: &Range<usize>, number: usize, parts: usize) -> Range<usize> {
    let edge = |number: usize| range.start + number * (range.len() / parts) + number * (range.len() % parts) / parts;
    edge(number)..edge(number + 1)
}

/// Runs a block for each axis below a constant rank, unrolled in the source. A `for` loop would be inlined into every
/// access of every copy of a body, and unrolling all of those would take much of a user's build time.
macro_rules! for_each_axis {
    ($axis:ident < $rank:expr, $block:block) => {
        $crate::range::for_each_axis!($axis, $rank, $block, 0 1 2 3 4 5 6 7)
    };
    ($axis:ident, $rank:expr, $block:block, $($number:literal)*) => {{$(
        if const { $number < $rank } {
            let $axis: usize = $number;
            $block
        }
    )*}};
}

pub(crate) use for_each_axis;
