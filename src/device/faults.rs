//! A loop's fault, and which threads have received it as an error.
//!
//! Every view that the loop wrote keeps the fault in a [`Taint`](super::Taint), and reports it to each thread that
//! reads those cells. A GPU's fault is *asynchronous*: it is found after the launch has returned. Such a fault also
//! enters a global log, so that the next fence reports it, and so that it is printed if no call ever returns it.

use crate::error::{Error, Result};
use dualview_compiler::order::sorted_by;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::cell::Cell;
use std::io::Write;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Once, Weak};

/// A view's label. Two views with the same label differ in the address of the allocation.
pub(crate) type ViewId = Arc<str>;

/// Who launched a loop: through which `Exec`, and on which thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Launcher {
    /// Shared by an `Exec` and its clones.
    handle: u64,
    thread: u64,
}

/// A loop's launcher, and its place among that thread's launches. Fusion runs loops in another order.
#[derive(Clone, Copy)]
pub(crate) struct Launched {
    by: Launcher,
    place: u64,
}

/// A number for the calling thread. Unlike a `ThreadId`, it is available while the thread exits.
pub(crate) fn this_thread() -> u64 {
    static THREADS: AtomicU64 = AtomicU64::new(0);
    thread_local!(static NUMBER: u64 = THREADS.fetch_add(1, Relaxed));
    NUMBER.with(|number| *number)
}

/// The error of a loop whose body failed, shared by all the views that depend on that loop.
pub(crate) struct Fault {
    error: Error,
    /// Orders the faults by when they were found.
    pub(super) serial: u64,
    /// The threads that have received the error.
    notified: Mutex<FxHashSet<u64>>,
    asynchronous: Option<Asynchronous>,
}

/// What the log needs to know about an asynchronous fault.
struct Asynchronous {
    origin: FaultOrigin,
    place: u64,
    is_received: AtomicBool,
    /// Keeps the labels allocated, so that no other view gets the addresses in `origin`.
    _written: Vec<ViewId>,
}

/// What makes two faults repeats of each other: the launcher, the loop's name, the address of each written view's
/// label, and a hash of the written cells.
type FaultOrigin = (Launcher, String, Vec<usize>, u64);

/// The asynchronous faults of the process. Dropping the last `Arc<Fault>` locks the log, so none may be dropped while
/// it is locked.
struct FaultLog {
    /// The faults that no thread has received.
    unreceived: FxHashMap<FaultOrigin, Weak<Fault>>,
    /// For each launcher, its oldest fault that it has not received itself. Its later faults stay only with their
    /// views, so that one fence clears the launcher.
    awaiting_fence: FxHashMap<Launcher, Arc<Fault>>,
    /// For each launcher, its oldest fault, until any thread receives it. A fence on another thread reports these.
    first_unreceived: FxHashMap<Launcher, Weak<Fault>>,
}

static LOG: Mutex<FaultLog> = Mutex::new(FaultLog {
    unreceived: FxHashMap::with_hasher(FxBuildHasher),
    awaiting_fence: FxHashMap::with_hasher(FxBuildHasher),
    first_unreceived: FxHashMap::with_hasher(FxBuildHasher),
});

/// Lets a program that has never faulted skip the lock.
static HAS_FAULTED: AtomicBool = AtomicBool::new(false);

impl Fault {
    fn new(error: Error, notified: FxHashSet<u64>, asynchronous: Option<Asynchronous>) -> Arc<Self> {
        static FOUND: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self { error, serial: FOUND.fetch_add(1, Relaxed), notified: Mutex::new(notified), asynchronous })
    }

    /// A fault that its launch is about to return to this thread.
    pub(crate) fn returned(error: Error) -> Arc<Self> {
        let mut notified = FxHashSet::default();
        notified.insert(this_thread());
        Self::new(error, notified, None)
    }

    /// Logs an asynchronous fault. A time-stepping loop repeats its fault at every step, so repeats that wrote the same
    /// cells count as one fault until it is received.
    pub(crate) fn found_late(
        error: Error,
        Launched { by: launcher, place }: Launched,
        loop_name: &str,
        (written, cells): (Vec<ViewId>, u64),
    ) -> Arc<Self> {
        report_at_exit();
        let origin = (launcher, loop_name.into(), written.iter().map(|view| Arc::as_ptr(view).addr()).collect(), cells);
        let mut log = LOG.lock();
        HAS_FAULTED.store(true, Release);
        let fault = log.unreceived.get(&origin).and_then(Weak::upgrade).unwrap_or_else(|| {
            let asynchronous =
                Asynchronous { origin: origin.clone(), place, is_received: false.into(), _written: written };
            let fault = Self::new(error, FxHashSet::default(), Some(asynchronous));
            log.unreceived.insert(origin, Arc::downgrade(&fault));
            fault
        });
        let is_first =
            |known: Option<&Self>| known.and_then(|it| it.asynchronous.as_ref()).is_none_or(|it| place < it.place);
        let displaced = is_first(log.awaiting_fence.get(&launcher).map(Arc::as_ref))
            .then(|| log.awaiting_fence.insert(launcher, Arc::clone(&fault)));
        let unreceived = log.first_unreceived.get(&launcher).and_then(Weak::upgrade);
        if is_first(unreceived.as_deref()) {
            log.first_unreceived.insert(launcher, Arc::downgrade(&fault));
        }
        drop((log, displaced, unreceived));
        fault
    }

    /// Replaces several faults by one, which has the last one's message. A thread has received it only if it has
    /// received them all.
    pub(super) fn merged(faults: &[Arc<Self>]) -> Arc<Self> {
        let (last, others) = faults.split_last().expect("there are several");
        let mut notified = last.notified.lock().clone();
        notified.retain(|thread| others.iter().all(|fault| fault.notified.lock().contains(thread)));
        Self::new(last.error.clone(), notified, None)
    }

    /// Returns the error, and notes that this thread has received it. Returns `None` if the thread had received it
    /// before. The caller must pass the error on to the user.
    pub(super) fn deliver(self: &Arc<Self>) -> Option<&Error> {
        self.notified.lock().insert(this_thread()).then_some(())?;
        if let Some(asynchronous) = &self.asynchronous {
            asynchronous.is_received.store(true, Release);
            let (mut log, launcher) = (LOG.lock(), asynchronous.origin.0);
            log.forget(self);
            if launcher.thread == this_thread()
                && log.awaiting_fence.get(&launcher).is_some_and(|awaiting_fence| Arc::ptr_eq(awaiting_fence, self))
            {
                // This is not the last reference, since the caller holds `self`.
                log.awaiting_fence.remove(&launcher);
            }
        }
        Some(&self.error)
    }

    fn print_if_unreceived(&self) {
        if self.asynchronous.as_ref().is_some_and(|asynchronous| !asynchronous.is_received.swap(true, AcqRel)) {
            // `eprintln!` would panic if the stream is closed.
            _ = writeln!(std::io::stderr(), "dualview: no call returned this fault: {}", self.error);
        }
    }
}

impl Drop for Fault {
    fn drop(&mut self) {
        if self.asynchronous.is_some() {
            LOG.lock().forget(self);
            self.print_if_unreceived();
        }
    }
}

impl FaultLog {
    fn forget(&mut self, fault: &Fault) {
        let Some(Asynchronous { origin, .. }) = &fault.asynchronous else { return };
        if self.unreceived.get(origin).is_some_and(|known| std::ptr::eq(known.as_ptr(), fault)) {
            self.unreceived.remove(origin);
        }
        if self.first_unreceived.get(&origin.0).is_some_and(|known| std::ptr::eq(known.as_ptr(), fault)) {
            self.first_unreceived.remove(&origin.0);
        }
    }
}

impl Launcher {
    pub(crate) fn current(handle: u64) -> Self {
        Self { handle, thread: this_thread() }
    }

    /// Counts a launch, which must be on the launcher's thread.
    #[inline]
    pub(crate) fn launch(self) -> Launched {
        thread_local!(static LAUNCHES: Cell<u64> = const { Cell::new(0) });
        Launched { by: self, place: LAUNCHES.replace(LAUNCHES.get() + 1) }
    }

    /// Returns the oldest asynchronous fault of this launcher's loops, unless this thread has received it.
    #[inline]
    pub(crate) fn report_own(self) -> Result<()> {
        let awaiting_fence = HAS_FAULTED.load(Acquire).then(|| LOG.lock().awaiting_fence.get(&self).cloned()).flatten();
        report(awaiting_fence.as_slice())
    }

    /// Returns this launcher's own fault, or else a fault that no thread has received from another thread's loop on the
    /// same `Exec`.
    pub(crate) fn report_all_on_handle(self) -> Result<()> {
        self.report_own()?;
        if !HAS_FAULTED.load(Acquire) {
            return Ok(());
        }
        let on_handle =
            |(launcher, fault): (&Self, &Weak<Fault>)| (launcher.handle == self.handle).then(|| fault.upgrade())?;
        let faults = Vec::from_iter(LOG.lock().first_unreceived.iter().filter_map(on_handle));
        report(faults.into_iter().min_by_key(|fault| fault.serial).as_slice())
    }
}

/// Returns, as one error, those of `faults` that this thread has not received.
pub(super) fn report(faults: &[Arc<Fault>]) -> Result<()> {
    faults.iter().filter_map(Fault::deliver).cloned().reduce(Error::and_also).map_or(Ok(()), Err)
}

fn report_at_exit() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| super::exit::at_exit(print_unreceived));
}

/// Prints the faults that no thread has received. It runs as the process exits, when the views that hold them may never
/// be dropped.
pub(super) fn print_unreceived() {
    let faults = Vec::from_iter(LOG.lock().unreceived.values().filter_map(Weak::upgrade));
    sorted_by(&faults, |a, b| a.serial.cmp(&b.serial)).for_each(|fault| fault.print_if_unreceived());
}
