use dualview::prelude::*;

fn reads(exec: &Exec, u: &DualView<f64, 1>, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] = u[i])
}

fn writes(exec: &Exec, u: &DualView<f64, 1>, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, read(u), |i| v[i] = u[i])
}

fn main() {}
