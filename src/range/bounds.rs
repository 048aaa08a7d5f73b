//! What a loop can run over, and the one form that the launch code sees.

use super::{IndexRange, Layout, MAX_RANK, PerAxis, for_each_axis, pad};
use crate::element::{Element, Integer};
use crate::error::{Error, Result};
use dualview_compiler::axes::Positions;
use std::ops::{Range, RangeInclusive};

/// A loop's range with its types erased: a box of *positions*. Axes past the rank have one.
///
/// The index at a position is `origin + steps * position`, which in most ranges is the position itself.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub(crate) rank: usize,
    pub(crate) start: PerAxis<i128>,
    /// The number of indices on each axis. It saturates at `usize::MAX`, which [`Bounds::len`] then refuses.
    pub(crate) shape: PerAxis<usize>,
    pub(crate) origin: PerAxis<i128>,
    pub(crate) steps: PerAxis<u64>,
    /// If set, the loop skips each index whose coordinates do not add up to this, modulo 2.
    pub(crate) colour: Option<u8>,
    pub(crate) layout: Layout,
    pub(crate) tiles: Option<PerAxis<usize>>,
}

impl Bounds {
    /// What the analysis needs of it.
    pub(crate) fn positions(&self) -> Positions<'_> {
        Positions { start: &self.start, shape: &self.shape, origin: &self.origin, steps: &self.steps }
    }

    /// The axis that its rows lie along.
    pub(crate) fn fastest_axis(&self) -> Option<usize> {
        self.layout.axes(self.rank).next_back()
    }

    /// The same, less `layers` positions at each end of one axis.
    pub(crate) fn without_ends(mut self, axis: usize, layers: usize) -> Self {
        self.start[axis] += layers as i128;
        self.shape[axis] -= 2 * layers;
        self
    }

    #[inline]
    fn new<I: Integer, const N: usize>(axes: [(I, I); N], included: bool) -> Self {
        let exact = |value: I| I::PRIMITIVE.integer_from(value.to_word());
        let count = |(start, end)| (exact(end) + i128::from(included) - exact(start)).clamp(0, usize::MAX as i128);
        Self {
            rank: N,
            start: pad(axes.map(|(start, _)| exact(start)), 0),
            shape: pad(axes.map(|axis| count(axis) as usize), 1),
            origin: [0; MAX_RANK],
            steps: [1; MAX_RANK],
            colour: None,
            layout: Layout::RowMajor,
            tiles: None,
        }
    }

    /// Keeps the first index and every `step`th after it, on an axis that had no step.
    pub(super) fn step_by(&mut self, axis: usize, step: u64) {
        if step != 1 {
            (self.origin[axis], self.start[axis], self.steps[axis]) = (self.start[axis], 0, step);
            self.shape[axis] = self.shape[axis].div_ceil(step as usize);
        }
    }

    /// Whether some index is not its position, or is skipped.
    pub(crate) fn has_gaps(&self) -> bool {
        self.colour.is_some() || self.steps != [1; MAX_RANK]
    }

    /// Turns a position into its index, modulo 2⁶⁴, and returns whether the loop visits that.
    #[inline(always)]
    pub(crate) fn locate<I: LoopIndex>(&self, words: &mut PerAxis<u64>) -> bool {
        let mut sum = 0;
        for_each_axis!(axis < I::RANK, {
            words[axis] = (self.origin[axis] as u64).wrapping_add(self.steps[axis].wrapping_mul(words[axis]));
            sum ^= words[axis] as u8;
        });
        self.colour.is_none_or(|colour| sum & 1 == colour)
    }

    /// The number of positions.
    pub(crate) fn len(&self) -> Result<usize> {
        const LIMIT: usize = 1 << 56;
        if self.shape.contains(&0) {
            return Ok(0);
        }
        let len = self.shape.iter().try_fold(1_usize, |len, &extent| len.checked_mul(extent));
        len.filter(|&len| len <= LIMIT).ok_or_else(|| Error::invalid("the range has more than 2^56 indices"))
    }
}

/// What a loop can run over.
#[diagnostic::on_unimplemented(
    message = "a loop cannot run over `{Self}`",
    label = "expected `a..b`, `(a..b).step_by(n)`, `[a..b, c..d]`, or a view's `range()`"
)]
pub trait LoopRange {
    /// What the body receives.
    type Index: LoopIndex;

    /// Whether [`Bounds::has_gaps`] can hold.
    const HAS_GAPS: bool = false;

    /// Erases the types.
    fn bounds(&self) -> Bounds;
}

impl<I: Integer> LoopRange for Range<I> {
    type Index = I;

    #[inline]
    fn bounds(&self) -> Bounds {
        Bounds::new([(self.start, self.end)], false)
    }
}

impl<I: Integer> LoopRange for RangeInclusive<I> {
    type Index = I;

    #[inline]
    fn bounds(&self) -> Bounds {
        Bounds::new([(*self.start(), *self.end())], !self.is_empty())
    }
}

impl<I: Integer, const N: usize> LoopRange for [Range<I>; N] {
    type Index = [I; N];

    #[inline]
    fn bounds(&self) -> Bounds {
        Bounds::new(self.each_ref().map(|axis| (axis.start, axis.end)), false)
    }
}

impl<I: Integer, const N: usize> LoopRange for [RangeInclusive<I>; N] {
    type Index = [I; N];

    #[inline]
    fn bounds(&self) -> Bounds {
        Bounds::new(self.each_ref().map(|axis| (*axis.start(), *axis.end())), !self.iter().any(|axis| axis.is_empty()))
    }
}

impl<I: Integer, const N: usize> LoopRange for IndexRange<N, I> {
    type Index = [I; N];

    #[inline]
    fn bounds(&self) -> Bounds {
        let tiles = self.tiles.map(|tiles| pad(tiles.map(|size| size.max(1)), 1));
        Bounds { layout: self.layout, tiles, ..self.axes().bounds() }
    }
}

/// The argument of a body: an integer, or an array of them.
pub trait LoopIndex: Element {
    /// The number of axes.
    const RANK: usize;

    /// The index whose coordinates are these, modulo 2⁶⁴.
    fn from_words(words: &[u64; MAX_RANK]) -> Self;
}

impl<I: Integer> LoopIndex for I {
    const RANK: usize = 1;

    #[inline(always)]
    fn from_words(words: &PerAxis<u64>) -> Self {
        I::from_word(words[0])
    }
}

impl<I: Integer, const N: usize> LoopIndex for [I; N] {
    const RANK: usize = N;

    #[inline(always)]
    fn from_words(words: &PerAxis<u64>) -> Self {
        let mut index = [I::from_word(0); N];
        for_each_axis!(axis < N, {
            index[axis] = I::from_word(words[axis]);
        });
        index
    }
}
