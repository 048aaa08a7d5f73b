use dualview::prelude::*;

#[allow(non_upper_case_globals)]
const edge: usize = 0;

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| match i {
        edge => v[i] = 1.0,
        _ => v[i] = 0.0,
    })
}

fn main() {}
