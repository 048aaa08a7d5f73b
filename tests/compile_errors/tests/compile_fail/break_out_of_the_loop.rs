use dualview::prelude::*;

fn run(exec: &Exec, u: &DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, read(u), |i| {
        if u[i] < 0.0 {
            break;
        }
    })
}

fn main() {}
