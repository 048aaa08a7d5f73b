//! Algorithms, and ways to say where they run. This sorts particles by cell, as a neighbour search would.

use dualview::algorithms::{self, Order, Random};
use dualview::prelude::*;

const CELLS: usize = 8;

/// Gives the first particle of each cell, and the particles in that order.
fn bin(exec: &impl Executor, x: &DualSlice<f64, 1>) -> dualview::Result<(Vec<usize>, Vec<u32>)> {
    let (mut counts, mut starts) = (DualView::zeros("counts", [CELLS])?, DualView::zeros("starts", [CELLS + 1])?);
    algorithms::histogram(exec, x, &mut counts, 0.0..=1.0)?;
    algorithms::counts_to_offsets(exec, &counts, &mut starts)?;
    let mut order = DualView::zeros("order", x.shape())?;
    algorithms::argsort(exec, x, &mut order, Order::Ascending)?;
    Ok((starts.to_vec()?, order.to_vec()?))
}

fn main() -> dualview::Result<()> {
    let (exec, mut x) = (Exec::from_env()?, DualView::zeros("x", [100_000])?);
    algorithms::fill_uniform(&exec, &mut x, Random::new(7))?;
    let (starts, order) = bin(&exec, &x)?;
    println!("on {}, the cells start at {starts:?}", exec.description());
    // A type fixes the place when the program compiles. The results are the same.
    assert_eq!(bin(&Serial, &x)?, (starts, order));
    Ok(())
}
