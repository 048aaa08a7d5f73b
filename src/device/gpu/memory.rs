//! Free lists of device memory. The drivers' own pools are not used, since their memory cannot be shared with other processes.
//!
//! A freed allocation goes to the list of the stream that freed it, and only that stream reuses it. Its next use is
//! therefore queued after its last, so a free need not wait. It waits only when the lists have grown too large.

use super::driver::Driver;
use crate::device::{ALIGNMENT, DevicePtr};
use crate::error::Result;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// One stream's freed allocations, by size.
#[derive(Default)]
pub(super) struct FreeLists(pub(super) Mutex<FxHashMap<usize, Vec<DevicePtr>>>);

/// The bytes in one card's blocks.
#[derive(Default)]
pub(super) struct Usage {
    in_use: usize,
    most_in_use: usize,
    /// Those in all streams' free lists.
    pub(super) kept: usize,
}

impl Usage {
    pub(super) fn take(&mut self, size: usize, was_kept: bool) {
        self.kept -= if was_kept { size } else { 0 };
        self.in_use += size;
        self.most_in_use = self.most_in_use.max(self.in_use);
    }

    /// Returns all that is now kept.
    pub(super) fn keep(&mut self, size: usize) -> usize {
        (self.in_use, self.kept) = (self.in_use - size, self.kept + size);
        self.kept
    }

    /// Whether the lists should be emptied before a new block is allocated. Views that keep growing leave blocks behind that
    /// fit no later request.
    pub(super) fn is_hoarding(&self, size: usize) -> bool {
        const HARMLESS_BYTES: usize = 256 << 20;
        self.kept > HARMLESS_BYTES && self.in_use + self.kept + size > 2 * self.most_in_use.max(self.in_use + size)
    }
}

/// Rounds a request up to a size class, so that similar requests can reuse each other's memory. That wastes at most an
/// eighth, and at most 2 MiB.
pub(super) fn block_size(bytes: usize) -> usize {
    bytes.max(1).next_multiple_of(((1 << bytes.max(1).ilog2()) / 8).clamp(ALIGNMENT, 2 << 20))
}

/// Rounds a size up to whole 32-bit words, since an atomic on a narrower cell touches the whole word around it.
pub(super) fn padded(bytes: usize) -> usize {
    bytes.max(1).next_multiple_of(4)
}

/// Allocates zeroed memory that is never freed.
pub(super) fn allocate_zeroed(driver: &dyn Driver, bytes: usize) -> Result<DevicePtr> {
    let memory = driver.allocate(bytes)?;
    // SAFETY: the allocation has this size, and nobody else knows of it.
    unsafe { driver.zero(memory, bytes) }.map(|()| memory)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_growing_view_leaves_little_behind_and_two_sizes_in_turn_are_both_kept() {
        const GIB: usize = 1 << 30;
        let hoards_after = |sizes: &[usize], next: usize| {
            let mut usage = Usage::default();
            sizes.iter().for_each(|&size| _ = (usage.take(size, false), usage.keep(size)));
            usage.is_hoarding(next)
        };
        assert!(!hoards_after(&[10 * GIB], 11 * GIB) && hoards_after(&[10 * GIB, 11 * GIB], 12 * GIB));
    }

    #[test]
    fn a_block_holds_its_bytes_and_little_more() {
        for bytes in (0..40).flat_map(|bits| [(1 << bits) - 1, 1 << bits, (1 << bits) + 1, 3 << bits]) {
            let waste = block_size(bytes) - bytes;
            assert!(block_size(bytes) >= padded(bytes) && waste <= (bytes / 8).clamp(ALIGNMENT, 2 << 20), "{bytes}");
        }
    }
}
