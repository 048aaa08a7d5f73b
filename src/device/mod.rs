//! Device memory and kernels, behind the trait [`Device`]. Nothing above this module knows a vendor.
//!
//! Each line uses only the lines below it:
//!
//! | module | job |
//! |---|---|
//! | `vendor` | finding and opening cards |
//! | `cuda`, `hip` | each vendor's driver calls and run-time compiler |
//! | `gpu`, `emulated` | the two implementations of `Device` |
//! | `queues` | the queues of fused executors, which are flushed for memory and at exit |
//! | `taint` | the faults that the values in some cells may depend on |
//! | `faults` | a loop's fault, and which threads have received it |
//! | `interface` | the trait `Device` |
//! | `address`, `strided_bytes`, `streams`, `library`, `exit` | what all of these share |

mod address;
mod cuda;
mod emulated;
pub(crate) mod exit;
mod faults;
pub(crate) mod gpu;
#[cfg_attr(not(feature = "hip"), path = "hip/absent.rs")]
mod hip;
mod interface;
pub(crate) mod library;
pub(crate) mod queues;
mod streams;
mod strided_bytes;
mod taint;
mod vendor;

pub(crate) use address::DevicePtr;
pub(crate) use dualview_compiler::kernels::ALIGNMENT;
pub(crate) use emulated::Emulated;
pub(crate) use faults::{Fault, Launched, Launcher, ViewId, this_thread};
pub(crate) use gpu::Temporary;
pub(crate) use interface::Device;
pub(crate) use streams::{MAX_STREAMS, has_second_stream};
pub(crate) use strided_bytes::StridedBytes;
pub(crate) use taint::Taint;
pub(crate) use vendor::{CUDA, HIP, card_that_holds, has_card, kokkos_space, usable_gpu};
