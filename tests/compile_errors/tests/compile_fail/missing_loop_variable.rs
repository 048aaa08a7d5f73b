use dualview::prelude::*;

fn by_pattern(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, [0..4, 0..4], write(v), |[i, j]| v[i] = j as f64)
}

fn taken_whole(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, [0..4, 0..4], write(v), |cell| v[cell[0]] = 1.0)
}

fn main() {}
