//! The grid of a build with MPI, of which each rank has a block. `alone.rs` has the same items, and describes them.

use crate::fields::{Boundary, Cell, GHOSTS};
use dualview::Result;
use dualview::distributed::{Blocks, Communicator, Decomposition, DistributedView};
use dualview::prelude::*;

pub type Field = DistributedView<f64, 2>;

pub struct Ranks(Communicator);

impl Ranks {
    pub fn start() -> Result<Self> {
        Communicator::world().map(Self)
    }

    pub fn exec(&self) -> Result<Exec> {
        self.0.exec()
    }

    pub fn is_first(&self) -> bool {
        self.0.rank() == 0
    }
}

pub struct Grid([usize; 2], Decomposition<2>);

impl Grid {
    /// A periodic boundary reads the other end of its axis, so that axis stays whole. A wall reflects cells that are this far away.
    pub fn new(shape: [usize; 2], boundaries: [Boundary; 2]) -> Result<Self> {
        let ranks = boundaries.map(|boundary| usize::from(boundary == Boundary::Periodic));
        let blocks = Blocks::new(shape).with_ghosts(2 * GHOSTS - 1).with_ranks(ranks);
        Ok(Self(shape, Decomposition::new(&Communicator::world()?, blocks)?))
    }

    pub fn zeros(&self, label: String) -> Result<Field> {
        Field::zeros(label, &self.1, self.0)
    }

    pub fn filled(&self, label: String, value: impl Fn(Cell) -> f64) -> Result<Field> {
        Field::from_fn(label, &self.1, self.0, value)
    }
}
