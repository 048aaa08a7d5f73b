use dualview::prelude::*;

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| {
        let sum = 0.0;
        sum += v[i];
        v[i] = sum;
    })
}

fn main() {}
