//! Only what is needed moves: the host changes one face of a cube, and just that face crosses the bus.

use dualview::prelude::*;

fn main() -> dualview::Result<()> {
    let exec = Exec::from_env()?;
    let mut cube = DualView::<f64, 3>::zeros("cube", [64, 64, 64])?;
    parallel_for!(&exec, cube.range(), write(cube), |[i, j, k]| cube[[i, j, k]] = (i + j + k) as f64)?;

    let mut face = cube.index_axis_mut::<2>(2, 63)?;
    face.host_mut()?[[1, 2]] += 1000.0;

    let largest = parallel_reduce!(&exec, cube.range(), MaxLoc, read(cube), |cell| cube[cell])?;
    println!("largest: {largest:?}");
    println!("of {} bytes on {exec}: {}", 8 * cube.len(), cube.transfers());
    Ok(())
}
