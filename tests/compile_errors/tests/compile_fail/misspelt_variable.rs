use dualview::prelude::*;

fn run(exec: &Exec, v: &mut DualView<f64, 1>, scale: f64) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] *= scael)
}

fn main() {}
