use dualview::prelude::*;

fn twice(x: f64) -> f64 {
    2.0 * x
}

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] = twice(v[i]))
}

fn main() {}
