//! Everything about running on a GPU that is the same for every vendor. `design/devices.md` gives the reasons.
//!
//! Each line uses only the lines below it:
//!
//! | module | job |
//! |---|---|
//! | `device_impl`, `allocation`, `streams`, `submission`, `pinning`, `temporary`, `timestamps` | operations on a `GpuStream` |
//! | `card` | `GpuStream`, which is one stream of a card; compiling and launching a kernel |
//! | `ring`, `graphs`, `results`, `staging` | a stream's pending launches, replayed sequences, reduction results and transfer buffers |
//! | `memory`, `strided`, `compiler` | free lists; the copy kernel's arguments; the run-time compiler |
//! | `driver`, `toolchain`, `cache`, `device_guard` | what a vendor supplies; compiled kernels on disk |

mod allocation;
mod cache;
mod card;
mod compiler;
mod device_guard;
mod device_impl;
pub(super) mod driver;
#[cfg(test)]
mod dump_tests;
mod graphs;
mod memory;
mod pinning;
mod results;
mod ring;
mod staging;
mod streams;
mod strided;
mod submission;
mod temporary;
#[cfg(test)]
mod tests;
mod timestamps;
pub(super) mod toolchain;

#[cfg(feature = "mpi")]
pub(crate) use allocation::note_processes_on_machine;
pub(crate) use card::{GpuStream, MAX_ARGUMENT_BYTES, SCRATCH_BYTES};
pub(crate) use device_guard::DeviceGuard;
pub(crate) use driver::{Kernel, KernelLaunch, LibraryVersions, Vendor};
pub(crate) use dualview_compiler::kernels::BLOCK_THREADS;
pub(crate) use pinning::Pinning;
pub(crate) use results::{RESULT_BYTES, ResultSlot};
pub(crate) use ring::{DecodeFault, FaultWatch, MOST_TICKETS};
pub(crate) use temporary::Temporary;
pub(crate) use timestamps::Timestamp;
pub use toolchain::Floats;
