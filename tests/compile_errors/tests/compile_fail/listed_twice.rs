use dualview::prelude::*;

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 1..4, read(old = v), write(v), |i| v[i] = old[i - 1])
}

fn main() {}
