use dualview::prelude::*;

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, disjoint(v), |i| v[3 - i] = 1.0)
}

fn main() {}
