//! The arguments of `compiler/kernels/copy.cpp`, the kernel that copies between two strided blocks.

use crate::device::{DevicePtr, StridedBytes};
use crate::range::MAX_RANK;
use smallvec::SmallVec;

pub(super) static SOURCE: &str = dualview_compiler::kernels::COPY.text;

/// The most bytes that a thread moves at once.
pub(super) const WIDEST_WORD: usize = 16;

/// The source or the target of a copy: a block's packed bytes, from byte `first` on.
#[derive(Clone, Copy)]
pub(super) struct CopyEnd<'a> {
    start: usize,
    first: usize,
    run: usize,
    grid: &'a [(usize, usize)],
}

impl<'a> CopyEnd<'a> {
    pub(super) fn of(buffer: DevicePtr, block: &'a StridedBytes, first: usize) -> Self {
        Self { start: buffer.0 + block.offset, first, run: block.run, grid: &block.grid }
    }

    pub(super) fn contiguous(start: DevicePtr) -> Self {
        Self { start: start.0, first: 0, run: 0, grid: &[] }
    }

    /// Returns the address of the first byte, if the bytes form a single run.
    pub(super) fn as_contiguous(&self) -> Option<DevicePtr> {
        self.grid.is_empty().then_some(DevicePtr(self.start + self.first))
    }

    /// The bitwise OR of every address, length and stride. Its lowest set bit is the alignment that all runs have.
    fn alignment_bits(&self) -> usize {
        self.grid.iter().fold(self.start | self.first | self.run, |bits, &(_, stride)| bits | stride)
    }

    /// The fields of this end, as the kernel declares them.
    fn words(&self) -> impl Iterator<Item = usize> {
        let axes = (0..MAX_RANK).flat_map(|axis| <[usize; 2]>::from(self.grid.get(axis).copied().unwrap_or((1, 0))));
        [self.start, self.first, self.run, self.grid.len()].into_iter().chain(axes)
    }
}

/// Returns the kernel's packed parameters for a copy of `bytes` bytes, and the number of words that it will move. A word
/// is the widest unit that both ends are aligned to.
pub(super) fn arguments(from: CopyEnd<'_>, to: CopyEnd<'_>, bytes: usize) -> (SmallVec<[u8; 512]>, usize) {
    let word = 1 << (from.alignment_bits() | to.alignment_bits() | bytes | WIDEST_WORD).trailing_zeros();
    let words = [0; 3].into_iter().chain(from.words()).chain(to.words()).chain([bytes, word]);
    (words.flat_map(|word| (word as u64).to_ne_bytes()).collect(), bytes / word)
}
