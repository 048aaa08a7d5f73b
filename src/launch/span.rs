//! The values that one coordinate of an access takes in one launch.

use super::Launch;
use super::site::{Access, Cells, Coordinate, Edge, Proof};
use crate::element::Primitive;
use crate::range::Bounds;

/// A coordinate with its constants evaluated.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub(crate) low: Line,
    pub(crate) high: Line,
    /// The coordinate's type holds at least this much.
    pub(crate) largest: i128,
    /// Whether the body is known to compute the coordinate, if that is no more than `largest`.
    pub(crate) is_provable: bool,
}

/// An edge with its constants evaluated. The scale is 0 if there is no variable, and never negative.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Line {
    pub(crate) variable: usize,
    pub(crate) scale: i128,
    pub(crate) offset: i128,
}

impl Line {
    pub(crate) fn own(variable: usize) -> Self {
        Self { variable, scale: 1, offset: 0 }
    }

    pub(crate) fn fixed(offset: i128) -> Self {
        Self { variable: 0, scale: 0, offset }
    }

    /// Also raises `largest` to that of each type involved. The coordinate's is one of them, or a wider one.
    #[inline]
    fn evaluate(edge: &Edge, launch: &Launch<'_>, bounds: &Bounds, largest: &mut i128) -> Option<Self> {
        let mut note = |primitive: Primitive| *largest = (*largest).max(*primitive.values().end());
        let (offset, offset_type) = edge.2.evaluate(launch.captures)?;
        offset_type.into_iter().for_each(&mut note);
        let Some(variable) = edge.0 else { return Some(Self::fixed(offset)) };
        // The limit keeps the scale times any index far from overflow.
        let (scale, scale_type) = edge.1.evaluate(launch.captures).filter(|(scale, _)| (0..1 << 60).contains(scale))?;
        scale_type.into_iter().chain([bounds.integer]).for_each(note);
        Some(Self { variable, scale, offset })
    }
}

impl Span {
    pub(crate) fn at(line: Line) -> Self {
        Self { low: line, high: line, largest: i128::MAX, is_provable: true }
    }

    /// One coordinate of an access to a view of this rank. It is `None` if the macro found no edges, and `Some(None)` if
    /// they cannot be evaluated.
    pub(super) fn of(
        access: &Access,
        axis: usize,
        rank: usize,
        launch: &Launch<'_>,
        bounds: &Bounds,
    ) -> Option<Option<Self>> {
        match access.cells {
            Cells::Own => Some(Some(Self::at(Line::own(axis)))),
            Cells::At(capture) => {
                let capture = launch.captures[capture];
                Some(
                    capture
                        .as_integer(Some(axis))
                        .or(capture.as_integer(None))
                        .map(|(at, _)| Self::at(Line::fixed(at))),
                )
            }
            Cells::Each(coordinates) if coordinates.len() != rank => Some(None),
            Cells::Each(coordinates) => match &coordinates[axis] {
                Coordinate::Between(low, high, proof) => Some(Self::evaluate(low, high, *proof, launch, bounds)),
                Coordinate::Any => None,
            },
            Cells::Any => None,
        }
    }

    pub(super) fn evaluate(
        low: &Edge,
        high: &Edge,
        proof: Proof,
        launch: &Launch<'_>,
        bounds: &Bounds,
    ) -> Option<Self> {
        // With only literals the type is unknown, and may be the narrowest.
        let mut largest = if proof == Proof::Given { i128::MAX } else { i8::MAX.into() };
        let low = Line::evaluate(low, launch, bounds, &mut largest)?;
        let high = Line::evaluate(high, launch, bounds, &mut largest)?;
        Some(Self { low, high, largest, is_provable: proof != Proof::None })
    }

    pub(crate) fn first(&self, bounds: &Bounds) -> i128 {
        self.low.offset + self.low.scale * bounds.start[self.low.variable]
    }

    pub(crate) fn last(&self, bounds: &Bounds) -> i128 {
        let Line { variable, scale, offset } = self.high;
        offset + scale * (bounds.start[variable] + bounds.shape[variable] as i128 - 1)
    }

    /// The number of values in one iteration, if that is the same in all.
    pub(crate) fn width(&self) -> Option<i128> {
        let (low, high) = (self.low, self.high);
        ((low.variable, low.scale) == (high.variable, high.scale)).then(|| (high.offset - low.offset + 1).max(0))
    }

    /// The least span that holds this one and another that moves with it.
    pub(crate) fn cover(mut self, other: Self) -> Self {
        self.low.offset = self.low.offset.min(other.low.offset);
        self.high.offset = self.high.offset.max(other.high.offset);
        Self { largest: self.largest.min(other.largest), ..self }
    }
}
