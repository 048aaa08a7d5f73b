use dualview::prelude::*;

fn run(exec: &Exec, u: &DualView<f64, 1>) -> dualview::Result<()> {
    parallel_scan!(exec, 0..4, Sum, read(u), |i| u[i]).map(drop)
}

fn main() {}
