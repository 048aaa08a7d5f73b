//! Reordering a strided field's values, whatever their type.

use super::grids::numbers_in;
use crate::algorithms::Scalar;
use crate::blueprint::backend::AnyBackend;
use crate::blueprint::tree::with_unsigned;
use crate::blueprint::{Accessor, Field, Leaf};
use crate::error::Result;
use crate::prelude::*;

/// Reorders a strided grid's field into the order of the points or elements, as an unstructured topology needs it.
/// Points that the grid does not use get 0, unless the field is laid out like the coordset already.
#[inline]
pub(super) fn in_plain_order<'a>(exec: &AnyBackend<'_>, field: &Field<'a>) -> Result<Field<'a>> {
    fn reorder<T: Scalar>(
        exec: &AnyBackend<'_>,
        old: &DualSlice<T, 1>,
        moves: [&DualSlice<u64, 1>; 2],
        len: usize,
    ) -> Result<Leaf<'static>> {
        let ([from, to], mut new) = (moves, DualView::zeros(old.label(), [len])?);
        parallel_for!(exec, 0..from.len(), name("reorder field"), read(old, from, to), atomic(new), |n| {
            new[to[n]] = old[from[n]];
        })?;
        Ok(new.into())
    }
    let Some(reordering) = field.reordering else { return Ok(field.clone()) };
    if reordering.from == reordering.to && reordering.len == field.components()[0].len() {
        return field.map(|values| Ok(values.clone()));
    }
    let (from, to) = (numbers_in::<u64>(exec, reordering.from, &[0])?, numbers_in::<u64>(exec, reordering.to, &[0])?);
    field.map(|values| {
        let bits = with_unsigned!(values.dtype(), |T| {
            reorder::<T>(exec, &Accessor::of_bits(values.clone()), [&from, &to], reordering.len)
        })?;
        Ok(bits.retyped(values.dtype()))
    })
}
