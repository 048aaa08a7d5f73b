use dualview::prelude::*;

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    let old = &*v;
    parallel_for!(exec, 1..4, read(old), write(v), |i| v[i] = old[i - 1])
}

fn main() {}
