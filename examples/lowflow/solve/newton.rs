//! Time steps by Newton's method with a line search. A step that fails is cut into shorter ones.

use super::bicgstab::BiCgStab;
use super::case::{Case, Limits};
use super::matrix::Matrix;
use super::misfit::Misfit;
use super::richards::Richards;
use crate::field::{Field, sum, zeros};
use anyhow::{Result, ensure};
use dualview::prelude::*;
use dualview::profile::region;
use std::time::{Duration, Instant};

const HALVINGS: i32 = 40;
/// How often a time step may be cut in two.
const MOST_CUTS: u32 = 12;

pub struct Solver {
    pub model: Richards,
    pub totals: Totals,
    exec: Exec,
    matrix: Matrix,
    linear: BiCgStab,
    /// The pressure from which the line search sets out.
    base: Field,
    /// The pressure to go back to if Newton's method fails.
    start: Field,
    step: f64,
    /// How often the step has been cut in two, to give the length that is tried next.
    cuts: u32,
    limits: Limits,
    initial_water: f64,
}

#[derive(Default)]
pub struct Totals {
    pub newton_iterations: usize,
    pub linear_iterations: usize,
    /// The attempts that failed, and were repeated at half the length.
    pub cuts: usize,
    pub linear_time: Duration,
    /// The volume of water that boundaries and sources have added.
    pub inflow: f64,
}

impl Solver {
    pub fn new(exec: &Exec, case: &Case) -> Result<Self> {
        let shape = case.grid.cells;
        let mut model = Richards::new(exec, case)?;
        model.evaluate(exec)?;
        Ok(Self {
            initial_water: sum(exec, &model.water)?,
            model,
            totals: Totals::default(),
            exec: exec.clone(),
            matrix: Matrix::zeros(shape)?,
            linear: BiCgStab::new(shape)?,
            base: zeros("press", shape)?,
            start: zeros("press", shape)?,
            step: case.time.step,
            cuts: 0,
            limits: case.limits,
        })
    }

    /// Advances by one of the case's steps, in as many parts as it takes.
    pub fn step(&mut self) -> Result<()> {
        // In parts of the shortest length.
        let (mut done, length) = (0, |cuts| 1_u32 << (MOST_CUTS - cuts));
        while done < length(0) {
            std::mem::swap(&mut self.model.water, &mut self.model.old_water);
            copy(&self.exec, &self.model.pressure, &mut self.start)?;
            while let Some(misfit) = self.iterate()? {
                ensure!(
                    self.cuts < MOST_CUTS,
                    "did not converge, even when cut into {} parts: the largest residual was {:.1e}",
                    length(0),
                    misfit.largest
                );
                (self.cuts, self.totals.cuts) = (self.cuts + 1, self.totals.cuts + 1);
                copy(&self.exec, &self.start, &mut self.model.pressure)?;
            }
            self.totals.inflow += self.model.inflow(&self.exec)?;
            done += length(self.cuts);
            if self.cuts > 0 && done % length(self.cuts - 1) == 0 {
                self.cuts -= 1;
            }
        }
        Ok(())
    }

    /// Solves for the end of one part of a step. Returns the last misfit if it fails.
    fn iterate(&mut self) -> Result<Option<Misfit>> {
        self.model.dt = self.step / f64::from(1_u32 << self.cuts);
        let mut misfit = self.model.evaluate(&self.exec)?;
        for _ in 0..self.limits.newton_iterations {
            if misfit.converged {
                break;
            }
            self.totals.newton_iterations += 1;
            self.find_direction()?;
            let Some(smaller) = self.search_line(misfit)? else { break };
            misfit = smaller;
        }
        Ok(Some(misfit).filter(|misfit| !misfit.converged))
    }

    /// The change in stored water since the start. It should equal the inflow.
    pub fn gain(&self) -> Result<f64> {
        Ok(sum(&self.exec, &self.model.water)? - self.initial_water)
    }

    pub fn transfers(&self) -> Transfers {
        self.model.transfers()
            + self.matrix.transfers()
            + self.linear.transfers()
            + self.base.transfers()
            + self.start.transfers()
    }

    fn find_direction(&mut self) -> Result<()> {
        let Self { exec, model, matrix, linear, totals, limits, .. } = self;
        model.jacobian(exec, matrix)?;
        exec.fence()?;
        let start = Instant::now();
        totals.linear_iterations +=
            region("linear solve", || linear.solve(exec, matrix, &mut model.residual, limits.linear_iterations))?;
        exec.fence()?;
        totals.linear_time += start.elapsed();
        Ok(())
    }

    /// Halves the Newton step until the residual has fallen enough.
    fn search_line(&mut self, before: Misfit) -> Result<Option<Misfit>> {
        std::mem::swap(&mut self.model.pressure, &mut self.base);
        for lambda in (0..HALVINGS).map(|halvings| 0.5_f64.powi(halvings)) {
            let soil = self.model.soil;
            let (p, base, change) = (&mut self.model.pressure, &self.base, &self.linear.solution);
            parallel_for!(&self.exec, p.range(), name("newton update"), read(base, change), write(p), |c| {
                p[c] = soil.moved(base[c], -lambda * change[c]);
            })?;
            let after = self.model.evaluate(&self.exec)?;
            if after.converged || after.norm < (1.0 - 1e-4 * lambda) * before.norm {
                return Ok(Some(after));
            }
        }
        Ok(None)
    }
}

fn copy(exec: &Exec, from: &Field, to: &mut Field) -> dualview::Result<()> {
    parallel_for!(exec, to.range(), name("copy pressure"), read(from), write(to), |c| to[c] = from[c])
}
