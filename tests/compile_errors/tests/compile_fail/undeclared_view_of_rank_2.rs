use dualview::prelude::*;

fn run(exec: &Exec, u: &DualView<f64, 2>, v: &mut DualView<f64, 2>) -> dualview::Result<()> {
    parallel_for!(exec, [0..4, 0..4], write(v), |[i, j]| v[[i, j]] = u[[i, j]])
}

fn main() {}
