//! Rows of ids: a one-to-many relation, such as the points of each element.
//!
//! A loop over rows writes a range of cells that no other row touches, but the launch cannot prove that. Such a loop
//! declares its output `atomic`. A plain store under `atomic` costs no more than any other, and needs no `unsafe`.

use super::{Id, IdResult, Ids, Partition, sequence};
use crate::algorithms::{self, Order};
use crate::blueprint::backend::AnyBackend;
use crate::prelude::*;

/// A ragged array: all the ids, and how they divide into rows.
#[derive(Clone)]
pub(crate) struct Rows<'a, I> {
    pub(crate) values: Ids<'a, I>,
    pub(crate) parts: Partition<'a, I>,
}

impl<'a, I: Id> Rows<'a, I> {
    pub(crate) fn new(values: DualView<I, 1>, parts: Partition<'a, I>) -> Self {
        Self { values: Ids::of_bits(values), parts }
    }

    pub(crate) fn uniform(values: Ids<'a, I>, width: usize) -> Self {
        Self { parts: Partition::uniform(values.len() / width, width), values }
    }

    /// Rows in which each entry holds its own position: 0, 1, 2 and so on.
    pub(crate) fn counting(exec: &AnyBackend<'_>, parts: Partition<'a, I>) -> IdResult<Self> {
        Ok(Self { values: sequence(exec, "values", parts.total(), [0, 1])?, parts })
    }

    /// Copies rows that lie anywhere in `values` so that they follow each other. Row `n` starts at `starts[n]`, and has
    /// the length that `parts` gives it.
    pub(crate) fn packed(
        exec: &AnyBackend<'_>,
        values: &DualSlice<I, 1>,
        starts: &DualSlice<I, 1>,
        parts: Partition<'a, I>,
    ) -> IdResult<Self> {
        let (Partition { summary, offsets }, mut packed) = (&parts, I::array(values.label(), parts.total())?);
        parallel_for!(exec, 0..parts.len(), name("pack rows"), read(values, starts, offsets), atomic(packed), |row| {
            let (start, end) = summary.range_of(offsets, row);
            for at in start..end {
                packed[at] = values[starts[row].index() + (at - start)];
            }
        })?;
        Ok(Self::new(packed, parts))
    }

    /// Groups values by key: row `n` holds the values whose key is `n`, in their original order. Every key is below
    /// `rows`.
    pub(crate) fn grouped(
        exec: &AnyBackend<'_>,
        mut keys: DualView<I, 1>,
        mut values: DualView<I, 1>,
        rows: usize,
    ) -> IdResult<Self> {
        algorithms::sort_by_key(exec, &mut keys, &mut values, Order::Ascending)?;
        let (mut sizes, len) = (I::array("sizes", rows)?, keys.len());
        // A key's count is the end of its run minus the start, which takes two atomics however long the run is.
        parallel_for!(exec, 0..len, name("count keys"), read(keys), atomic(sizes), |at| {
            if at == 0 || keys[at - 1] != keys[at] {
                sizes.fetch_sub(keys[at], I::of(at));
            }
            if at + 1 == len || keys[at + 1] != keys[at] {
                sizes.fetch_add(keys[at], I::of(at + 1));
            }
        })?;
        Ok(Self::new(values, Partition::of_sizes(exec, &sizes)?))
    }

    /// [`Self::grouped`] for arrays that must stay as they are.
    pub(crate) fn grouped_copy(
        exec: &AnyBackend<'_>,
        keys: &DualSlice<I, 1>,
        values: &DualSlice<I, 1>,
        rows: usize,
    ) -> IdResult<Self> {
        let (mut sorted_keys, mut sorted_values) =
            (I::array("keys", keys.len())?, I::array(values.label(), keys.len())?);
        algorithms::copy(exec, keys, &mut sorted_keys)?;
        algorithms::copy(exec, values, &mut sorted_values)?;
        Self::grouped(exec, sorted_keys, sorted_values, rows)
    }

    pub(crate) fn len(&self) -> usize {
        self.parts.len()
    }

    /// Returns the same values, divided into other rows.
    pub(crate) fn cut(&self, parts: Partition<'a, I>) -> Self {
        Self { values: self.values.clone(), parts }
    }

    /// Returns a copy of the rows whose numbers are in `rows`, in that order.
    pub(crate) fn select(&self, exec: &AnyBackend<'_>, rows: &DualSlice<I, 1>) -> IdResult<Self> {
        let Self { values, parts: Partition { summary, offsets } } = self;
        if summary.is_uniform() {
            let (width, parts) = (summary.longest, Partition::uniform(rows.len(), summary.longest));
            let mut chosen = I::array(values.label(), parts.total())?;
            parallel_for!(exec, 0..rows.len(), name("select rows"), read(values, rows), write(chosen), |n| {
                for k in 0..width {
                    chosen[width * n + k] = values[width * rows[n].index() + k];
                }
            })?;
            return Ok(Self::new(chosen, parts));
        }
        let (mut sizes, mut starts) = (I::array("sizes", rows.len())?, I::array("starts", rows.len())?);
        algorithms::gather_at_once(exec, &self.parts.sizes(exec)?, rows, &mut sizes)?;
        algorithms::gather_at_once(exec, offsets, rows, &mut starts)?;
        Self::packed(exec, values, &starts, Partition::of_sizes(exec, &sizes)?)
    }

    /// Returns the inverse relation: for each of `count` ids, the rows that list it. They are in ascending order, and a
    /// row that lists the id twice appears twice.
    pub(crate) fn transposed(&self, exec: &AnyBackend<'_>, count: usize) -> IdResult<Self> {
        let mut keys = I::array("keys", self.values.len())?;
        algorithms::copy(exec, &self.values, &mut keys)?;
        Self::grouped(exec, keys, self.parts.owners(exec)?, count)
    }

    /// Sorts each row. Every id is below `count`.
    pub(crate) fn sorted(&self, exec: &AnyBackend<'_>, count: usize) -> IdResult<Self> {
        self.transposed(exec, count)?.transposed(exec, self.len())
    }

    /// Takes each row as the points around a polygon, and returns a row of two points for each of its edges.
    pub(crate) fn edges(&self, exec: &AnyBackend<'_>) -> IdResult<Self> {
        let Self { values, parts: Partition { summary, offsets } } = self;
        let mut ends = I::array("edges", 2 * values.len())?;
        parallel_for!(exec, 0..self.len(), name("edges of rings"), read(values, offsets), atomic(ends), |ring| {
            let (start, end) = summary.range_of(offsets, ring);
            for at in start..end {
                ends[2 * at] = values[at];
                ends[2 * at + 1] = values[if at + 1 < end { at + 1 } else { start }];
            }
        })?;
        Ok(Self::uniform(Ids::of_bits(ends), 2))
    }
}
