//! LowFlow, a mini-app after the groundwater code ParFlow: a benchmark of its residual loops, and a solver for
//! Richards' equation. `docs/lowflow.md` is the manual.

// The tests look at whole fields.
#[cfg_attr(all(feature = "mpi", not(test)), path = "blocks.rs")]
#[cfg_attr(any(not(feature = "mpi"), test), path = "alone.rs")]
mod field;
mod files;
mod kernel;
mod pfb;
mod picture;
mod solve;
#[cfg_attr(feature = "mpi", allow(dead_code))]
mod whole;

use clap::{Parser, Subcommand};
use dualview::prelude::*;
use std::process::ExitCode;

// The original's exit codes.
const BAD_ARGUMENTS: u8 = 254;
const FAILED_VERIFICATION: u8 = 255;

/// Groundwater flow after ParFlow. With no command, solves a built-in infiltration case.
#[derive(Parser)]
#[command(name = "lowflow", args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Time the loops of ParFlow's residual on random data
    Kernel(kernel::Args),
    /// Solve Richards' equation for a case file
    Solve(solve::Args),
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| match error.downcast::<clap::Error>() {
        Ok(usage) => {
            let _ = usage.print();
            ExitCode::from(if usage.use_stderr() { BAD_ARGUMENTS } else { 0 })
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    })
}

fn run() -> anyhow::Result<ExitCode> {
    match Cli::try_parse()?.command.unwrap_or(Command::Solve(solve::Args::default())) {
        Command::Kernel(args) => {
            let (settings, exec) = (args.settings()?, Exec::from_env()?);
            whole::check_fits(&exec, settings.shape, kernel::BYTES_PER_CELL, 1)?;
            if !kernel::run(&exec, &settings)? {
                return Ok(ExitCode::from(FAILED_VERIFICATION));
            }
        }
        Command::Solve(args) => solve::run(&args)?,
    }
    Ok(ExitCode::SUCCESS)
}
