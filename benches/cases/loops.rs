//! The loops that are timed on every back end, as a user would write them, each with the check of its result.

use super::data::{check, check_close, noise};
use dualview::Result;
use dualview::prelude::*;
use rayon::prelude::*;

/// The seeds of the two inputs that the checks expect.
pub const X: u64 = 1;
pub const Y: u64 = 2;

pub type Weights = [[[f64; 3]; 3]; 3];

pub fn triad<T: Real, const N: usize>(
    exec: &Exec,
    x: &DualSlice<T, N>,
    y: &DualSlice<T, N>,
    z: &mut DualSlice<T, N>,
) -> Result<()> {
    let half = T::from_f64(0.5);
    parallel_for!(exec, z.range(), read(x, y), write(z), |cell| z[cell] = x[cell] + half * y[cell])
}

pub fn check_triad<T: Real + Into<f64>, const N: usize>(exec: &Exec, z: &DualSlice<T, N>) -> anyhow::Result<()> {
    check(exec, z, z.len(), |at| noise(X, at) + 0.5 * noise(Y, at))
}

pub fn dot<const N: usize>(exec: &Exec, x: &DualSlice<f64, N>, y: &DualSlice<f64, N>) -> Result<f64> {
    parallel_reduce!(exec, x.range(), Sum, read(x, y), |cell| x[cell] * y[cell])
}

pub fn check_dots(len: usize, found: &[f64]) -> anyhow::Result<()> {
    let expected = (0..len).into_par_iter().map(|at| noise(X, at) * noise(Y, at)).sum();
    found.iter().try_for_each(|&found| check_close("the dot product", found, expected, 1e-10))
}

pub fn stencil_5(exec: &Exec, u: &DualSlice<f64, 2>, next: &mut DualSlice<f64, 2>) -> Result<()> {
    parallel_for!(exec, u.interior(1), read(u), write(next), |[i, j]| {
        next[[i, j]] = 0.1 * (u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]]) + 0.4 * u[[i, j]];
    })
}

pub fn stencil_7(exec: &Exec, u: &DualSlice<f64, 3>, next: &mut DualSlice<f64, 3>) -> Result<()> {
    parallel_for!(exec, u.interior(1), read(u), write(next), |[i, j, k]| {
        let around = u[[i - 1, j, k]] + u[[i + 1, j, k]] + u[[i, j - 1, k]] + u[[i, j + 1, k]];
        next[[i, j, k]] = 0.1 * (around + u[[i, j, k - 1]] + u[[i, j, k + 1]]) + 0.4 * u[[i, j, k]];
    })
}

pub fn stencil_27(exec: &Exec, weights: Weights, u: &DualSlice<f64, 3>, next: &mut DualSlice<f64, 3>) -> Result<()> {
    parallel_for!(exec, u.interior(1), read(u), write(next), |[i, j, k]| {
        let mut sum = 0.0;
        for a in 0..3 {
            for b in 0..3 {
                for c in 0..3 {
                    sum += weights[a][b][c] * u[[i + a - 1, j + b - 1, k + c - 1]];
                }
            }
        }
        next[[i, j, k]] = sum;
    })
}

/// The cells that a star stencil writes, and those that it reads.
pub fn star_cells<const N: usize>(shape: [usize; N]) -> (usize, usize) {
    let interior = shape.iter().map(|extent| extent - 2).product();
    (interior, interior + shape.iter().map(|extent| 2 * interior / (extent - 2)).sum::<usize>())
}

/// Checks the result of the 5-point or the 7-point stencil.
pub fn check_star<const N: usize>(exec: &Exec, next: &DualSlice<f64, N>) -> anyhow::Result<()> {
    check_interior(exec, next, |at, strides| {
        0.1 * strides.iter().map(|stride| noise(X, at - stride) + noise(X, at + stride)).sum::<f64>()
            + 0.4 * noise(X, at)
    })
}

pub fn check_stencil_27(exec: &Exec, weights: Weights, next: &DualSlice<f64, 3>) -> anyhow::Result<()> {
    check_interior(exec, next, |at, [plane, row, _]| {
        let terms = weights.as_flattened().as_flattened().iter().enumerate();
        terms.map(|(n, weight)| weight * noise(X, at + n / 9 * plane + n / 3 % 3 * row + n % 3 - plane - row - 1)).sum()
    })
}

/// `expected` gets the place in memory of an interior cell of a row-major view, and the strides.
fn check_interior<const N: usize>(
    exec: &Exec,
    next: &DualSlice<f64, N>,
    expected: impl Fn(usize, [usize; N]) -> f64,
) -> anyhow::Result<()> {
    let shape = next.shape();
    let strides: [usize; N] = std::array::from_fn(|axis| shape[axis + 1..].iter().product());
    check(exec, next, star_cells(shape).0, |at| {
        let is_inside = (0..N).all(|axis| (1..shape[axis] - 1).contains(&(at / strides[axis] % shape[axis])));
        if is_inside { expected(at, strides) } else { 0.0 }
    })
}
