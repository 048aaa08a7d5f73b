use dualview::prelude::*;

fn run(exec: &Exec, u: &DualView<f64, 1>) -> dualview::Result<()> {
    parallel_reduce!(exec, 0..4, read(u), |i| u[i]).map(drop)
}

fn main() {}
