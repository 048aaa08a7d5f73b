use dualview::prelude::*;

fn scatter(exec: &Exec, to: &DualView<usize, 1>, y: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, read(to), write(y), |i| y[to[i]] = 1.0)
}

fn rows(exec: &Exec, starts: &DualView<usize, 1>, y: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, read(starts), write(y), |r: usize| for k in starts[r]..starts[r + 1] {
        y[k] = 1.0;
    })
}

fn gather_in_place(exec: &Exec, from: &DualView<usize, 1>, y: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, read(from), write(y), |i| y[i] = y[from[i]])
}

fn main() {}
