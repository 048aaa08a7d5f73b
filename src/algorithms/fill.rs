//! Giving every cell a value. The old values never move.

use super::shapes::position;
use super::{Random, Scalar};
use crate::error::Result;
use crate::prelude::*;
use crate::trace::traced;

/// Sets every cell to `value`. Host only.
#[traced]
pub fn fill<T: Element, const N: usize>(exec: &impl Executor, view: &mut DualSlice<T, N>, value: T) -> Result<()> {
    parallel_for!(exec, view.range(), name("fill"), write(view), |cell| view[cell] = value)
}

/// Sets the first `count` cells to `value`. Host only.
///
/// # Errors
///
/// If there are fewer.
#[traced]
pub fn fill_n<T: Element>(exec: &impl Executor, view: &mut DualSlice<T, 1>, count: usize, value: T) -> Result<()> {
    fill(exec, &mut *view.slice_mut([0..count]).map_err(|error| error.about("fill_n"))?, value)
}

/// Sets the cells to `start`, `start + 1` and so on, in row-major order whatever the layout. Integers wrap. Host only.
#[traced]
pub fn iota<T: Scalar, const N: usize>(exec: &impl Executor, view: &mut DualSlice<T, N>, start: T) -> Result<()> {
    let shape = view.shape();
    parallel_for!(exec, view.range(), name("iota"), write(view), |cell| {
        view[cell] = T::total(start, T::from_unsigned(position(cell, shape) as u64));
    })
}

/// Sets the `n`th cell in row-major order to [`random.uniform(n)`](Random::uniform). Host only.
#[traced]
pub fn fill_uniform<T: Real, const N: usize>(
    exec: &impl Executor,
    view: &mut DualSlice<T, N>,
    random: Random,
) -> Result<()> {
    let shape = view.shape();
    parallel_for!(exec, view.range(), name("fill_uniform"), write(view), |cell| {
        view[cell] = random.uniform::<T>(position(cell, shape) as u64);
    })
}

/// Sets the `n`th cell in row-major order to [`random.normal(n)`](Random::normal). Host only.
#[traced]
pub fn fill_normal<T: Real, const N: usize>(
    exec: &impl Executor,
    view: &mut DualSlice<T, N>,
    random: Random,
) -> Result<()> {
    let shape = view.shape();
    parallel_for!(exec, view.range(), name("fill_normal"), write(view), |cell| {
        view[cell] = random.normal::<T>(position(cell, shape) as u64);
    })
}
