//! The grid of a build without MPI: one process has it all. `blocks.rs` has the same items.

use crate::fields::{Boundary, Cell};
use dualview::Result;
use dualview::prelude::*;

pub type Field = DualView<f64, 2>;

/// The processes of a run.
pub struct Ranks;

impl Ranks {
    pub fn start() -> Result<Self> {
        Ok(Self)
    }

    pub fn exec(&self) -> Result<Exec> {
        Exec::from_env()
    }

    /// Whether this one prints.
    pub fn is_first(&self) -> bool {
        true
    }
}

/// The cells, with those beyond the boundaries, and how the ranks share them.
pub struct Grid([usize; 2]);

impl Grid {
    pub fn new(shape: [usize; 2], _boundaries: [Boundary; 2]) -> Result<Self> {
        Ok(Self(shape))
    }

    pub fn zeros(&self, label: String) -> Result<Field> {
        Field::zeros(label, self.0)
    }

    pub fn filled(&self, label: String, value: impl Fn(Cell) -> f64) -> Result<Field> {
        Field::from_fn(label, self.0, value)
    }
}
