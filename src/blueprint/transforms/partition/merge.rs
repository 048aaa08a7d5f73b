//! Finding the points that several domains share.
//!
//! A *candidate* is a point of one domain, numbered through all domains laid end to end.

use crate::blueprint::Leaf;
use crate::blueprint::backend::AnyBackend;
use crate::blueprint::rows::{IdResult, Ids, Numbering, mix, true_positions};
use crate::error::Result;
use crate::prelude::*;

/// The default tolerance, as a fraction of the largest coordinate.
const RELATIVE_TOLERANCE: f64 = 1e-12;

#[derive(Views)]
struct Coordinates<'v> {
    x: &'v DualSlice<f64, 1>,
    y: &'v DualSlice<f64, 1>,
    z: &'v DualSlice<f64, 1>,
}

#[kernel]
impl CoordinatesView<'_, '_> {
    #[inline]
    fn at(&self, point: usize) -> [f64; 3] {
        [self.x[point], self.y[point], self.z[point]]
    }
}

/// Cubes of one size, hashed into a table.
#[derive(Clone, Copy, Element)]
struct Buckets {
    per_length: f64,
    mask: u64,
}

#[kernel]
impl Buckets {
    /// The shift keeps round coordinates away from the cubes' faces. Where floats lie many cubes apart, only equal ones
    /// can merge, and each has a number of its own.
    #[inline]
    fn along(self, coordinate: f64) -> i64 {
        let finite = coordinate.clamp(f64::MIN, f64::MAX);
        let cubes = finite * self.per_length + 0.382;
        if cubes.abs() < 4e18 { cubes.floor() as i64 } else { (finite.to_bits() >> 1_u32) as i64 }
    }

    #[inline]
    fn slot(self, i: i64, j: i64, k: i64) -> usize {
        (mix(mix(mix(0, i as usize), j as usize), k as usize) & self.mask) as usize
    }
}

/// A grid over the box that holds all points, with about eight points in each cell.
#[derive(Clone, Copy, Element)]
struct CoarseGrid {
    low: [f64; 3],
    per_length: [f64; 3],
    cells: [usize; 3],
}

#[kernel]
impl CoarseGrid {
    #[inline]
    fn along(self, axis: usize, coordinate: f64) -> usize {
        (((coordinate - self.low[axis]) * self.per_length[axis]) as u32 as usize).min(self.cells[axis] - 1)
    }

    #[inline]
    fn number(self, i: usize, j: usize, k: usize) -> usize {
        i + self.cells[0] * (j + self.cells[1] * k)
    }
}

impl CoarseGrid {
    /// No cell is so narrow that the tolerance reaches past the next.
    #[inline]
    fn new(bounds: [(f64, f64); 3], points: usize, tolerance: f64) -> Self {
        let rank = bounds.iter().filter(|(low, high)| low < high).count().max(1);
        let along = (points as f64 / 8.0).powf((rank as f64).recip());
        let per_length = bounds.map(|(low, high)| (along / (high - low)).min((8.0 * tolerance).recip()));
        let cells = bounds.map(|(low, high)| if low < high { along as usize + 1 } else { 1 });
        Self { low: bounds.map(|(low, _)| low), per_length, cells }
    }
}

/// Numbers the candidates by first occurrence. `starts` gives each the first candidate of its own domain.
///
/// One joins the nearest candidate of an earlier domain within the tolerance. So the two sides of a crack in a domain
/// stay apart, unless both join the same one.
#[inline]
pub(super) fn merge_points<'a>(
    exec: &AnyBackend<'_>,
    axes: &[Leaf<'_>],
    starts: &Ids<'_, u64>,
    tolerance: Option<f64>,
) -> IdResult<Numbering<'a, u64>> {
    let (len, axes) = (starts.len(), axes.iter().map(|axis| axis.accessor::<f64>(exec)).collect::<Result<Vec<_>>>()?);
    let (flat, mut bounds) = (DualView::zeros("flat", [if axes.len() < 3 { len } else { 0 }])?, [(0.0, 0.0); 3]);
    for (values, bounds) in axes.iter().zip(&mut bounds) {
        *bounds = parallel_reduce!(exec, 0..len, (Min, Max), name("bound points"), read(values), |n| {
            if values[n].is_finite() { (values[n], values[n]) } else { (f64::MAX, f64::MIN) }
        })?;
    }
    let [x, y, z] = [0, 1, 2].map(|axis| axes.get(axis).map_or(&*flat, |values| &**values));
    let points = Coordinates { x, y, z };
    let default = RELATIVE_TOLERANCE * bounds.iter().fold(0.0, |largest, &(low, high)| high.max(-low).max(largest));
    // The wider a cube, the fewer points must look into a second one.
    let (tolerance, width) = tolerance.map_or((default, 256.0 * default), |given| (given, 8.0 * given));
    let near = near_other_domains(exec, &points, starts, CoarseGrid::new(bounds, len, tolerance), tolerance)?;
    let slots = near.len().next_power_of_two();
    let buckets = Buckets { per_length: width.max(1e-300).recip(), mask: slots as u64 - 1 };
    // Distances are scaled by a power of two, so that their squares neither overflow nor vanish.
    let scale = (-tolerance.clamp(1e-300, 1e300).log2().round()).exp2();

    // Each slot heads a chain of positions in `near`, which are counted from 1.
    let (mut heads, mut links) =
        (DualView::<u64, 1>::zeros("heads", [slots])?, DualView::zeros("links", [near.len()])?);
    parallel_for!(exec, 0..near.len(), name("chain points"), read(points, near), write(links), atomic(heads), |n| {
        let [x, y, z] = points.at(near[n] as usize);
        links[n] = heads.swap(buckets.slot(buckets.along(x), buckets.along(y), buckets.along(z)), n as u64 + 1);
    })?;
    let mut nearest = DualView::zeros("nearest", [near.len()])?;
    parallel_for!(
        exec,
        0..near.len(),
        name("find near points"),
        read(points, near, starts, heads, links),
        write(nearest),
        |n| {
            let ([x, y, z], start) = (points.at(near[n] as usize), starts[near[n]]);
            let (mut best, mut least) = (n, (scale * tolerance) * (scale * tolerance));
            for i in buckets.along(x - tolerance)..buckets.along(x + tolerance) + 1 {
                for j in buckets.along(y - tolerance)..buckets.along(y + tolerance) + 1 {
                    for k in buckets.along(z - tolerance)..buckets.along(z + tolerance) + 1 {
                        let mut link = if start > 0 { heads[buckets.slot(i, j, k)] } else { 0 };
                        while link > 0 {
                            let other = link as usize - 1;
                            if near[other] < start {
                                let [u, v, w] = points.at(near[other] as usize);
                                let (u, v, w) = (scale * (u - x), scale * (v - y), scale * (w - z));
                                let squared = u * u + v * v + w * w;
                                if squared < least || (squared == least && other < best) {
                                    (best, least) = (other, squared);
                                }
                            }
                            link = links[other];
                        }
                    }
                }
            }
            nearest[n] = best;
        }
    )?;
    let mut leaders = DualView::zeros("leaders", [len])?;
    parallel_for!(exec, 0..len, name("number points"), write(leaders), |n| leaders[n] = n as u64)?;
    parallel_for!(exec, 0..near.len(), name("follow near points"), read(near, nearest), atomic(leaders), |n| {
        let mut leader = n;
        while nearest[leader] != leader {
            leader = nearest[leader];
        }
        leaders[near[n]] = near[leader];
    })?;
    Numbering::rank(exec, leaders)
}

/// The finite candidates in those cells of the grid that the tolerance around the points of several domains reaches. Most
/// lie deep in their domain, and so are spared the hash table and its cache misses.
#[inline]
fn near_other_domains<'a>(
    exec: &AnyBackend<'_>,
    points: &Coordinates<'_>,
    starts: &Ids<'_, u64>,
    grid: CoarseGrid,
    tolerance: f64,
) -> Result<Ids<'a, u64>> {
    const SEVERAL: u64 = u64::MAX;
    let (len, mut domains) =
        (starts.len(), DualView::<u64, 1>::zeros("domains", [grid.cells.iter().product::<usize>()])?);
    parallel_for!(exec, 0..len, name("mark cells"), read(points, starts), atomic(domains), |n| {
        let ([x, y, z], own) = (points.at(n), starts[n] + 1);
        for k in grid.along(2, z - tolerance)..grid.along(2, z + tolerance) + 1 {
            for j in grid.along(1, y - tolerance)..grid.along(1, y + tolerance) + 1 {
                for i in grid.along(0, x - tolerance)..grid.along(0, x + tolerance) + 1 {
                    let cell = grid.number(i, j, k);
                    let seen = if domains[cell] == 0 { domains.compare_and_swap(cell, 0, own) } else { domains[cell] };
                    if seen != 0 && seen != own && seen != SEVERAL {
                        domains[cell] = SEVERAL;
                    }
                }
            }
        }
    })?;
    let mut mask = DualView::zeros("near points", [len])?;
    parallel_for!(exec, 0..len, name("find points near other domains"), read(points, domains), write(mask), |n| {
        let [x, y, z] = points.at(n);
        let cell = grid.number(grid.along(0, x), grid.along(1, y), grid.along(2, z));
        mask[n] = (x + y + z).is_finite() && domains[cell] == SEVERAL;
    })?;
    true_positions(exec, &mask)
}

/// For each of `len` keys, the last position at which it occurs, or 0.
#[inline]
pub(super) fn last_positions<'a>(exec: &AnyBackend<'_>, keys: &DualSlice<u64, 1>, len: usize) -> Result<Ids<'a, u64>> {
    let mut last = DualView::<u64, 1>::zeros("positions", [len])?;
    parallel_for!(exec, 0..keys.len(), name("last positions"), read(keys), atomic(last), |n| {
        last.fetch_max(keys[n], n as u64);
    })?;
    Ok(Ids::of_bits(last))
}
