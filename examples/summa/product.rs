//! C = AB by SUMMA, on a grid of ranks that is as square as their number allows.

use super::cyclic::{Deal, Matrix, random, relative_distance, zeros};
use dualview::Result;
use dualview::distributed::Communicator;
use dualview::linalg::{Transpose::No, cyclic_to_block, gemm};
use dualview::prelude::*;

const SEEDS: [u64; 2] = [1, 2];

pub struct Product {
    world: Communicator,
    /// The ranks in this one's row of the grid, and those in its column.
    row: Communicator,
    column: Communicator,
    /// A is m × k, and B is k × n.
    sizes: [usize; 3],
    a: Matrix,
    b: Matrix,
    c: Matrix,
    /// A and B with the inner indices of each class side by side.
    a_by_class: Matrix,
    b_by_class: Matrix,
    a_panel: Matrix,
    b_panel: Matrix,
}

impl Product {
    pub fn new(world: &Communicator, exec: &impl Executor, [m, k, n]: [usize; 3], panel: usize) -> Result<Self> {
        let width = (1..=world.size().isqrt()).rfind(|&width| world.size().is_multiple_of(width)).unwrap_or(1);
        let (row, column) = (world.split(world.rank() / width)?, world.split(world.rank() % width)?);
        let deals = [Deal::among(&column), Deal::among(&row)];
        let (a, b) = (random(exec, "A", SEEDS[0], [m, k], deals)?, random(exec, "B", SEEDS[1], [k, n], deals)?);
        let (rows, columns, panel) = (a.shape()[0], b.shape()[1], panel.min(k));
        world.reserve(size_of::<f64>() * panel * rows.max(columns))?;
        Ok(Self {
            c: zeros("C", [rows, columns])?,
            a_by_class: zeros("A by class", a.shape())?,
            b_by_class: zeros("B by class", b.shape())?,
            a_panel: zeros("panel of A", [rows, panel])?,
            b_panel: zeros("panel of B", [panel, columns])?,
            world: world.clone(),
            sizes: [m, k, n],
            row,
            column,
            a,
            b,
        })
    }

    /// Inner indices that are equal modulo both sides of the grid are a class. One column of ranks has a class's columns of
    /// A, and one row has its rows of B. They broadcast them a panel at a time, and every rank adds the panels' product.
    pub fn multiply(&mut self, exec: &impl Executor) -> Result<()> {
        let Self { row, column, a, b, c, a_by_class, b_by_class, a_panel, b_panel, .. } = self;
        let classes = (1..).map(|times| times * row.size()).find(|classes| classes % column.size() == 0).unwrap_or(1);
        cyclic_to_block(exec, a, a_by_class, [1, classes / row.size()])?;
        cyclic_to_block(exec, b, b_by_class, [classes / column.size(), 1])?;
        let (mut a_sent, mut b_sent, mut beta) = (0, 0, 0.0);
        for class in 0..classes {
            let (inner, widest) = (Deal { first: class, step: classes }.count(self.sizes[1]), a_panel.shape()[1]);
            for width in (0..inner).step_by(widest).map(|done| widest.min(inner - done)) {
                let a = broadcast_panel(row, exec, class, (a_by_class, &mut a_sent), a_panel, (1, width))?;
                let b = broadcast_panel(column, exec, class, (b_by_class, &mut b_sent), b_panel, (0, width))?;
                gemm(exec, No, No, 1.0, &a, &b, std::mem::replace(&mut beta, 1.0), c)?;
            }
        }
        Ok(())
    }

    /// Against a product for which each rank makes all of its rows of A and columns of B, with no message.
    pub fn residual(&self, exec: &impl Executor) -> Result<f64> {
        let [m, k, n] = self.sizes;
        let a = random(exec, "rows of A", SEEDS[0], [m, k], [Deal::among(&self.column), Deal::ALL])?;
        let b = random(exec, "columns of B", SEEDS[1], [k, n], [Deal::ALL, Deal::among(&self.row)])?;
        let mut wanted = zeros("AB", self.c.shape())?;
        gemm(exec, No, No, 1.0, &a, &b, 0.0, &mut wanted)?;
        relative_distance(&self.world, exec, &self.c, &wanted)
    }

    pub fn transfers(&self) -> Transfers {
        let Self { a, b, c, a_by_class, b_by_class, a_panel, b_panel, .. } = self;
        [a, b, c, a_by_class, b_by_class, a_panel, b_panel].into_iter().map(|matrix| matrix.transfers()).sum()
    }
}

/// The next `width` layers along `axis` of the class's owner. It sends them straight from its matrix.
fn broadcast_panel<'a>(
    group: &Communicator,
    exec: &impl Executor,
    class: usize,
    (own, sent): (&'a mut Matrix, &mut usize),
    room: &'a mut Matrix,
    (axis, width): (usize, usize),
) -> Result<dualview::SliceMut<'a, f64, 2>> {
    let owner = class % group.size();
    let mut panel = if group.rank() == owner {
        *sent += width;
        own.slice_axis_mut(axis, *sent - width..*sent)?
    } else {
        room.slice_axis_mut(axis, 0..width)?
    };
    group.broadcast(exec, &mut panel, owner).map(|()| panel)
}
