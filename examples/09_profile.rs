//! A mistake that costs transfers, and how a profile points at it. `DUALVIEW_PROFILE=1` prints the same for any program.

use dualview::prelude::*;
use dualview::profile::{Profiler, region};

fn main() -> dualview::Result<()> {
    let (exec, profiler) = (Exec::from_env()?, Profiler::start());
    let mut u = DualView::<f64, 2>::zeros("u", [512, 512])?;
    let mut next = u.try_clone()?;
    for _ in 0..20 {
        region("step", || {
            // All of `u` comes down for the sake of one cell. A slice or a loop would move next to nothing.
            u.host_mut()?[[256, 256]] += 1.0;
            parallel_for!(&exec, u.interior(1), name("smooth"), read(u), write(next), |[i, j]| {
                next[[i, j]] = 0.25 * (u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]]);
            })?;
            dualview::algorithms::copy(&exec, &next, &mut u)
        })?;
    }
    print!("{}", profiler.report()?);
    Ok(())
}
