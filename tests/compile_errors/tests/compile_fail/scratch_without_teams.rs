use dualview::prelude::*;

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), scratch::<f64>(s = [8]), |i| v[i] = s[0])
}

fn main() {}
