//! Mapped host memory that a reduction's kernel writes its result to, so that no copy follows the launch.

use super::driver::{Driver, Mapped};
use crate::device::DevicePtr;
use crate::error::Result;
use parking_lot::Mutex;

/// The size of a [`ResultSlot`].
pub(crate) const RESULT_BYTES: usize = 4096;

/// Pinning is slow, so slots are made this many at a time.
const GROWTH: usize = 16;

/// The slots that nobody holds.
#[derive(Default)]
pub(super) struct ResultPool(Mutex<Vec<Mapped>>);

impl ResultPool {
    pub(super) fn take(&self, driver: &dyn Driver) -> Result<ResultSlot<'_>> {
        let mut free = self.0.lock();
        if let Some(memory) = free.pop() {
            return Ok(ResultSlot { pool: self, memory });
        }
        let memory = driver.allocate_mapped(GROWTH * RESULT_BYTES)?;
        // SAFETY: all of this lies in the new allocation, which nobody else knows of.
        unsafe {
            memory.host.write_bytes(0, GROWTH * RESULT_BYTES);
            free.extend((1..GROWTH).map(|slot| memory.at(slot * RESULT_BYTES)));
        }
        Ok(ResultSlot { pool: self, memory })
    }
}

/// [`RESULT_BYTES`] bytes, aligned for any element. Dropping it before its kernel has run is harmless: the next
/// holder's kernel comes later in the stream.
pub(crate) struct ResultSlot<'a> {
    pool: &'a ResultPool,
    memory: Mapped,
}

impl ResultSlot<'_> {
    /// Where a kernel finds the slot.
    pub(crate) fn address(&self) -> DevicePtr {
        self.memory.device
    }

    /// # Safety
    ///
    /// The device has been waited for since the last launch that writes the slot.
    pub(crate) unsafe fn bytes(&self) -> &[u8] {
        // SAFETY: the bytes were initialised when the pool grew, and by the caller's promise nothing writes them.
        unsafe { std::slice::from_raw_parts(self.memory.host.as_ptr(), RESULT_BYTES) }
    }
}

impl Drop for ResultSlot<'_> {
    fn drop(&mut self) {
        self.pool.0.lock().push(self.memory);
    }
}
