//! The host's worker threads, and what running a body on one needs: catching its faults and collecting what it prints.

mod cores;
mod memory;
pub(crate) mod output;
mod prefetch;
pub(crate) mod unwind;
mod waiter;
mod workers;

pub(crate) use cores::{bound_cores, group_cores, host_cores, take_parents_cores};
pub(crate) use memory::host_memory_bytes;
pub(crate) use prefetch::PrefetchHint;
pub(crate) use workers::WorkerPool;
