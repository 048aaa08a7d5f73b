//! The unit of every copy: a strided block of bytes, like an MPI subarray.
//!
//! A block is made of *runs*: contiguous pieces of equal length. Its *packed* bytes are those runs one after another,
//! as they lie in a staging buffer.

use crate::range::{MAX_RANK, Region};
use smallvec::SmallVec;
use std::ops::Range;

/// Runs of bytes in a buffer, whose starts form a regular grid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StridedBytes {
    /// Where the first run starts.
    pub(crate) offset: usize,
    /// The length of each run.
    pub(crate) run: usize,
    /// The count and byte stride of each axis of the grid, fastest first. Empty for a single run.
    pub(crate) grid: SmallVec<[(usize, usize); MAX_RANK]>,
}

impl StridedBytes {
    pub(crate) fn contiguous(offset: usize, bytes: usize) -> Self {
        Self { offset, run: bytes, grid: SmallVec::new() }
    }

    /// The bytes of the box `cells`, in the order of `axes`. That lists each axis and its stride in cells, fastest
    /// first.
    pub(crate) fn strided(cells: &Region, axes: impl Iterator<Item = (usize, usize)>, cell_bytes: usize) -> Self {
        let mut block = Self::contiguous(0, cell_bytes);
        for (axis, stride) in axes {
            let (count, stride) = (cells.shape()[axis], stride * cell_bytes);
            block.offset += cells.start[axis] * stride;
            match block.grid.last_mut() {
                _ if count == 1 => {}
                None if block.run == stride => block.run *= count,
                Some((inner, step)) if *inner * *step == stride => *inner *= count,
                _ => block.grid.push((count, stride)),
            }
        }
        block
    }

    pub(crate) fn bytes(&self) -> usize {
        self.grid.iter().map(|(count, _)| count).product::<usize>() * self.run
    }

    /// Calls `visit(offset in the buffer, length)`, in order, for each piece of the buffer that holds the range
    /// `packed` of the block's packed bytes.
    #[inline]
    pub(crate) fn for_each_run(&self, packed: Range<usize>, mut visit: impl FnMut(usize, usize)) {
        if packed.is_empty() {
            return;
        }
        let (mut rest, mut skip, mut left) = (packed.start / self.run, packed.start % self.run, packed.len());
        let (mut index, mut start) = ([0; MAX_RANK], self.offset);
        for (index, &(count, stride)) in index.iter_mut().zip(&self.grid) {
            (*index, rest) = (rest % count, rest / count);
            start += *index * stride;
        }
        let (row_len, step) = self.grid.first().copied().unwrap_or((1, 0));
        while left > 0 {
            // A tight loop over whole runs keeps many cache misses in flight.
            let whole = if skip == 0 { (left / self.run).min(row_len - index[0]).saturating_sub(1) } else { 0 };
            (0..whole).for_each(|run| visit(start + run * step, self.run));
            (index[0], start, left) = (index[0] + whole, start + whole * step, left - whole * self.run);

            let len = left.min(self.run - skip);
            visit(start + skip, len);
            (left, skip) = (left - len, 0);
            for (index, &(count, stride)) in index.iter_mut().zip(&self.grid) {
                (*index, start) = (*index + 1, start + stride);
                if *index < count {
                    break;
                }
                (*index, start) = (0, start - count * stride);
            }
        }
    }

    /// Copies between two host buffers.
    ///
    /// # Safety
    ///
    /// The blocks hold equally many bytes, lie in their buffers and do not overlap. No other thread writes the
    /// source bytes or touches the target bytes meanwhile.
    pub(crate) unsafe fn copy((source, from): (*const u8, &Self), (target, to): (*mut u8, &Self)) {
        let mut done = 0;
        from.for_each_run(0..from.bytes(), |mut at, len| {
            to.for_each_run(done..done + len, |to_at, len| {
                // SAFETY: both pieces lie in their blocks, for which the caller vouches.
                unsafe { std::ptr::copy_nonoverlapping(source.add(at), target.add(to_at), len) };
                at += len;
            });
            done += len;
        });
    }
}
