//! How the queue of a fused executor holds on to a view.
//!
//! A queue *claims* the storage of each view that its loops use. Until it has run them and released the claim, anyone
//! else who locks that storage flushes the queue first: see `Storage::lock`.

use super::{ErasedSlice, Regions};
use crate::device::Taint;
use crate::device::queues::LoopQueue;
use crate::exec::AccessMode;
use crate::range::Region;
use std::sync::Arc;

/// What a view needs before a loop can be queued on it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Readiness {
    /// Nothing. This is its first cell where the loop runs.
    Ready(*mut u8),
    /// Only memory: the loop's side has no mirror yet.
    Unallocated,
    NeedsTransfer,
}

impl ErasedSlice {
    /// Claims the storage, for a loop that needs the storage boxes which `wanted` appends, and sets `is_tainted` if any cell
    /// has a taint. It fails with the queue that has it already, if that is another.
    pub(crate) fn claim(
        &self,
        queue: &Arc<dyn LoopQueue>,
        mode: AccessMode,
        is_tainted: &mut bool,
        wanted: impl FnOnce(&mut Regions),
    ) -> Result<Readiness, Arc<dyn LoopQueue>> {
        let mut mirrors = self.storage.lock_without_flush();
        let owner = mirrors.state.queue.get_or_insert_with(|| Arc::clone(queue));
        if !Arc::ptr_eq(owner, queue) {
            return Err(Arc::clone(owner));
        }
        *is_tainted |= !mirrors.state.tainted.is_empty();
        let (stale, mut cells) = (mirrors.coherence().newest_on(mode.side().other()), Regions::new());
        if !stale.is_empty() {
            wanted(&mut cells);
        }
        if stale.overlaps(&cells) || mirrors.needs_compacting() {
            return Ok(Readiness::NeedsTransfer);
        }
        if !mirrors.has_mirror(mode.side()) {
            return Ok(Readiness::Unallocated);
        }
        // The transfer then meets the error again.
        Ok(mirrors
            .mirror_for(mode)
            .map_or(Readiness::NeedsTransfer, |mirror| Readiness::Ready(self.first_cell_in(mirror))))
    }

    /// The half of [`Self::record_write`] that is done when a loop is queued.
    pub(crate) fn mark_newest(&self, mode: AccessMode, cells: &[Region]) {
        self.mark_newest_locked(&mut self.storage.lock_without_flush(), mode, cells);
    }

    /// The other half, once the loop has run or is on its stream.
    pub(crate) fn record_run(&self, mode: AccessMode, cells: &[Region], taint: &Taint) {
        let mut mirrors = self.storage.lock_without_flush();
        mirrors.record_stream_use(mode);
        mirrors.state.tainted.write(cells, taint);
    }

    /// For a view that only its queue holds, and whose last loop is on the stream.
    pub(crate) fn free_device_mirror(&self) {
        self.storage.lock_without_flush().free_device_mirror();
    }

    pub(crate) fn release_claim(&self) {
        let _claim = self.storage.lock_without_flush().state.queue.take();
    }

    /// The number of slices of this storage, the view itself included.
    pub(crate) fn holders(&self) -> usize {
        Arc::strong_count(&self.storage)
    }

    /// The size of one whole mirror.
    pub(crate) fn storage_bytes(&self) -> usize {
        self.storage.bytes()
    }

    /// Whether both name the same cells by the same indices.
    #[inline]
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage) && self.placement == other.placement
    }

    /// Appends all that decides how its indices map to storage boxes.
    pub(crate) fn write_key(&self, key: &mut Vec<u64>) {
        self.placement.write_key(key);
        key.extend(self.storage.shape.extents.map(|extent| extent as u64));
    }
}
