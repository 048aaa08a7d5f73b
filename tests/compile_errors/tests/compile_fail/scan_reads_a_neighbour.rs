use dualview::prelude::*;

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_scan!(exec, 1..4, Sum, inclusive(v), |i| v[i - 1]).map(drop)
}

fn main() {}
