//! Device memory and kernels, behind one trait. Nothing above this module knows a vendor.

mod block;
pub(crate) mod cuda;
mod emulated;
mod faults;
pub(crate) mod gpu;

pub(crate) use block::Block;
pub(crate) use emulated::Emulated;
pub(crate) use faults::{Launcher, Ledger, ViewId};

use crate::error::Result;
use std::ffi::c_void;
use std::fmt::Display;

/// Every device allocation is aligned to this many bytes.
pub(crate) const ALIGNMENT: usize = 256;

/// An address in a device's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DevicePtr(pub(crate) usize);

/// A processor with memory of its own and one in-order stream. `Display` gives its name as `Exec` parses it.
///
/// A copy has finished with the host's memory when it returns, so no caller tracks copies in flight.
pub(crate) trait Device: Display + Send + Sync {
    /// Allocates `bytes` zeroed bytes, at least one.
    fn allocate(&self, bytes: usize) -> Result<DevicePtr>;

    /// Frees an allocation once the work queued so far is done with it.
    ///
    /// # Safety
    ///
    /// `memory` and `bytes` come from one call of `allocate`, and nothing more is queued that uses it.
    unsafe fn free(&self, memory: DevicePtr, bytes: usize);

    /// Copies `blocks` of the host buffer to the same places in the device buffer, and writes nothing else.
    ///
    /// # Safety
    ///
    /// The blocks lie in both buffers, and no thread writes those bytes of the host buffer meanwhile.
    unsafe fn upload(&self, host: *const u8, device: DevicePtr, blocks: &[Block]) -> Result<()>;

    /// Copies `blocks` of the device buffer to the same places in the host buffer, and writes nothing else.
    ///
    /// # Safety
    ///
    /// The blocks lie in both buffers, and no thread touches those bytes of the host buffer meanwhile.
    unsafe fn download(&self, device: DevicePtr, host: *mut u8, blocks: &[Block]) -> Result<()>;

    /// Queues a copy within the device.
    ///
    /// # Safety
    ///
    /// The blocks hold equally many bytes, lie in their buffers and do not overlap.
    unsafe fn copy(&self, from: (DevicePtr, &Block), to: (DevicePtr, &Block)) -> Result<()>;

    /// Waits for all queued work, and moves the faults that it met to the [ledger](Self::faults).
    fn wait(&self) -> Result<()>;

    /// The faults that nobody has been told of yet.
    fn faults(&self) -> &Ledger;

    /// The vendor's stream handle, made current for this thread's foreign calls. Null if there is none.
    fn stream(&self) -> Result<*mut c_void>;

    /// The kernel interface. A device without one runs host-compiled bodies on its memory.
    fn gpu(&self) -> Option<&gpu::Gpu>;
}
