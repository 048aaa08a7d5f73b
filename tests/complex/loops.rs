//! Complex numbers as cells, captures, reduced values and atomics.

use crate::view;
use dualview::prelude::*;
use num_complex::{Complex, Complex64, c32, c64};

#[derive(Clone, Copy, Element)]
struct Wave {
    mode: u8,
    amplitude: Complex64,
}

#[test]
fn they_are_captured_matched_and_changed_in_place() -> dualview::Result<()> {
    let (wave, shift) = (Wave { mode: 2, amplitude: c64(0.0, 3.0) }, c64(0.5, -0.5));
    let mut z = view(vec![c64(1.0, 2.0), c64(-1.0, 0.0)]);
    parallel_for!(&Exec::from_env()?, 0..2, write(z), |i| {
        let Complex { re, im } = z[i] * Complex64::I;
        z[i] = 2.0 * Complex::new(re, im) + wave.amplitude.powu(wave.mode.into()) + shift;
        z[i].im += 10.0;
    })?;
    assert_eq!(z.to_vec()?, [c64(-12.5, 11.5), c64(-8.5, 7.5)]);
    Ok(())
}

#[test]
fn they_are_summed_and_multiplied() -> dualview::Result<()> {
    let (exec, z) = (Exec::from_env()?, view(Vec::from_iter((0..1000).map(|k| c64(k, 1)))));
    let (sums, product) = parallel_reduce!(&exec, 0..1000_usize, (Sum, Product), read(z), |i| {
        ([z[i], z[i].conj()], if i % 100 == 0 { Complex::new(1.0_f32, 1.0) } else { Complex::i() })
    })?;
    assert_eq!(sums, [c64(499_500, 1000), c64(499_500, -1000)]);
    assert_eq!(product, c32(0.0_f32, -32.0));
    assert_eq!(parallel_reduce!(&exec, 0..0_usize, Product, read(z), |i| z[i])?, c64(1, 0));
    Ok(())
}

#[test]
fn they_are_added_atomically() -> dualview::Result<()> {
    let mut bins = DualView::<Complex<f32>, 1>::zeros("bins", [3])?;
    parallel_for!(&Exec::from_env()?, 0..1_usize << 16, atomic(bins), |i| {
        bins[i % 2] += Complex::new(1.0, (i % 2) as f32);
        bins[2] -= Complex::i();
        bins[2].re += 0.5;
    })?;
    assert_eq!(
        bins.to_vec()?,
        [Complex::new(32768.0, 0.0), Complex::new(32768.0, 32768.0), Complex::new(32768.0, -65536.0)]
    );
    Ok(())
}
