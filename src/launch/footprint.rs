//! The cells that one launch touches, and which of its index checks cannot fail.

use super::clauses::Declared;
use super::site::{Access, Site};
use super::span::{Line, Span};
use super::{Launch, split};
use crate::range::{Bounds, MAX_RANK, Region};

pub(super) struct Footprint {
    /// For each access, its cells, clipped to the view. An unproven index is checked against these.
    pub(super) boxes: Vec<Region>,
    pub(super) facts: Vec<Facts>,
    /// The iterations, counted from the range's start, in which every provable coordinate is in bounds.
    pub(super) safe: Region,
    /// Whether iterations in different rows read the same cells, as a stencil's do.
    pub(super) has_neighbours: bool,
    pub(super) ruler: Option<Ruler>,
}

/// One access's coordinate on the axis across which its view is split.
#[derive(Clone, Copy)]
pub(super) struct Ruler {
    pub(super) line: Line,
    /// Its greatest value in the whole range.
    pub(super) last: i128,
    pub(super) extent: usize,
    is_written: bool,
}

impl Ruler {
    /// A loop follows the first of its accesses that has the most of this.
    fn say(&self) -> (bool, bool, usize) {
        (self.is_written, self.line.scale > 0, self.extent)
    }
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

impl Footprint {
    /// Room to [`trace`](Self::trace) any launch of this loop.
    pub(super) fn for_site(site: &Site) -> Self {
        let (boxes, facts) = (Vec::with_capacity(site.accesses.len()), Vec::with_capacity(site.accesses.len()));
        Self { boxes, facts, safe: Region::whole([0; MAX_RANK]), has_neighbours: false, ruler: None }
    }

    /// Becomes the footprint of this launch.
    pub(super) fn trace(&mut self, launch: &Launch<'_>, bounds: &Bounds, views: &[Declared<'_>]) {
        self.boxes.clear();
        self.facts.clear();
        (self.safe, self.has_neighbours, self.ruler) = (Region::whole(bounds.shape), false, None);
        for access in launch.site.accesses {
            self.add(launch, bounds, access, &views[access.view]);
        }
    }

    fn add(&mut self, launch: &Launch<'_>, bounds: &Bounds, access: &Access, declared: &Declared<'_>) {
        let (view, origin) = (declared.window, declared.origin());
        let shape = view.place.shape();
        let mut cells = Region::whole(view.place.shape);
        let mut facts = Facts { own: shape.len() == bounds.rank, exact: true, ..Facts::default() };
        for (axis, &extent) in shape.iter().enumerate() {
            let (span, origin) = (Span::of(access, axis, shape.len(), launch, bounds), i128::from(origin[axis]));
            let Some(Some(span)) = span else {
                (facts.free, facts.own, facts.exact) = (facts.free | 1 << axis, false, false);
                if span.is_some() {
                    // The body was compiled to trust edges that could not be evaluated.
                    self.safe.end[0] = 0;
                }
                continue;
            };
            let (first, last, never_reached) = (span.first(bounds), span.last(bounds), span.width() == Some(0));
            let clip = |index: i128| (index - origin).clamp(0, extent as i128) as usize;
            cells.start[axis] = clip(first);
            cells.end[axis] = if never_reached { clip(first) } else { clip(last + 1).max(clip(first)) };
            facts.own &= span.low == Line::own(axis) && span.high == span.low && origin == 0;
            let fastest = bounds.layout.axes(bounds.rank).next_back();
            let moves_between_rows = span.low.scale != 0 && Some(span.low.variable) != fastest;
            self.has_neighbours |=
                moves_between_rows && span.low.scale == 1 && (span.low.offset, span.high.offset) != (0, 0);
            let line = Line { offset: span.low.offset - origin, ..span.low };
            let ruler = Ruler { line, last: last - origin, extent, is_written: access.writes };
            if Some(axis) == split::axis_of(view) && self.ruler.is_none_or(|best| ruler.say() > best.say()) {
                self.ruler = Some(ruler);
            }

            // A negative index is never proven, since its type may be unsigned.
            let (floor, ceiling) =
                (origin.max(0), span.is_provable.then(|| span.largest.min(origin + extent as i128 - 1)));
            // An empty span may still be reached if its bounds wrap.
            if ceiling.is_none_or(|ceiling| !never_reached && (first < floor || last > ceiling)) {
                facts.unproven |= 1 << axis;
                ceiling.into_iter().for_each(|ceiling| self.keep_safe(&span, floor, ceiling, bounds));
            }
        }
        self.boxes.push(cells);
        self.facts.push(facts);
    }

    /// Narrows the safe iterations to those in which `span` lies in `floor..=ceiling`.
    fn keep_safe(&mut self, span: &Span, floor: i128, ceiling: i128, bounds: &Bounds) {
        let Line { variable: axis, scale: scale @ 1.., .. } = span.low else { return self.safe.end[0] = 0 };
        let iteration = |index: i128| (index - bounds.start[axis]).clamp(0, bounds.shape[axis] as i128) as usize;
        self.safe.start[axis] = self.safe.start[axis].max(iteration(-(span.low.offset - floor).div_euclid(scale)));
        self.safe.end[axis] = self.safe.end[axis].min(iteration((ceiling - span.high.offset).div_euclid(scale) + 1));
    }
}
