//! Step 3 of a launch on a GPU, in three parts.
//!
//! 1. [`GpuPlan::prepare`] chooses a grid, and finds or compiles the kernel. It is cached with the launch's plan.
//! 2. [`encode`] packs this launch's arguments, and takes the memory that it needs. The result borrows nothing.
//! 3. [`submit`] queues it on the stream.

mod arguments;
pub(crate) mod direct;
mod dump;
mod encode;
mod fused;
mod gpu_plan;
mod grid;
mod kernels;
mod print_buffer;
mod scatter;
mod submit;
mod variant;

pub(super) use encode::encode;
pub(crate) use encode::scan_state_bytes;
pub(super) use fused::{FusedKernel, FusedLaunch};
pub(super) use gpu_plan::GpuPlan;
pub(super) use kernels::Compiled;
pub(super) use submit::{SubmittedLaunch, submit};
