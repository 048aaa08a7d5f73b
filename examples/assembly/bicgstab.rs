//! BiCGStab, since the Jacobian is not symmetric. Only dot products come back to the host.

use crate::matrix::{Matrix, Vector};
use anyhow::{Result, bail, ensure};
use dualview::prelude::*;

const MAX_ITERATIONS: usize = 10_000;
/// The cosine between the residual and its shadow below which the recurrence is rounding noise.
const BREAKDOWN: f64 = 1e-14;

pub struct BiCgStab {
    pub solution: Vector,
    shadow: Vector,
    p: Vector,
    v: Vector,
    t: Vector,
}

impl BiCgStab {
    pub fn new(len: usize) -> Result<Self> {
        let zeros = |label| Vector::zeros(label, [len]);
        Ok(Self {
            solution: zeros("solution")?,
            shadow: zeros("shadow")?,
            p: zeros("p")?,
            v: zeros("v")?,
            t: zeros("t")?,
        })
    }

    /// Solves A·solution = `r` until what is left in `r` has fallen by `factor`, and returns the iterations taken.
    pub fn solve(&mut self, exec: &Exec, matrix: &Matrix, r: &mut Vector, factor: f64) -> Result<usize> {
        let (Self { solution: x, shadow, p, v, t }, range) = (self, r.range());
        parallel_for!(exec, range, name("first guess"), write(x), |i| x[i] = 0.0)?;
        let mut rho = restart(exec, r, shadow, p)?;
        let (goal, mut shadow_norm) = (factor * rho.sqrt(), rho.sqrt());
        for iteration in 1..=MAX_ITERATIONS {
            let alpha = rho / matrix.multiply(exec, p, v, shadow)?.0;
            parallel_for!(exec, range, name("half step"), read(v), write(r), |i| r[i] -= alpha * v[i])?;

            let (tr, tt) = matrix.multiply(exec, r, t, r)?;
            let omega = if tt > 0.0 { tr / tt } else { 0.0 };
            let (next_rho, squares) =
                parallel_reduce!(exec, range, (Sum, Sum), name("full step"), read(p, t, shadow), write(x, r), |i| {
                    x[i] += alpha * p[i] + omega * r[i];
                    r[i] -= omega * t[i];
                    (shadow[i] * r[i], r[i] * r[i])
                })?;
            let norm = squares.sqrt();
            ensure!(norm.is_finite(), "BiCGStab broke down in iteration {iteration}");
            if norm <= goal {
                return Ok(iteration);
            }

            if omega == 0.0 || next_rho.abs() < BREAKDOWN * shadow_norm * norm {
                (rho, shadow_norm) = (restart(exec, r, shadow, p)?, norm);
                continue;
            }
            let beta = next_rho / rho * alpha / omega;
            parallel_for!(exec, range, name("direction"), read(r, v), write(p), |i| {
                p[i] = r[i] + beta * (p[i] - omega * v[i]);
            })?;
            rho = next_rho;
        }
        bail!("BiCGStab did not converge in {MAX_ITERATIONS} iterations")
    }

    pub fn transfers(&self) -> Transfers {
        let Self { solution, shadow, p, v, t } = self;
        [solution, shadow, p, v, t].into_iter().map(|vector| vector.transfers()).sum()
    }
}

/// Starts the recurrence from the present residual, and returns r·r.
fn restart(exec: &Exec, r: &Vector, shadow: &mut Vector, p: &mut Vector) -> dualview::Result<f64> {
    parallel_reduce!(exec, r.range(), Sum, name("restart"), read(r), write(shadow, p), |i| {
        shadow[i] = r[i];
        p[i] = r[i];
        r[i] * r[i]
    })
}
