use dualview::prelude::*;

fn run(exec: &Exec, v: &mut DualView<u32, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, atomic(v), |_| v[0] = v[[0]] + 1)
}

fn main() {}
