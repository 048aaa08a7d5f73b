//! How the host covers a range: chunks for the threads, tiles for the cache, and planes for the compiled body.
//!
//! The split depends only on the range, the loop and the number of threads, never on timing, so a reduction repeats.
//! Boxes here count iterations from the range's start, and list the axes from the slowest to the fastest.

use super::private_copies;
use crate::body::trust::Trust;
use crate::launch::plan::{Plan, proven_iterations};
use crate::launch::request::Launch;
use crate::pool::unwind;
use crate::range::{Bounds, Layout, MAX_RANK, PerAxis, Region, part_of};
use smallvec::SmallVec;

/// The work, in the units of `Analysis::weight`, below which handing a chunk to another thread does not pay.
pub(super) const GRAIN: usize = 1 << 15;
/// Spare chunks let the other threads cover for a slow one.
const CHUNKS_PER_THREAD: usize = 4;
/// A small chunk is not worth taking over: its cells lie in the slow thread's cache.
const GRAINS_PER_SPARE_CHUNK: usize = 128;
/// The cells in one plane of a stencil's tile, so that the planes around it stay in the second-level cache.
const TILE_CELLS: usize = 1 << 14;

/// The rows and the columns of a tile that crosses the rows of a view.
const CROSSING_TILE: [usize; 2] = [64, 32];

const LEVELS: [Trust; 2] = [Trust::FULL, Trust::WITH_EDGES];

/// Iterations that differ only along the two fastest axes.
#[derive(Clone, Copy)]
pub(in crate::launch) struct Plane {
    /// The first position, modulo 2⁶⁴, with the axes in the user's order.
    pub(super) start: PerAxis<u64>,
    pub(super) rows: usize,
    pub(super) columns: usize,
    /// Which private copies of `atomic` views it adds to.
    pub(super) chunk: usize,
    /// What has been proven for it.
    pub(super) trust: Trust,
    /// If anything has, the layout that every view has a unit stride in.
    #[cfg_attr(debug_assertions, expect(dead_code))]
    pub(super) fast: Option<Layout>,
}

/// The chunks, tiles and planes of one plan.
pub(in crate::launch) struct Schedule {
    bounds: Bounds,
    shape: PerAxis<usize>,
    /// The number of chunks along each axis.
    parts: PerAxis<usize>,
    tile: PerAxis<usize>,
    /// The iterations for which each of [`LEVELS`] is proven. The first box lies in the second.
    proven: [Region; 2],
    unit_stride: Option<Layout>,
    /// If there is just one, finding it again would take longer than a short loop does.
    only_plane: Option<Plane>,
}

impl Schedule {
    pub(in crate::launch) fn new(launch: &Launch<'_>, plan: &Plan) -> Self {
        let (bounds, rank, threads) = (*launch.range, launch.range.rank, launch.backend.threads().size());
        let by_depth = |values: PerAxis<usize>| -> PerAxis<usize> {
            std::array::from_fn(|depth| values[if depth < rank { bounds.layout.axis(depth, rank) } else { depth }])
        };
        let shape = by_depth(bounds.shape);
        let mut chunks = match plan.iterations.saturating_mul(plan.analysis.weight) / GRAIN {
            _ if threads == 1 => 1,
            worthwhile if worthwhile < threads => worthwhile.max(1),
            // Each chunk gets a private copy of a view.
            _ if private_copies::any_pays(launch, plan, threads) => threads,
            worthwhile => threads * (worthwhile / threads / GRAINS_PER_SPARE_CHUNK).clamp(1, CHUNKS_PER_THREAD),
        };
        let parts = shape.map(|extent| {
            let parts = extent.min(chunks);
            chunks = chunks.div_ceil(parts.max(1));
            parts
        });
        let mut tile = bounds.tiles.map_or(shape, by_depth);
        if let (None, Some(cross)) = (bounds.tiles, plan.footprint.cross_axis) {
            tile = by_depth(std::array::from_fn(|axis| if axis == cross { CROSSING_TILE[0] } else { 1 }));
            tile[rank - 1] = CROSSING_TILE[1];
        } else if bounds.tiles.is_none() && plan.footprint.has_neighbours && rank >= 3 {
            tile[rank - 2] = (TILE_CELLS / shape[rank - 1].max(1)).max(8);
        }
        let [inside, safe] = [&plan.analysis.edge_assumptions, &plan.analysis.assumptions].map(|assumptions| {
            let proven = proven_iterations(plan.analysis, launch, assumptions);
            Region { start: by_depth(proven.start), end: by_depth(proven.end) }
        });
        // Cutting a small inside out of each plane costs more than it saves.
        let inside = Some(inside.intersection(&safe)).filter(|inside| inside.len() > safe.len() / 2);
        let proven = [inside.unwrap_or(Region::whole([0; MAX_RANK])), safe];
        // A loop of one axis runs in the same order under either layout.
        let layouts =
            [Layout::RowMajor, Layout::ColumnMajor].into_iter().filter(|&layout| rank <= 1 || layout == bounds.layout);
        let unit_stride = { layouts }
            .find(|&layout| launch.clause_views().iter().all(|view| view.slice.placement.has_unit_stride(layout)));
        let mut schedule = Self { bounds, shape, parts, tile, proven, unit_stride, only_plane: None };
        if rank <= 2 && schedule.chunks() == 1 && tile == shape {
            let mut planes = SmallVec::<[Plane; 16]>::new();
            schedule.for_each_plane(0, &mut |plane| planes.push(*plane));
            schedule.only_plane = planes.pop().filter(|_| planes.is_empty());
        }
        schedule
    }

    pub(super) fn chunks(&self) -> usize {
        self.parts.iter().product()
    }

    /// The longest row of any plane.
    pub(super) fn columns(&self) -> usize {
        self.shape[self.bounds.rank.saturating_sub(1)]
    }

    /// Gives `visit` the planes of one chunk.
    pub(super) fn for_each_plane(&self, chunk: usize, visit: &mut dyn FnMut(&Plane)) {
        if let Some(plane) = &self.only_plane {
            return visit(plane);
        }
        let (mut cells, mut rest) = (Region::whole(self.shape), chunk);
        for depth in (0..self.bounds.rank).rev().filter(|&depth| self.parts[depth] > 1) {
            let parts = self.parts[depth];
            let part = part_of(&(0..self.shape[depth]), rest % parts, parts);
            (cells.start[depth], cells.end[depth]) = (part.start, part.end);
            rest /= parts;
        }
        self.for_each_plane_of(&cells, chunk, visit);
    }

    /// [`for_each_plane`](Self::for_each_plane), for a reduction that deals each row out to `lanes`. It cuts the planes into runs that give
    /// no lane more than `run` values, and tells `visit` whether a plane begins another. `before` gets each
    /// plane first, even if `visit` has faulted.
    pub(super) fn for_each_run(
        &self,
        chunk: usize,
        [lanes, run]: [usize; 2],
        before: Option<&(dyn Fn(&Plane) + Sync)>,
        visit: &mut dyn FnMut(&Plane, bool),
    ) {
        let (Bounds { rank, layout, .. }, mut taken, mut outcome) = (self.bounds, 0, Ok(()));
        let [across, along] = [2, 1].map(|from_last| layout.axis(rank.saturating_sub(from_last), rank.max(1)));
        self.for_each_plane(chunk, &mut |plane| {
            let columns = plane.columns.min(lanes * run);
            let rows = run / columns.div_ceil(lanes);
            for row in (0..plane.rows).step_by(rows) {
                for column in (0..plane.columns).step_by(columns) {
                    let mut part = Plane {
                        rows: rows.min(plane.rows - row),
                        columns: columns.min(plane.columns - column),
                        ..*plane
                    };
                    part.start[across] = part.start[across].wrapping_add(row as u64);
                    part.start[along] = part.start[along].wrapping_add(column as u64);
                    let values = part.rows * part.columns.div_ceil(lanes);
                    let begins_run = taken + values > run;
                    taken = if begins_run { values } else { taken + values };
                    let Some(before) = before else {
                        visit(&part, begins_run);
                        continue;
                    };
                    before(&part);
                    if outcome.is_ok() {
                        outcome = unwind::catch(|| visit(&part, begins_run));
                    }
                }
            }
        });
        outcome.unwrap_or_else(|cause| unwind::fault(cause));
    }

    /// The iterations of a plane.
    pub(in crate::launch) fn box_of(&self, plane: &Plane) -> Region {
        let (bounds, mut cells) = (&self.bounds, Region::whole([1; MAX_RANK]));
        for (depth, axis) in bounds.layout.axes(bounds.rank).enumerate() {
            let len = [plane.columns, plane.rows].get(bounds.rank - 1 - depth).copied().unwrap_or(1);
            cells.start[depth] = plane.start[axis].wrapping_sub(bounds.start[axis] as u64) as usize;
            cells.end[depth] = cells.start[depth] + len;
        }
        cells
    }

    pub(in crate::launch) fn for_each_plane_of(&self, cells: &Region, chunk: usize, visit: &mut dyn FnMut(&Plane)) {
        let rank = self.bounds.rank;
        for_each_part(cells, &self.tile, rank, |tile| {
            let level = self.proven.iter().position(|proven| tile.overlaps(proven));
            let of_whole_tile = level.filter(|&level| self.proven[level].contains(tile));
            for_each_part(tile, &[1; MAX_RANK], rank.saturating_sub(2), |plane| match of_whole_tile {
                Some(level) => visit(&self.plane(plane, chunk, LEVELS[level])),
                None => self.split(plane, 0, &mut |part, trust| visit(&self.plane(part, chunk, trust))),
            });
        });
    }

    /// Visits the parts of a plane, each with the first of the levels from `level` on that is proven for it.
    fn split(&self, plane: &Region, level: usize, visit: &mut dyn FnMut(&Region, Trust)) {
        let Some(proven) = self.proven.get(level) else { return visit(plane, Trust::NONE) };
        if !plane.overlaps(proven) {
            return self.split(plane, level + 1, visit);
        }
        // The rim follows the inside, which has brought it into the cache. A loop of one axis stays in order.
        let inside = plane.intersection(proven);
        let goes_first = |rim: &Region| self.bounds.rank == 1 && rim.start < inside.start;
        plane.subtract(&inside, |rim| _ = goes_first(&rim).then(|| self.split(&rim, level + 1, visit)));
        visit(&inside, LEVELS[level]);
        plane.subtract(&inside, |rim| _ = (!goes_first(&rim)).then(|| self.split(&rim, level + 1, visit)));
    }

    fn plane(&self, cells: &Region, chunk: usize, trust: Trust) -> Plane {
        let (bounds, rank, shape, mut start) = (&self.bounds, self.bounds.rank, cells.shape(), [0; MAX_RANK]);
        let extent = |from_last: usize| rank.checked_sub(from_last).map_or(1, |depth| shape[depth]);
        for (depth, axis) in bounds.layout.axes(rank).enumerate() {
            start[axis] = (bounds.start[axis] as u64).wrapping_add(cells.start[depth] as u64);
        }
        Plane {
            start,
            rows: extent(2),
            columns: extent(1),
            chunk,
            trust,
            fast: self.unit_stride.filter(|_| trust != Trust::NONE),
        }
    }
}

/// Cuts the first `axes` axes of `cells` into pieces of at most `size`, and visits the pieces in order.
fn for_each_part(cells: &Region, size: &PerAxis<usize>, axes: usize, mut visit: impl FnMut(&Region)) {
    if cells.is_empty() {
        return;
    }
    let mut part = *cells;
    let begin = |part: &mut Region, axis: usize, start: usize| {
        (part.start[axis], part.end[axis]) = (start, start.saturating_add(size[axis]).min(cells.end[axis]));
    };
    (0..axes).for_each(|axis| begin(&mut part, axis, cells.start[axis]));
    loop {
        visit(&part);
        let Some(axis) = (0..axes).rfind(|&axis| part.end[axis] < cells.end[axis]) else { return };
        let next = part.end[axis];
        begin(&mut part, axis, next);
        (axis + 1..axes).for_each(|faster| begin(&mut part, faster, cells.start[faster]));
    }
}
