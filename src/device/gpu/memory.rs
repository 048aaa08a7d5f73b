//! Free lists, for a driver that has no stream-ordered memory pool.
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
    fn a_block_holds_its_bytes_and_little_more() {
        for bytes in (0..40).flat_map(|bits| [(1 << bits) - 1, 1 << bits, (1 << bits) + 1, 3 << bits]) {
            let waste = block_size(bytes) - bytes;
            assert!(block_size(bytes) >= padded(bytes) && waste <= (bytes / 8).clamp(ALIGNMENT, 2 << 20), "{bytes}");
        }
    }
}
