//! Stable radix sorts, by the total order of [`Scalar`].

mod gpu;
mod host;
mod scratch;

use super::column::Column;
use super::shapes::{check_holds, check_same};
use super::{Scalar, copy, iota};
use crate::element::Integer;
use crate::error::Result;
use crate::exec::Reach;
use crate::launch::auto::{Use, settle};
use crate::prelude::*;
use crate::trace::{Pattern, traced};

/// The direction of a sort. Equal keys keep their order in both. Host only.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Order {
    /// The least key comes first.
    #[default]
    Ascending,
    /// The greatest key comes first.
    Descending,
}

impl Order {
    /// What to XOR a key's ordered bits with, for them to ascend.
    pub(super) fn flip<K: Scalar>(self) -> u64 {
        if self == Self::Descending { u64::MAX >> (64 - 8 * size_of::<K>()) } else { 0 }
    }
}

/// A sort costs about as much as this many plain loops over its cells.
const PASSES: usize = 12;

/// The cells that are sorted together. With `()` for `V` there are no values.
#[derive(Clone, Copy)]
struct Pairs<K, V> {
    keys: Column<K>,
    values: Column<V>,
}

/// Sorts the cells. It takes scratch memory of their size. Host only.
#[traced]
pub fn sort<K: Scalar>(exec: &impl Executor, keys: &mut DualSlice<K, 1>, order: Order) -> Result<()> {
    settle(exec, keys.len(), PASSES, [Use::updating(keys)])
        .run(|exec| sort_beside(exec, keys, Column::<()> { first: std::ptr::dangling_mut(), stride: 1 }, order))
}

/// Sorts `keys`, and moves each cell of `values` with its key. It takes scratch memory of their size. Host only.
#[traced]
pub fn sort_by_key<K: Scalar, V: Element>(
    exec: &impl Executor,
    keys: &mut DualSlice<K, 1>,
    values: &mut DualSlice<V, 1>,
    order: Order,
) -> Result<()> {
    check_same("sort_by_key", keys, values)?;
    settle(exec, keys.len(), PASSES, [Use::updating(keys), Use::updating(values)])
        .run(|exec| Column::lend_mut(exec, values, |values| sort_beside(exec, keys, values, order)))
}

/// Sets `positions` to the indices of `keys` in sorted order. It takes the scratch memory of [`sort_by_key`], and a
/// copy of the keys. Host only.
///
/// # Errors
///
/// If `I` is too narrow for the last index.
#[traced]
pub fn argsort<K: Scalar, I: Integer + Scalar>(
    exec: &impl Executor,
    keys: &DualSlice<K, 1>,
    positions: &mut DualSlice<I, 1>,
    order: Order,
) -> Result<()> {
    check_same("argsort", keys, positions).and(check_holds(
        "argsort",
        positions,
        keys.len().saturating_sub(1) as u128,
    ))?;
    settle(exec, keys.len(), PASSES, [Use::reading(keys), Use::overwriting(positions)]).run(|exec| {
        let mut moving = DualView::zeros(keys.label(), keys.shape())?;
        copy(exec, keys, &mut moving)?;
        iota(exec, positions, I::zero())?;
        sort_by_key(exec, &mut moving, positions, order)
    })
}

/// `values` is lent for writing where `exec` runs, and is as long as `keys`.
fn sort_beside<E: Executor, K: Scalar, V: Element>(
    exec: &E,
    keys: &mut DualSlice<K, 1>,
    values: Column<V>,
    order: Order,
) -> Result<()> {
    let (place, len, flip) = (exec.place(), keys.len(), order.flip::<K>());
    if len < 2 {
        return Ok(());
    }
    let is_strided = keys.stride() != 1 || values.stride != 1;
    let kernels = if const { E::Reach::DEVICE } { gpu::Kernels::new::<K, V>(place, len, is_strided)? } else { None };
    // SAFETY: both columns have `len` cells, and are lent for writing where `place` runs.
    Column::lend_mut(exec, keys, |keys| unsafe {
        let _span = place.span("sort", Pattern::For, || 2 * len * (size_of::<K>() + size_of::<V>()));
        match kernels {
            Some(kernels) => kernels.sort(Pairs { keys, values }, len, flip),
            None => host::sort(place.threads(), Pairs { keys, values }, len, flip),
        }
    })
}
