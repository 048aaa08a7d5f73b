//! Mapped host memory that a reduction's kernel writes its result to, so that no copy follows the launch.
//!
//! Each 64-bit word holds 32 bits of the result under a tag made from the launch's ticket. A word crosses the bus whole,
//! so the host can tell that the result has arrived, and the kernel needs neither a flag nor a fence.
//! `dv::deliver` in `compiler/kernels/block.h` is the other half.

use super::driver::{Driver, MappedMemory};
use crate::device::DevicePtr;
use crate::error::Result;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

/// The size of the largest result.
pub(crate) const RESULT_BYTES: usize = 4096;

const SLOT_BYTES: usize = 2 * RESULT_BYTES;

/// Allocating pinned memory is slow, so slots are allocated this many at a time.
const GROWTH: usize = 16;

/// The result slots that are not in use.
#[derive(Default)]
pub(super) struct ResultPool(Mutex<Vec<MappedMemory>>);

impl ResultPool {
    pub(super) fn take(&self, driver: &dyn Driver, bytes: usize) -> Result<ResultSlot<'_>> {
        assert!(bytes <= RESULT_BYTES);
        let mut free = self.0.lock();
        if free.is_empty() {
            let memory = driver.allocate_mapped(GROWTH * SLOT_BYTES)?;
            // SAFETY: all of this lies in the new allocation, which nobody else knows of.
            unsafe {
                memory.host.write_bytes(0, GROWTH * SLOT_BYTES);
                free.extend((0..GROWTH).map(|slot| memory.at(slot * SLOT_BYTES)));
            }
        }
        // C++ gives an empty struct one byte.
        let len = bytes.div_ceil(4).max(1);
        let slot = ResultSlot { pool: self, memory: free.pop().expect("the pool has grown"), len };
        // Tags repeat after 2³¹ launches, so an old result must not stay in the slot.
        slot.words().iter().for_each(|word| word.store(0, Ordering::Relaxed));
        Ok(slot)
    }
}

/// Room for one result. It may be dropped before its kernel has run, since the slot's next user waits for another tag.
pub(crate) struct ResultSlot<'a> {
    pool: &'a ResultPool,
    memory: MappedMemory,
    len: usize,
}

impl ResultSlot<'_> {
    /// Where a kernel finds the slot.
    pub(crate) fn address(&self) -> DevicePtr {
        self.memory.device
    }

    fn words(&self) -> &[AtomicU64] {
        // SAFETY: the words are aligned, were initialised when the pool grew, and are only ever written whole.
        unsafe { std::slice::from_raw_parts(self.memory.host.cast().as_ptr(), self.len) }
    }

    pub(super) fn has_result_of(&self, ticket: u64) -> bool {
        let tag = (ticket | 1 << 31) as u32;
        self.words().iter().all(|word| (word.load(Ordering::Acquire) >> 32) as u32 == tag)
    }

    /// Passes the result's bytes to `read`. The result must have arrived.
    pub(crate) fn read<T>(&self, read: impl FnOnce(&[u8]) -> T) -> T {
        let mut parts = [[0; 4]; RESULT_BYTES / 4];
        for (part, word) in parts.iter_mut().zip(self.words()) {
            *part = (word.load(Ordering::Acquire) as u32).to_le_bytes();
        }
        read(parts[..self.len].as_flattened())
    }
}

impl Drop for ResultSlot<'_> {
    fn drop(&mut self) {
        self.pool.0.lock().push(self.memory);
    }
}
