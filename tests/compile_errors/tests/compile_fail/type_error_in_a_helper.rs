use dualview::prelude::*;

#[kernel]
fn half(x: f32) -> f64 {
    x / 2.0
}

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] = half(1.0))
}

fn main() {}
