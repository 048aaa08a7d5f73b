//! A team for each row: its threads share the row's inner loops, and a scratch copy of it.

use dualview::prelude::*;

fn main() -> dualview::Result<()> {
    let (exec, [rows, n]) = (Exec::from_env()?, [2, 5]);
    let mut a = DualView::from_fn("a", [rows, n], |[i, j]| ((i + j) * j) as f64)?;
    parallel_for!(&exec, 0..rows, write(a), scratch::<f64>(old = [n]), |i| {
        let mean = team_reduce!(0..n, Sum, |j| a[[i, j]]) / n as f64;
        team_for!(0..n, |j| old[j] = a[[i, j]] - mean);
        team_for!(0..n, |j| a[[i, j]] = 0.5 * (old[j] + old[(j + 1) % n]));
    })?;
    println!("centred and smoothed: {:?}", a.to_vec()?);
    Ok(())
}
