use dualview::prelude::*;

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 1..4, write(v), |i| v[i] = v[i - 1])
}

fn main() {}
