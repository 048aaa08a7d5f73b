//! Measures how much of a ghost exchange is hidden behind a stencil's interior: `mpirun -n 2 overlap`.
//!
//! The grid is cut into slabs. A step is timed with ghosts that are up to date, with stale ones, and on slabs so thin
//! that it is all exchange. The three take turns, and each figure is the median over those turns.

use clap::Parser;
use dualview::Result;
use dualview::distributed::{Blocks, Communicator, Decomposition, DistributedView};
use dualview::prelude::*;
use std::time::Instant;

#[derive(Parser)]
struct Options {
    /// The rows of each rank's slab.
    #[arg(long, default_value_t = 4096)]
    rows: usize,
    /// The cells of a row, which is a face.
    #[arg(long, default_value_t = 1024)]
    columns: usize,
    /// How many steps of each kind are timed. The median counts.
    #[arg(long, default_value_t = 101, value_parser = clap::value_parser!(u16).range(1..))]
    samples: u16,
}

/// A field and its next values.
struct Slabs([DistributedView<f64, 2>; 2]);

impl Slabs {
    fn new(world: &Communicator, rows: usize, columns: usize) -> Result<Self> {
        let cells = [rows * world.size(), columns];
        let grid = Decomposition::new(world, Blocks::new(cells).with_ranks([world.size(), 1]))?;
        let u = DistributedView::from_fn("u", &grid, cells, |[i, j]| ((i * 7 + j) % 13) as f64)?;
        Ok(Self([u.try_clone()?, u]))
    }

    /// The milliseconds of a step, as the mean of several. Without `advances`, each reads the same field again.
    fn time(&mut self, exec: &Exec, advances: bool) -> Result<f64> {
        const STEPS: u32 = 4;
        let ([u, next], mut start) = (&mut self.0, Instant::now());
        // The first step brings the ranks together, and is not timed.
        for step in 0..=STEPS {
            parallel_for!(exec, u.interior(1), name("smooth"), read(u), write(next), |[i, j]| {
                next[[i, j]] = 0.25 * (u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]]);
            })?;
            exec.fence()?;
            if advances {
                std::mem::swap(u, next);
            }
            if step == 0 {
                start = Instant::now();
            }
        }
        Ok((start.elapsed() / STEPS).as_secs_f64() * 1e3)
    }
}

fn main() -> Result<()> {
    let (Options { rows, columns, samples }, world) = (Options::parse(), Communicator::world()?);
    let (exec, mut thick, mut thin) =
        (world.exec()?, Slabs::new(&world, rows, columns)?, Slabs::new(&world, 2, columns)?);
    let mut times = Vec::new();
    for _ in 0..samples {
        let own = [thick.time(&exec, false)?, thin.time(&exec, true)?, thick.time(&exec, true)?];
        // A job is as slow as its slowest rank.
        let (alone, exchange, both) = world.all_reduce_value(own.into(), (Max, Max, Max))?;
        times.push([alone, exchange, both, 100.0 * (alone + exchange - both) / exchange]);
    }
    let [alone, exchange, both, hidden] = std::array::from_fn(|kind| {
        times.sort_by(|a: &[f64; 4], b| a[kind].total_cmp(&b[kind]));
        times[times.len() / 2][kind]
    });
    if world.rank() == 0 {
        println!(
            "{exec}: the loop takes {alone:.3} ms, the exchange {exchange:.3} ms, and both {both:.3} ms: {hidden:.0}% is hidden"
        );
    }
    Ok(())
}
