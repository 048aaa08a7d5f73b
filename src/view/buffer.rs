//! The memory of the two mirrors.

use crate::coherence::StreamOrder;
use crate::device::queues::making_room;
use crate::device::{ALIGNMENT, Device, DevicePtr, MAX_STREAMS, has_second_stream};
use crate::element::Element;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::HostThreads;
use crate::pool::WorkerPool;
use std::alloc::{self, Layout};
use std::mem::ManuallyDrop;

/// Initialised host memory.
pub(crate) struct HostBuffer {
    pub(crate) cells: *mut u8,
    allocation: (*mut u8, Layout),
}

// SAFETY: the buffer owns its memory, which holds `Element`s, and those are `Send`.
unsafe impl Send for HostBuffer {}

impl HostBuffer {
    pub(crate) fn zeroed(bytes: usize) -> Result<Self> {
        making_room(|| Self::allocate(bytes))
    }

    fn allocate(bytes: usize) -> Result<Self> {
        // Aligning by hand lets the allocator return untouched pages, so that first touch decides their NUMA node.
        let layout = bytes.checked_add(ALIGNMENT).and_then(|bytes| Layout::from_size_align(bytes, 1).ok());
        // SAFETY: the size is not zero.
        let allocation = layout.map(|layout| (unsafe { alloc::alloc_zeroed(layout) }, layout));
        let allocation = allocation.filter(|(start, _)| !start.is_null()).ok_or_else(|| host_is_full(bytes))?;
        #[cfg(target_os = "linux")]
        ask_for_huge_pages(allocation.0, bytes);
        Ok(Self { cells: allocation.0.map_addr(|address| address.next_multiple_of(ALIGNMENT)), allocation })
    }

    /// [`zeroed`](Self::zeroed), for a buffer that one thread is about to fill. A page lies on the NUMA node that
    /// touches it first, so each worker first touches the share that it will get in a loop.
    pub(crate) fn spread_over_threads(bytes: usize) -> Result<Self> {
        const PAGE: usize = 4096;
        const MIN_PARALLEL_BYTES: usize = 4 << 20;
        let buffer = Self::zeroed(bytes)?;
        if let Some(pool) = (bytes >= MIN_PARALLEL_BYTES).then(WorkerPool::largest).flatten() {
            let (start, share) = (buffer.cells.expose_provenance(), bytes / pool.size());
            let touch = |thread: usize| {
                for offset in (thread * share..(thread + 1) * share).step_by(PAGE) {
                    // SAFETY: the byte is in the new buffer, and in this thread's share alone.
                    unsafe { std::ptr::with_exposed_provenance_mut::<u8>(start + offset).write_volatile(0) };
                }
            };
            HostThreads::Workers(&pool).for_each(pool.size(), touch);
        }
        Ok(buffer)
    }

    pub(crate) fn from_vec<T: Element>(cells: Vec<T>) -> Self {
        let mut cells = ManuallyDrop::new(cells);
        let layout = Layout::array::<T>(cells.capacity()).expect("a `Vec` holds a valid allocation");
        let start = cells.as_mut_ptr().cast();
        Self { cells: start, allocation: (start, layout) }
    }

    /// The inverse of [`from_vec`](Self::from_vec), if a `Vec` could have made this allocation.
    ///
    /// # Safety
    ///
    /// The buffer holds `len` cells of `T`.
    pub(crate) unsafe fn into_vec<T: Element>(self, len: usize) -> Result<Vec<T>, Self> {
        let (start, layout) = self.allocation;
        let capacity = layout.size() / size_of::<T>();
        if self.cells != start || Layout::array::<T>(capacity) != Ok(layout) {
            return Err(self);
        }
        std::mem::forget(self);
        // SAFETY: the global allocator gave `start` for an array of `capacity` cells, and the caller vouches for `len`.
        Ok(unsafe { Vec::from_raw_parts(start.cast(), len, capacity) })
    }
}

/// Page faults on small pages cost more than a light loop over them. Many systems give huge pages only when asked.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(start: *mut u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let before = start.align_offset(HUGE_PAGE);
    let whole = bytes.saturating_sub(before) / HUGE_PAGE * HUGE_PAGE;
    if whole > 0 {
        // SAFETY: the pages lie within the caller's allocation, and this advice changes none of their contents.
        unsafe { libc::madvise(start.add(before).cast(), whole, libc::MADV_HUGEPAGE) };
    }
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        let (start, layout) = self.allocation;
        if layout.size() > 0 {
            // SAFETY: the global allocator gave this pointer for this layout, to `zeroed` or to a `Vec`.
            unsafe { alloc::dealloc(start, layout) };
        }
    }
}

pub(crate) fn host_is_full(bytes: usize) -> Error {
    Error::new(ErrorKind::OutOfMemory, format!("the host has no room for {bytes} bytes"))
}

/// Initialised device memory.
pub(crate) struct DeviceBuffer {
    /// The device and stream that used the buffer last.
    pub(crate) device: &'static dyn Device,
    pub(crate) cells: DevicePtr,
    bytes: usize,
    order: StreamOrder,
}

impl DeviceBuffer {
    pub(crate) fn zeroed(device: &'static dyn Device, bytes: usize) -> Result<Self> {
        let bytes = bytes.max(1);
        let cells = making_room(|| device.allocate(bytes))?;
        Ok(Self { device, cells, bytes, order: StreamOrder::after(device.stream_number()) })
    }

    /// Makes the stream of [`device`](Self::device) wait for the work on other streams that this read or write would
    /// race with.
    #[inline]
    pub(crate) fn wait_for_other_streams(&mut self, writes: bool) -> Result<()> {
        if has_second_stream() {
            let stream = self.device.stream_number();
            let others = self.order.must_wait_for(stream, writes);
            (0..MAX_STREAMS)
                .filter(|other| others >> other & 1 != 0)
                .try_for_each(|other| self.device.follow(other))?;
            self.order.record_wait(stream, others);
        }
        Ok(())
    }

    /// Records that work on the buffer has been queued on this device's stream.
    #[inline]
    pub(crate) fn record(&mut self, device: &dyn Device, writes: bool) {
        if has_second_stream() {
            self.order.record(device.stream_number(), writes);
        }
    }
}

impl Drop for DeviceBuffer {
    fn drop(&mut self) {
        // This fails only once the context is lost, and leaking is then the safe thing.
        if self.wait_for_other_streams(true).is_ok() {
            // SAFETY: this is the allocation made in `zeroed`. Work is queued on it only while its view is borrowed,
            // and this stream now waits for all of that work.
            unsafe { self.device.free(self.cells, self.bytes) };
        }
    }
}
