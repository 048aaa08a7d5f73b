//! The cells that one launch touches.

use super::coordinates::Coordinates;
use crate::launch::request::ClauseKind;
use crate::range::{MAX_RANK, Region};
use crate::view::ErasedSlice;
use dualview_compiler::analysis::{Access, Affine, Analysis, CoordinateRange, LinearIndex, NodeId, Question};
use dualview_compiler::codegen::facts::Answer;

/// Shorter rows than this share their cache lines, however they are visited.
const SHORTEST_CROSS_AXIS: usize = 16;
/// The cells of shorter columns than this stay in the cache from one row of the range to the next.
const SHORTEST_SHARED_COLUMN: u64 = 64;

/// The cells that one launch can touch, and the pattern in which it does.
pub(in crate::launch) struct Footprint {
    /// One for each access of the analysis. An empty range has none.
    pub(in crate::launch) accesses: Vec<AccessFootprint>,
    /// Whether iterations in different rows read the same cells, as a stencil's do.
    pub(in crate::launch) has_neighbours: bool,
    /// An axis of the range that a tile should span besides the fastest. Some view's rows lie along it, as in a transpose,
    /// or the iterations along it read the same column, as in a matrix product.
    pub(in crate::launch) cross_axis: Option<usize>,
    /// Whether neighbouring iterations each go along another row of a view, in an inner loop.
    pub(in crate::launch) has_own_rows: bool,
    /// Whether neighbouring iterations may update the same cell of an `atomic` view.
    pub(in crate::launch) has_collisions: bool,
    pub(in crate::launch) split_axis: Option<SplitAxis>,
}

/// One access's coordinate on the axis across which its view is split.
#[derive(Clone, Copy)]
pub(in crate::launch) struct SplitAxis {
    pub(in crate::launch) index: LinearIndex,
    /// Its greatest value in the whole range.
    pub(in crate::launch) last: i128,
    pub(in crate::launch) extent: usize,
    is_written: bool,
}

impl SplitAxis {
    /// A loop is split by the first of its accesses that has the highest priority.
    fn priority(&self) -> (bool, bool, usize) {
        (self.is_written, self.index.scale > 0, self.extent)
    }
}

/// What is known of one access.
#[derive(Clone, Copy)]
pub(in crate::launch) struct AccessFootprint {
    pub(in crate::launch) view: usize,
    /// Its cells, clipped to the view.
    pub(in crate::launch) cells: Region,
    /// On each axis, the indices among those that it passes over, as one that wraps round to the far face does.
    gaps: Region,
    /// A bit for each axis that has any.
    cut_axes: u32,
    pub(in crate::launch) writes: bool,
    /// Whether it assigns all of `cells` and reads none of them first, so that their old values are not needed.
    pub(in crate::launch) overwrites: bool,
    /// Whether the index is the loop's own.
    pub(in crate::launch) own: bool,
}

impl AccessFootprint {
    /// Whether one of its boxes holds a cell. The checker asks this of every access, unoptimised, so it uses no iterator.
    #[cfg(debug_assertions)]
    pub(in crate::launch) fn holds(&self, index: &[u64]) -> bool {
        let (Self { cells, gaps, .. }, mut axis) = (self, 0);
        while axis < index.len() {
            let at = index[axis] as usize;
            if at < cells.start[axis] || at >= cells.end[axis] || (gaps.start[axis] <= at && at < gaps.end[axis]) {
                return false;
            }
            axis += 1;
        }
        true
    }

    /// Visits the boxes that `cells` is cut into by its gaps.
    #[inline]
    pub(in crate::launch) fn for_each_box(&self, mut visit: impl FnMut(&Region)) {
        let &Self { ref cells, ref gaps, cut_axes, .. } = self;
        if cut_axes == 0 {
            return visit(cells);
        }
        for upper_sides in (0..=cut_axes).filter(|sides| sides & !cut_axes == 0) {
            let mut piece = *cells;
            for axis in (0..MAX_RANK).filter(|axis| cut_axes >> axis & 1 != 0) {
                match upper_sides >> axis & 1 {
                    0 => piece.end[axis] = piece.end[axis].min(gaps.start[axis]),
                    _ => piece.start[axis] = piece.start[axis].max(gaps.end[axis]),
                }
            }
            visit(&piece);
        }
    }
}

impl Footprint {
    /// An empty one, which can be evaluated for any launch of this body without allocating.
    pub(super) fn with_room_for(analysis: &Analysis) -> Self {
        let accesses = Vec::with_capacity(analysis.accesses.len());
        Self {
            accesses,
            has_neighbours: false,
            cross_axis: None,
            has_own_rows: false,
            has_collisions: false,
            split_axis: None,
        }
    }

    /// Becomes the footprint of a launch that touches nothing.
    pub(super) fn clear(&mut self) {
        self.accesses.clear();
        (self.has_neighbours, self.has_own_rows, self.has_collisions) = (false, false, false);
        (self.cross_axis, self.split_axis) = (None, None);
    }

    /// Fills a cleared footprint, for a range that is not empty.
    pub(super) fn evaluate(&mut self, coordinates: &Coordinates<'_>) {
        coordinates.analysis.accesses.iter().for_each(|access| self.add(access, coordinates));
        // A wrapped or clamped index has no terms of its own, so its operands say which axis it follows.
        let along = coordinates.launch.range.fastest_axis();
        let crosses_rows = |node: NodeId| axes_of(&coordinates.values[node].0).any(|axis| Some(axis) != along);
        self.has_neighbours |= coordinates.analysis.questions.iter().any(|question| match *question {
            Question::Division { nodes, is_remainder: true } => {
                matches!(coordinates.division(nodes, true), Some(Answer::Quotient(..))) && crosses_rows(nodes[0])
            }
            Question::Holds(comparison, clamped) if comparison != clamped => {
                coordinates.analysis.graph.sides(comparison).into_iter().flatten().any(crosses_rows)
            }
            _ => false,
        });
    }

    /// Notes how an access moves through memory along a row of the range.
    fn add_direction(&mut self, access: &Access, coordinates: &Coordinates<'_>) {
        let (range, view) = (coordinates.launch.range, &coordinates.launch.views[access.view]);
        let (along, placement) = (range.fastest_axis(), &view.slice.placement);
        let follows_rows = |values: &Affine| axes_of(values).any(|axis| Some(axis) == along);
        let moves = coordinates.values_of(access).any(|values| values.is_linear() && follows_rows(values));
        self.has_collisions |= view.kind == ClauseKind::Atomic && !moves;
        let contiguous = placement.layout.axes(placement.rank).next_back();
        let contiguous = contiguous.and_then(|axis| coordinates.values_of(access).nth(axis));
        if let Some(contiguous) = contiguous.filter(|&values| moves && !follows_rows(values)) {
            self.has_own_rows |=
                contiguous.terms().iter().any(|term| !term.is_axis() && term.last >= SHORTEST_CROSS_AXIS as u64);
            self.cross_axis =
                self.cross_axis.or(axes_of(contiguous).find(|&axis| range.shape[axis] >= SHORTEST_CROSS_AXIS));
        }
        if range.rank == 2 && moves && !access.writes {
            let across = range.layout.axis(0, 2);
            let terms = || coordinates.values_of(access).flat_map(Affine::terms);
            let is_shared = coordinates.values_of(access).all(Affine::is_linear)
                && terms().all(|term| term.variable != across)
                && terms().any(|term| !term.is_axis() && term.last >= SHORTEST_SHARED_COLUMN);
            self.cross_axis =
                self.cross_axis.or(Some(across).filter(|_| is_shared && range.shape[across] >= SHORTEST_CROSS_AXIS));
        }
    }

    fn add(&mut self, access: &Access, coordinates: &Coordinates<'_>) {
        let (range, view) = (coordinates.launch.range, &coordinates.launch.views[access.view]);
        let placement = &view.slice.placement;
        let mut found = AccessFootprint {
            view: access.view,
            cells: Region::whole(placement.shape),
            gaps: Region::whole([0; MAX_RANK]),
            cut_axes: 0,
            writes: access.writes,
            overwrites: coordinates.overwrites(access),
            own: placement.rank == range.rank,
        };
        for (axis, coordinate) in coordinates.of(access).enumerate() {
            std::ops::Range { start: found.cells.start[axis], end: found.cells.end[axis] } = coordinate.cells();
            std::ops::Range { start: found.gaps.start[axis], end: found.gaps.end[axis] } = coordinate.gap();
            found.cut_axes |= u32::from(!coordinate.gap().is_empty()) << axis;
            let span = CoordinateRange::of(&coordinate.values, range.positions());
            found.own &=
                coordinate.first == 0 && span.is_some_and(|it| it.low == LinearIndex::own(axis) && it.high == it.low);
            let Some(span) = span else { continue };
            let is_across_rows = Some(span.low.variable) != range.fastest_axis();
            self.has_neighbours |=
                is_across_rows && span.low.scale == 1 && (span.low.offset, span.high.offset) != (0, 0);
            let (line, last) =
                (LinearIndex { offset: span.low.offset - coordinate.first, ..span.low }, span.last(range.positions()));
            let split_axis = SplitAxis {
                index: line,
                last: last - coordinate.first,
                extent: placement.shape[axis],
                is_written: access.writes,
            };
            if Some(axis) == axis_to_split(view.slice)
                && self.split_axis.is_none_or(|best| split_axis.priority() > best.priority())
            {
                self.split_axis = Some(split_axis);
            }
        }
        self.accesses.push(found);
        self.add_direction(access, coordinates);
    }
}

/// The axes of the range that a coordinate follows.
fn axes_of(values: &Affine) -> impl Iterator<Item = usize> {
    values.terms().iter().filter(|term| term.is_axis()).map(|term| term.variable)
}

/// The slowest axis that is not far shorter than the longest, as one that counts components is.
fn axis_to_split(view: &ErasedSlice) -> Option<usize> {
    let (shape, longest) = (view.placement.shape(), view.placement.shape().iter().max()?);
    view.placement.layout.axes(shape.len()).find(|&axis| shape[axis] >= longest / 8)
}
