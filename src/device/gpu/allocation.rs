//! Allocating and freeing device memory in stream order, through the [free lists](super::memory).

use super::card::GpuStream;
use super::driver::Properties;
use super::memory::block_size;
use crate::device::{Device, DevicePtr};
use crate::error::{Error, ErrorKind, Result};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// This process's position among those of its job on the machine, and their number.
static PROCESSES: [AtomicUsize; 2] = [AtomicUsize::new(0), AtomicUsize::new(1)];

pub(crate) fn note_processes_on_machine(position: usize, count: usize) {
    PROCESSES.iter().zip([position, count]).for_each(|(known, number)| known.store(number, Relaxed));
}

/// How many processes use a card. They take the cards in turn, so one that has chosen another may have all for company.
fn sharers([position, processes]: [usize; 2], ordinal: usize, cards: usize) -> usize {
    if position % cards == ordinal { processes.div_ceil(cards) } else { processes }
}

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

    /// How much freed memory is kept for reuse at most. The ranks on a card keep half of it together, and leave the rest to other programs.
    pub(crate) fn most_kept_bytes(&self) -> usize {
        let Properties { memory_bytes, ordinal, cards, .. } = self.card.properties;
        memory_bytes / 2 / sharers(PROCESSES.each_ref().map(|number| number.load(Relaxed)), ordinal, cards)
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

#[cfg(test)]
mod tests {
    use super::sharers;

    #[test]
    fn ranks_that_may_be_on_one_card_share_what_is_kept() {
        assert_eq!(
            [sharers([0, 1], 3, 8), sharers([3, 4], 0, 1), sharers([5, 8], 1, 4), sharers([5, 8], 0, 4)],
            [1, 4, 2, 8]
        );
    }
}
