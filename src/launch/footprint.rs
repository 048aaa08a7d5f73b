//! The cells that one launch touches, and which of its index checks cannot fail.

use super::Launch;
use super::clauses::Declared;
use super::site::{Access, Cells, Coordinate, Edge, Proof};
use crate::element::Primitive;
use crate::range::{Bounds, Region};
use crate::view::Window;
use smallvec::SmallVec;

pub(super) struct Footprint {
    /// For each access, its cells, clipped to the view. An unproven index is checked against these.
    pub(super) boxes: SmallVec<[Region; 32]>,
    pub(super) facts: SmallVec<[Facts; 32]>,
    /// The iterations, counted from the range's start, in which every provable coordinate is in bounds.
    pub(super) safe: Region,
    /// Whether iterations in different rows read the same cells, as a stencil's do.
    pub(super) has_neighbours: bool,
}

/// What is known of one access. The bit sets have a bit for each axis of the view.
#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    /// Coordinates that could be anything.
    pub(super) free: u8,
    /// Coordinates that have edges, and may still be out of bounds or wrap.
    pub(super) unproven: u8,
    /// Whether the index is the loop's own.
    pub(super) own: bool,
    /// Whether the box is what the body touches, and not a cover of it.
    pub(super) exact: bool,
}

/// A coordinate with its constants evaluated.
#[derive(Clone, Copy)]
struct Span {
    low: (Option<usize>, i128),
    high: (Option<usize>, i128),
    /// The largest value that the body is known to compute without wrapping.
    limit: Option<i128>,
}

impl Footprint {
    pub(super) fn new(launch: &Launch<'_>, bounds: &Bounds, views: &[Declared<'_>]) -> Self {
        let mut footprint = Self {
            boxes: SmallVec::new(),
            facts: SmallVec::new(),
            safe: Region::whole(bounds.shape),
            has_neighbours: false,
        };
        for access in launch.site.accesses {
            footprint.add(launch, bounds, access, views[access.view].window);
        }
        footprint
    }

    fn add(&mut self, launch: &Launch<'_>, bounds: &Bounds, access: &Access, view: &Window) {
        let shape = view.place.shape();
        let mut cells = Region::whole(view.place.shape);
        let mut facts = Facts { own: shape.len() == bounds.rank, exact: true, ..Facts::default() };
        for (axis, &extent) in shape.iter().enumerate() {
            let span = match access.cells {
                Cells::Own => Some(Some(Span::at((Some(axis), 0)))),
                Cells::At(capture) => {
                    let capture = launch.captures[capture];
                    Some(
                        capture.as_integer(Some(axis)).or(capture.as_integer(None)).map(|(at, _)| Span::at((None, at))),
                    )
                }
                Cells::Each(coordinates) if coordinates.len() != shape.len() => Some(None),
                Cells::Each(coordinates) => match &coordinates[axis] {
                    Coordinate::Between(low, high, proof) => Some(Span::evaluate(low, high, *proof, launch, bounds)),
                    Coordinate::Any => None,
                },
                Cells::Any => None,
            };
            let Some(Some(span)) = span else {
                (facts.free, facts.own, facts.exact) = (facts.free | 1 << axis, false, false);
                if span.is_some() {
                    // The body was compiled to trust edges that could not be evaluated.
                    self.safe.end[0] = 0;
                }
                continue;
            };
            let first = span.low.1 + span.low.0.map_or(0, |variable| bounds.start[variable]);
            let last = span.high.1 + span.high.0.map_or(0, |v| bounds.start[v] + bounds.shape[v] as i128 - 1);
            let never_reached = span.low.0 == span.high.0 && span.low.1 > span.high.1;
            let clip = |index: i128| index.clamp(0, extent as i128) as usize;
            cells.start[axis] = clip(first);
            cells.end[axis] = if never_reached { clip(first) } else { clip(last + 1).max(clip(first)) };
            facts.own &= span.low == (Some(axis), 0) && span.high == span.low;
            let fastest = bounds.layout.axes(bounds.rank).next_back();
            self.has_neighbours |= span.low.0.is_some() && span.low.0 != fastest && (span.low.1, span.high.1) != (0, 0);

            let ceiling = span.limit.map(|limit| limit.min(extent as i128 - 1));
            if !never_reached && ceiling.is_none_or(|ceiling| first < 0 || last > ceiling) {
                facts.unproven |= 1 << axis;
                ceiling.into_iter().for_each(|ceiling| self.keep_safe(&span, ceiling, bounds));
            }
        }
        self.boxes.push(cells);
        self.facts.push(facts);
    }

    /// Narrows the safe iterations to those in which `span` lies in `0..=ceiling`.
    fn keep_safe(&mut self, span: &Span, ceiling: i128, bounds: &Bounds) {
        let Some(axis) = span.low.0 else { return self.safe.end[0] = 0 };
        let iteration = |index: i128| (index - bounds.start[axis]).clamp(0, bounds.shape[axis] as i128) as usize;
        self.safe.start[axis] = self.safe.start[axis].max(iteration(-span.low.1));
        self.safe.end[axis] = self.safe.end[axis].min(iteration(ceiling - span.high.1 + 1));
    }
}

impl Span {
    fn at(edge: (Option<usize>, i128)) -> Self {
        Self { low: edge, high: edge, limit: Some(i128::MAX) }
    }

    fn evaluate(low: &Edge, high: &Edge, proof: Proof, launch: &Launch<'_>, bounds: &Bounds) -> Option<Self> {
        let ((first, low_type), (last, high_type)) =
            (low.1.evaluate(launch.captures)?, high.1.evaluate(launch.captures)?);
        // With only literals the type is unknown, and may be the narrowest.
        let integer = low.0.map(|_| bounds.integer).or(low_type).or(high_type).unwrap_or(Primitive::I8);
        let limit = match proof {
            Proof::Given => Some(i128::MAX),
            Proof::Fits => Some(*integer.values().end()),
            Proof::None => None,
        };
        Some(Self { low: (low.0, first), high: (high.0, last), limit })
    }
}
