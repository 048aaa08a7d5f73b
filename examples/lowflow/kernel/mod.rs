//! `lowflow kernel`: the original benchmark, with the time, bandwidth and transfers of each loop.

mod args;
mod arrays;
mod loops;
mod rand;
mod reference;
#[cfg(test)]
mod tests;

pub use args::Args;

use crate::whole::{describe, fill, sum};
use args::{Form, Settings};
use arrays::{Inputs, Outputs};
use dualview::Result;
use dualview::prelude::*;
use std::time::Instant;

/// The benchmark has 16 inputs and 4 outputs.
pub const BYTES_PER_CELL: usize = 20 * size_of::<f64>();

/// Runs the benchmark and prints its report. Returns false if verification was asked for and failed.
pub fn run(exec: &Exec, settings: &Settings) -> Result<bool> {
    let Settings { shape: [nx, ny, nz], seed, form, repeat, epsilon } = *settings;
    println!("grid {nx} x {ny} x {nz}, seed {seed}, {form:?} form, on {exec}\n");
    let mut bench = Benchmark::new(exec, settings.shape, seed)?;

    let (input_sum, first_read) = bench.measure(|bench| bench.inputs.checksum(exec))?;
    let cold = bench.pass(form)?;
    let warm = (0..repeat).map(|_| bench.pass(form)).collect::<Result<Vec<_>>>()?;
    print_costs(settings, first_read, &cold, &warm);

    println!("\nsum of inputs {input_sum:.14e}");
    for output in bench.outputs.fields() {
        println!("sum of {:<6} {:.14e}", output.label(), sum(exec, output)?);
    }

    let Some(epsilon) = epsilon else { return Ok(true) };
    let differences = reference::differences(&bench.inputs, &bench.outputs)?;
    println!();
    for (output, difference) in bench.outputs.fields().into_iter().zip(differences) {
        println!("{} differs from the serial run by at most {difference:.1e}", output.label());
    }
    let passed = differences.iter().all(|&difference| difference <= epsilon);
    println!("verification {} with epsilon {epsilon:e}", if passed { "passed" } else { "FAILED" });
    Ok(passed)
}

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    moved: Transfers,
}

struct Benchmark<'a> {
    exec: &'a Exec,
    inputs: Inputs,
    outputs: Outputs,
}

impl<'a> Benchmark<'a> {
    fn new(exec: &'a Exec, shape: [usize; 3], seed: u32) -> Result<Self> {
        Ok(Self { exec, inputs: Inputs::random(shape, seed)?, outputs: Outputs::zeros(shape)? })
    }

    /// Runs each loop once, and returns what each cost.
    fn pass(&mut self, form: Form) -> Result<Vec<Cost>> {
        // The high faces of `fp` are only ever added to, so they would pile up over the passes.
        fill(self.exec, &mut self.outputs.fp, 0.0)?;
        let costs = loops::of(form).iter().map(|each| {
            let ((), cost) = self.measure(|bench| (each.run)(bench.exec, &bench.inputs, &mut bench.outputs))?;
            Ok(cost)
        });
        costs.collect()
    }

    fn measure<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Cost)> {
        let before = self.transfers();
        self.exec.fence()?;
        let start = Instant::now();
        let value = work(self)?;
        self.exec.fence()?;
        Ok((value, Cost { seconds: start.elapsed().as_secs_f64(), moved: self.transfers() - before }))
    }

    fn transfers(&self) -> Transfers {
        self.inputs.transfers().chain(self.outputs.fields().map(|output| output.transfers())).sum()
    }
}

fn print_costs(settings: &Settings, first_read: Cost, cold: &[Cost], warm: &[Vec<Cost>]) {
    let cells: usize = settings.shape.iter().map(|n| n.saturating_sub(2)).product();
    let rate = |bytes: usize, seconds: f64| (bytes * cells) as f64 / seconds / 1e9;

    println!("{:<14}{:>10}{:>10}{:>8}{:>9}  transfers", "loop", "cold ms", "warm ms", "B/cell", "GB/s");
    println!("{:<14}{:>10.3}{:27}  {}", "sum of inputs", 1e3 * first_read.seconds, "", describe(first_read.moved));
    let mut total = 0.0;
    for (n, each) in loops::of(settings.form).iter().enumerate() {
        let seconds = median(warm.iter().map(|pass| pass[n].seconds).collect());
        let moved = cold[n].moved + warm.iter().map(|pass| pass[n].moved).sum::<Transfers>();
        let (cold_ms, warm_ms, rate) = (1e3 * cold[n].seconds, 1e3 * seconds, rate(each.bytes, seconds));
        println!("{:<14}{cold_ms:>10.3}{warm_ms:>10.3}{:>8}{rate:>9.1}  {}", each.name, each.bytes, describe(moved));
        total += seconds;
    }
    println!(
        "total: {:.3} ms, {:.1} GB/s ({} bytes a cell; medians of {} warm passes)",
        1e3 * total,
        rate(loops::PASS_BYTES, total),
        loops::PASS_BYTES,
        warm.len()
    );
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
