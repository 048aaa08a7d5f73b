use dualview::prelude::*;

fn run(exec: &Exec, v: &mut DualView<u32, 1>) -> dualview::Result<()> {
    parallel_scan!(exec, 0..4, Sum, inclusive(v), |_| 1_usize).map(drop)
}

fn main() {}
