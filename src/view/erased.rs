//! A part of a view, with its type and rank erased: what host access and launches act on.

use super::Transfers;
use super::placement::{Placement, Regions};
use super::storage::{LockedStorage, Storage};
use crate::coherence::Side;
use crate::device::{Device, Taint, ViewId, has_second_stream};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::AccessMode;
use crate::range::Region;
use crate::trace::{Span, Transfer};
use std::sync::Arc;

/// A strided part of a view's [`Storage`]. Whoever holds one has borrowed those cells.
pub struct ErasedSlice {
    pub(super) storage: Arc<Storage>,
    pub(crate) placement: Placement,
}

impl ErasedSlice {
    #[inline]
    pub(crate) fn id(&self) -> &ViewId {
        &self.storage.id
    }

    #[inline]
    pub(crate) fn cell_bytes(&self) -> usize {
        self.storage.cell_bytes
    }

    #[cold]
    pub(super) fn add_context(&self, error: Error) -> Error {
        // A fault names its own loop and view.
        if error.kind() == ErrorKind::Fault { error } else { error.about(format_args!("view {:?}", self.id())) }
    }

    /// Makes a slice of some of these cells.
    pub(super) fn subslice(&self, narrow: impl FnOnce(Placement) -> Result<Placement>) -> Result<Self> {
        let placement = narrow(self.placement.clone()).map_err(|error| self.add_context(error))?;
        // A slice may sync only its own cells, so the parent compacts the boxes that earlier slices left behind.
        if self.storage.lock_without_flush().needs_compacting() {
            self.storage.lock().compact_boxes(|| self.storage_boxes()).map_err(|error| self.add_context(error))?;
        }
        Ok(Self { storage: Arc::clone(&self.storage), placement })
    }

    /// Converts a box of this slice to storage boxes, and appends them to `found`. Returns whether they hold exactly
    /// those cells, which after a reshape they may not.
    #[inline]
    pub(crate) fn locate(&self, cells: &Region, found: &mut Regions) -> bool {
        self.placement.locate(cells, &self.storage.shape, found)
    }

    /// The storage boxes that cover this whole slice.
    pub(super) fn storage_boxes(&self) -> Regions {
        let mut boxes = Regions::new();
        self.locate(&Region::whole(self.placement.shape), &mut boxes);
        boxes
    }

    /// Makes cells current on the side of `mode`, and returns the address of this slice's first cell there. Once its
    /// work is queued, the caller must call [`Self::record_write`] or [`Self::record_read`].
    ///
    /// `wanted` appends the storage boxes of the cells. It is usually skipped when nothing is stale. The faults that
    /// the cells depend on are added to `taint`. Host access fails with any of them that this thread has not been given
    /// yet.
    #[inline]
    pub(crate) fn make_current(
        &self,
        mode: AccessMode,
        taint: &mut Taint,
        wanted: impl Fn(&mut Regions),
    ) -> Result<*mut u8> {
        let mut mirrors = self.storage.lock();
        let first = match mirrors.is_settled_on(mode.side()) {
            true => mirrors.mirror_for(mode),
            false => self.make_current_locked(&mut mirrors, mode, taint, &wanted),
        };
        first.map(|first| self.first_cell_in(first)).map_err(|error| self.add_context(error))
    }

    /// The address of this slice's first cell, in the mirror that starts at `mirror`.
    #[inline]
    pub(super) fn first_cell_in(&self, mirror: *mut u8) -> *mut u8 {
        mirror.wrapping_add(self.placement.offset * self.storage.cell_bytes)
    }

    fn make_current_locked(
        &self,
        mirrors: &mut LockedStorage<'_>,
        mode: AccessMode,
        taint: &mut Taint,
        wanted: &dyn Fn(&mut Regions),
    ) -> Result<*mut u8> {
        let (side, mut cells) = (mode.side(), Regions::new());
        let (is_tainted, is_forced) =
            (!mirrors.state.tainted.is_empty(), !mode.chosen_by_auto && mirrors.state.history.is_some());
        let needs_cells = is_tainted || is_forced || !mirrors.coherence().newest_on(side.other()).is_empty();
        if needs_cells {
            wanted(&mut cells);
            match side {
                Side::Host if !mode.defers_faults => mirrors.state.tainted.read_on_host(&cells, taint)?,
                _ => mirrors.state.tainted.read(&cells, taint),
            }
        }
        let first = mirrors.mirror_for(mode)?;
        mirrors.compact_boxes(|| self.storage_boxes())?;
        if needs_cells {
            mirrors.sync(side, &cells, &self.storage_boxes())?;
            if let Some(history) = mirrors.state.history.as_mut().filter(|_| is_forced) {
                self.add_largest_box(&cells, &mut history.forced_reads[side as usize]);
            }
        }
        Ok(first)
    }

    /// Adds the size of the largest box to `bytes`. A stencil's boxes overlap, so their sum would count cells many
    /// times.
    pub(super) fn add_largest_box(&self, cells: &[Region], bytes: &mut usize) {
        *bytes = bytes.saturating_add(cells.iter().map(Region::len).max().unwrap_or(0) * self.cell_bytes());
    }

    /// [`Self::make_current`] for the whole slice.
    pub(crate) fn make_all_current(&self, mode: AccessMode, taint: &mut Taint) -> Result<*mut u8> {
        self.make_current(mode, taint, |cells| _ = self.locate(&Region::whole(self.placement.shape), cells))
    }

    /// Records a write to these storage boxes, which were made current first or were overwritten whole. They now depend
    /// on the faults in `taint`.
    #[inline]
    pub(crate) fn record_write(&self, mode: AccessMode, cells: &[Region], taint: &Taint) {
        let mut mirrors = self.storage.lock();
        self.mark_newest_locked(&mut mirrors, mode, cells);
        mirrors.record_stream_use(mode);
        mirrors.state.tainted.write(cells, taint);
    }

    #[inline]
    pub(super) fn mark_newest_locked(&self, mirrors: &mut LockedStorage<'_>, mode: AccessMode, cells: &[Region]) {
        mirrors.write(mode.side(), cells);
        if let Some(history) = mirrors.state.history.as_mut().filter(|_| !mode.chosen_by_auto) {
            self.add_largest_box(cells, &mut history.forced_writes[mode.side() as usize]);
        }
    }

    /// Records that work which uses the cells has been queued, so that other streams can wait for it.
    #[inline]
    pub(crate) fn record_read(&self, mode: AccessMode) {
        if mode.device.is_some() && has_second_stream() {
            self.storage.lock().record_stream_use(mode);
        }
    }

    /// Makes the whole slice current and marks it as written, for a caller that may write any cell. Returns its first
    /// cell.
    pub(crate) fn lend_all(&self, mode: AccessMode) -> Result<*mut u8> {
        let taint = &mut Taint::default();
        self.make_all_current(mode, taint).inspect(|_| self.record_write(mode, &self.storage_boxes(), taint))
    }

    /// [`Self::lend_all`] without the transfer, for a caller that writes every cell and reads none.
    pub(crate) fn lend_to_overwrite(&self, mode: AccessMode) -> Result<*mut u8> {
        if !self.placement.is_located_exactly() {
            return self.lend_all(mode);
        }
        let taint = &mut Taint::default();
        self.make_current(mode, taint, |_| ()).inspect(|_| self.record_write(mode, &self.storage_boxes(), taint))
    }

    /// Whether any cell is stale on `side`. While there is no device mirror, none is.
    pub(super) fn is_stale_on(&self, side: Side) -> bool {
        let mirrors = self.storage.lock();
        mirrors.device().is_some() && mirrors.coherence().newest_on(side.other()).overlaps(&self.storage_boxes())
    }

    /// Marks all cells as newest on `side`, unless that would lose data.
    pub(super) fn modify(&self, side: Side) -> Result<()> {
        if self.is_stale_on(side) {
            let (this, other) = if side == Side::Host { ("host", "device") } else { ("device", "host") };
            let message = format!("the {other} holds newer data: call `sync_{this}` before `modify_{this}`");
            return Err(self.add_context(Error::new(ErrorKind::Conflict, message)));
        }
        if side == Side::Device {
            self.order_with_owner(false)?;
        }
        let device = self.storage.lock().device();
        self.lend_all(AccessMode::to(device.filter(|_| side == Side::Device), true)).map(drop)
    }

    /// The device, if any cell in these storage boxes is newest there.
    pub(crate) fn device_with_newer(&self, cells: &[Region]) -> Option<&'static dyn Device> {
        let mirrors = self.storage.lock();
        mirrors.device().filter(|_| mirrors.coherence().newest_on(Side::Device).overlaps(cells))
    }

    /// The device, if any cell of this slice is newest there.
    pub(crate) fn newest_device(&self) -> Option<&'static dyn Device> {
        self.device_with_newer(&self.storage_boxes())
    }

    /// Opens a profiling span for a transfer of these cells that bypasses the view's other mirror, as an MPI message
    /// does.
    pub(crate) fn begin_transfer(&self, transfer: &Transfer<'_>) -> Result<Span> {
        Span::transfer(transfer, &mut self.storage.lock().state.access_log).map_err(|error| self.add_context(error))
    }

    /// Adds such a transfer to the view's counts, once it has succeeded.
    pub(crate) fn count_transfer(&self, uploads: bool, bytes: usize) {
        self.storage.lock().count(uploads, bytes);
    }

    /// A number that is equal for all slices of one view.
    pub(crate) fn storage_id(&self) -> usize {
        Arc::as_ptr(&self.storage).addr()
    }

    /// Another slice of the same storage. The caller must have borrowed its cells.
    pub(crate) fn with_placement(&self, placement: Placement) -> Self {
        Self { storage: Arc::clone(&self.storage), placement }
    }

    pub(crate) fn transfers(&self) -> Transfers {
        self.storage.lock_without_flush().state.transfers
    }
}
