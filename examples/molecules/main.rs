//! Molecular dynamics of a Lennard-Jones fluid in a periodic box. See `docs/examples.md`.

#![forbid(unsafe_code)]

mod args;
mod cells;
mod crystal;
mod forces;
mod lists;
mod neighbours;
mod system;
#[cfg(test)]
mod tests;
mod vector;

use anyhow::{Context, Result};
use args::Args;
use clap::Parser;
use dualview::prelude::*;
use std::process::ExitCode;
use std::time::Instant;
use system::{System, Thermo};

/// The most rows that the table has after its first.
const REPORTS: u32 = 10;

fn main() -> ExitCode {
    if let Err(error) = run(&Args::parse()) {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(args: &Args) -> Result<()> {
    let exec = Exec::from_env()?;
    let mut system = System::new(&exec, args)?;
    let (atoms, first) = (system.position.len(), system.thermo(&exec)?);
    println!("{atoms} Lennard-Jones atoms in a box of side {:.3}, on {exec}\n", system.space.side);
    println!("    step  temperature   pressure  potential      total      drift   momentum");
    print_row(0, &first, &first);

    let start = Instant::now();
    for step in 1..=args.steps {
        system.step(&exec, args.dt).with_context(|| format!("step {step}"))?;
        if step.is_multiple_of(args.steps.div_ceil(REPORTS)) || step == args.steps {
            print_row(step, &system.thermo(&exec)?, &first);
        }
    }
    let seconds = start.elapsed().as_secs_f64();

    let virial = system.interactions.virial.map(|term| term / atoms as f64);
    let rate = 1e-6 * atoms as f64 * f64::from(args.steps) / seconds;
    println!("\nvirial per atom (xx, yy, zz, yz, xz, xy): {virial:.3?}");
    println!("{seconds:.2} s, {rate:.2} million atom-steps a second, {} list builds", system.neighbours.builds);
    println!("transfers: {}", system.transfers());
    Ok(())
}

fn print_row(step: u32, now: &Thermo, first: &Thermo) {
    let Thermo { temperature, pressure, potential_energy: potential, total_energy: total, .. } = now;
    let (drift, momentum) = (total - first.total_energy, now.momentum.squared().sqrt());
    println!(
        "{step:8} {temperature:12.5} {pressure:10.5} {potential:10.5} {total:10.5} {drift:10.1e} {momentum:10.1e}"
    );
}
