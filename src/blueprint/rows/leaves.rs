//! Picking and joining the numbers of leaves, whatever their type.

use super::{Id, Ids};
use crate::algorithms::{self, Kind, Scalar};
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

/// Lays leaves end to end. If their types differ, the result has 64 bits: integers if those can hold all, or else floats.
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
    let mut filled = Vec::from_iter(parts.iter().filter(|part| !part.is_empty()).cloned());
    if filled.len() < 2 {
        return filled.pop().or(parts.first().cloned()).map_or_else(|| zeros(DType::Int64, 0), Ok);
    }
    let dtype = give_one_type(exec, &mut filled)?;
    Ok(with_unsigned!(dtype, |T| join::<T>(exec, &filled))?.retyped(dtype))
}

/// Where some numbers of a leaf are, and where each of them goes.
pub(crate) type Moves<'m> = [&'m DualSlice<u64, 1>; 2];

/// Returns `len` numbers, which are 0 except where those of `parts` are moved to. The type is as for [`concatenated`].
#[inline]
pub(crate) fn scattered<'a>(exec: &AnyBackend<'_>, len: usize, parts: Vec<(Leaf<'a>, Moves<'_>)>) -> Result<Leaf<'a>> {
    fn scatter<T: Scalar>(
        exec: &AnyBackend<'_>,
        len: usize,
        leaves: Vec<Leaf<'_>>,
        moves: Vec<Moves<'_>>,
    ) -> Result<Leaf<'static>> {
        let mut all = DualView::<T, 1>::zeros(leaves.first().map_or("zeros", Leaf::label), [len])?;
        for (leaf, [from, to]) in leaves.into_iter().zip(moves).filter(|(leaf, _)| !leaf.is_empty()) {
            let part = Accessor::<T>::of_bits(leaf);
            parallel_for!(exec, 0..to.len(), name("scatter"), read(part, from, to), atomic(all), |n| {
                all[to[n]] = part[from[n]];
            })?;
        }
        Ok(all.into())
    }
    let (mut leaves, moves): (Vec<_>, _) = parts.into_iter().unzip();
    let dtype = give_one_type(exec, &mut leaves)?;
    Ok(with_unsigned!(dtype, |T| scatter::<T>(exec, len, leaves, moves))?.retyped(dtype))
}

/// Converts the leaves if their types differ, and returns the type. An empty leaf has no say, since a text file cannot
/// record its type.
#[inline]
fn give_one_type(exec: &AnyBackend<'_>, leaves: &mut [Leaf<'_>]) -> Result<DType> {
    let types = Vec::from_iter(leaves.iter().filter(|leaf| !leaf.is_empty()).map(Leaf::dtype));
    if types.iter().all(|&dtype| dtype == types[0]) {
        return Ok(types.first().copied().or(leaves.first().map(Leaf::dtype)).unwrap_or(DType::Float64));
    }
    // No integer type holds both a negative number and one past int64.
    let mut are_integers = types.iter().all(|dtype| dtype.is_integer());
    let are_unsigned = types.iter().all(|dtype| dtype.kind() == Kind::Unsigned);
    for leaf in leaves.iter().filter(|leaf| leaf.dtype() == DType::Uint64 && !are_unsigned) {
        let bits = leaf.accessor::<i64>(exec)?;
        are_integers &= parallel_reduce!(exec, 0..bits.len(), All, name("fit int64"), read(bits), |n| bits[n] >= 0)?;
    }
    for leaf in &mut *leaves {
        *leaf = match (are_unsigned, are_integers) {
            (true, _) => leaf.accessor::<u64>(exec)?.into(),
            (_, true) => leaf.accessor::<i64>(exec)?.into(),
            _ => leaf.accessor::<f64>(exec)?.into(),
        };
    }
    Ok(leaves[0].dtype())
}

/// Returns the positions at which `mask` is true.
#[inline]
pub(crate) fn true_positions<'a>(exec: &AnyBackend<'_>, mask: &DualSlice<bool, 1>) -> Result<Ids<'a, u64>> {
    let mut positions = DualView::<u64, 1>::zeros(mask.label(), [algorithms::count(exec, mask, true, ..)?])?;
    algorithms::compact_positions(exec, mask, &mut positions).map(|_| Ids::of_bits(positions))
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

/// [`gathered`] for several arrays.
#[inline]
pub(crate) fn gathered_from_each<'a>(
    exec: &AnyBackend<'_>,
    arrays: &[Leaf<'_>],
    indices: &Ids<'_, u64>,
) -> Result<Vec<Leaf<'a>>> {
    arrays.iter().map(|array| gathered(exec, array, indices)).collect()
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
