//! Finding each vendor's cards, and opening each card once for the process.

use super::gpu::GpuStream;
use super::{Device, cuda, hip};
use crate::error::{Error, ErrorKind, Result};
use parking_lot::Mutex;

/// How to count and open one vendor's cards.
pub(crate) struct Vendor {
    /// The back end's name, as `Exec` parses it.
    pub(super) name: &'static str,
    /// Starts the driver, and returns the number of cards. The error is `Unavailable` only if there is no sign of a
    /// card.
    pub(super) count: fn() -> Result<usize>,
    /// Opens a card that the driver has counted, and gives it `name`.
    pub(super) connect: fn(ordinal: usize, name: String) -> Result<&'static GpuStream>,
    /// Kokkos Tools' name for this vendor's memory space, and their number for its device type.
    kokkos: (&'static str, u32),
}

pub(crate) const CUDA: Vendor =
    Vendor { name: "cuda", count: cuda::count, connect: cuda::connect, kokkos: ("Cuda", 2) };
pub(crate) const HIP: Vendor = Vendor { name: "hip", count: hip::count, connect: hip::connect, kokkos: ("HIP", 3) };

/// Each card that has been opened, by its name.
static OPEN: Mutex<Vec<(String, &'static GpuStream)>> = Mutex::new(Vec::new());

/// The ordinal of the NVIDIA card whose own memory holds an address, if any card is open to ask. HIP is not asked, since an
/// answer of no would stay behind as the thread's last error.
pub(crate) fn card_that_holds(address: usize) -> Option<usize> {
    let gpu = OPEN.lock().iter().find(|(name, _)| name.starts_with(CUDA.name))?.1;
    gpu.locate(address).filter(|found| !found.is_shared).map(|found| found.card)
}

impl Vendor {
    /// Whether a device is one of its cards.
    pub(crate) fn made(&self, device: &dyn Device) -> bool {
        device.to_string().starts_with(self.name)
    }

    /// Deals the cards out round-robin to the processes of one machine. `position` is this process's rank among those.
    pub(crate) fn ordinal_for(&self, position: usize) -> usize {
        if position == 0 { 0 } else { position % (self.count)().unwrap_or(1).max(1) }
    }

    /// Returns the first stream of a card, and opens the card on first use.
    pub(crate) fn open(&self, ordinal: usize) -> Result<&'static GpuStream> {
        let (mut open, name) = (OPEN.lock(), format!("{}:{ordinal}", self.name));
        if let Some((_, gpu)) = open.iter().find(|(known, _)| *known == name) {
            return Ok(gpu);
        }
        let gpu = (self.count)().and_then(|count| match ordinal < count {
            true => (self.connect)(ordinal, name.clone()),
            false => Err(Error::invalid(format!("there is no device {ordinal}: the driver sees {count}"))),
        });
        let gpu = gpu.map_err(|error| Error::new(ErrorKind::Unavailable, format!("{name} is unavailable: {error}")))?;
        open.push((name, gpu));
        Ok(gpu)
    }
}

/// Opens a card of any vendor: that of the process at `position` on its machine, or else the first usable one. The
/// error says for each vendor why its card cannot be used.
pub(crate) fn usable_gpu(position: usize) -> Result<&'static GpuStream> {
    let mut reasons = Vec::new();
    for vendor in [CUDA, HIP] {
        let own = vendor.ordinal_for(position);
        let others = |first| {
            (0..(vendor.count)().unwrap_or(0))
                .filter(|&other| other != own)
                .find_map(|ordinal| vendor.open(ordinal).ok())
                .ok_or(first)
        };
        match vendor.open(own).or_else(others) {
            Ok(gpu) => return Ok(gpu),
            Err(error) => reasons.push(error.to_string()),
        }
    }
    Err(Error::new(ErrorKind::Unavailable, format!("there is no usable GPU: {}", reasons.join("; "))))
}

/// Whether the machine has a card, usable or not, of a vendor that this program was built for.
pub(crate) fn has_card() -> bool {
    [CUDA, HIP]
        .iter()
        .any(|vendor| (vendor.count)().map_or_else(|error| error.kind() != ErrorKind::Unavailable, |count| count > 0))
}

/// Returns Kokkos Tools' name for the memory space of a device or the host, and their device id, which packs the device
/// type, the card and the stream.
pub(crate) fn kokkos_space(device: Option<&dyn Device>) -> (&'static str, u32) {
    const HOST_THREADS: u32 = 6;
    let of_card = |device: &dyn Device| {
        let name = device.to_string();
        let (vendor, card) = name.split('/').next()?.split_once(':')?;
        let (space, kind) = [CUDA, HIP].into_iter().find(|known| known.name == vendor)?.kokkos;
        Some((space, kind << 24 | (card.parse::<u32>().ok()? & 0x7f) << 17 | device.stream_number() as u32))
    };
    // Tools give up on a space that they do not know, and the emulated device's memory is the host's.
    device.and_then(of_card).unwrap_or(("Host", HOST_THREADS << 24))
}
