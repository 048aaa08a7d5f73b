//! Whether some grids fit together into one.

use super::extract::box_of;
use super::merge::last_positions;
use crate::blueprint::backend::AnyBackend;
use crate::blueprint::mesh::GridNumbering;
use crate::blueprint::rows::{Ids, Numbering, joined, picked};
use crate::error::Result;
use crate::prelude::*;
use std::ops::Range;

type CellBox = Vec<Range<usize>>;

pub(super) struct Tiling<'a> {
    /// The cells of the whole grid along each axis.
    pub(super) cells: CellBox,
    /// The grid that has the first corner.
    pub(super) first: usize,
    /// For each point and each cell of the whole, its number among those of all grids laid end to end.
    pub(super) points: Ids<'a, u64>,
    pub(super) elements: Ids<'a, u64>,
}

/// `dims` has the cells of each grid, and `merged` and `starts` are as for [`merge_points`](super::merge::merge_points). The grids
/// must have their axes in the same directions, and cover a box without gap or overlap.
#[inline]
pub(super) fn find_tiling<'a>(
    exec: &AnyBackend<'_>,
    dims: &[Vec<usize>],
    merged: &Numbering<'a, u64>,
    starts: &Ids<'_, u64>,
) -> Result<Option<Tiling<'a>>> {
    let rank = dims[0].len();
    if rank == 0 || dims.iter().any(|dims| dims.len() != rank) {
        return Ok(None);
    }
    let Some((first, boxes)) = place(exec, dims, merged, starts)? else { return Ok(None) };
    let whole = Vec::from_iter((0..rank).map(|axis| boxes.iter().map(|cells| cells[axis].end).max().unwrap_or(0)));
    let count = |extra: usize| whole.iter().fold(1_usize, |count, along| count.saturating_mul(along + extra));
    if count(0) != dims.iter().map(|dims| dims.iter().product::<usize>()).sum::<usize>() || count(1) != merged.len() {
        return Ok(None);
    }
    // Each point or cell's number in the whole, and the inverse of that.
    let number = |extra: usize| {
        let all = GridNumbering::dense(&Vec::from_iter(whole.iter().map(|along| along + extra)));
        let numbers =
            joined(exec, boxes.iter().map(|cells| box_of(exec, all, cells, extra)).collect::<Result<Vec<_>>>()?)?;
        last_positions(exec, &numbers, all.len()).map(|last| (numbers, last))
    };
    let ((point_numbers, points), (cell_numbers, elements), ids) = (number(1)?, number(0)?, &merged.ids);
    let fits = parallel_reduce!(
        exec,
        0..ids.len(),
        All,
        name("check tiling"),
        read(ids, point_numbers, points, cell_numbers, elements),
        |n| {
            ids[points[point_numbers[n]]] == ids[n] && (n >= elements.len() || elements[cell_numbers[n]] == n as u64)
        }
    )?;
    Ok(fits.then(|| Tiling { cells: whole.iter().map(|&along| 0..along).collect(), first, points, elements }))
}

/// Places each grid by a neighbour that has its first point too. Returns the one that has no such neighbour, and each one's cells.
#[inline]
fn place(
    exec: &AnyBackend<'_>,
    dims: &[Vec<usize>],
    merged: &Numbering<'_, u64>,
    starts: &Ids<'_, u64>,
) -> Result<Option<(usize, Vec<CellBox>)>> {
    let points = Vec::from_iter(
        dims.iter().map(|dims| GridNumbering::dense(&Vec::from_iter(dims.iter().map(|cells| cells + 1)))),
    );
    let firsts =
        Vec::from_iter(points.iter().scan(0, |next, grid| Some(std::mem::replace(next, *next + grid.len() as u64))));
    let (ids, mut sharers) = (&merged.ids, DualView::<u64, 1>::zeros("sharers", [merged.len()])?);
    parallel_for!(exec, 0..ids.len(), name("find sharers"), read(ids, starts), atomic(sharers), |n| {
        if n as u64 != starts[n] {
            sharers.fetch_max(ids[n], n as u64);
        }
    })?;
    let corners = picked(exec, ids, &DualView::from_vec("firsts", [firsts.len()], firsts.clone())?)?;
    let (mut followers, mut pending) = (vec![Vec::new(); dims.len()], Vec::new());
    for (grid, sharer) in picked(exec, &Ids::of_bits(sharers), &corners)?.to_vec()?.into_iter().enumerate() {
        let neighbour = firsts.partition_point(|&first| first <= sharer) - 1;
        let (GridNumbering { extent, strides, .. }, at) = (points[neighbour], (sharer - firsts[neighbour]) as usize);
        if at == 0 { &mut pending } else { &mut followers[neighbour] }
            .push((grid, [0, 1, 2].map(|axis| at / strides[axis] % extent[axis])));
    }
    let [(first, _)] = pending[..] else { return Ok(None) };
    let mut boxes = vec![Vec::new(); dims.len()];
    while let Some((grid, corner)) = pending.pop() {
        boxes[grid] = dims[grid].iter().zip(corner).map(|(cells, start)| start..start + cells).collect();
        pending.extend(
            followers[grid]
                .iter()
                .map(|&(follower, offset)| (follower, [0, 1, 2].map(|axis| corner[axis] + offset[axis]))),
        );
    }
    Ok(boxes.iter().all(|cells| !cells.is_empty()).then_some((first, boxes)))
}
