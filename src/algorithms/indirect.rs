//! Moving cells through a list of indices.

use super::shapes::{check_same, refuse};
use super::{Order, Scalar, argsort};
use crate::element::Integer;
use crate::error::Result;
use crate::launch::auto::{Use, settle};
use crate::prelude::*;
use crate::trace::traced;

/// Sets `to[i] = from[indices[i]]`. An index outside `from` is a fault. Host only.
#[traced]
pub fn gather<T: Element, I: Integer>(
    exec: &impl Executor,
    from: &DualSlice<T, 1>,
    indices: &DualSlice<I, 1>,
    to: &mut DualSlice<T, 1>,
) -> Result<()> {
    check_same("gather", indices, to)?;
    parallel_for!(exec, 0..to.len(), name("gather"), read(from, indices), write(to), |i| to[i] = from[indices[i]])
}

/// Sets `to[indices[i]] = from[i]`. Of equal indices the last wins, as in a serial loop. An index outside `to` is a
/// fault. Host only.
#[traced]
pub fn scatter<T: Element, I: Integer + Scalar>(
    exec: &impl Executor,
    from: &DualSlice<T, 1>,
    indices: &DualSlice<I, 1>,
    to: &mut DualSlice<T, 1>,
) -> Result<()> {
    check_same("scatter", from, indices)?;
    let len = from.len();
    if len > 0 && to.is_empty() {
        return refuse("scatter", format_args!("view {:?} is empty", to.label()));
    }
    let settled = settle(exec, len, 3, [Use::reading(from), Use::reading(indices), Use::updating(to)]);
    // The winners are found in a table like `to`, unless that would dwarf the job.
    settled.run(|exec| {
        if to.len() / 4 <= len {
            scatter_by_table(exec, from, indices, to)
        } else {
            scatter_by_sorting(exec, from, indices, to)
        }
    })
}

fn scatter_by_table<T: Element, I: Integer + Scalar>(
    exec: &impl Executor,
    from: &DualSlice<T, 1>,
    indices: &DualSlice<I, 1>,
    to: &mut DualSlice<T, 1>,
) -> Result<()> {
    let len = from.len();
    let mut winners = DualView::<usize, 1>::zeros(to.label(), to.shape())?;
    parallel_for!(exec, 0..len, name("scatter"), read(indices), atomic(winners), |i| {
        // A bad index is left to the next loop, so that it is reported once.
        if indices[i].cast::<usize>() < winners.len() {
            winners.fetch_max(indices[i], i);
        }
    })?;
    // SAFETY: each cell has one winner.
    unsafe {
        parallel_for!(exec, 0..len, name("scatter"), read(from, indices, winners), disjoint(to), |i| {
            if winners[indices[i]] == i {
                to[indices[i]] = from[i];
            }
        })
    }
}

fn scatter_by_sorting<T: Element, I: Integer + Scalar>(
    exec: &impl Executor,
    from: &DualSlice<T, 1>,
    indices: &DualSlice<I, 1>,
    to: &mut DualSlice<T, 1>,
) -> Result<()> {
    let len = from.len();
    let mut order = DualView::<usize, 1>::zeros("order", [len])?;
    argsort(exec, indices, &mut order, Order::Ascending)?;
    // SAFETY: equal indices are neighbours in `order`, and only the last of them writes.
    unsafe {
        parallel_for!(exec, 0..len, name("scatter"), read(from, indices, order), disjoint(to), |k| {
            let index = indices[order[k]];
            if k + 1 == len || indices[order[k + 1]].ordered_bits() != index.ordered_bits() {
                to[index] = from[order[k]];
            }
        })
    }
}
