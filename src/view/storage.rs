//! A view's two mirrors and their state. Every transfer between the mirrors is made here.

use super::buffer::{DeviceBuffer, HostBuffer};
use super::placement::{Placement, StorageShape};
use super::tainted::TaintedCells;
use super::{AutoHistory, Transfers};
use crate::coherence::{Coherence, Side};
use crate::device::gpu::Pinning;
use crate::device::queues::LoopQueue;
use crate::device::{Device, StridedBytes, ViewId};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::AccessMode;
use crate::range::Region;
use crate::trace::{AccessLog, Allocation, Span, Transfer};
use parking_lot::{Mutex, MutexGuard};
use std::sync::Arc;

/// An array. All boxes here list the axes in memory order, slowest first.
pub(super) struct Storage {
    pub(super) id: ViewId,
    pub(super) shape: StorageShape,
    pub(super) cell_bytes: usize,
    bytes: usize,
    state: Mutex<State>,
}

/// A mirror that has not been allocated stands for zeros, so every cell that has been written is newest on the other
/// side.
#[derive(Default)]
pub(super) struct State {
    /// The profiling tools' record of each mirror, indexed by [`Side`]. This and `pinning` are declared before the
    /// mirrors, so that they are dropped first.
    allocations: [Option<Box<Allocation>>; 2],
    pinning: Pinning,
    host: Option<HostBuffer>,
    device: Option<DeviceBuffer>,
    coherence: Coherence,
    pub(super) transfers: Transfers,
    pub(super) tainted: TaintedCells,
    /// `None` until `auto` has seen the view.
    pub(super) history: Option<AutoHistory>,
    pub(super) access_log: AccessLog,
    /// The queue that has claimed the storage. Its loops are marked, but have not run, and their taints are missing.
    pub(super) queue: Option<Arc<dyn LoopQueue>>,
    /// Dropping it tells the owner of a foreign mirror. It is declared after the mirrors, so that their work has ended.
    pub(super) release: Option<Box<dyn Send>>,
}

/// A [`Storage`] whose lock is held.
pub(super) struct LockedStorage<'a> {
    storage: &'a Storage,
    pub(super) state: MutexGuard<'a, State>,
}

impl Storage {
    /// It has no mirror yet.
    pub(super) fn new(id: ViewId, whole: &Placement, cell_bytes: usize) -> Self {
        Self { id, shape: whole.storage_shape(), cell_bytes, bytes: whole.span() * cell_bytes, state: Mutex::default() }
    }

    /// Gives a new storage a host mirror that holds its cells.
    pub(super) fn with_host(self, contents: HostBuffer) -> Self {
        let mut mirrors = self.lock();
        if contents.is_foreign() {
            // Other CUDA code could not copy from an array of which this had pinned a part.
            (mirrors.state.pinning, mirrors.state.host) = (Pinning::Refused, Some(contents));
        } else {
            mirrors.adopt_on_host(contents);
        }
        mirrors.write(Side::Host, &[Region::whole(self.shape.extents)]);
        drop(mirrors);
        self
    }

    /// Gives a new storage a device mirror that holds its cells.
    pub(super) fn with_device(self, contents: DeviceBuffer) -> Self {
        self.lock().state.device = Some(contents);
        self.lock().write(Side::Device, &[Region::whole(self.shape.extents)]);
        self
    }

    /// The gate that all use of the cells and their state passes. It first runs any loops that are queued on them.
    #[inline]
    pub(super) fn lock(&self) -> LockedStorage<'_> {
        let mirrors = self.lock_without_flush();
        if mirrors.state.queue.is_none() { mirrors } else { self.flush(mirrors) }
    }

    #[inline(never)]
    fn flush<'a>(&'a self, mut mirrors: LockedStorage<'a>) -> LockedStorage<'a> {
        while let Some(queue) = mirrors.state.queue.as_ref().filter(|queue| !queue.is_held_by_this_thread()).cloned() {
            // A flush locks the queue first, and then its views.
            drop(mirrors);
            queue.flush();
            drop(queue);
            mirrors = self.lock_without_flush();
        }
        mirrors
    }

    #[inline]
    pub(super) fn lock_without_flush(&self) -> LockedStorage<'_> {
        LockedStorage { storage: self, state: self.state.lock() }
    }

    /// The size of each mirror, gaps included.
    #[inline]
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    fn block(&self, cells: &Region) -> StridedBytes {
        StridedBytes::strided(cells, self.shape.strides.into_iter().enumerate().rev(), self.cell_bytes)
    }
}

impl LockedStorage<'_> {
    /// The device that holds the mirror.
    #[inline]
    pub(super) fn device(&self) -> Option<&'static dyn Device> {
        self.state.device.as_ref().map(|mirror| mirror.device)
    }

    pub(super) fn device_mirror(&mut self) -> Option<&mut DeviceBuffer> {
        self.state.device.as_mut()
    }

    pub(super) fn has_mirror(&self, side: Side) -> bool {
        self.addresses()[side as usize] != 0
    }

    /// Whether [`Self::compact_boxes`] has anything to do.
    #[inline]
    pub(super) fn needs_compacting(&self) -> bool {
        Side::BOTH.into_iter().any(|side| self.coherence().has_too_many_boxes(side))
    }

    /// Whether an access on `side` has nothing to fetch, report or record, whatever its cells.
    #[inline]
    pub(super) fn is_settled_on(&self, side: Side) -> bool {
        let State { coherence, tainted, history, .. } = &*self.state;
        coherence.newest_on(side.other()).is_empty()
            && !coherence.has_too_many_boxes(side)
            && tainted.is_empty()
            && history.is_none()
    }

    #[inline]
    pub(super) fn coherence(&self) -> &Coherence {
        &self.state.coherence
    }

    /// The host mirror, allocated if need be.
    #[inline]
    pub(super) fn on_host(&mut self) -> Result<*mut u8> {
        match &self.state.host {
            Some(mirror) => Ok(mirror.cells),
            None => self.allocate_on_host(),
        }
    }

    #[cold]
    fn allocate_on_host(&mut self) -> Result<*mut u8> {
        Ok(self.adopt_on_host(HostBuffer::zeroed(self.storage.bytes())?))
    }

    /// Allocates the host mirror of a new storage that this thread is about to fill.
    pub(super) fn prepare_to_fill(&mut self) -> Result<*mut u8> {
        debug_assert!(self.state.host.is_none());
        Ok(self.adopt_on_host(HostBuffer::spread_over_threads(self.storage.bytes())?))
    }

    fn adopt_on_host(&mut self, mirror: HostBuffer) -> *mut u8 {
        self.tell_tools(None, mirror.cells.addr());
        self.state.host.insert(mirror).cells
    }

    fn allocate_on(&mut self, device: &'static dyn Device) -> Result<&mut DeviceBuffer> {
        let mirror = DeviceBuffer::zeroed(device, self.storage.bytes())?;
        self.tell_tools(Some(device), mirror.cells.0);
        Ok(self.state.device.insert(mirror))
    }

    fn tell_tools(&mut self, device: Option<&dyn Device>, address: usize) {
        self.state.allocations[usize::from(device.is_some())] =
            Allocation::announce(&self.storage.id, device, address, self.storage.bytes());
    }

    /// The address of each mirror, indexed by [`Side`], or 0 if it is not allocated.
    #[inline]
    fn addresses(&self) -> [usize; 2] {
        let State { host, device, .. } = &*self.state;
        [host.as_ref().map_or(0, |mirror| mirror.cells.addr()), device.as_ref().map_or(0, |mirror| mirror.cells.0)]
    }

    /// The address of the mirror on `device`, allocated if need be. The device's stream first waits for any other whose
    /// work would race with this access. Only an emulated device's address can be dereferenced on the host.
    #[inline]
    pub(super) fn on_device(&mut self, device: &'static dyn Device, writes: bool) -> Result<*mut u8> {
        let mirror = match &mut self.state.device {
            Some(mirror) if std::ptr::addr_eq(mirror.device, device) || mirror.device.card_id() == device.card_id() => {
                mirror
            }
            Some(mirror) => {
                let message = match mirror.is_foreign() {
                    true => format!("its owner's memory is on {}, so it cannot be used on {device}", mirror.device),
                    false => {
                        format!("its mirror is on {}: call `release_device` before using it on {device}", mirror.device)
                    }
                };
                return Err(Error::new(ErrorKind::Conflict, message));
            }
            None => self.allocate_on(device)?,
        };
        mirror.device = device;
        mirror.wait_for_other_streams(writes).map(|()| mirror.cells.on_host())
    }

    /// [`Self::on_device`] or [`Self::on_host`], as `mode` says.
    #[inline]
    pub(super) fn mirror_for(&mut self, mode: AccessMode) -> Result<*mut u8> {
        match mode.device {
            Some(device) => self.on_device(device, mode.writes),
            None => self.on_host(),
        }
    }

    /// Records that work on the device mirror has been queued, so that other streams can wait for it.
    #[inline]
    pub(super) fn record_stream_use(&mut self, mode: AccessMode) {
        if let Some((mirror, device)) = self.state.device.as_mut().zip(mode.device) {
            mirror.record(device, mode.writes);
        }
    }

    /// Makes `wanted` current on `to`, in at most one transfer. A failure leaves the state as it was.
    ///
    /// The caller has borrowed `borrowed`, which holds `wanted`, and has no live `ViewMut` of it.
    pub(super) fn sync(&mut self, to: Side, wanted: &[Region], borrowed: &[Region]) -> Result<()> {
        let Some(sync) = self.device().and_then(|_| self.coherence().plan(to, wanted, borrowed)) else { return Ok(()) };
        self.transfer(to, &sync.cells, &sync.cells)?;
        self.state.coherence.complete(sync);
        Ok(())
    }

    /// Uploads `cells`, which must be current on the host, even those that are current on the device.
    pub(super) fn upload_again(&mut self, cells: &[Region]) -> Result<()> {
        let sync = self.coherence().plan(Side::Device, cells, cells);
        let stale = sync.as_ref().map_or(&[][..], |sync| &sync.cells);
        // Other threads may be reading an emulated mirror, so its current cells are counted but not written.
        let is_gpu = self.device().and_then(<dyn Device>::gpu).is_some();
        self.transfer(Side::Device, cells, if is_gpu { cells } else { stale })?;
        sync.into_iter().for_each(|sync| self.state.coherence.complete(sync));
        Ok(())
    }

    /// Makes one transfer that is counted and profiled as `cells`, and that really copies `copied`. The device mirror
    /// must exist, the caller must have borrowed the cells, and any that are downloaded must be stale on the host.
    fn transfer(&mut self, to: Side, cells: &[Region], copied: &[Region]) -> Result<()> {
        let (host, uploads) = ((self.on_host()?, self.storage.bytes()), to == Side::Device);
        let mirror = self.state.device.as_mut().expect("the caller has seen it");
        mirror.wait_for_other_streams(uploads)?;
        let (device, on_device, view) = (mirror.device, mirror.cells, &self.storage.id);
        let blocks: Vec<StridedBytes> = copied.iter().map(|cells| self.storage.block(cells)).collect();
        let bytes = cells.iter().map(Region::len).sum::<usize>() * self.storage.cell_bytes;
        let transfer = Transfer { view, device, uploads, bytes, cells, buffers: self.addresses(), is_message: false };
        let span = Span::transfer(&transfer, &mut self.state.access_log)?;
        // SAFETY: the cells lie in both mirrors, and the pinning ends before either is freed. The caller's borrow keeps
        // writers away from cells that are uploaded. Cells that are downloaded are stale on the host, so no `View` or
        // host loop covers them: each of those synced its cells under this lock, and its borrow has kept them from
        // going stale since.
        let outcome = unsafe { self.state.pinning.transfer(device, uploads, host, on_device, &blocks) };
        drop(span);
        self.record_stream_use(AccessMode::to(Some(device), uploads));
        outcome.map(|()| self.count(uploads, bytes))
    }

    pub(super) fn count(&mut self, uploads: bool, bytes: usize) {
        let moved = match uploads {
            true => Transfers { uploads: 1, bytes_uploaded: bytes as u64, ..Transfers::default() },
            false => Transfers { downloads: 1, bytes_downloaded: bytes as u64, ..Transfers::default() },
        };
        self.state.transfers = self.state.transfers + moved;
    }

    /// Shortens any set of boxes that has grown too long, by syncing the part of it that the caller has `borrowed`.
    #[inline]
    pub(super) fn compact_boxes(&mut self, borrowed: impl Fn() -> super::Regions) -> Result<()> {
        for side in [Side::Host, Side::Device] {
            if self.state.coherence.has_too_many_boxes(side) {
                if self.state.device.is_none() {
                    // There is nothing to sync with, and the host holds every cell.
                    self.state.coherence.write(Side::Host, &[Region::whole(self.storage.shape.extents)]);
                }
                self.sync(side.other(), &borrowed(), &borrowed())?;
            }
        }
        Ok(())
    }

    /// Records a write to cells that were current on `side`, or were overwritten whole. That mirror exists, unless
    /// the loop is queued.
    #[inline]
    pub(super) fn write(&mut self, side: Side, cells: &[Region]) {
        self.state.coherence.write(side, cells);
        let address = self.addresses()[side as usize];
        self.state.access_log.write(&self.storage.id, address, cells, side == Side::Device);
    }

    /// Downloads all newer cells and frees the device mirror. The caller has borrowed the whole view exclusively.
    pub(super) fn release_device(&mut self) -> Result<()> {
        let whole = [Region::whole(self.storage.shape.extents)];
        self.sync(Side::Host, &whole, &whole)?;
        if self.free_device_mirror() && self.state.host.is_some() {
            self.write(Side::Host, &whole);
        }
        Ok(())
    }

    /// Returns whether there was one. Nobody may need the cells that are newest there.
    pub(super) fn free_device_mirror(&mut self) -> bool {
        (self.state.allocations[Side::Device as usize], self.state.pinning) = (None, Pinning::default());
        self.state.device.take().is_some()
    }

    /// Takes the host mirror out as a `Vec`, if it was allocated as one.
    ///
    /// # Safety
    ///
    /// The storage has `len` cells of `T` and has released its device. If this gives a `Vec`, the storage is not used again.
    pub(super) unsafe fn take_vec<T: crate::Element>(&mut self, len: usize) -> Option<Vec<T>> {
        // SAFETY: the caller's promise.
        unsafe { self.state.host.take()?.into_vec(len) }.map_err(|kept| self.state.host = Some(kept)).ok()
    }

    /// Copies the cells that `target`, which is new, has in common with this storage, on whichever side is current.
    /// The caller has borrowed the whole view.
    pub(super) fn copy_overlap_to(&mut self, target: &Storage) -> Result<()> {
        let overlap = Region::whole(self.storage.shape.extents).intersection(&Region::whole(target.shape.extents));
        let (from, to, mut copy) = (self.storage.block(&overlap), target.block(&overlap), target.lock());
        let coherence = self.state.coherence.restricted_to(&overlap);
        let has_current_cells = |side: Side| coherence.newest_on(side.other()).cells_within(&[overlap]) < overlap.len();
        if let Some(mirror) = self.state.host.as_ref().filter(|_| has_current_cells(Side::Host)) {
            // If the view grows a lot, its new pages stay untouched until a loop uses them.
            let fills_most = 2 * to.bytes() >= target.bytes();
            let cells = if fills_most { copy.prepare_to_fill()? } else { copy.on_host()? };
            // SAFETY: the overlap lies in both buffers, the target is not shared, and the lock and the caller's
            // borrow keep writers away from the source.
            unsafe { StridedBytes::copy((mirror.cells, &from), (cells, &to)) };
        }
        if let Some(mirror) = self.state.device.as_mut().filter(|_| has_current_cells(Side::Device)) {
            mirror.wait_for_other_streams(false)?;
            let cells = copy.allocate_on(mirror.device)?.cells;
            // SAFETY: the overlap lies in both buffers, which are distinct.
            unsafe { mirror.device.copy((mirror.cells, &from), (cells, &to))? };
            mirror.record(mirror.device, false);
        }
        Side::BOTH.into_iter().for_each(|side| copy.write(side, &coherence.newest_on(side).boxes()));
        copy.state.tainted = self.state.tainted.restricted_to(&overlap);
        Ok(())
    }
}
