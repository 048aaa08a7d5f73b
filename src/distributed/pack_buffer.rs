//! The buffer through which cells leave for another process, and arrive from one.

use crate::device::gpu::Pinning;
use crate::device::{Device, DevicePtr, StridedBytes, Taint};
use crate::error::Result;
use crate::exec::AccessMode;
use crate::range::{Layout, Region};
use crate::trace::Transfer;
use crate::view::{DeviceBuffer, ErasedSlice, HostBuffer, Regions};

/// A host buffer, pinned once a GPU uses it, and a device buffer of the same size. Boxes are packed on the side where
/// they are newest, so they cross the bus in one copy and never touch the view's other mirror.
#[derive(Default)]
pub(super) struct PackBuffer {
    /// Before `host`, so that it is dropped first.
    device: Option<(Pinning, DeviceBuffer)>,
    host: Option<HostBuffer>,
    capacity: usize,
}

/// Boxes of a slice, which lie one after another in the pack buffer from byte `at` on.
pub(super) struct Packing<'a> {
    pub(super) slice: &'a ErasedSlice,
    pub(super) boxes: &'a [Region],
    /// The order of each box's cells.
    pub(super) layout: Layout,
    pub(super) at: usize,
}

impl Packing<'_> {
    pub(super) fn bytes(&self) -> usize {
        self.boxes.iter().map(Region::len).sum::<usize>() * self.slice.cell_bytes()
    }

    /// Each box's bytes in the pack buffer, and in the view, counted from the slice's first cell.
    fn blocks(&self) -> impl Iterator<Item = (StridedBytes, StridedBytes)> {
        let (placement, cell_bytes, mut at) = (&self.slice.placement, self.slice.cell_bytes(), self.at);
        self.boxes.iter().filter(|cells| !cells.is_empty()).map(move |cells| {
            let axes = self.layout.axes(placement.rank).rev();
            let block = StridedBytes::strided(cells, axes.map(|axis| (axis, placement.strides[axis])), cell_bytes);
            at += block.bytes();
            (StridedBytes::contiguous(at - block.bytes(), block.bytes()), block)
        })
    }

    /// The boxes in the storage, and whether those hold no other cell.
    fn located(&self) -> (Regions, bool) {
        let mut found = Regions::new();
        let is_exact = self.boxes.iter().fold(true, |is_exact, cells| is_exact & self.slice.locate(cells, &mut found));
        (found, is_exact)
    }
}

impl PackBuffer {
    pub(super) fn capacity(&self) -> usize {
        self.capacity
    }

    /// Grows the buffer, which loses its contents. The capacity at least doubles, so it soon stops growing.
    pub(super) fn reserve(&mut self, bytes: usize) -> Result<()> {
        if bytes > self.capacity {
            let capacity = bytes.max(self.capacity.saturating_mul(2));
            let host = Some(HostBuffer::zeroed(capacity)?);
            *self = Self { device: None, host, capacity };
        }
        Ok(())
    }

    pub(super) fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the buffer has this many bytes, and no copy to or from it is in flight between calls. The padding of
        // cells is copied as it is, and is only passed on.
        self.host.as_ref().map_or(&mut [], |host| unsafe { std::slice::from_raw_parts_mut(host.cells, self.capacity) })
    }

    /// The buffer on `device`, ready for that stream to write.
    pub(super) fn on_device(&mut self, device: &'static dyn Device) -> Result<DevicePtr> {
        if self.device.as_ref().is_none_or(|(_, buffer)| buffer.device.card_id() != device.card_id()) {
            self.device = None;
            let buffer = DeviceBuffer::zeroed(device, self.capacity)?;
            // SAFETY: the pinning is dropped before the host buffer.
            self.device = Some((unsafe { Pinning::at_once(device, self.bytes().as_mut_ptr(), self.capacity) }, buffer));
        }
        let (_, buffer) = self.device.as_mut().expect("it was just made");
        buffer.device = device;
        buffer.wait_for_other_streams(true)?;
        buffer.record(device, true);
        Ok(buffer.cells)
    }

    fn transfer(&mut self, uploads: bool, packing: &Packing<'_>) -> Result<()> {
        let cells = &packing.located().0;
        let (host, bytes, slice) = ((self.bytes().as_mut_ptr(), self.capacity), packing.bytes(), packing.slice);
        let (pinning, buffer) = self.device.as_mut().expect("the caller has asked for it");
        let (device, buffers) = (buffer.device, [host.0.addr(), buffer.cells.0]);
        let transfer = Transfer { view: slice.id(), device, uploads, bytes, cells, buffers, is_message: true };
        let _span = slice.begin_transfer(&transfer)?;
        // SAFETY: the caller has checked that the bytes lie in both buffers, which `self` owns.
        unsafe {
            pinning.transfer(device, uploads, host, buffer.cells, &[StridedBytes::contiguous(packing.at, bytes)])?
        };
        slice.count_transfer(uploads, bytes);
        Ok(())
    }

    fn check(&self, packing: &Packing<'_>) {
        let whole = Region::whole(packing.slice.placement.shape);
        assert!(
            packing.at + packing.bytes() <= self.capacity && packing.boxes.iter().all(|cells| whole.contains(cells))
        );
    }

    /// Copies the boxes into the host buffer. The caller has borrowed them.
    pub(super) fn pack(&mut self, packing: &Packing<'_>) -> Result<()> {
        if self.begin_packing(packing, None)? { self.download(packing) } else { Ok(()) }
    }

    /// Packs the boxes where they are newest. If that is a device, it only queues the work, on this stream if one is given,
    /// and returns true: [`Self::download`] must follow.
    pub(super) fn begin_packing(&mut self, packing: &Packing<'_>, stream: Option<usize>) -> Result<bool> {
        if packing.bytes() == 0 {
            return Ok(false);
        }
        self.check(packing);
        let (slice, (cells, _)) = (packing.slice, packing.located());
        let on_stream = |device: &'static dyn Device| stream.map_or(Ok(device), |stream| device.with_stream(stream));
        let mode = AccessMode::to(slice.device_with_newer(&cells).map(on_stream).transpose()?, false);
        let first = slice.make_current(mode, &mut Taint::default(), |wanted| wanted.extend_from_slice(&cells))?;
        let Some(device) = mode.device else {
            let packed_bytes = self.bytes().as_mut_ptr();
            // SAFETY: the boxes lie in the slice and are current on the host, and their bytes lie in the buffer.
            packing
                .blocks()
                .for_each(|(packed, cells)| unsafe { StridedBytes::copy((first, &cells), (packed_bytes, &packed)) });
            return Ok(false);
        };
        let (view, packed_bytes) = (DevicePtr(first.expose_provenance()), self.on_device(device)?);
        // SAFETY: as above, on the device.
        let queued = packing
            .blocks()
            .try_for_each(|(packed, cells)| unsafe { device.copy((view, &cells), (packed_bytes, &packed)) });
        slice.record_read(mode);
        queued.map(|()| true)
    }

    pub(super) fn download(&mut self, packing: &Packing<'_>) -> Result<()> {
        self.transfer(false, packing)
    }

    /// Copies the boxes' bytes to the buffer on a device.
    pub(super) fn upload(&mut self, packing: &Packing<'_>, device: &'static dyn Device) -> Result<()> {
        self.check(packing);
        if packing.bytes() == 0 { Ok(()) } else { self.on_device(device).and_then(|_| self.transfer(true, packing)) }
    }

    /// Overwrites the boxes, on `device` or on the host.
    ///
    /// # Safety
    ///
    /// The bytes are cells of the slice's type, and nothing else uses the boxes meanwhile.
    pub(super) unsafe fn unpack(&mut self, packing: &Packing<'_>, device: Option<&'static dyn Device>) -> Result<()> {
        device.map_or(Ok(()), |device| self.upload(packing, device))?;
        // SAFETY: the caller's promise.
        unsafe { self.finish_unpacking(packing, device) }
    }

    /// [`Self::unpack`], after any upload.
    ///
    /// # Safety
    ///
    /// As [`Self::unpack`].
    pub(super) unsafe fn finish_unpacking(
        &mut self,
        packing: &Packing<'_>,
        device: Option<&'static dyn Device>,
    ) -> Result<()> {
        if packing.bytes() == 0 {
            return Ok(());
        }
        self.check(packing);
        let (slice, (cells, is_exact), mode) = (packing.slice, packing.located(), AccessMode::to(device, true));
        let taint = &mut Taint::default();
        let first =
            slice.make_current(mode, taint, |wanted| wanted.extend(cells.iter().copied().filter(|_| !is_exact)))?;
        if let Some(device) = device {
            let (view, packed_bytes) = (DevicePtr(first.expose_provenance()), self.on_device(device)?);
            for (packed, cells) in packing.blocks() {
                // SAFETY: the boxes lie in the slice, their bytes lie in the buffer, and the caller vouches for the rest.
                unsafe { device.copy((packed_bytes, &packed), (view, &cells))? };
            }
        } else {
            let packed_bytes = self.bytes().as_ptr();
            // SAFETY: as above, on the host.
            packing
                .blocks()
                .for_each(|(packed, cells)| unsafe { StridedBytes::copy((packed_bytes, &packed), (first, &cells)) });
        }
        slice.record_write(mode, &cells, taint);
        Ok(())
    }
}
