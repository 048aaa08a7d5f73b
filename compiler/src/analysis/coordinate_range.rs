//! A coordinate that follows at most one loop variable, upwards. Splits and distributed views cut a range along those.

use super::affine::Affine;
use crate::axes::Positions;

/// The values of a coordinate in one iteration: from one line to another, both included.
#[derive(Clone, Copy)]
pub struct CoordinateRange {
    pub low: LinearIndex,
    pub high: LinearIndex,
}

/// A loop variable times a scale, plus an offset. The scale is 0 if there is no variable, and never negative.
#[derive(Clone, Copy, PartialEq)]
pub struct LinearIndex {
    pub variable: usize,
    pub scale: i128,
    pub offset: i128,
}

impl LinearIndex {
    pub fn own(variable: usize) -> Self {
        Self { variable, scale: 1, offset: 0 }
    }

    pub fn fixed(offset: i128) -> Self {
        Self { variable: 0, scale: 0, offset }
    }
}

impl CoordinateRange {
    pub fn at(line: LinearIndex) -> Self {
        Self { low: line, high: line }
    }

    /// `None` if the coordinate has any other form.
    pub fn of(coordinate: &Affine, range: Positions<'_>) -> Option<Self> {
        (coordinate.is_linear() || coordinate.is_never()).then(|| Self::around(coordinate, range)).flatten()
    }

    /// The same, but a loop variable's offset need only be bounded, as one from a table, a choice or a clamp is.
    pub fn around(coordinate: &Affine, range: Positions<'_>) -> Option<Self> {
        if coordinate.is_never() {
            return Some(Self { low: LinearIndex::fixed(0), high: LinearIndex::fixed(-1) });
        }
        let mut axes = coordinate.terms().iter().filter(|term| term.is_axis());
        let (variable, scale) = axes.next().map_or((0, 0), |term| (term.variable, term.factor.into()));
        let (low, high) = coordinate.bounds_with(|term| !term.is_axis());
        let line = |offset: i128| LinearIndex { variable, scale, offset: offset - scale * range.start[variable] };
        // The limit keeps the scale times any index far from overflow.
        let is_simple = (coordinate.is_linear() || scale > 0) && axes.next().is_none() && (0..1 << 60).contains(&scale);
        is_simple.then(|| Self { low: line(low), high: line(high) })
    }

    pub fn first(&self, range: Positions<'_>) -> i128 {
        self.low.offset + self.low.scale * range.start[self.low.variable]
    }

    pub fn last(&self, range: Positions<'_>) -> i128 {
        let LinearIndex { variable, scale, offset } = self.high;
        offset + scale * (range.start[variable] + range.shape[variable] as i128 - 1)
    }

    pub fn is_empty(&self) -> bool {
        self.high.offset < self.low.offset
    }
}
