//! The mini-app's own loops, on inputs that the host can recompute.

#[allow(unused)]
#[path = "../../examples/lowflow/whole.rs"]
pub mod field;

#[allow(unused)]
#[path = "../../examples/lowflow/kernel"]
mod kernel {
    pub mod args;
    pub mod arrays;
    pub mod loops;
    pub mod rand;
}

#[allow(unused)]
#[path = "../../examples/lowflow/solve"]
mod solve {
    pub mod bicgstab;
    pub mod matrix;
}

use super::data::{check, noise, random};
use super::time;
use anyhow::{Result, ensure};
use dualview::prelude::*;
use field::Field;
use kernel::args::Form;
use kernel::arrays::Inputs;
pub use kernel::arrays::Outputs;
use solve::bicgstab::BiCgStab;
use solve::matrix::Matrix;
use std::time::Duration;

/// `lowflow kernel` in its gather form, on a cube. Each input's seed is its place among the fields of [`Inputs`].
pub struct Kernel {
    pub inputs: Inputs,
    pub outputs: Outputs,
}

impl Kernel {
    pub fn new(exec: &Exec, edge: usize) -> Result<Self> {
        let [dp, et, odp, opp, osp, permx, permy, permz, pop, pp, rpp, sp, ss, zm] =
            std::array::from_fn(|seed| random(exec, ([edge; 3], Layout::ColumnMajor), seed as u64));
        let [sx, sy] = [14, 15].map(|seed| random(exec, ([edge; 2], Layout::ColumnMajor), seed));
        #[rustfmt::skip]
        let inputs = Inputs {
            dp: dp?, et: et?, odp: odp?, opp: opp?, osp: osp?, permx: permx?, permy: permy?, permz: permz?,
            pop: pop?, pp: pp?, rpp: rpp?, sp: sp?, ss: ss?, zm: zm?, sx: sx?, sy: sy?,
        };
        Ok(Self { inputs, outputs: Outputs::zeros([edge; 3])? })
    }

    /// The least traffic of a pass.
    pub fn bytes(&self) -> usize {
        kernel::loops::PASS_BYTES * (self.inputs.dp.shape()[0] - 2).pow(3)
    }

    pub fn pass(&mut self, exec: &Exec) -> dualview::Result<()> {
        kernel::loops::of(Form::Gather).iter().try_for_each(|each| (each.run)(exec, &self.inputs, &mut self.outputs))
    }
}

/// Checks the interior of `fp`, which depends on every loop, against the formulas. Its high faces grow with each pass.
pub fn check_outputs(exec: &Exec, Outputs { fp, .. }: &Outputs) -> Result<()> {
    let n = fp.shape()[0];
    let is_inside = |at: usize| [1, n, n * n].iter().all(|stride| (1..n - 1).contains(&(at / stride % n)));
    let cell = |at: usize| -> [f64; 14] { std::array::from_fn(|seed| noise(seed as u64, at)) };
    let fluxes = |at: usize| {
        if !is_inside(at) {
            return [0.0; 3];
        }
        let [dp, _, _, _, _, permx, permy, permz, _, pp, rpp, _, _, zm] =
            [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13]
                .map(|seed| [0, 1, n, n * n].map(|step| noise(seed, at + step)));
        let slope = |seed, step| 0.5 * (noise(seed, at % (n * n)) + noise(seed, at % (n * n) + step));
        let mean = |a: f64, b: f64, c: f64, d: f64| (c + d) * a * b / (b * c + a * d);
        let upwind = |direction: f64, next: usize| if direction >= 0.0 { rpp[0] * dp[0] } else { rpp[next] * dp[next] };
        let (gx, gy) = (slope(14, 1), slope(15, n));
        let [a, b, t] = [(1, gx), (2, gx), (2, gy)].map(|(next, slope)| (pp[0] - pp[next]) * slope - slope);
        let c = (2.0 * (pp[0] - pp[3]) - zm[0] * dp[0] - zm[3] * dp[3]) / (zm[0] + zm[3]);
        [
            zm[0] * mean(permx[0], permx[1], 1.0, 1.0) * a * upwind(a, 1),
            zm[0] * mean(permy[0], permy[1], 1.0, 1.0) * b * upwind(t, 1),
            mean(permz[0], permz[3], zm[0], zm[3]) * c * upwind(c, 3),
        ]
    };

    // The offset keeps the values away from zero, where a relative error would mean nothing.
    const OFFSET: f64 = 100.0;
    let mut interior = field::zeros("fp", fp.shape())?;
    parallel_for!(exec, fp.interior(1), read(fp), write(interior), |c| interior[c] = fp[c] + OFFSET)?;
    check(exec, &interior, (n - 2).pow(3), |at| {
        if !is_inside(at) {
            return 0.0;
        }
        let [dp, et, odp, opp, osp, _, _, _, pop, pp, _, sp, ss, zm] = cell(at);
        let stored = (sp * dp - osp * odp) * pop + ss * (pp * sp * dp - opp * osp * odp) - sp * et;
        let gathered = fluxes(at - 1)[0] - fluxes(at - n)[1] - fluxes(at - n * n)[2];
        OFFSET + zm * stored + fluxes(at).iter().product::<f64>() + gathered
    })
}

/// A system for `lowflow solve`'s BiCGStab, with a diagonal that barely dominates, so that it takes many iterations.
pub struct System {
    matrix: Matrix,
    solver: BiCgStab,
    b: Field,
}

impl System {
    /// The least traffic of a cell in the two products, the two steps and the new direction.
    const ITERATION_BYTES: usize = 72 + 64 + 24 + 56 + 32;

    pub fn new(exec: &Exec, edge: usize) -> Result<Self> {
        let (mut matrix, shape) = (Matrix::zeros([edge; 3])?, ([edge; 3], Layout::ColumnMajor));
        field::fill(exec, &mut matrix.diagonal, 1.0)?;
        for (seed, band) in (1..).zip(matrix.bands.as_flattened_mut()) {
            *band = random(exec, shape, seed)?;
            parallel_for!(exec, band.range(), write(band), |c| band[c] = (0.01 * band[c] - 1.0) / 6.0)?;
        }
        Ok(Self { matrix, solver: BiCgStab::new([edge; 3])?, b: random(exec, shape, 0)? })
    }

    pub fn bytes(&self) -> usize {
        Self::ITERATION_BYTES * self.b.len()
    }

    /// The time of a whole solve, shared among its iterations.
    pub fn iteration_time(&mut self, exec: &Exec) -> Result<Duration> {
        let (mut b, mut iterations) = (self.b.try_clone()?, 0);
        let all = time(exec, 1, || self.solver.solve(exec, &self.matrix, &mut b, 1000).map(|n| iterations = n))?;
        Ok(all / iterations as u32)
    }

    pub fn check(&self, exec: &Exec) -> Result<()> {
        let (b, mut product) = (&self.b, field::zeros("product", self.b.shape())?);
        self.matrix.multiply(exec, &self.solver.solution, &mut product, b)?;
        let (error, size): (f64, f64) = parallel_reduce!(exec, b.range(), (Sum, Sum), read(b, product), |c| {
            ((b[c] - product[c]).powi(2), b[c] * b[c])
        })?;
        ensure!(error < 1e-8 * size, "BiCGStab left {:e} of the residual", (error / size).sqrt());
        Ok(())
    }
}
