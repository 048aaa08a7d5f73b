use dualview::prelude::*;

fn run(exec: &Exec, m: &mut DualView<f64, 2>) -> dualview::Result<()> {
    parallel_for!(exec, m.range(), write(m), |i, j| m[[i, j]] = 1.0)
}

fn main() {}
