use dualview::prelude::*;

const SCALE: f64 = 2.0;

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| {
        if i == 0 {
            const SCALE: f64 = 3.0;
            v[i] *= SCALE;
        }
        v[i] *= SCALE;
    })
}

fn main() {}
