use dualview::prelude::*;

#[kernel]
fn square(x: f64) -> f64 {
    x * x;
}

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] = square(v[i]))
}

fn main() {}
