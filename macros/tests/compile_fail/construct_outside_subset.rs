use dualview::prelude::*;

fn closure(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| {
        let twice = |x| 2.0 * x;
        v[i] = twice(v[i]);
    })
}

fn iterator(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] = [1.0, 2.0].iter().sum())
}

fn main() {}
