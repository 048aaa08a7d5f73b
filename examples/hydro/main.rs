//! Compressible hydrodynamics in two dimensions, checked against Sod's shock tube. See `docs/examples.md`.

#![forbid(unsafe_code)]

mod fields;
mod flux;
mod gas;
#[cfg_attr(all(feature = "mpi", not(test)), path = "blocks.rs")]
#[cfg_attr(not(all(feature = "mpi", not(test))), path = "alone.rs")]
mod grid;
mod sod;
mod solver;
#[cfg(test)]
mod tests;

use anyhow::Result;
use clap::{Parser, value_parser};

/// Runs Sod's shock tube along each axis, and compares with the exact solution.
#[derive(Parser)]
#[command(name = "hydro")]
struct Args {
    /// Cells along the tube
    #[arg(long, default_value_t = 400, value_parser = value_parser!(u16).range(2..))]
    length: u16,
    /// Cells across the tube
    #[arg(long, default_value_t = 16, value_parser = value_parser!(u16).range(2..))]
    width: u16,
}

fn main() -> Result<()> {
    let (Args { length, width }, ranks) = (Args::parse(), grid::Ranks::start()?);
    let (exec, say) = (ranks.exec()?, |line: String| ranks.is_first().then(|| println!("{line}")));
    say(format!("Sod's shock tube at t = {}, in {length} by {width} cells, on {exec}\n", sod::END_TIME));
    say("axis  steps  L1 error of density   velocity   pressure  drift of mass   energy  transfers".into());
    for (axis, name) in ["x", "y"].into_iter().enumerate() {
        let mut tube = sod::tube(axis, length.into(), width.into())?;
        let before = tube.totals(&exec)?;
        tube.advance_to(&exec, sod::END_TIME)?;
        let ([density, velocity, pressure], after) = (sod::errors(&exec, &tube, axis)?, tube.totals(&exec)?);
        let [mass, energy] = [0, 1].map(|k| (after[k] / before[k] - 1.0).abs());
        let errors = format!("{density:20.3e} {velocity:10.3e} {pressure:10.3e}");
        say(format!("{name:>4} {:6} {errors} {mass:14.1e} {energy:8.1e}  {}", tube.steps, tube.transfers()));
    }
    Ok(())
}
