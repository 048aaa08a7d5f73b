//! The ranks of a build without MPI: this process alone, with whole fields. `blocks.rs` has the same items.

use dualview::blueprint::Node;
use dualview::prelude::*;
use dualview::{Result, Slice};
use std::ops::Range;

pub use crate::whole::{Field, fill, from_fn, sum, zeros};

pub struct Ranks;

impl Ranks {
    pub fn start() -> Result<Self> {
        Ok(Self)
    }

    pub fn exec(&self) -> Result<Exec> {
        Exec::from_env()
    }

    pub fn rank(&self) -> usize {
        0
    }

    /// Readies them for fields on a grid of these cells, and returns their number along each axis.
    pub fn cut(&self, _cells: [usize; 3]) -> Result<[usize; 3]> {
        Ok([1; 3])
    }

    /// Each rank's number, once all have given one.
    pub fn collect(&self, number: u64) -> Result<Vec<u64>> {
        Ok(vec![number])
    }
}

/// The first of this rank's cells, and those cells.
pub fn block(field: &Field) -> Result<([usize; 3], Slice<'_, f64, 3>)> {
    Ok(([0; 3], field.slice(field.range().axes())?))
}

/// A box of cells, for rank 0 alone.
pub fn gather(field: &Field, cells: [Range<usize>; 3]) -> Result<Option<Slice<'_, f64, 3>>> {
    field.slice(cells).map(Some)
}

/// All values, for rank 0 alone. The node borrows them.
pub fn node(field: &Field) -> Result<Option<Node<'_>>> {
    Ok(Some(field.into()))
}
