//! Finding the points that several domains share.
//!
//! A *candidate* is a point of one domain, numbered through all domains laid end to end.

use crate::blueprint::Leaf;
use crate::blueprint::backend::AnyBackend;
use crate::blueprint::rows::{IdResult, Ids, Numbering, mix};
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
    /// The shift keeps round coordinates away from the cubes' faces.
    #[inline]
    fn along(self, coordinate: f64) -> i64 {
        (coordinate * self.per_length + 0.382).floor() as i64
    }

    #[inline]
    fn slot(self, i: i64, j: i64, k: i64) -> usize {
        (mix(mix(mix(0, i as usize), j as usize), k as usize) & self.mask) as usize
    }
}

/// Numbers the candidates by first occurrence. One joins the nearest candidate of an earlier domain within the tolerance, so
/// the two sides of a crack in a domain stay apart. `starts` gives each candidate the first of its own domain.
#[inline]
pub(super) fn merge_points<'a>(
    exec: &AnyBackend<'_>,
    axes: &[Leaf<'_>],
    starts: &Ids<'_, u64>,
    tolerance: Option<f64>,
) -> IdResult<Numbering<'a, u64>> {
    let (len, axes) = (starts.len(), axes.iter().map(|axis| axis.accessor::<f64>(exec)).collect::<Result<Vec<_>>>()?);
    let flat = DualView::zeros("flat", [if axes.len() < 3 { len } else { 0 }])?;
    let [x, y, z] = [0, 1, 2].map(|axis| axes.get(axis).map_or(&*flat, |values| &**values));
    let points = Coordinates { x, y, z };
    let largest: f64 = parallel_reduce!(exec, 0..len, Max, name("largest coordinate"), read(points), |n| {
        let [x, y, z] = points.at(n);
        let size = x.abs().max(y.abs()).max(z.abs());
        if size.is_finite() { size } else { 0.0 }
    })?;
    let (default, slots) = (RELATIVE_TOLERANCE * largest, len.next_power_of_two());
    let tolerance = tolerance.unwrap_or(default);
    // The wider a cube, the fewer points must look into a second one.
    let buckets =
        Buckets { per_length: (8.0 * tolerance).max(256.0 * default).max(1e-300).recip(), mask: slots as u64 - 1 };

    // Each slot heads a chain of candidates, which are counted from 1.
    let (mut heads, mut links) = (DualView::<u64, 1>::zeros("heads", [slots])?, DualView::zeros("links", [len])?);
    parallel_for!(exec, 0..len, name("chain points"), read(points), write(links), atomic(heads), |n| {
        let [x, y, z] = points.at(n);
        links[n] = if (x + y + z).is_finite() {
            heads.swap(buckets.slot(buckets.along(x), buckets.along(y), buckets.along(z)), n as u64 + 1)
        } else {
            0
        };
    })?;
    let mut nearest = DualView::zeros("nearest", [len])?;
    parallel_for!(exec, 0..len, name("find near points"), read(points, starts, heads, links), write(nearest), |n| {
        let ([x, y, z], mut best, mut least) = (points.at(n), n, tolerance * tolerance);
        if starts[n] > 0 && (x + y + z).is_finite() {
            for i in buckets.along(x - tolerance)..buckets.along(x + tolerance) + 1 {
                for j in buckets.along(y - tolerance)..buckets.along(y + tolerance) + 1 {
                    for k in buckets.along(z - tolerance)..buckets.along(z + tolerance) + 1 {
                        let mut link = heads[buckets.slot(i, j, k)];
                        while link > 0 {
                            let other = link as usize - 1;
                            if link <= starts[n] {
                                let [u, v, w] = points.at(other);
                                let squared = (u - x) * (u - x) + (v - y) * (v - y) + (w - z) * (w - z);
                                if squared < least || (squared == least && other < best) {
                                    (best, least) = (other, squared);
                                }
                            }
                            link = links[other];
                        }
                    }
                }
            }
        }
        nearest[n] = best as u64;
    })?;
    parallel_for!(exec, 0..len, name("follow near points"), read(nearest), write(links), |n| {
        let mut leader = n as u64;
        while nearest[leader] != leader {
            leader = nearest[leader];
        }
        links[n] = leader;
    })?;
    Numbering::rank(exec, links)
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
