//! The memory of the two mirrors.

use crate::coherence::StreamOrder;
use crate::device::queues::{free_dropped_for, making_room};
use crate::device::{ALIGNMENT, Device, DevicePtr, MAX_STREAMS, has_second_stream};
use crate::element::Element;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::HostThreads;
use crate::pool::WorkerPool;
use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::mem::ManuallyDrop;

/// Initialised host memory.
pub(crate) struct HostBuffer {
    pub(crate) cells: *mut u8,
    /// `None` if the memory is another's.
    allocation: Option<(*mut u8, Layout)>,
}

// SAFETY: the memory holds `Element`s, which are `Send` and `Sync`.
unsafe impl Send for HostBuffer {}

impl HostBuffer {
    pub(crate) fn zeroed(bytes: usize) -> Result<Self> {
        free_dropped_for(bytes);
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
        Ok(Self {
            cells: allocation.0.map_addr(|address| address.next_multiple_of(ALIGNMENT)),
            allocation: Some(allocation),
        })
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
        free_dropped_for(size_of_val(&*cells));
        let mut cells = ManuallyDrop::new(cells);
        let layout = Layout::array::<T>(cells.capacity()).expect("a `Vec` holds a valid allocation");
        let start = cells.as_mut_ptr().cast();
        Self { cells: start, allocation: Some((start, layout)) }
    }

    pub(super) fn foreign(cells: *mut u8) -> Self {
        Self { cells, allocation: None }
    }

    pub(super) fn is_foreign(&self) -> bool {
        self.allocation.is_none()
    }

    /// The inverse of [`from_vec`](Self::from_vec), if a `Vec` could have made this allocation.
    ///
    /// # Safety
    ///
    /// The buffer holds `len` cells of `T`.
    pub(crate) unsafe fn into_vec<T: Element>(self, len: usize) -> Result<Vec<T>, Self> {
        let Some((start, layout)) = self.allocation else { return Err(self) };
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
        if let Some((start, layout)) = self.allocation.filter(|(_, layout)| layout.size() > 0) {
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
    owner: Owner,
    order: StreamOrder,
}

enum Owner {
    /// The size of the allocation.
    Library(usize),
    /// The address of the owner's stream.
    Foreign(usize),
}

impl DeviceBuffer {
    pub(crate) fn zeroed(device: &'static dyn Device, bytes: usize) -> Result<Self> {
        let bytes = bytes.max(1);
        let cells = making_room(|| device.allocate(bytes))?;
        Ok(Self { device, cells, owner: Owner::Library(bytes), order: StreamOrder::after(device.stream_number()) })
    }

    /// # Safety
    ///
    /// As [`Self::set_owners_stream`].
    pub(super) unsafe fn foreign(device: &'static dyn Device, cells: DevicePtr, stream: *mut c_void) -> Self {
        Self {
            device,
            cells,
            owner: Owner::Foreign(stream.expose_provenance()),
            order: StreamOrder::after(device.stream_number()),
        }
    }

    pub(super) fn is_foreign(&self) -> bool {
        matches!(self.owner, Owner::Foreign(_))
    }

    /// # Safety
    ///
    /// On a GPU it is a stream of that card, or the vendor's name for a default stream. It lives until it is replaced.
    pub(super) unsafe fn set_owners_stream(&mut self, stream: *mut c_void) {
        if let Owner::Foreign(address) = &mut self.owner {
            *address = stream.expose_provenance();
        }
    }

    /// For foreign memory on a GPU, makes the owner's stream wait for all our work on it, or else our streams for the owner's.
    pub(super) fn order_with_owner(&mut self, owner_is_next: bool) -> Result<()> {
        let (Owner::Foreign(address), Some(gpu)) = (&self.owner, self.device.gpu()) else { return Ok(()) };
        let (theirs, ours) = (std::ptr::with_exposed_provenance_mut(*address), gpu.stream());
        self.wait_for_other_streams(true)?;
        // SAFETY: whoever named the owner's stream has vouched for it, and ours is never destroyed.
        unsafe { if owner_is_next { gpu.order_streams(ours, theirs) } else { gpu.order_streams(theirs, ours) } }?;
        self.record(gpu, !owner_is_next);
        Ok(())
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
            match self.owner {
                // SAFETY: this is the allocation made in `zeroed`. Work is queued on it only while its view is borrowed,
                // and this stream now waits for all of that work.
                Owner::Library(bytes) => unsafe { self.device.free(self.cells, bytes) },
                // The owner may reuse the memory at once, on any stream.
                Owner::Foreign(_) => _ = self.device.wait(),
            }
        }
    }
}
