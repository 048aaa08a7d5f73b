use dualview::prelude::*;

fn each(exec: &Exec, x: &DualView<f64, 2>, y: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, read(x), write(y), |i| for cell in x {
        y[i] += *cell;
    })
}

fn indexed(exec: &Exec, x: &DualView<f64, 1>, y: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, read(x), write(y), |i| for (_, cell) in x.indexed_iter() {
        y[i] += *cell;
    })
}

fn slice(exec: &Exec, x: &DualView<f64, 1>) -> dualview::Result<bool> {
    parallel_reduce!(exec, 0..4, All, read(x), |_| x.as_slice().is_some())
}

fn main() {}
