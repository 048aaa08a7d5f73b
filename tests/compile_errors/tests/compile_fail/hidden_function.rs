use dualview::prelude::*;

#[kernel]
fn flux(x: u32) -> u32 {
    x
}

fn run(exec: &Exec, v: &mut DualView<u32, 1>) -> dualview::Result<()> {
    fn flux(x: u32) -> u32 {
        100 * x
    }
    parallel_for!(exec, 0..4, write(v), |i| v[i] = flux(1))
}

fn main() {}
