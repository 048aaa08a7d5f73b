use dualview::prelude::*;

#[derive(Clone, Copy)]
struct Soil(f64);

fn run(exec: &Exec, v: &mut DualView<f64, 1>, soil: Soil) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| { let Soil(x) = soil; v[i] = x })
}

fn main() {}
