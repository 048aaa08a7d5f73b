//! Finite elements for a nonlinear Poisson problem on an unstructured mesh of hexahedra. See `docs/examples.md`.

#![forbid(unsafe_code)]

mod assemble;
mod bicgstab;
mod dual;
mod hexahedron;
mod matrix;
mod mesh;
mod newton;
mod pattern;
mod physics;
#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};
use clap::{Parser, value_parser};
use dualview::prelude::*;
use mesh::Mesh;
use newton::Newton;
use std::process::ExitCode;
use std::time::Instant;

/// This gives 6 million cells. More is taken for a typing error.
const MAX_DIVISIONS: u32 = 64;

/// Solves -div((1 + u²) grad u) = f on finer and finer meshes, and compares with the known solution.
#[derive(Parser)]
#[command(name = "assembly", allow_negative_numbers = true)]
struct Args {
    /// Cubes along a side of the coarsest mesh; each is cut into 24 hexahedra
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..=i64::from(MAX_DIVISIONS)))]
    divisions: u32,
    /// Number of meshes, each twice as fine as the last
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..=i64::from(MAX_DIVISIONS.ilog2() + 1)))]
    levels: u32,
    /// Factor by which Newton's method must lower the residual
    #[arg(long, default_value = "1e-12", value_parser = tolerance)]
    tolerance: f64,
}

impl Args {
    /// The divisions of each mesh.
    fn meshes(&self) -> Result<Vec<usize>> {
        let Self { divisions, levels, .. } = *self;
        let finest = divisions << (levels - 1);
        ensure!(
            finest <= MAX_DIVISIONS,
            "--divisions {divisions} with --levels {levels} ends at {finest} divisions, and the limit is {MAX_DIVISIONS}"
        );
        Ok((0..levels).map(|level| (divisions as usize) << level).collect())
    }
}

fn tolerance(text: &str) -> Result<f64> {
    let value = text.parse()?;
    ensure!((1e-14..1.0).contains(&value), "it must be at least 1e-14 and less than 1");
    Ok(value)
}

fn main() -> ExitCode {
    if let Err(error) = run(&Args::parse()) {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(args: &Args) -> Result<()> {
    let (meshes, exec) = (args.meshes()?, Exec::from_env()?);
    println!("-div((1 + u²) grad u) = f, on {exec}\n");
    println!("   cells     nodes   nonzeros   L2 error  order   H1 error  order  seconds");
    let (mut coarser, mut history) = (None::<[f64; 2]>, Vec::new());
    let (mut mesh_moved, mut solver_moved) = (Transfers::default(), Transfers::default());
    for divisions in meshes {
        let mesh = Mesh::unit_cube(divisions)?;
        let start = Instant::now();
        let mut newton = Newton::new(&exec, &mesh)?;
        history = newton.solve(&exec, &mesh, args.tolerance)?;
        let seconds = start.elapsed().as_secs_f64();

        let errors = assemble::errors(&exec, &mesh, &newton.u)?;
        print!("{:8} {:9} {:10}", mesh.cells.len(), mesh.nodes(), newton.jacobian.values.len());
        for (norm, error) in errors.into_iter().enumerate() {
            let order = coarser.map_or("-".into(), |coarser| format!("{:.2}", (coarser[norm] / error).log2()));
            print!(" {error:10.3e} {order:>6}");
        }
        println!(" {seconds:8.2}");
        coarser = Some(errors);
        (mesh_moved, solver_moved) = (mesh_moved + mesh.transfers(), solver_moved + newton.transfers());
    }

    println!("\nNewton's method on the finest mesh\nstep   residual  BiCGStab iterations");
    for (number, step) in (1..).zip(history) {
        println!("{number:4} {:10.2e} {:20}", step.residual, step.linear_iterations);
    }
    println!("\ntransfers of the meshes: {mesh_moved}\ntransfers of the matrices and vectors: {solver_moved}");
    Ok(())
}
