//! What the library is doing, and for which line of the program. `design/profiling.md` gives the reasons.
//!
//! The layers above open a [`Span`] around each activity. While nobody listens, that is one load and a branch.

mod access_log;
mod caliper;
mod call;
mod device_clock;
mod kokkos;
mod listeners;
mod nvtx;
mod record;
pub(crate) mod report;
mod session;
mod span;
mod table;
mod tally;
mod timeline;

pub(crate) use access_log::AccessLog;
pub(crate) use call::ApiCall;
pub(crate) use dualview_macros::traced;
pub(crate) use kokkos::Allocation;
pub(crate) use listeners::is_on;
pub(crate) use listeners::{Collector, forbid_transfers, permit_transfers};
pub(crate) use record::{Overhead, Pattern};
pub(crate) use session::{finalize_tools, note_rank};
pub(crate) use span::{LaunchOrigin, LoopEvent, Span, Transfer};

use crate::error::{Error, ErrorKind};
use std::ffi::CString;

/// Runs work that waits in a rayon pool. A waiting pool thread may steal unrelated tasks, so this suspends the thread's
/// current call, its regions and its `forbid_transfers` scope.
pub(crate) fn in_pool<R>(work: impl FnOnce() -> R) -> R {
    let _suspended = (ApiCall::suspend(), span::SuspendedRegions::new());
    permit_transfers(work)
}

/// Text for a tool's C interface.
fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).expect("it holds no zero")
}

fn cannot_load(error: libloading::Error) -> Error {
    let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
    Error::new(ErrorKind::Unavailable, format!("cannot load the tool: {cause}"))
}
