use dualview::prelude::*;

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_scan!(exec, [0..2, 0..2], Sum, inclusive(v), |_| 1.0).map(drop)
}

fn main() {}
