//! Indices that are checked once, so that loops can write through them without `unsafe` or atomics.

use crate::Integer;
use crate::body::views::{Mirror, Mode, mode};
use crate::error::{Error, Result};
use crate::launch::declare::{ViewList, ViewTypes, ViewsMut, Yes};
use crate::launch::request::{ClauseKind, DeclaredView, Verified};
use crate::prelude::*;
use crate::trace::traced;
use dualview_compiler::analysis::Contents;
use std::ops::Deref;

/// Where each row of a sparse matrix starts, and where the last ends: integers that never decrease.
///
/// A loop that reads one knows that the rows `starts[r]..starts[r + 1]` do not overlap. So iteration `r` can change its
/// own row of a view under `write`. In a body it is a [`View`], and on the host it derefs to its cells for reading.
///
/// ```
/// # use dualview::prelude::*;
/// # let exec = Exec::from_env()?;
/// let starts = Offsets::new(&exec, &DualView::from_vec("starts", [3], vec![0_usize, 1, 3])?)?;
/// let mut values = DualView::from_vec("values", [3], vec![1.0, 1.0, 3.0])?;
/// parallel_for!(&exec, 0..2, read(starts), write(values), |r: usize| {
///     let mut row = values.slice_mut([starts[r]..starts[r + 1]]);
///     let total: f64 = row.iter().sum();
///     row.iter_mut().for_each(|value| *value /= total);
/// })?;
/// assert_eq!(values.to_vec()?, [1.0, 0.25, 0.75]);
/// # Ok::<(), dualview::Error>(())
/// ```
#[derive(Debug)]
pub struct Offsets<I: Element = usize>(DualView<I, 1>, Verified);

/// Indices of which no two are equal: a permutation, or a part of one.
///
/// A loop that reads one knows that `order[i]` differs for each `i`. So it can scatter to a view under `write`. In a body it
/// is a [`View`], and on the host it derefs to its cells for reading.
///
/// ```
/// # use dualview::prelude::*;
/// # let exec = Exec::from_env()?;
/// let order = Permutation::new(&exec, &DualView::from_vec("order", [3], vec![2_u32, 0, 1])?)?;
/// let mut y = DualView::zeros("y", [3])?;
/// parallel_for!(&exec, 0..3, read(order), write(y), |i| y[order[i]] = 10 * i)?;
/// assert_eq!(y.to_vec()?, [10, 20, 0]);
/// # Ok::<(), dualview::Error>(())
/// ```
#[derive(Debug)]
pub struct Permutation<I: Element = usize>(DualView<I, 1>, Verified);

/// The least and the greatest of some indices, none of which may be negative.
fn bounds<I: Integer + super::Scalar>(
    exec: &impl Executor,
    indices: &DualSlice<I, 1>,
) -> Result<std::ops::RangeInclusive<i128>> {
    let (least, greatest) =
        parallel_reduce!(exec, indices.range(), (Min, Max), read(indices), |at| (indices[at], indices[at]))?;
    let [least, greatest] = [least, greatest].map(|index| I::PRIMITIVE.integer_from(index.to_word()));
    if least < 0 {
        return Err(Error::invalid(format!("view {:?} holds the negative index {least}", indices.label())));
    }
    Ok(least..=greatest)
}

impl<I: Integer + super::Scalar> Offsets<I> {
    /// Checks a copy of `starts`, where `exec` says, and keeps it. [`Offsets`] has an example.
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if an offset is negative, or less than the one before it. The message names the first.
    #[doc = crate::error::common_errors!(launch)]
    #[traced("Offsets::new")]
    pub fn new(exec: &impl Executor, starts: &DualSlice<I, 1>) -> Result<Self> {
        let starts = copy_of(exec, starts)?;
        let descent = parallel_reduce!(exec, 1..starts.len(), Min, read(starts), |at| {
            if starts[at] < starts[at - 1] { at } else { usize::MAX }
        })?;
        if descent != usize::MAX {
            return Err(Error::invalid(format!(
                "in view {:?}, offset {descent} is less than the one before it",
                starts.label()
            )));
        }
        let bounds = bounds(exec, &starts)?;
        Ok(Self(starts, Verified { contents: Contents::Ascending, bounds }))
    }
}

impl<I: Integer + super::Scalar> Permutation<I> {
    /// Checks a copy of `indices`, where `exec` says, and keeps it. [`Permutation`] has an example.
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if an index is negative, or comes twice. The message names the least such index.
    #[doc = crate::error::common_errors!(launch)]
    #[traced("Permutation::new")]
    pub fn new(exec: &impl Executor, indices: &DualSlice<I, 1>) -> Result<Self> {
        let (indices, mut sorted) = (copy_of(exec, indices)?, copy_of(exec, indices)?);
        let bounds = bounds(exec, &indices)?;
        super::sort(exec, &mut sorted, super::Order::Ascending)?;
        let repeat = parallel_reduce!(exec, 1..sorted.len(), Min, read(sorted), |at| {
            if sorted[at] == sorted[at - 1] { at } else { usize::MAX }
        })?;
        if repeat != usize::MAX {
            let index = sorted.slice([repeat..repeat + 1])?.to_vec()?[0].to_word();
            return Err(Error::invalid(format!("view {:?} holds the index {index} twice", indices.label())));
        }
        Ok(Self(indices, Verified { contents: Contents::Distinct, bounds }))
    }
}

fn copy_of<I: Element>(exec: &impl Executor, original: &DualSlice<I, 1>) -> Result<DualView<I, 1>> {
    let mut copy = DualView::zeros(original.label(), original.shape())?;
    super::copy(exec, original, &mut copy).map(|()| copy)
}

macro_rules! verified {
    ($($type:ident)*) => {$(
        impl<I: Element> Deref for $type<I> {
            type Target = DualSlice<I, 1>;

            fn deref(&self) -> &DualSlice<I, 1> {
                &self.0
            }
        }

        impl<I: Element> ViewTypes for $type<I> {
            type Mirrors<'a, M: Mode> = Mirror<'a, I, 1, mode::Read>;
            type GivesOwners = Yes;
        }

        // SAFETY: it is one view, and nothing can change the cells that were verified.
        #[diagnostic::do_not_recommend]
        unsafe impl<I: Element> Views for $type<I> {
            #[inline]
            fn declare<'a>(&'a self, _kind: ClauseKind, list: &mut ViewList<'a>) {
                list.views.push(DeclaredView { verified: Some(&self.1), ..DeclaredView::new(self.0.erased(), ClauseKind::Read) });
            }

            #[inline]
            fn mirrors<'a, M: Mode>(&'a self, base_pointers: &mut &[*mut u8]) -> Self::Mirrors<'a, M> {
                self.0.mirrors(base_pointers)
            }
        }

        // SAFETY: every clause only reads it. This lets a struct that holds one be written.
        #[diagnostic::do_not_recommend]
        unsafe impl<I: Element> ViewsMut for $type<I> {}
    )*};
}

verified!(Offsets Permutation);
