//! Removing duplicates in parallel, with the numbering that a serial program would give.
//!
//! A *candidate* is one occurrence of an entity, such as a face as one element lists it. Equal candidates are the same
//! entity, and entities are numbered in the order of their first occurrence. That takes two steps. Each candidate finds
//! its *leader*, the first candidate that equals it. A scan then counts the candidates that are their own leaders.

use super::{Id, IdResult, Ids, KernelId, Partition, RowSummary, Rows};
use crate::algorithms;
use crate::blueprint::backend::AnyBackend;
use crate::error::Result;
use crate::prelude::*;

/// Up to this row length, a linear search for repeats is faster than a hash table, although its cost is quadratic.
const SHORT_ROW: usize = 64;
/// The number of consecutive hash-table slots that are probed before the search jumps elsewhere in the table.
const NEAR_PROBES: u64 = 8;

/// The result of removing duplicates from a list of candidates.
pub(crate) struct Numbering<'a, I> {
    /// For each candidate, the number of its entity.
    pub(crate) ids: Ids<'a, I>,
    /// For each entity, the position of its first candidate.
    pub(crate) representatives: Ids<'a, I>,
}

impl<I: Id> Numbering<'_, I> {
    /// Numbers the entities, given the leader of each candidate.
    pub(crate) fn rank(exec: &AnyBackend<'_>, mut leaders: DualView<I, 1>) -> IdResult<Self> {
        let (len, mut ranks) = (leaders.len(), I::array("ranks", leaders.len())?);
        let count = parallel_scan!(exec, 0..len, Sum, name("rank entities"), read(leaders), exclusive(ranks), |n| {
            I::of(usize::from(leaders[n].index() == n))
        })?;
        let mut representatives = I::array("firsts", count.index())?;
        parallel_for!(
            exec,
            0..len,
            name("number entities"),
            read(ranks),
            write(leaders),
            atomic(representatives),
            |n| {
                let leader = leaders[n];
                leaders[n] = ranks[leader];
                if leader.index() == n {
                    representatives[ranks[n]] = leader;
                }
            }
        )?;
        Ok(Self { ids: Ids::of_bits(leaders), representatives: Ids::of_bits(representatives) })
    }

    pub(crate) fn len(&self) -> usize {
        self.representatives.len()
    }
}

/// Returns the first four ids of the row `start..end` in ascending order. A shorter row is padded with `usize::MAX`.
#[kernel]
pub(crate) fn sorted_head<I: KernelId>(values: View<I, 1>, start: usize, end: usize) -> [usize; 4] {
    let mut head = [usize::MAX; 4];
    for k in 0..4 {
        if start + k < end {
            head[k] = values[start + k].index();
        }
    }
    sorted_four(head)
}

#[kernel]
pub(crate) fn sorted_four(ids: [usize; 4]) -> [usize; 4] {
    let [a, b, c, d] = ids;
    let (a, b, c, d) = (a.min(b), a.max(b), c.min(d), c.max(d));
    let (a, c, b, d) = (a.min(c), a.max(c), b.min(d), b.max(d));
    [a, b.min(c), b.max(c), d]
}

#[kernel]
pub(crate) fn mix(hash: u64, id: usize) -> u64 {
    let product = (hash ^ id as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32_u32
}

/// Whether two rows have the same length, and the same ids from the fifth on.
#[kernel]
fn same_tail<I: KernelId>(values: View<I, 1>, ours: (usize, usize), theirs: (usize, usize)) -> bool {
    if ours.1 - ours.0 != theirs.1 - theirs.0 {
        return false;
    }
    for k in 4..ours.1 - ours.0 {
        if values[ours.0 + k] != values[theirs.0 + k] {
            return false;
        }
    }
    true
}

impl<'a, I: Id> Rows<'a, I> {
    /// Removes duplicate rows. Two rows are equal if they hold the same ids in any order, but rows of more than four
    /// ids must be sorted beforehand. The lowest id of every row is below `id_bound`.
    pub(crate) fn number(&self, exec: &AnyBackend<'_>, id_bound: usize) -> IdResult<Numbering<'a, I>> {
        Numbering::rank(exec, self.leaders(exec, id_bound)?)
    }

    /// Returns the leader of each row, using an open-addressing hash table.
    ///
    /// Equal rows arrive at the same slot, which keeps the least of their row numbers by an atomic minimum. Which row
    /// takes a slot first depends on timing, but the minimum does not.
    ///
    /// A row's home slot is proportional to its lowest id, so neighbouring elements use neighbouring slots and the
    /// table stays in cache. Where many rows share a few points, that part of the table fills up. The search then jumps
    /// by the hash, which keeps the total cost linear.
    fn leaders(&self, exec: &AnyBackend<'_>, id_bound: usize) -> IdResult<DualView<I, 1>> {
        let Self { values, parts: Partition { summary, offsets } } = self;
        let (len, mut leaders) = (self.len(), I::array("leaders", self.len())?);
        let slots = len + len / 2 + 2 * NEAR_PROBES as usize;
        let slots_per_id = (len + len / 2) as f64 / id_bound.max(1) as f64;
        let (free, mut table) = (I::of(usize::MAX), DualView::<I, 1>::zeros("first rows", [slots])?);
        algorithms::fill(exec, &mut table, free)?;
        parallel_for!(
            exec,
            0..len,
            name("find equal rows"),
            read(values, offsets),
            write(leaders),
            atomic(table),
            |row| {
                let (range, own) = (summary.range_of(offsets, row), I::of(row));
                let head = sorted_head(values, range.0, range.1);
                let mut hash = mix(mix(mix(mix(0, head[0]), head[1]), head[2]), head[3]);
                for at in range.0 + 4..range.1 {
                    hash = mix(hash, values[at].index());
                }
                let home = (head[0] as f64 * slots_per_id) as usize + (hash % NEAR_PROBES) as usize;
                let (mut slot, mut probes) = (home.min(slots - 1), 0);
                loop {
                    let mut held = table[slot];
                    if held == free {
                        held = table.compare_and_swap(slot, held, own);
                        if held == free {
                            break;
                        }
                    }
                    let other = summary.range_of(offsets, held.index());
                    if sorted_head(values, other.0, other.1) == head && same_tail(values, range, other) {
                        if own < held {
                            table.fetch_min(slot, own);
                        }
                        break;
                    }
                    probes += 1;
                    slot =
                        if probes % NEAR_PROBES == 0 { mix(hash, probes as usize) as usize % slots } else { slot + 1 };
                    if slot == slots {
                        slot = 0;
                    }
                }
                leaders[row] = I::of(slot);
            }
        )?;
        parallel_for!(exec, 0..len, name("read leaders"), read(table), write(leaders), |row| {
            leaders[row] = table[leaders[row]];
        })?;
        Ok(leaders)
    }

    /// Removes duplicate ids within each row: the candidates are the entries, and two are equal if they hold the same
    /// id in the same row. Also returns how the entities divide among the rows.
    pub(crate) fn number_within(&self, exec: &AnyBackend<'_>) -> IdResult<(Numbering<'a, I>, Partition<'a, I>)> {
        let Self { values, parts: Partition { summary, offsets } } = self;
        let leaders = if summary.longest <= SHORT_ROW {
            let mut leaders = I::array("leaders", values.len())?;
            parallel_for!(exec, 0..self.len(), name("find repeats"), read(values, offsets), atomic(leaders), |row| {
                let (start, end) = summary.range_of(offsets, row);
                for at in start..end {
                    leaders[at] = I::of(first_equal(values, start, at));
                }
            })?;
            leaders
        } else {
            let (owners, mut pairs) = (self.parts.owners(exec)?, I::array("pairs", 2 * values.len())?);
            let rows = self.len();
            parallel_for!(exec, 0..values.len(), name("pair with rows"), read(values, owners), write(pairs), |at| {
                pairs[2 * at] = owners[at];
                pairs[2 * at + 1] = I::of(rows + values[at].index());
            })?;
            Self::uniform(Ids::of_bits(pairs), 2).leaders(exec, rows)?
        };
        let numbering = Numbering::rank(exec, leaders)?;
        let (ids, count, mut sizes) = (&numbering.ids, numbering.len(), I::array("sizes", self.len())?);
        // No row is empty, and a row's first entry is always a new entity. So the first entries' numbers are offsets.
        parallel_for!(exec, 0..self.len(), name("count distinct"), read(ids, offsets), write(sizes), |row| {
            let (start, end) = summary.range_of(offsets, row);
            sizes[row] = I::of(if end < ids.len() { ids[end].index() } else { count } - ids[start].index());
        })?;
        Ok((numbering, Partition::of_sizes(exec, &sizes)?))
    }

    /// Returns the rows without repeated ids. The first occurrence of each id stays.
    pub(crate) fn distinct(&self, exec: &AnyBackend<'_>) -> IdResult<Self> {
        let Self { values, parts: Partition { summary, offsets } } = self;
        if summary.longest <= SHORT_ROW && !has_repeats(exec, values, *summary, offsets)? {
            return Ok(self.clone());
        }
        let (numbering, parts) = self.number_within(exec)?;
        Ok(Self::uniform(values.clone(), 1).select(exec, &numbering.representatives)?.cut(parts))
    }
}

/// Returns the first position from `start` on that holds the same id as position `at`.
#[kernel]
fn first_equal<I: KernelId>(values: View<I, 1>, start: usize, at: usize) -> usize {
    let mut first = start;
    while values[first] != values[at] {
        first += 1;
    }
    first
}

fn has_repeats<I: Id>(
    exec: &AnyBackend<'_>,
    values: &DualSlice<I, 1>,
    summary: RowSummary,
    offsets: &DualSlice<I, 1>,
) -> Result<bool> {
    parallel_reduce!(exec, 0..summary.rows, Any, name("look for repeats"), read(values, offsets), |row| {
        let ((start, end), mut repeats) = (summary.range_of(offsets, row), false);
        for at in start + 1..end {
            repeats |= first_equal(values, start, at) < at;
        }
        repeats
    })
}
