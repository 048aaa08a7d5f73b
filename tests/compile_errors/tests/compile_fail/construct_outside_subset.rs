use dualview::prelude::*;

#[kernel]
fn twice(x: f64) -> f64 {
    2.0 * x
}

fn closure_from_outside(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    let f = |x: f64| 2.0 * x;
    parallel_for!(exec, 0..4, write(v), |i| v[i] = f(v[i]))
}

fn closure_as_a_parameter(exec: &Exec, f: impl Fn(usize) -> f64) -> dualview::Result<f64> {
    parallel_reduce!(exec, 0..4, Sum, |i| f(i))
}

fn closure_for_a_helper(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] = twice(|x| x))
}

fn unknown_adaptor(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] = [1.0, 2.0].iter().cycle().sum())
}

fn unfinished_chain(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| {
        let squares = (0..3).map(|k| k * k);
        v[i] = squares.sum();
    })
}

fn reversed_filter(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] = (0..9).filter(|k| k % 2 == 0).rev().count() as f64)
}

fn skip_after_map(exec: &Exec, v: &mut DualView<usize, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] = (0..9).map(|k| k * k).skip(i).sum())
}

fn main() {}
