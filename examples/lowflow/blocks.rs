//! The ranks of a build with MPI, each with a block of every field. `alone.rs` has the same items, and describes them.

use dualview::blueprint::Node;
use dualview::distributed::{Blocks, Communicator, Decomposition, DistributedView};
use dualview::prelude::*;
use dualview::{Result, Slice};
use std::cell::RefCell;
use std::ops::Range;

pub type Field = DistributedView<f64, 3>;

thread_local! {
    /// A run has one grid. Keeping it here lets the solver make fields as it does without MPI.
    static GRID: RefCell<Option<Decomposition<3>>> = const { RefCell::new(None) };
}

fn grid() -> Decomposition<3> {
    GRID.with_borrow(Clone::clone).expect("the grid is cut before any field is made")
}

pub struct Ranks(Communicator);

impl Ranks {
    pub fn start() -> Result<Self> {
        Communicator::world().map(Self)
    }

    pub fn exec(&self) -> Result<Exec> {
        self.0.exec()
    }

    pub fn rank(&self) -> usize {
        self.0.rank()
    }

    pub fn cut(&self, cells: [usize; 3]) -> Result<[usize; 3]> {
        GRID.set(Some(Decomposition::new(&self.0, Blocks::new(cells))?));
        Ok(grid().ranks())
    }

    pub fn collect(&self, number: u64) -> Result<Vec<u64>> {
        let mut all =
            DualView::from_fn("numbers", [self.0.size()], |[rank]| if rank == self.rank() { number } else { 0 })?;
        self.0.all_reduce(&Serial, &mut all, Sum)?;
        all.to_vec()
    }
}

/// MPI ends with the last handle, and the grid holds one.
impl Drop for Ranks {
    fn drop(&mut self) {
        GRID.take();
    }
}

pub fn zeros(label: &str, shape: [usize; 3]) -> Result<Field> {
    Field::zeros(label, &grid(), (shape, Layout::ColumnMajor))
}

pub fn from_fn(label: &str, shape: [usize; 3], value: impl FnMut([usize; 3]) -> f64) -> Result<Field> {
    Field::from_fn(label, &grid(), (shape, Layout::ColumnMajor), value)
}

pub fn fill(exec: &Exec, field: &mut Field, value: f64) -> Result<()> {
    parallel_for!(exec, field.range(), name("fill"), write(field), |cell| field[cell] = value)
}

pub fn sum(exec: &Exec, values: &Field) -> Result<f64> {
    parallel_reduce!(exec, values.range(), Sum, name("sum"), read(values), |cell| values[cell])
}

pub fn block(field: &Field) -> Result<([usize; 3], Slice<'_, f64, 3>)> {
    Ok((field.block().map(|along| along.start), field.owned()?))
}

pub fn gather(field: &Field, cells: [Range<usize>; 3]) -> Result<Option<DualView<f64, 3>>> {
    field.gather(cells, 0)
}

pub fn node(field: &Field) -> Result<Option<Node<'_>>> {
    Ok(gather(field, field.range().axes())?.map(Node::from))
}
