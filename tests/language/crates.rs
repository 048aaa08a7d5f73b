//! `#[kernel]` code from another crate, private helpers and fields included.

use dualview::prelude::*;
use other_crate::Interval;
use other_crate::stencils::window as moving_sum;

#[test]
fn functions_methods_and_operators_cross_crates() -> dualview::Result<()> {
    let (exec, x) = (Exec::from_env()?, DualView::from_vec("x", [4], vec![1.0_f32, 2.0, 4.0, 8.0])?);
    let base = Interval::around(1.0_f32);
    let sums = parallel_reduce!(&exec, 0..2, Sum, read(x), |i| {
        let width = (base + Interval::around(x[i])).width();
        [width, moving_sum::<_, 3>(x, i), other_crate::stencils::window::<f32, 1>(x, i)]
    })?;
    assert_eq!(sums, [2.0, 21.0, 3.0]);
    Ok(())
}
