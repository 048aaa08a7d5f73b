//! Faults that a device met after their launch had returned, kept until the right caller asks.

use crate::error::{Error, Result};
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread::ThreadId;

/// A view's label. The allocation's address tells views of one name apart.
pub(crate) type ViewId = Arc<str>;

/// Who launched a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Launcher {
    pub(crate) thread: ThreadId,
    /// Shared by an `Exec` and its clones.
    pub(crate) handle: u64,
}

impl Launcher {
    pub(crate) fn current(handle: u64) -> Self {
        thread_local!(static THREAD: ThreadId = std::thread::current().id());
        Self { thread: THREAD.with(|id| *id), handle }
    }
}

/// A fault is owed to the thread that launched it, and only telling that thread settles it. Until then the first other
/// thread to read what it wrote sees it too, as does the first to fence the same handle.
struct Fault {
    error: Error,
    thread: Option<ThreadId>,
    handle: Option<u64>,
    written: Vec<Weak<str>>,
}

impl Fault {
    fn wrote(&self, view: &ViewId) -> bool {
        self.written.iter().any(|written| std::ptr::addr_eq(written.as_ptr(), Arc::as_ptr(view)))
    }
}

/// One device's unreported faults, oldest first.
#[derive(Default)]
pub(crate) struct Ledger {
    faults: Mutex<Vec<Fault>>,
    /// Spares the lock in programs that never fault.
    used: AtomicBool,
}

impl Ledger {
    pub(crate) fn record(&self, error: Error, launcher: Launcher, written: &[ViewId]) {
        let mut faults = self.faults.lock();
        self.used.store(true, Ordering::Release);
        faults.retain(|fault| fault.thread.is_some() || fault.written.iter().any(|view| view.strong_count() > 0));
        // A time loop repeats its fault at every step. Only the first, and any that spoils another view, is news.
        let earlier = || faults.iter().filter(|fault| fault.thread == Some(launcher.thread));
        let spoiled = written.iter().filter(|view| !earlier().any(|fault| fault.wrote(view)));
        let written: Vec<_> = spoiled.map(Arc::downgrade).collect();
        if earlier().next().is_none() || !written.is_empty() {
            faults.push(Fault { error, thread: Some(launcher.thread), handle: Some(launcher.handle), written });
        }
    }

    /// Reports the first fault that spoiled one of `views`, or else that this thread launched, since they may have been
    /// computed from its output. With a `handle`, as for a fence, other threads' launches through it count too.
    pub(crate) fn report(&self, views: &[&ViewId], handle: Option<u64>) -> Result<()> {
        if !self.used.load(Ordering::Acquire) {
            return Ok(());
        }
        let (mut faults, thread) = (self.faults.lock(), Some(std::thread::current().id()));
        let spoiler = faults.iter().position(|fault| views.iter().any(|view| fault.wrote(view)));
        if let Some(at) = spoiler.or_else(|| faults.iter().position(|fault| fault.thread == thread)) {
            let error = faults[at].error.clone();
            (faults[at].written, faults[at].handle) = (Vec::new(), None);
            if faults[at].thread == thread {
                // The thread's later faults stay with their views alone, so that its next fence succeeds.
                for later in faults[at..].iter_mut().filter(|fault| fault.thread == thread) {
                    (later.thread, later.handle) = (None, None);
                }
            }
            return Err(error);
        }
        let seen = faults.iter_mut().filter(|fault| handle.is_some() && fault.handle == handle);
        let errors = seen.map(|fault| {
            fault.handle = None;
            fault.error.clone()
        });
        errors.reduce(|first, _| first).map_or(Ok(()), Err)
    }

    /// A loop is about to write `view`. If that follows the report of a fault, the program has moved on from it.
    #[inline]
    pub(crate) fn rewrite(&self, view: &ViewId) {
        if self.used.load(Ordering::Acquire) {
            for fault in self.faults.lock().iter_mut().filter(|fault| fault.thread.is_none()) {
                fault.written.retain(|written| !std::ptr::addr_eq(written.as_ptr(), Arc::as_ptr(view)));
            }
        }
    }
}
