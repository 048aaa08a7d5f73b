//! BiCGStab, preconditioned on the right by the diagonal. An iteration is five loops, and three of them reduce.

use super::matrix::Matrix;
use crate::field::{Field, fill, zeros};
use dualview::Result;
use dualview::prelude::*;

/// The factor by which the residual must fall.
const TOLERANCE: f64 = 1e-5;
/// The cosine between the residual and its shadow below which the recurrence is rounding noise.
const BREAKDOWN: f64 = 1e-14;

pub struct BiCgStab {
    pub solution: Field,
    r: Field,
    shadow: Field,
    p: Field,
    v: Field,
    t: Field,
}

impl BiCgStab {
    pub fn new(shape: [usize; 3]) -> Result<Self> {
        Ok(Self {
            solution: zeros("solution", shape)?,
            r: zeros("r", shape)?,
            shadow: zeros("shadow", shape)?,
            p: zeros("p", shape)?,
            v: zeros("v", shape)?,
            t: zeros("t", shape)?,
        })
    }

    /// Solves J·solution = b, and returns the iterations taken. `b` is swapped for scratch.
    ///
    /// At the limit it stops with what it has: the caller's line search decides whether that is good enough.
    pub fn solve(&mut self, exec: &Exec, matrix: &Matrix, b: &mut Field, limit: usize) -> Result<usize> {
        std::mem::swap(&mut self.r, b);
        fill(exec, &mut self.solution, 0.0)?;
        let mut rho = self.restart(exec)?;
        let (goal, mut shadow_norm) = (TOLERANCE * rho.sqrt(), rho.sqrt());
        let mut iterations = 0;
        while iterations < limit {
            iterations += 1;
            let Self { solution: x, r, shadow, p, v, t } = self;
            let range = x.range();

            let alpha = rho / matrix.multiply(exec, p, v, shadow)?.0;
            if !alpha.is_finite() {
                break;
            }
            parallel_for!(exec, range, name("half step"), read(v), write(r), |c| r[c] -= alpha * v[c])?;

            let (tr, tt) = matrix.multiply(exec, r, t, r)?;
            let omega = if tt > 0.0 { tr / tt } else { 0.0 };
            let (next_rho, squares): (f64, f64) =
                parallel_reduce!(exec, range, (Sum, Sum), name("full step"), read(p, t, shadow), write(x, r), |c| {
                    x[c] += alpha * p[c] + omega * r[c];
                    r[c] -= omega * t[c];
                    (shadow[c] * r[c], r[c] * r[c])
                })?;
            let norm = squares.sqrt();
            if norm <= goal || !norm.is_finite() {
                break;
            }

            if omega == 0.0 || next_rho.abs() < BREAKDOWN * shadow_norm * norm {
                (rho, shadow_norm) = (self.restart(exec)?, norm);
                continue;
            }
            let beta = next_rho / rho * alpha / omega;
            parallel_for!(exec, range, name("direction"), read(r, v), write(p), |c| {
                p[c] = r[c] + beta * (p[c] - omega * v[c]);
            })?;
            rho = next_rho;
        }

        let (x, diagonal) = (&mut self.solution, &matrix.diagonal);
        parallel_for!(exec, x.range(), name("precondition"), read(diagonal), write(x), |c| x[c] /= diagonal[c])?;
        Ok(iterations)
    }

    pub fn transfers(&self) -> Transfers {
        let Self { solution, r, shadow, p, v, t } = self;
        [solution, r, shadow, p, v, t].into_iter().map(|field| field.transfers()).sum()
    }

    /// Starts the recurrence from the present residual, and returns r·r.
    fn restart(&mut self, exec: &Exec) -> Result<f64> {
        let Self { r, shadow, p, .. } = self;
        parallel_reduce!(exec, r.range(), Sum, name("restart"), read(r), write(shadow, p), |c| {
            shadow[c] = r[c];
            p[c] = r[c];
            r[c] * r[c]
        })
    }
}
