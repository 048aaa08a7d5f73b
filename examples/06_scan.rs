//! A scan numbers the cells that pass a test, and a second loop gathers them.

use dualview::prelude::*;

fn main() -> dualview::Result<()> {
    let exec = Exec::from_env()?;
    let heads = DualView::from_vec("heads", [6], vec![0.5, -1.0, 2.0, -0.1, -3.0, 4.0])?;
    let mut places = DualView::zeros("places", heads.shape())?;
    let count =
        parallel_scan!(&exec, 0..heads.len(), Sum, read(heads), exclusive(places), |i| usize::from(heads[i] > 0.0))?;

    let mut wet = DualView::zeros("wet", [count])?;
    parallel_for!(&exec, 0..heads.len(), read(heads, places), atomic(wet), |i| {
        if heads[i] > 0.0 {
            wet[places[i]] = i;
        }
    })?;
    println!("the wet cells are {:?}", wet.to_vec()?);
    Ok(())
}
