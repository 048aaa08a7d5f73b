//! The macros' output raises no lint in the user's crate.

#![deny(warnings, missing_docs, unused, unused_qualifications)]
#![forbid(unsafe_code)]

use dualview::{DualView, Element, Exec, Sum, kernel, parallel_for, parallel_scan, team_for, team_reduce};

#[derive(Clone, Copy, Element)]
struct Gain(f64);

#[kernel]
fn amplified(x: f64, Gain(gain): Gain) -> f64 {
    gain * x
}

fn main() -> dualview::Result<()> {
    let (exec, mut v) = (Exec::serial(), DualView::zeros("v", [2])?);
    parallel_for!(&exec, 0..2, write(v), scratch::<f64>(s = [4]), |i| {
        team_for!(0..4, |j| s[j] = amplified(1.0, Gain(2.0)));
        v[i] = team_reduce!(0..4, Sum, |j| s[j]);
    })?;
    assert_eq!(parallel_scan!(&exec, 0..2, Sum, inclusive(v), |i| v[i])?, 16.0);
    Ok(())
}
