//! A time loop with a stencil. The fields go to the device once, and stay there.

use dualview::prelude::*;

fn main() -> dualview::Result<()> {
    let exec = Exec::from_env()?;
    let mut u = DualView::<f64, 2>::from_fn("u", [64, 64], |[i, _]| if i == 0 { 1.0 } else { 0.0 })?;
    let mut next = u.try_clone()?;
    let alpha = 0.2;

    for _ in 0..500 {
        parallel_for!(&exec, u.interior(1), read(u), write(next), |[i, j]| {
            let around = u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]];
            next[[i, j]] = u[[i, j]] + alpha * (around - 4.0 * u[[i, j]]);
        })?;
        std::mem::swap(&mut u, &mut next);
    }

    let heat = parallel_reduce!(&exec, u.range(), Sum, read(u), |cell| u[cell])?;
    println!("heat {heat:.6} on {exec}: {}", u.transfers() + next.transfers());
    Ok(())
}
