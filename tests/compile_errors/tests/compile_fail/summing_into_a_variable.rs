use dualview::prelude::*;

fn run(exec: &Exec, u: &DualView<f64, 1>) -> dualview::Result<()> {
    let mut total = 0.0;
    parallel_for!(exec, 0..4, read(u), |i| total += u[i])
}

fn main() {}
