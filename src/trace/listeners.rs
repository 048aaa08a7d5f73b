//! What turns tracing on: the environment, the running profilers, and the scopes that forbid transfers.

use super::call::Caller;
use super::report::Report;
use super::tally::Tally;
use super::{device_clock, session};
use crate::error::Result;
use parking_lot::{Mutex, RwLock};
use smallvec::SmallVec;
use std::cell::Cell;
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::ThreadId;

pub(super) type Tallies = SmallVec<[Arc<Mutex<Tally>>; 2]>;

/// The number of listeners. It starts at one, for the environment, which is subtracted once it is found to ask for
/// nothing.
static LISTENERS: AtomicUsize = AtomicUsize::new(1);

/// Each profiler's totals, with the thread that it is limited to, if any.
type Profilers = Vec<(Arc<Mutex<Tally>>, Option<ThreadId>)>;
static PROFILERS: RwLock<Profilers> = RwLock::new(Vec::new());

thread_local! {
    static FORBIDDEN_AT: Cell<Option<Caller>> = const { Cell::new(None) };
}

/// Whether anything may be listening.
#[inline]
pub(crate) fn is_on() -> bool {
    LISTENERS.load(Relaxed) != 0
}

pub(super) fn note_quiet_environment() {
    LISTENERS.fetch_sub(1, Relaxed);
}

/// Keeps tracing on until it is dropped.
struct TracingGuard;

impl TracingGuard {
    fn on() -> Self {
        LISTENERS.fetch_add(1, Relaxed);
        Self
    }
}

impl Drop for TracingGuard {
    fn drop(&mut self) {
        LISTENERS.fetch_sub(1, Relaxed);
    }
}

pub(super) fn tallies_of(thread: ThreadId) -> Tallies {
    let profilers = PROFILERS.read();
    profilers
        .iter()
        .filter(|(_, only)| only.is_none_or(|only| only == thread))
        .map(|(tally, _)| tally.clone())
        .collect()
}

/// A registered [`Tally`], which collects records until this is dropped.
pub(crate) struct Collector {
    tally: Arc<Mutex<Tally>>,
    _tracing: TracingGuard,
}

impl Collector {
    pub(crate) fn start(thread: Option<ThreadId>) -> Self {
        let tally = Arc::new(Mutex::new(Tally::new()));
        PROFILERS.write().push((tally.clone(), thread));
        Self { tally, _tracing: TracingGuard::on() }
    }

    pub(crate) fn report(&self) -> Result<Report> {
        device_clock::flush()?;
        Ok(self.report_so_far())
    }

    /// A report that does not wait for the devices, and so lacks their unfinished work.
    pub(super) fn report_so_far(&self) -> Report {
        self.tally.lock().report(session::rank())
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        PROFILERS.write().retain(|(tally, _)| !Arc::ptr_eq(tally, &self.tally));
    }
}

#[track_caller]
pub(crate) fn forbid_transfers<R>(scope: impl FnOnce() -> R) -> R {
    // While tracing is on, views record which line wrote which cells.
    let _tracing = TracingGuard::on();
    with_forbidding_scope(Some(Location::caller()), scope)
}

pub(crate) fn permit_transfers<R>(scope: impl FnOnce() -> R) -> R {
    with_forbidding_scope(None, scope)
}

fn with_forbidding_scope<R>(forbidden_at: Option<Caller>, scope: impl FnOnce() -> R) -> R {
    struct Outer(Option<Caller>);

    impl Drop for Outer {
        fn drop(&mut self) {
            FORBIDDEN_AT.set(self.0);
        }
    }

    let _outer = Outer(FORBIDDEN_AT.replace(forbidden_at));
    scope()
}

pub(super) fn forbidden_at() -> Option<Caller> {
    FORBIDDEN_AT.get()
}
