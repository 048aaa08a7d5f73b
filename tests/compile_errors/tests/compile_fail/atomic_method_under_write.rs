use dualview::prelude::*;

fn run(exec: &Exec, counts: &mut DualView<u32, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(counts), |i| _ = counts.fetch_add(i / 2, 1))
}

fn main() {}
