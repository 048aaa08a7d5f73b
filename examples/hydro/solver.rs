//! The time step: a sweep along each axis, in alternating order, which makes the splitting second order.

use crate::fields::{Boundary, Fields, GHOSTS, fill_ghosts, load, on_line, store};
use crate::flux::face_flux;
use crate::gas::Primitive;
use crate::grid::Grid;
use dualview::Result;
use dualview::prelude::*;
use std::array;

/// The share of a cell that the fastest wave crosses in a step.
const COURANT: f64 = 0.8;

pub struct Solver {
    pub state: Fields,
    pub time: f64,
    pub steps: usize,
    /// Through the low face of each cell, along the axis of the last sweep.
    flux: Fields,
    boundaries: [Boundary; 2],
    dx: f64,
}

impl Solver {
    /// A grid of square cells of side `dx`, each with the state that `initial` gives at its centre.
    pub fn new(
        cells: [usize; 2],
        dx: f64,
        boundaries: [Boundary; 2],
        initial: impl Fn([f64; 2]) -> Primitive,
    ) -> Result<Self> {
        let grid = &Grid::new(cells.map(|cells| cells + 2 * GHOSTS), boundaries)?;
        let centre = |index: usize| (index as f64 - GHOSTS as f64 + 0.5) * dx;
        let state = Fields::from_fn("state", grid, |cell| initial(cell.map(centre)).conserved())?;
        Ok(Self { state, time: 0.0, steps: 0, flux: Fields::zeros("flux of", grid)?, boundaries, dx })
    }

    pub fn advance_to(&mut self, exec: &Exec, end: f64) -> Result<()> {
        while self.time < end {
            let dt = (COURANT * self.dx / self.fastest_wave(exec)?).min(end - self.time);
            for axis in [self.steps % 2, (self.steps + 1) % 2] {
                self.sweep(exec, axis, dt / self.dx)?;
            }
            self.time += dt;
            self.steps += 1;
        }
        Ok(())
    }

    /// The mass and the energy in the whole grid.
    pub fn totals(&self, exec: &Exec) -> Result<[f64; 2]> {
        parallel_reduce!(exec, self.state.interior(), Sum, name("totals"), read(self.state), |cell| {
            [self.state.density[cell], self.state.energy[cell]].map(|amount| amount * self.dx * self.dx)
        })
    }

    pub fn transfers(&self) -> Transfers {
        self.state.transfers() + self.flux.transfers()
    }

    fn fastest_wave(&self, exec: &Exec) -> Result<f64> {
        parallel_reduce!(exec, self.state.interior(), Max, name("fastest wave"), read(self.state), |cell| {
            let w = load(self.state, cell).primitive();
            assert!(w.density > 0.0 && w.pressure > 0.0, "cell {cell:?} holds the unphysical state {w:?}");
            w.velocity[0].abs().max(w.velocity[1].abs()) + w.sound_speed()
        })
    }

    fn sweep(&mut self, exec: &Exec, axis: usize, dt_over_dx: f64) -> Result<()> {
        fill_ghosts(exec, &mut self.state, axis, self.boundaries[axis])?;

        let cells = self.state.interior();
        let faces = cells.with_axis(axis, GHOSTS..cells.axes()[axis].end + 1)?;
        parallel_for!(exec, faces, name("fluxes"), read(self.state), write(self.flux), |face| {
            let around = array::from_fn(|k| load(self.state, on_line(face, axis, face[axis] + k - 2)).primitive());
            store(&mut self.flux, face, face_flux(around, axis, dt_over_dx));
        })?;

        parallel_for!(exec, cells, name("update"), read(self.flux), write(self.state), |cell| {
            let outflow = load(self.flux, on_line(cell, axis, cell[axis] + 1)) - load(self.flux, cell);
            let updated = load(self.state, cell) - dt_over_dx * outflow;
            store(&mut self.state, cell, updated);
        })
    }
}
