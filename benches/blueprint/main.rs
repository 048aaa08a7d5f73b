//! Times the Blueprint transforms on cubes of hexahedra, and checks what they move: `cargo bench --bench blueprint`.

mod conduit;
mod cube;
mod domains;
mod matrix;
mod peak;
mod scaling;

use anyhow::Result;
use clap::Parser;
use dualview::blueprint::Target;
use dualview::prelude::*;
use std::path::PathBuf;
use std::time::Instant;

/// Each time includes the checks of the source and the wait for the result, and is a median after one warm-up.
#[derive(Parser)]
struct Args {
    /// The tables to print [default: all that the other options allow]
    tables: Vec<Table>,
    /// The points along an edge of the cube
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u16).range(2..))]
    points: u16,
    /// The same for the table `large`
    #[arg(long, default_value_t = 256, value_parser = clap::value_parser!(u16).range(2..))]
    large_points: u16,
    /// Where "host" runs
    #[arg(long, value_name = "EXEC", default_value = "threads:2")]
    host: Exec,
    /// The installation of Conduit 0.9.5 to compare with. It needs g++
    #[arg(long, value_name = "PREFIX", required_if_eq("tables", "conduit"))]
    conduit: Option<PathBuf>,
    /// The samples of each time
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..))]
    samples: u16,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Table {
    /// Each side to run on, to start on and to end on. The device is DUALVIEW_EXEC's, or else the emulated one
    Matrix,
    /// Against Conduit, whose results must be the same
    Conduit,
    /// Matsets, partition and flatten, against Conduit if it is given, and against ten times the cells
    Domains,
    /// Time against ten times the cells, and peak memory
    Scaling,
    /// A large cube on the GPU
    Large,
}

const GENERATORS: [Target; 6] =
    [Target::Centroids, Target::Points, Target::Faces, Target::Lines, Target::Sides, Target::Corners];

fn seconds<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let start = Instant::now();
    work().map(|result| (start.elapsed().as_secs_f64(), result))
}

impl Args {
    fn median(&self, mut sample: impl FnMut() -> Result<f64>) -> Result<f64> {
        Ok(self.medians(|| Ok([sample()?]))?[0])
    }

    /// For times that take turns, so that a change in the machine's speed meets them all.
    fn medians<const N: usize>(&self, mut sample: impl FnMut() -> Result<[f64; N]>) -> Result<[f64; N]> {
        sample()?;
        let mut times: Vec<_> = (0..self.samples).map(|_| sample()).collect::<Result<_>>()?;
        Ok(std::array::from_fn(|n| {
            times.sort_by(|a, b| a[n].total_cmp(&b[n]));
            times[times.len() / 2][n]
        }))
    }
}

fn heading(title: &str, columns: &[&str]) {
    println!("\n{title}\n\n| {} |\n{}|", columns.join(" | "), "|---".repeat(columns.len()));
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "" } else { ": missed" }
}

fn main() -> Result<()> {
    let args = Args::parse();
    let wants = |table, by_default| if args.tables.is_empty() { by_default } else { args.tables.contains(&table) };
    let named = Some(Exec::from_env()?.unshared()).filter(Exec::is_device);
    let device = named.clone().unwrap_or_else(Exec::emulated);
    if wants(Table::Matrix, true) {
        matrix::run(&args, &device)?;
    }
    let baseline = args.conduit.as_deref().map(conduit::Conduit::build).transpose()?;
    if let Some(baseline) = baseline.as_ref().filter(|_| wants(Table::Conduit, true)) {
        conduit::run(&args, baseline)?;
    }
    if wants(Table::Domains, true) {
        domains::run(&args, &args.host, baseline.as_ref())?;
        named.iter().try_for_each(|exec| domains::run(&args, exec, None))?;
    }
    if wants(Table::Scaling, true) {
        [Some(&args.host), named.as_ref()].into_iter().flatten().try_for_each(|exec| scaling::run(&args, exec))?;
    }
    if wants(Table::Large, named.is_some()) {
        scaling::run_large(&args, &device)?;
    }
    Ok(())
}
