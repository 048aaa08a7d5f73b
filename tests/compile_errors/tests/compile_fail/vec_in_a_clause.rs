use dualview::prelude::*;

fn run(exec: &Exec, v: &mut DualView<f64, 1>, x: Vec<f64>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, read(x), write(v), |i| v[i] = x[i])
}

fn main() {}
