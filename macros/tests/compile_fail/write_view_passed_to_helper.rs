use dualview::prelude::*;

#[kernel]
fn first(u: View<f64, 1>) -> f64 {
    u[0]
}

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] = first(v))
}

fn main() {}
