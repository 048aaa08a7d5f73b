//! `lowflow solve`: variably saturated flow, discretised as in ParFlow.

mod bicgstab;
mod case;
mod case_file;
mod faces;
mod matrix;
mod misfit;
mod newton;
mod output;
mod richards;
mod soil;
#[cfg(test)]
mod tests;

use crate::field::Ranks;
use crate::whole::{check_fits, describe};
use anyhow::{Context, Result, anyhow};
use case::{Case, Time};
use dualview::profile::region;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use newton::{Solver, Totals};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// The solver has 38 fields.
const BYTES_PER_CELL: usize = 38 * size_of::<f64>();
const BUILT_IN: &str = include_str!("../cases/infiltration.toml");

#[derive(clap::Args, Default)]
pub struct Args {
    /// The case file [default: the built-in infiltration case]
    #[arg(value_name = "CASE.toml")]
    case: Option<PathBuf>,
    /// The folder for the results [default: NAME_output, with the case's name]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also write each output step as a Conduit Blueprint root set, NAME.cycle_STEP.root
    #[arg(long)]
    blueprint: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let ranks = &Ranks::start()?;
    let (exec, start) = (&ranks.exec()?, Instant::now());
    let path = args.case.as_deref().unwrap_or(Path::new("infiltration.toml"));
    let case = if args.case.is_some() { case_file::read(path)? } else { case_file::parse(BUILT_IN, path)? };
    let folder = args.out.clone().unwrap_or_else(|| format!("{}_output", case.name).into());
    let ([nx, ny, nz], Time { step, steps, .. }) = (case.grid.cells, case.time);
    let blocks = ranks.cut(case.grid.cells)?;
    check_fits(exec, case.grid.cells, BYTES_PER_CELL, blocks.iter().product())
        .with_context(|| format!("{}: grid.cells", path.display()))?;
    let (place, whose) = match blocks {
        [1, 1, 1] => (exec.to_string(), ""),
        [x, y, z] => (format!("{x} x {y} x {z} ranks of {exec}"), ", on rank 0"),
    };
    if ranks.rank() == 0 {
        println!("{}: {nx} x {ny} x {nz} cells, {steps} steps of {step}, on {place}", case.name);
    }

    let mut solver = Solver::new(exec, &case)
        .with_context(|| format!("{}: cannot set up grid.cells = {:?}", path.display(), case.grid.cells))?;
    std::fs::create_dir_all(&folder).with_context(|| format!("cannot create the folder {}", folder.display()))?;
    march(ranks, &mut solver, &case, &folder, args.blueprint).with_context(|| path.display().to_string())?;
    let gain = solver.gain()?;
    let Some(caption) = output::draw_pressure(&folder, &case, &solver.model)? else { return Ok(()) };

    let Totals { newton_iterations, linear_iterations, cuts, linear_time, inflow } = solver.totals;
    let each = 1e3 * linear_time.as_secs_f64() / linear_iterations.max(1) as f64;
    println!("results       {}", folder.display());
    println!("picture       {caption}");
    println!("time          {:.2} s, and {each:.3} ms per BiCGStab iteration", start.elapsed().as_secs_f64());
    println!("iterations    {newton_iterations} Newton, {linear_iterations} BiCGStab");
    if cuts > 0 {
        println!("cut steps     {cuts} failed, and were taken in halves");
    }
    println!("mass balance  stored {gain:+.9e}, net inflow {inflow:+.9e}, difference {:.1e}", gain - inflow);
    println!("transfers     {}{whose}", describe(solver.transfers()));
    Ok(())
}

/// Takes every step. Writes the initial state, the last, and those that the case asks for between.
fn march(ranks: &Ranks, solver: &mut Solver, case: &Case, folder: &Path, with_root_sets: bool) -> Result<()> {
    let Time { steps, output_every, .. } = case.time;
    let style = ProgressStyle::with_template("step {pos}/{len} {wide_bar} {msg}, {eta} left")?;
    let bar = if ranks.rank() == 0 { ProgressBar::new(steps as u64) } else { ProgressBar::hidden() };
    let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
    let write = |solver: &Solver, step| {
        region("output", || {
            output::write_fields(ranks, folder, case, &solver.model, step)?;
            if with_root_sets { output::write_root_set(ranks, folder, case, &solver.model, step) } else { Ok(()) }
        })
    };
    bar.set_message("starting");
    write(solver, 0)?;
    for step in 1..=steps {
        region("time step", || solver.step()).map_err(|error| {
            anyhow!("step {step} of {steps}: {error:#}. The files written so far are kept in {}", folder.display())
        })?;
        if step % output_every == 0 || step == steps {
            write(solver, step)?;
        }
        bar.set_message(format!("{} Newton iterations", solver.totals.newton_iterations));
        bar.inc(1);
    }
    Ok(())
}
