//! The conserved variables on a grid, as one struct of views, and their ghost cells.

use crate::gas::Conserved;
use crate::grid::{Field, Grid};
use dualview::Result;
use dualview::prelude::*;

/// The layers of ghost cells on each side. A face's flux needs two cells on either side of it.
pub const GHOSTS: usize = 2;

pub type Cell = [usize; 2];

/// In a loop this is a `FieldsView` under `read`, and a `FieldsViewMut` under `write`.
#[derive(Views)]
pub struct Fields {
    pub density: Field,
    pub momentum: [Field; 2],
    pub energy: Field,
}

/// What lies beyond both ends of an axis.
#[derive(Clone, Copy, PartialEq, Element)]
pub enum Boundary {
    Wall,
    Periodic,
}

#[kernel]
pub fn load(fields: FieldsView, cell: Cell) -> Conserved {
    let momentum = [fields.momentum[0][cell], fields.momentum[1][cell]];
    Conserved { density: fields.density[cell], momentum, energy: fields.energy[cell] }
}

#[kernel]
pub fn store(fields: &mut FieldsViewMut, cell: Cell, value: Conserved) {
    fields.density[cell] = value.density;
    [fields.momentum[0][cell], fields.momentum[1][cell]] = value.momentum;
    fields.energy[cell] = value.energy;
}

/// The cell at `position` on the line along `axis` through `cell`.
#[kernel]
pub fn on_line(mut cell: Cell, axis: usize, position: usize) -> Cell {
    cell[axis] = position;
    cell
}

impl Fields {
    pub fn from_fn(label: &str, grid: &Grid, value: impl Fn(Cell) -> Conserved) -> Result<Self> {
        let field = |name, part: fn(Conserved) -> f64| grid.filled(format!("{label} {name}"), |cell| part(value(cell)));
        Ok(Self {
            density: field("density", |q| q.density)?,
            momentum: [field("x momentum", |q| q.momentum[0])?, field("y momentum", |q| q.momentum[1])?],
            energy: field("energy", |q| q.energy)?,
        })
    }

    pub fn zeros(label: &str, grid: &Grid) -> Result<Self> {
        let field = |name| grid.zeros(format!("{label} {name}"));
        Ok(Self {
            density: field("density")?,
            momentum: [field("x momentum")?, field("y momentum")?],
            energy: field("energy")?,
        })
    }

    /// The cells that are not ghosts.
    pub fn interior(&self) -> IndexRange<2> {
        self.density.interior(GHOSTS)
    }

    pub fn transfers(&self) -> Transfers {
        self.momentum.iter().chain([&self.density, &self.energy]).map(|field| field.transfers()).sum()
    }
}

/// Fills the ghost cells at both ends of an axis, in place. Each launch proves that they are not among the cells read.
pub fn fill_ghosts(exec: &Exec, state: &mut Fields, axis: usize, boundary: Boundary) -> Result<()> {
    let (lines, end) = (state.interior().with_axis(axis, 0..1)?, state.density.shape()[axis] - GHOSTS);
    // The cells within each end, and the ghosts beyond it, from the boundary outward.
    let (within, beyond) = ([[GHOSTS, GHOSTS + 1], [end - 1, end - 2]], [[GHOSTS - 1, GHOSTS - 2], [end, end + 1]]);
    for side in 0..2 {
        let ([to_near, to_far], is_wall) = (beyond[side], boundary == Boundary::Wall);
        let [near, far] = within[if is_wall { side } else { 1 - side }];
        parallel_for!(exec, lines, name("ghost cells"), write(state), |cell| {
            let at = |position| on_line(cell, axis, position);
            let seen = |mut q: Conserved| {
                q.momentum[axis] = if is_wall { -q.momentum[axis] } else { q.momentum[axis] };
                q
            };
            let (first, second) = (seen(load(state, at(near))), seen(load(state, at(far))));
            store(&mut state, at(to_near), first);
            store(&mut state, at(to_far), second);
        })?;
    }
    Ok(())
}
