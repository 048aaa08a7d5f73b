//! Two distributed algorithms, each written once and run under any offload policy: `mpirun -n 4 summa`.

mod cholesky_qr;
mod cyclic;
mod product;

use anyhow::{Result, ensure};
use cholesky_qr::CholeskyQr;
use clap::Parser;
use dualview::distributed::Communicator;
use dualview::linalg::{Offload, Policy};
use dualview::prelude::*;
use indicatif::DecimalBytes;
use product::Product;
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::time::Instant;

/// A residual that is this many roundings of a sum of its length is a wrong result.
const ROUNDINGS: f64 = 16.0;

/// Multiplies by SUMMA and factors by CholeskyQR2, checks both, and prints what each took and moved.
#[derive(Parser)]
#[command(name = "summa")]
struct Args {
    /// none, resident or transfer [default: each in turn]
    #[arg(long)]
    policy: Vec<Policy>,
    /// The order of the square matrices of the product
    #[arg(long, default_value = "512")]
    size: NonZeroUsize,
    /// The most columns in a panel of the product
    #[arg(long, default_value = "128")]
    panel: NonZeroUsize,
    /// The rows of the tall matrix
    #[arg(long, default_value = "8192")]
    rows: NonZeroUsize,
    /// Its columns
    #[arg(long, default_value = "64")]
    columns: NonZeroUsize,
}

fn main() -> ExitCode {
    run(&Args::parse()).map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(args: &Args) -> Result<()> {
    let [size, panel, rows, columns] = [args.size, args.panel, args.rows, args.columns].map(NonZeroUsize::get);
    ensure!(rows >= columns, "a matrix of {rows} rows and {columns} columns is not tall");
    let world = &Communicator::world()?;
    let device = world.exec()?;
    let say = |line: &str| _ = (world.rank() == 0).then(|| println!("{line}"));
    say(&format!("{} ranks of {device}: a product of order {size}, and the QR of {rows} x {columns}\n", world.size()));
    say("| algorithm | policy | ms | uploads | downloads | relative residuals |\n|---|---|---|---|---|---|");
    for &policy in if args.policy.is_empty() { Policy::ALL } else { &args.policy } {
        let exec = &Offload::new(&device, policy);
        let report = |algorithm, (seconds, moved): (f64, Transfers), residuals: &[(&str, f64)], terms: usize| {
            let [up, down] = [moved.bytes_uploaded, moved.bytes_downloaded].map(DecimalBytes);
            let all = Vec::from_iter(residuals.iter().map(|(name, size)| format!("{name} {size:.1e}"))).join(", ");
            let (ms, Transfers { uploads, downloads, .. }) = (1e3 * seconds, moved);
            say(&format!("| {algorithm} | {policy} | {ms:.1} | {uploads} ({up}) | {downloads} ({down}) | {all} |"));
            let limit = ROUNDINGS * f64::EPSILON * (terms as f64).sqrt();
            ensure!(residuals.iter().all(|&(_, size)| size <= limit), "a residual of {algorithm} is above {limit:.1e}");
            Ok(())
        };
        let mut product = Product::new(world, exec, [size; 3], panel)?;
        let cost = measure(world, exec, &mut product, |product| product.multiply(exec), Product::transfers)?;
        report("SUMMA", cost, &[("‖C − AB‖", product.residual(exec)?)], size)?;
        drop(product);
        let mut qr = CholeskyQr::new(world, exec, [rows, columns])?;
        let cost = measure(world, exec, &mut qr, |qr| qr.factor(exec), CholeskyQr::transfers)?;
        let [of_product, of_orthogonality] = qr.residuals(exec)?;
        report("CholeskyQR2", cost, &[("‖QR − A‖", of_product), ("‖QᵀQ − I‖", of_orthogonality)], columns)?;
    }
    Ok(())
}

/// The seconds of a second run, once kernels and buffers exist, and what all ranks moved in it.
fn measure<P>(
    world: &Communicator,
    exec: &Offload,
    problem: &mut P,
    solve: impl Fn(&mut P) -> dualview::Result<()>,
    transfers: impl Fn(&P) -> Transfers,
) -> Result<(f64, Transfers)> {
    solve(problem).and_then(|()| world.fence(exec))?;
    let (before, start) = (transfers(problem), Instant::now());
    solve(problem).and_then(|()| world.fence(exec))?;
    let (seconds, mut moved) = (start.elapsed().as_secs_f64(), transfers(problem) - before);
    let Transfers { uploads, downloads, bytes_uploaded, bytes_downloaded, .. } = &mut moved;
    for count in [uploads, downloads, bytes_uploaded, bytes_downloaded] {
        *count = world.all_reduce_value(*count, Sum)?;
    }
    Ok((seconds, moved))
}
