//! A view's two mirrors and their state: the only place where cells cross the bus.

use super::buffer::{DeviceBuffer, HostBuffer};
use super::{History, Transfers};
use crate::coherence::{Coherence, Side};
use crate::device::gpu::Pinning;
use crate::device::{Block, Device, ViewId};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::Visit;
use crate::range::{PerAxis, Region};
use parking_lot::{Mutex, MutexGuard};

/// A dense array. All boxes and shapes here list the axes in memory order, slowest first.
pub(super) struct Storage {
    pub(super) id: ViewId,
    pub(super) shape: PerAxis<usize>,
    pub(super) cell_bytes: usize,
    state: Mutex<State>,
}

/// A missing mirror stands for zeros, so every cell that has been written is newest on the other side.
#[derive(Default)]
pub(super) struct State {
    /// Before `host`, so that it is dropped first.
    pinning: Pinning,
    host: Option<HostBuffer>,
    device: Option<DeviceBuffer>,
    coherence: Coherence,
    pub(super) transfers: Transfers,
    /// Whether a queued loop that can fault wrote the view since the host last asked.
    pub(super) may_be_spoiled: bool,
    /// Kept once `auto` has seen the view.
    pub(super) history: Option<History>,
}

/// A storage under its lock.
pub(super) struct Mirrors<'a> {
    storage: &'a Storage,
    pub(super) state: MutexGuard<'a, State>,
}

impl Storage {
    /// The caller has checked that the size in bytes fits an `isize`.
    pub(super) fn new(id: ViewId, shape: PerAxis<usize>, cell_bytes: usize, contents: Option<HostBuffer>) -> Self {
        let mut state = State::default();
        if contents.is_some() {
            state.coherence.write(Side::Host, &[Region::whole(shape)]);
        }
        state.host = contents;
        Self { id, shape, cell_bytes, state: Mutex::new(state) }
    }

    #[inline]
    pub(super) fn lock(&self) -> Mirrors<'_> {
        Mirrors { storage: self, state: self.state.lock() }
    }

    pub(super) fn bytes(&self) -> usize {
        Region::whole(self.shape).len() * self.cell_bytes
    }

    fn block(&self, cells: &Region) -> Block {
        Block::of(cells, &self.shape, self.cell_bytes)
    }
}

impl Mirrors<'_> {
    /// The device that holds the mirror.
    #[inline]
    pub(super) fn device(&self) -> Option<&'static dyn Device> {
        self.state.device.as_ref().map(|mirror| mirror.device)
    }

    #[cfg(test)]
    pub(super) fn has_host_mirror(&self) -> bool {
        self.state.host.is_some()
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
            None => Ok(self.state.host.insert(HostBuffer::zeroed(self.storage.bytes())?).cells),
        }
    }

    /// Allocates the host mirror of a new storage that this thread is about to fill.
    pub(super) fn prepare_to_fill(&mut self) -> Result<*mut u8> {
        debug_assert!(self.state.host.is_none());
        Ok(self.state.host.insert(HostBuffer::spread_over_threads(self.storage.bytes())?).cells)
    }

    /// The mirror on `device`, allocated if need be, and ready for that stream to read or write. Only an emulated
    /// device's can be dereferenced.
    #[inline]
    pub(super) fn on_device(&mut self, device: &'static dyn Device, writes: bool) -> Result<*mut u8> {
        let mirror = match &mut self.state.device {
            Some(mirror) if std::ptr::addr_eq(mirror.device, device) || mirror.device.card_id() == device.card_id() => {
                mirror
            }
            Some(mirror) => {
                let message =
                    format!("its mirror is on {}: call `release_device` before using it on {device}", mirror.device);
                return Err(Error::new(ErrorKind::Conflict, message));
            }
            missing => missing.insert(DeviceBuffer::zeroed(device, self.storage.bytes())?),
        };
        mirror.device = device;
        mirror.catch_up(writes).map(|()| mirror.cells.on_host())
    }

    /// Notes that a visit's work has been queued.
    #[inline]
    pub(super) fn leave(&mut self, visit: Visit) {
        if let Some((mirror, device)) = self.state.device.as_mut().zip(visit.device) {
            mirror.record(device, visit.writes);
        }
    }

    /// Makes `wanted` current on `to`, in at most one transfer. A failure leaves the state as it was.
    ///
    /// The caller has borrowed `own`, which holds `wanted`, and has no live `ViewMut` of it.
    pub(super) fn sync(&mut self, to: Side, wanted: &[Region], own: &[Region]) -> Result<()> {
        let state = &mut *self.state;
        let Some(mirror) = &mut state.device else { return Ok(()) };
        let Some(sync) = state.coherence.plan(to, wanted, own) else { return Ok(()) };
        let (device, on_device, uploads) = (mirror.device, mirror.cells, to == Side::Device);
        mirror.catch_up(uploads)?;
        let blocks: Vec<Block> = sync.cells.boxes().iter().map(|cells| self.storage.block(cells)).collect();
        let (on_host, bytes) = (self.on_host()?, (sync.cells.cells() * self.storage.cell_bytes) as u64);
        let host = (on_host, self.storage.bytes());
        // SAFETY: the cells lie in both mirrors, and the pinning ends before either does. The caller's borrow keeps
        // writers away from cells that go up. Those that come down are stale on the host, so no `View` or host loop
        // covers them: each synced its cells under this lock, and its borrow has kept them from going stale since.
        let outcome = unsafe { self.state.pinning.transfer(device, uploads, host, on_device, &blocks) };
        self.leave(Visit::to(Some(device), uploads));
        outcome?;
        let moved = match to {
            Side::Device => Transfers { uploads: 1, bytes_uploaded: bytes, ..Transfers::default() },
            Side::Host => Transfers { downloads: 1, bytes_downloaded: bytes, ..Transfers::default() },
        };
        self.state.transfers = self.state.transfers + moved;
        self.state.coherence.complete(sync);
        Ok(())
    }

    /// Shortens any list of boxes that has grown too long, by syncing the part of it that lies in `own`.
    #[inline]
    pub(super) fn tidy(&mut self, own: impl Fn() -> super::Regions) -> Result<()> {
        for side in [Side::Host, Side::Device] {
            if self.state.coherence.is_crowded(side) {
                if self.state.device.is_none() {
                    // There is nothing to sync with, and the host holds every cell.
                    self.write(Side::Host, &[Region::whole(self.storage.shape)]);
                }
                self.sync(side.other(), &own(), &own())?;
            }
        }
        Ok(())
    }

    /// Records a write to cells that were current on `side`, or were overwritten whole. That mirror exists.
    #[inline]
    pub(super) fn write(&mut self, side: Side, cells: &[Region]) {
        self.state.coherence.write(side, cells);
    }

    /// Reports a fault of a loop that wrote this view.
    #[inline]
    pub(super) fn check_faults(&mut self) -> Result<()> {
        let Some(device) = self.device() else { return Ok(()) };
        if self.state.may_be_spoiled || !self.coherence().newest_on(Side::Device).is_empty() {
            self.on_device(device, false)?;
            device.collect_faults()?;
            device.faults().report(&[&self.storage.id], None)?;
            self.state.may_be_spoiled = false;
        }
        Ok(())
    }

    /// Brings all cells home and frees the device mirror. The caller has borrowed the whole view exclusively.
    pub(super) fn release_device(&mut self) -> Result<()> {
        let whole = [Region::whole(self.storage.shape)];
        self.sync(Side::Host, &whole, &whole)?;
        self.state.pinning = Pinning::default();
        if self.state.device.take().is_some() && self.state.host.is_some() {
            self.write(Side::Host, &whole);
        }
        Ok(())
    }

    /// Copies the cells that `target`, which is new, has in common with this storage, on whichever side is current.
    /// The caller has borrowed the whole view.
    pub(super) fn copy_overlap_to(&mut self, target: &Storage) -> Result<()> {
        let overlap = Region::whole(self.storage.shape).intersection(&Region::whole(target.shape));
        let (from, to, mut copy) = (self.storage.block(&overlap), target.block(&overlap), target.lock());
        let coherence = self.state.coherence.restricted_to(&overlap);
        let has_current_cells = |side: Side| coherence.newest_on(side.other()).cells() < overlap.len();
        if let Some(mirror) = self.state.host.as_ref().filter(|_| has_current_cells(Side::Host)) {
            // A view that grows much keeps its new pages untouched.
            let fills_most = 2 * to.bytes() >= target.bytes();
            let cells = if fills_most { copy.prepare_to_fill()? } else { copy.on_host()? };
            // SAFETY: the overlap lies in both buffers, the target is not shared, and the lock and the caller's
            // borrow keep writers away from the source.
            unsafe { Block::copy((mirror.cells, &from), (cells, &to)) };
        }
        if let Some(mirror) = self.state.device.as_mut().filter(|_| has_current_cells(Side::Device)) {
            mirror.catch_up(false)?;
            let cells = copy.state.device.insert(DeviceBuffer::zeroed(mirror.device, target.bytes())?).cells;
            // SAFETY: the overlap lies in both buffers, which are distinct.
            unsafe { mirror.device.copy((mirror.cells, &from), (cells, &to))? };
            mirror.record(mirror.device, false);
        }
        (copy.state.coherence, copy.state.may_be_spoiled) = (coherence, self.state.may_be_spoiled);
        Ok(())
    }
}
