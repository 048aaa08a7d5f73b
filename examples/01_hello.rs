//! Fill a view in a loop that prints, then read it on the host. Nothing here says where the loop runs, or moves data.

use dualview::prelude::*;

fn main() -> dualview::Result<()> {
    let exec = Exec::from_env()?;
    let mut data = DualView::<f64, 3>::zeros("data", [2, 3, 4])?;

    parallel_for!(&exec, data.range(), write(data), |[i, j, k]| {
        data[[i, j, k]] = (i + j + k) as f64;
        println!("data[{i}, {j}, {k}] = {}", data[[i, j, k]]);
    })?;

    println!("the host reads {} in the last cell", data.host()?[[1, 2, 3]]);
    println!("on {exec}: {}", data.transfers());
    Ok(())
}
