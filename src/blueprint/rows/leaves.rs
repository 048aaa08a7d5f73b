//! Picking and joining the numbers of leaves, whatever their type.

use super::{Id, Ids};
use crate::algorithms::{self, Scalar};
use crate::blueprint::backend::AnyBackend;
use crate::blueprint::tree::with_unsigned;
use crate::blueprint::{Accessor, DType, Leaf};
use crate::error::Result;
use crate::prelude::*;

/// Returns `values[indices[n]]` for each `n`, in the type of `values`.
pub(crate) fn gathered<'a, I: Id>(
    exec: &AnyBackend<'_>,
    values: &Leaf<'_>,
    indices: &DualSlice<I, 1>,
) -> Result<Leaf<'a>> {
    fn gather<T: Scalar, I: Id>(
        exec: &AnyBackend<'_>,
        from: &DualSlice<T, 1>,
        indices: &DualSlice<I, 1>,
    ) -> Result<Leaf<'static>> {
        let mut to = DualView::zeros(from.label(), indices.shape())?;
        algorithms::gather_at_once(exec, from, indices, &mut to).map(|()| to.into())
    }
    let bits = with_unsigned!(values.dtype(), |T| gather::<T, I>(exec, &Accessor::of_bits(values.clone()), indices))?;
    Ok(bits.retyped(values.dtype()))
}

#[inline]
pub(crate) fn zeros<'a>(dtype: DType, len: usize) -> Result<Leaf<'a>> {
    Ok(with_unsigned!(dtype, |T| Leaf::from(DualView::<T, 1>::zeros("zeros", [len])?)).retyped(dtype))
}

/// Lays leaves end to end. If their types differ, the result is int64, or float64 if any holds floats.
#[inline]
pub(crate) fn concatenated<'a>(exec: &AnyBackend<'_>, parts: &[Leaf<'a>]) -> Result<Leaf<'a>> {
    fn join<T: Scalar>(exec: &AnyBackend<'_>, parts: &[Leaf<'_>]) -> Result<Leaf<'static>> {
        let (mut all, mut next) =
            (DualView::<T, 1>::zeros(parts[0].label(), [parts.iter().map(Leaf::len).sum::<usize>()])?, 0);
        for part in parts {
            algorithms::copy(
                exec,
                &Accessor::<T>::of_bits(part.clone()),
                &mut *all.slice_mut([next..next + part.len()])?,
            )?;
            next += part.len();
        }
        Ok(all.into())
    }
    // A text file cannot record the type of an empty array.
    let mut filled = Vec::from_iter(parts.iter().filter(|part| !part.is_empty()).cloned());
    if filled.len() < 2 {
        return filled.pop().or(parts.first().cloned()).map_or_else(|| zeros(DType::Int64, 0), Ok);
    }
    if filled.iter().any(|part| part.dtype() != filled[0].dtype()) {
        let are_integers = filled.iter().all(|part| part.dtype().is_integer());
        for part in &mut filled {
            *part = if are_integers { part.accessor::<i64>(exec)?.into() } else { part.accessor::<f64>(exec)?.into() };
        }
    }
    Ok(with_unsigned!(filled[0].dtype(), |T| join::<T>(exec, &filled))?.retyped(filled[0].dtype()))
}

/// Lays out runs, each of which is a value and how often it comes.
pub(crate) fn repeated<'a>(
    exec: &AnyBackend<'_>,
    runs: impl Iterator<Item = (u64, usize)> + Clone,
) -> Result<Ids<'a, u64>> {
    let (mut all, mut next) =
        (DualView::<u64, 1>::zeros("runs", [runs.clone().map(|(_, len)| len).sum::<usize>()])?, 0);
    for (value, len) in runs {
        algorithms::fill(exec, &mut *all.slice_mut([next..next + len])?, value)?;
        next += len;
    }
    Ok(Ids::of_bits(all))
}

/// Lays arrays of ids end to end.
pub(crate) fn joined<'a>(exec: &AnyBackend<'_>, parts: impl IntoIterator<Item = Ids<'a, u64>>) -> Result<Ids<'a, u64>> {
    concatenated(exec, &Vec::from_iter(parts.into_iter().map(Leaf::from))).map(Ids::of_bits)
}

/// [`gathered`] for ids.
#[inline]
pub(crate) fn picked<'a>(
    exec: &AnyBackend<'_>,
    ids: &Ids<'_, u64>,
    indices: &DualSlice<u64, 1>,
) -> Result<Ids<'a, u64>> {
    gathered(exec, &ids.clone().into(), indices).map(Ids::of_bits)
}

/// Ids as a leaf of Conduit's `index_t`.
#[inline]
pub(crate) fn index_leaf(ids: Ids<'_, u64>) -> Leaf<'_> {
    Leaf::from(ids).retyped(DType::Int64)
}
