use dualview::prelude::*;

#[allow(non_camel_case_types)]
type u64 = u8;

fn run(exec: &Exec, v: &mut DualView<u32, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..512_usize, write(v), |i| v[i as u64] += 1)
}

fn main() {}
