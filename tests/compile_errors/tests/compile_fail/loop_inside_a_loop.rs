use dualview::prelude::*;

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] = parallel_reduce!(exec, 0..4, Sum, |_| 1.0))
}

fn main() {}
