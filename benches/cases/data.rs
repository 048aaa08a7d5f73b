//! Random inputs that the host can recompute cell by cell, and checks of outputs against them.

use anyhow::{Result, ensure};
use dualview::prelude::*;

const SAMPLES: usize = 20_000;

/// SplitMix64's mixing of a seed and a cell's place in memory.
#[kernel]
pub fn scramble(seed: u64, at: usize) -> u64 {
    let mut bits = (at as u64).wrapping_add(seed << 40).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// A value above 0 and at most 1, so that a cell that was never written shows.
#[kernel]
pub fn noise(seed: u64, at: usize) -> f64 {
    ((scramble(seed, at) >> 11) + 1) as f64 / (1_u64 << 53) as f64
}

/// A view of [`noise`], made where `exec` runs.
pub fn random<T: Real, const N: usize>(
    exec: &Exec,
    shape: impl dualview::IntoShape<N>,
    seed: u64,
) -> Result<DualView<T, N>> {
    let mut view = DualView::zeros(format!("input {seed}"), shape)?;
    let len = view.len();
    fill_with_noise(exec, &mut *view.reshape_mut([len])?, seed)?;
    Ok(view)
}

fn fill_with_noise<T: Real>(exec: &Exec, cells: &mut DualSlice<T, 1>, seed: u64) -> dualview::Result<()> {
    parallel_for!(exec, 0..cells.len(), write(cells), |at| cells[at] = T::from_f64(noise(seed, at)))
}

/// Where a baseline finds a view's cells. A mirror stays in its place until its view is resized, released or dropped.
pub fn input<T: Element, const N: usize>(exec: &Exec, view: &DualSlice<T, N>) -> Result<*const T> {
    Ok(view.with_raw(exec, |raw| raw.pointer)?)
}

/// [`input`], for a view that the baseline writes.
pub fn output<T: Element, const N: usize>(exec: &Exec, view: &mut DualSlice<T, N>) -> Result<*mut T> {
    Ok(view.with_raw_mut(exec, |raw| raw.pointer)?)
}

pub fn check_close(what: &str, found: f64, expected: f64, tolerance: f64) -> Result<()> {
    ensure!((found - expected).abs() <= tolerance * expected.abs(), "{what} is {found}, not {expected}");
    Ok(())
}

/// Checks that just `written` cells are not zero, and that a sample of all cells hold what `expected` gives for their
/// places in memory. Only the sample comes to the host.
pub fn check<T: Real + Into<f64>, const N: usize>(
    exec: &Exec,
    view: &DualSlice<T, N>,
    written: usize,
    expected: impl Fn(usize) -> f64,
) -> Result<()> {
    check_flat(exec, &*view.reshape([view.len()])?, written, &expected)
}

fn check_flat<T: Real + Into<f64>>(
    exec: &Exec,
    cells: &DualSlice<T, 1>,
    written: usize,
    expected: &dyn Fn(usize) -> f64,
) -> Result<()> {
    let (len, zero) = (cells.len(), T::from_f64(0.0));
    let found: usize = parallel_reduce!(exec, 0..len, Sum, read(cells), |at| usize::from(cells[at] != zero))?;
    ensure!(found == written, "{found} cells of {:?} were written, not {written}", cells.label());

    let mut sample = DualView::<T, 1>::zeros("sample", [SAMPLES])?;
    parallel_for!(exec, 0..SAMPLES, read(cells), write(sample), |n| sample[n] = cells[scramble(0, n) as usize % len])?;
    let tolerance = if size_of::<T>() == 4 { 1e-6 } else { 1e-12 };
    for (n, found) in sample.to_vec()?.into_iter().enumerate() {
        let at = scramble(0, n) as usize % len;
        check_close(&format!("cell {at} of {:?}", cells.label()), found.into(), expected(at), tolerance)?;
    }
    Ok(())
}
