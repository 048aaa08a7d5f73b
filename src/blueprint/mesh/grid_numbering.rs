//! How the points or cells of a grid are numbered.

use super::cursor::{Checked, Cursor};
use crate::blueprint::axes::LOGICAL;

/// The positions of a grid's points or cells in an array: entry (i, j, k) is at `first + i * strides[0] + j *
/// strides[1] + k * strides[2]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct GridNumbering {
    /// The number of entries along each axis. It is 1 for an axis that the grid lacks.
    pub(crate) extent: [usize; 3],
    pub(crate) first: usize,
    pub(crate) strides: [usize; 3],
}

impl GridNumbering {
    /// A numbering without gaps, in which i varies fastest. The product of `dims` must not overflow.
    #[inline]
    pub(crate) fn dense(dims: &[usize]) -> Self {
        let extent = std::array::from_fn(|axis| dims.get(axis).copied().unwrap_or(1));
        Self { extent, first: 0, strides: [1, extent[0], extent[0] * extent[1]] }
    }

    /// Reads the numbering from the children `offsets` and `strides`, and checks that it stays within an array of `len`
    /// entries. Returns `None` if both children are missing.
    #[inline]
    pub(super) fn strided(at: &Cursor<'_, '_>, dims: &[usize], len: usize) -> Checked<Option<Self>> {
        let given = |name| at.optional(name).map(|at| at.counts(dims.len())).transpose();
        let (offsets, strides) = (given("offsets")?, given("strides")?);
        if offsets.is_none() && strides.is_none() {
            return Ok(None);
        }
        let (mut numbering, mut last, mut packed) = (Self::dense(dims), 0_usize, 1_usize);
        for (axis, &along) in dims.iter().enumerate() {
            let offset = offsets.as_ref().map_or(0, |offsets| offsets[axis]);
            let stride = strides.as_ref().map_or(packed, |strides| strides[axis]);
            numbering.strides[axis] = stride;
            numbering.first = numbering.first.saturating_add(offset.saturating_mul(stride));
            last = last.saturating_add((offset + along.saturating_sub(1)).saturating_mul(stride));
            packed = packed.saturating_mul(offset + along);
        }
        if last >= len && numbering.len() > 0 {
            return at.refuse(format_args!("the offsets and strides reach entry {last}, but there are only {len}"));
        }
        Ok(Some(numbering))
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.extent.iter().product()
    }
}

/// Reads the children `i`, `j` and `k`, up to the last that is present.
#[inline]
pub(super) fn logical_dims(at: &Cursor<'_, '_>) -> Checked<Vec<usize>> {
    let is_known = |name: &str| LOGICAL.contains(&name) || name == "offsets" || name == "strides";
    if let Some(odd) = at.members()?.iter().find(|child| !is_known(child.name())) {
        return odd.refuse("is not one of i, j, k");
    }
    let rank = LOGICAL.iter().rposition(|name| at.optional(name).is_some()).unwrap_or(0) + 1;
    LOGICAL[..rank].iter().map(|name| Ok(at.child(name)?.counts(1)?[0])).collect()
}
