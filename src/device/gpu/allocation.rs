//! Allocating and freeing device memory in stream order, through the [free lists](super::memory).

use super::card::GpuStream;
use super::memory::block_size;
use crate::device::{Device, DevicePtr};
use crate::error::{Error, ErrorKind, Result};
use std::sync::OnceLock;

impl GpuStream {
    /// [`Device::allocate`], without zeroing the memory.
    pub(super) fn allocate_uninitialised(&self, bytes: usize) -> Result<DevicePtr> {
        let total = self.card.properties.memory_bytes;
        let full =
            || Error::new(ErrorKind::OutOfMemory, format!("{self} has no room for {bytes} of its {total} bytes"));
        if bytes > total {
            return Err(full());
        }
        self.with_room(|| self.take(block_size(bytes)))
            .map_err(|error| if error.is_out_of_memory() { full() } else { error })
    }

    /// Runs `work`. If the card is out of memory, hands all freed memory back to the driver and runs `work` once more.
    pub(crate) fn with_room<T>(&self, work: impl Fn() -> Result<T>) -> Result<T> {
        match work() {
            Err(error) if error.is_out_of_memory() => self.trim().and_then(|()| work()),
            outcome => outcome,
        }
    }

    /// Waits for the card's streams, and hands all freed memory back to the system.
    pub(crate) fn trim(&self) -> Result<()> {
        self.card.streams.iter().filter_map(OnceLock::get).try_for_each(Self::empty_lists)
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        self.card.properties.memory_bytes
    }

    /// How much freed memory is kept for reuse at most. The rest of the card stays available to other programs.
    pub(crate) fn most_kept_bytes(&self) -> usize {
        self.card.properties.memory_bytes / 2
    }

    fn take(&self, size: usize) -> Result<DevicePtr> {
        let freed = self.freed.0.lock().get_mut(&size).and_then(Vec::pop);
        if freed.is_none() && self.card.usage.lock().is_hoarding(size) {
            self.trim()?;
        }
        let memory = freed.map_or_else(|| self.driver.allocate(size), Ok)?;
        self.card.usage.lock().take(size, freed.is_some());
        Ok(memory)
    }

    /// # Safety
    ///
    /// As [`Device::free`].
    pub(super) unsafe fn release(&self, memory: DevicePtr, bytes: usize) -> Result<()> {
        let size = block_size(bytes);
        let kept = self.card.usage.lock().keep(size);
        self.freed.0.lock().entry(size).or_default().push(memory);
        if kept > self.most_kept_bytes() { self.trim() } else { Ok(()) }
    }

    /// Waits for this stream, and hands its freed blocks back to the driver.
    fn empty_lists(&self) -> Result<()> {
        let lists = std::mem::take(&mut *self.freed.0.lock());
        self.wait()?;
        for (size, blocks) in lists {
            self.card.usage.lock().kept -= size * blocks.len();
            // SAFETY: each came from the driver, and the work that used it has ended.
            blocks.into_iter().try_for_each(|memory| unsafe { self.driver.free(memory) })?;
        }
        Ok(())
    }
}
