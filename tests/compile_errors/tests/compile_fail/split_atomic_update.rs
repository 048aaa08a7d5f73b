use dualview::prelude::*;

fn run(exec: &Exec, d: &mut DualView<u32, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, atomic(d), |i| {
        let k = i % 2;
        d[k] = d[k] + 1;
    })
}

fn main() {}
