//! The residual of a backward Euler step of Richards' equation, and its Jacobian.

use super::case::{Case, Initial, Values};
use super::faces::{Cells, Faces};
use super::matrix::Matrix;
use super::misfit::{Misfit, ROUNDING, Residuals, excess};
use super::soil::Soil;
use crate::field::{Field, fill, from_fn, sum, zeros};
use dualview::Result;
use dualview::prelude::*;

/// The pressure and what [`Richards::evaluate`] derives from it.
pub struct Richards {
    pub pressure: Field,
    pub saturation: Field,
    pub faces: [Faces; 3],
    /// The volume of water in each cell, now and at the start of the step.
    pub water: Field,
    pub old_water: Field,
    pub residual: Field,
    kr: Field,
    dkr: Field,
    dwater: Field,
    diagonal: Field,
    permeability: Field,
    porosity: Field,
    storage: Field,
    source: Field,
    pub soil: Soil,
    volume: f64,
    dz: f64,
    pub dt: f64,
    tolerance: Option<f64>,
}

impl Richards {
    pub fn new(exec: &Exec, case: &Case) -> Result<Self> {
        let shape = case.grid.cells;
        Ok(Self {
            pressure: match case.initial {
                Initial::Pressure(ref values) => load(exec, "press", shape, values)?,
                Initial::WaterTable(height) => hydrostatic(exec, shape, case.grid.spacing[2], height)?,
            },
            saturation: zeros("satur", shape)?,
            faces: [Faces::new(case, 0)?, Faces::new(case, 1)?, Faces::new(case, 2)?],
            water: zeros("water", shape)?,
            old_water: zeros("old water", shape)?,
            residual: zeros("residual", shape)?,
            kr: zeros("kr", shape)?,
            dkr: zeros("dkr", shape)?,
            dwater: zeros("dwater", shape)?,
            diagonal: zeros("diagonal", shape)?,
            permeability: load(exec, "permeability", shape, &case.permeability)?,
            porosity: load(exec, "porosity", shape, &case.porosity)?,
            storage: load(exec, "specific storage", shape, &case.specific_storage)?,
            source: load(exec, "source", shape, &case.source)?,
            soil: case.soil,
            volume: case.grid.spacing.iter().product(),
            dz: case.grid.spacing[2],
            dt: case.time.step,
            tolerance: case.limits.tolerance,
        })
    }

    /// Brings every other field up to date with the pressure.
    pub fn evaluate(&mut self, exec: &Exec) -> Result<Misfit> {
        self.update_soil(exec)?;
        let cells = Cells { p: &self.pressure, kr: &self.kr, dkr: &self.dkr, k: &self.permeability };
        for faces in &mut self.faces {
            faces.update(exec, &cells)?;
        }
        self.update_diagonal(exec)?;
        Ok(self.update_residual(exec)?.judge(self.tolerance, self.volume))
    }

    /// Assembles the Jacobian at the pressure last evaluated. The matrix takes the diagonal by a swap, so call
    /// [`evaluate`](Self::evaluate) before calling this again.
    pub fn jacobian(&mut self, exec: &Exec, matrix: &mut Matrix) -> Result<()> {
        std::mem::swap(&mut self.diagonal, &mut matrix.diagonal);
        for (axis, faces) in self.faces.iter().enumerate() {
            let [ox, oy, oz]: [usize; 3] = std::array::from_fn(|other| usize::from(other == axis));
            let (Faces { dq_low, dq_high, .. }, scale) = (faces, self.dt * faces.area);
            let (diagonal, [lower, upper]) = (&matrix.diagonal, &mut matrix.bands[axis]);
            // Each inner face couples two cells, and so fills one entry in the row of each.
            parallel_for!(
                exec,
                diagonal.range().with_axis(axis, 1..diagonal.shape()[axis])?,
                name("jacobian bands"),
                read(dq_low, dq_high, diagonal),
                write(lower, upper),
                |[x, y, z]| {
                    lower[[x, y, z]] = -scale * dq_low[[x, y, z]] / diagonal[[x - ox, y - oy, z - oz]];
                    upper[[x - ox, y - oy, z - oz]] = scale * dq_high[[x, y, z]] / diagonal[[x, y, z]];
                }
            )?;
        }
        Ok(())
    }

    /// The volume of water that boundaries and sources add in one step.
    pub fn inflow(&self, exec: &Exec) -> Result<f64> {
        let boundaries: f64 = self.faces.iter().map(|faces| faces.inflow(exec)).sum::<Result<_>>()?;
        Ok(self.dt * (boundaries + self.volume * sum(exec, &self.source)?))
    }

    pub fn transfers(&self) -> Transfers {
        let state = [&self.pressure, &self.saturation, &self.water, &self.old_water, &self.residual];
        let work = [&self.kr, &self.dkr, &self.dwater, &self.diagonal];
        let medium = [&self.permeability, &self.porosity, &self.storage, &self.source];
        let cells = state.into_iter().chain(work).chain(medium).map(|field| field.transfers());
        cells.chain(self.faces.iter().map(Faces::transfers)).sum()
    }

    fn update_soil(&mut self, exec: &Exec) -> Result<()> {
        let (soil, volume) = (self.soil, self.volume);
        let Self { pressure, porosity, storage, saturation, kr, dkr, water, dwater, .. } = self;
        parallel_for!(
            exec,
            pressure.range(),
            name("soil"),
            read(pressure, porosity, storage),
            write(saturation, kr, dkr, water, dwater),
            |c| {
                let wetness = soil.at(pressure[c]);
                let pores = porosity[c] + storage[c] * pressure[c];
                saturation[c] = wetness.s;
                kr[c] = wetness.kr;
                dkr[c] = wetness.dkr;
                water[c] = volume * wetness.s * pores;
                dwater[c] = volume * (wetness.ds * pores + wetness.s * storage[c]);
            }
        )
    }

    fn update_diagonal(&mut self, exec: &Exec) -> Result<()> {
        let [ax, ay, az] = self.faces.each_ref().map(|faces| self.dt * faces.area);
        let area = self.faces[2].area;
        let Self { dwater, diagonal, faces: [fx, fy, fz], .. } = self;
        parallel_for!(
            exec,
            diagonal.range(),
            name("jacobian diagonal"),
            read(dwater, fx.dq_low, fy.dq_low, fz.dq_low, fx.dq_high, fy.dq_high, fz.dq_high),
            write(diagonal),
            |[x, y, z]| {
                let slope = dwater[[x, y, z]]
                    + ax * (fx.dq_low[[x + 1, y, z]] - fx.dq_high[[x, y, z]])
                    + ay * (fy.dq_low[[x, y + 1, z]] - fy.dq_high[[x, y, z]])
                    + az * (fz.dq_low[[x, y, z + 1]] - fz.dq_high[[x, y, z]]);
                // A sealed, saturated, incompressible cell has an empty row. Any entry keeps its pressure; an area has
                // the units of the others.
                diagonal[[x, y, z]] = if slope == 0.0 { area } else { slope };
            }
        )
    }

    fn update_residual(&mut self, exec: &Exec) -> Result<Residuals> {
        let [ax, ay, az] = self.faces.each_ref().map(|faces| self.dt * faces.area);
        let (dt_volume, dz, [nx, ny, nz]) = (self.dt * self.volume, self.dz, self.pressure.shape());
        let Self { pressure, water, old_water, dwater, source, diagonal, residual, faces: [fx, fy, fz], .. } = self;
        let (sums, maxima): ([f64; 3], [f64; 3]) = parallel_reduce!(
            exec,
            residual.range(),
            (Sum, Max),
            name("residual"),
            read(pressure, water, old_water, dwater, source, diagonal, fx.q, fy.q, fz.q),
            read(fx.dq_low, fy.dq_low, fz.dq_low, fx.dq_high, fy.dq_high, fz.dq_high),
            write(residual),
            |[x, y, z]| {
                let (stored, added) = (water[[x, y, z]] - old_water[[x, y, z]], dt_volume * source[[x, y, z]]);
                let (west, south, down) = (fx.q[[x, y, z]], fy.q[[x, y, z]], fz.q[[x, y, z]]);
                let (east, north, up) = (fx.q[[x + 1, y, z]], fy.q[[x, y + 1, z]], fz.q[[x, y, z + 1]]);
                let f = stored - added + ax * (east - west) + ay * (north - south) + az * (up - down);
                residual[[x, y, z]] = f;

                let turnover = stored.abs()
                    + added.abs()
                    + ax * (east.abs() + west.abs())
                    + ay * (north.abs() + south.abs())
                    + az * (up.abs() + down.abs());
                // The pressure is rounded too, and so is gravity's share of a flux, which is that of a head of `dz`.
                let (p, capacity) = (pressure[[x, y, z]], dwater[[x, y, z]]);
                let (terms, head) = (water[[x, y, z]].abs() + turnover + (capacity * p).abs(), p.abs() + dz);
                let own = excess(f, ROUNDING * (terms + (diagonal[[x, y, z]] - capacity).abs() * head));
                // Of the fluxes, only those through a boundary count in the sum of all residuals.
                let boundary_slope = (if x == 0 { ax * fx.dq_high[[x, y, z]].abs() } else { 0.0 })
                    + (if y == 0 { ay * fy.dq_high[[x, y, z]].abs() } else { 0.0 })
                    + (if z == 0 { az * fz.dq_high[[x, y, z]].abs() } else { 0.0 })
                    + (if x + 1 == nx { ax * fx.dq_low[[x + 1, y, z]].abs() } else { 0.0 })
                    + (if y + 1 == ny { ay * fy.dq_low[[x, y + 1, z]].abs() } else { 0.0 })
                    + (if z + 1 == nz { az * fz.dq_low[[x, y, z + 1]].abs() } else { 0.0 });
                ([f, ROUNDING * (terms + boundary_slope * head), own * own], [own, f.abs(), turnover])
            }
        )?;
        let ([sum, rounding_of_sum, squared_excess], [largest_excess, largest, largest_turnover]) = (sums, maxima);
        let cells = nx * ny * nz;
        Ok(Residuals { cells, sum, rounding_of_sum, squared_excess, largest_excess, largest, largest_turnover })
    }
}

fn load(exec: &Exec, label: &str, shape: [usize; 3], values: &Values) -> Result<Field> {
    match values {
        Values::Uniform(value) => {
            zeros(label, shape).and_then(|mut field| fill(exec, &mut field, *value).map(|()| field))
        }
        Values::PerCell(values) => from_fn(label, shape, |[x, y, z]| values[x + shape[0] * (y + shape[1] * z)]),
    }
}

fn hydrostatic(exec: &Exec, shape: [usize; 3], dz: f64, water_table: f64) -> Result<Field> {
    let mut p = zeros("press", shape)?;
    parallel_for!(exec, p.range(), name("hydrostatic"), write(p), |[x, y, z]| {
        p[[x, y, z]] = water_table - (z as f64 + 0.5) * dz;
    })?;
    Ok(p)
}
