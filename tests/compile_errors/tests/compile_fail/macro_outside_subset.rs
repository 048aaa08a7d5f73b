use dualview::prelude::*;

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] = vec![1.0; 4][i])
}

fn main() {}
