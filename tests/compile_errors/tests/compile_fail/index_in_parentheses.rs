use dualview::prelude::*;

fn run(exec: &Exec, u: &DualView<f64, 1>, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, read(u), write(v), |i| v[i] = u(i))
}

fn main() {}
