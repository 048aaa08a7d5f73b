//! Device memory in stream order, from the driver's pool or, if it has none, from lists of freed blocks.
//!
//! A block goes to the list of the stream that freed it, and only that stream takes it again. So its next use follows
//! its last, and a free waits only when the lists have grown too long.

use super::Gpu;
use super::driver::Driver;
use crate::device::{ALIGNMENT, Device, DevicePtr};
use crate::error::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

/// One stream's freed blocks, by size.
#[derive(Default)]
pub(super) struct FreeLists(Mutex<BTreeMap<usize, Vec<DevicePtr>>>);

/// The size of the block that serves `bytes`. Similar sizes share one, which wastes at most an eighth, or 2 MiB.
fn block_size(bytes: usize) -> usize {
    bytes.max(1).next_multiple_of(((1 << bytes.max(1).ilog2()) / 8).clamp(ALIGNMENT, 2 << 20))
}

/// An atomic on a narrow cell touches the whole 32-bit word around it.
pub(super) fn padded(bytes: usize) -> usize {
    bytes.max(1).next_multiple_of(4)
}

/// Memory that a stream keeps for good.
pub(super) fn allocate_zeroed(driver: &dyn Driver, bytes: usize) -> Result<DevicePtr> {
    let memory = driver.allocate(bytes)?;
    // SAFETY: the allocation has this size, and nobody else knows of it.
    unsafe { driver.zero(memory, bytes) }.map(|()| memory)
}

impl Gpu {
    /// [`Device::allocate`], with no promise about the contents.
    pub(super) fn reserve(&self, bytes: usize) -> Result<DevicePtr> {
        let total = self.card.properties.memory_bytes;
        let full =
            || Error::new(ErrorKind::OutOfMemory, format!("{self} has no room for {bytes} of its {total} bytes"));
        if bytes > total {
            return Err(full());
        }
        self.with_room(|| self.take(bytes)).map_err(|error| if error.is_full() { full() } else { error })
    }

    /// Tries `work` again if the card was full, since freed memory that is still held may be all that is in the way.
    pub(crate) fn with_room<T>(&self, work: impl Fn() -> Result<T>) -> Result<T> {
        match work() {
            // A failed attempt can leave the pool holding what it had gathered, which other processes could use.
            Err(error) if error.is_full() => self.trim().and_then(|()| work()).inspect_err(|_| _ = self.driver.trim()),
            outcome => outcome,
        }
    }

    /// Waits for the card's streams, and hands all freed memory back to the system.
    pub(crate) fn trim(&self) -> Result<()> {
        self.card.streams.iter().filter_map(OnceLock::get).try_for_each(Self::empty_lists)?;
        self.driver.trim()
    }

    fn take(&self, bytes: usize) -> Result<DevicePtr> {
        if self.card.properties.has_pool {
            return self.driver.allocate(padded(bytes));
        }
        let size = block_size(bytes);
        let freed = self.freed.0.lock().get_mut(&size).and_then(Vec::pop);
        freed
            .inspect(|_| _ = self.card.listed_bytes.fetch_sub(size, Relaxed))
            .map_or_else(|| self.driver.allocate(size), Ok)
    }

    /// # Safety
    ///
    /// As [`Device::free`].
    pub(super) unsafe fn release(&self, memory: DevicePtr, bytes: usize) -> Result<()> {
        if self.card.properties.has_pool {
            // SAFETY: the caller's promise.
            return unsafe { self.driver.free(memory) };
        }
        let size = block_size(bytes);
        let listed = self.card.listed_bytes.fetch_add(size, Relaxed) + size;
        self.freed.0.lock().entry(size).or_default().push(memory);
        if listed as u64 > self.card.properties.pool_reserve() { self.trim() } else { Ok(()) }
    }

    /// Waits for this stream, and hands its freed blocks back to the driver.
    fn empty_lists(&self) -> Result<()> {
        let lists = std::mem::take(&mut *self.freed.0.lock());
        self.wait()?;
        for (size, blocks) in lists {
            self.card.listed_bytes.fetch_sub(size * blocks.len(), Relaxed);
            // SAFETY: each came from the driver, and the work that used it has ended.
            blocks.into_iter().try_for_each(|memory| unsafe { self.driver.free(memory) })?;
        }
        Ok(())
    }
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
