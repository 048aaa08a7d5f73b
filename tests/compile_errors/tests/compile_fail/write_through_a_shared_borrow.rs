use dualview::prelude::*;

fn run(exec: &Exec, u: &DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(u), |i| u[i] = 1.0)
}

fn main() {}
