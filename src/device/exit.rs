//! Work that is done when the process exits. `design/devices.md` says why it must come first.

use parking_lot::Mutex;
use std::sync::Arc;
use std::thread::LocalKey;

/// It may run more than once.
#[derive(Clone)]
struct Handler {
    work: Arc<dyn Fn() + Send + Sync>,
    process: u32,
}

impl Handler {
    /// A forked child skips it, since it must not call a driver or run its parent's loops.
    fn run(&self) {
        if self.process == std::process::id() {
            (self.work)();
        }
    }
}

static HANDLERS: Mutex<Vec<Handler>> = Mutex::new(Vec::new());

/// Registers an exit handler. Handlers run newest first, so it runs before those of any driver that is open by now.
/// If the main thread calls this and later exits, it also runs before those that are registered afterwards.
pub(super) fn at_exit(work: impl Fn() + Send + Sync + 'static) {
    extern "C" fn run_newest() {
        let newest = HANDLERS.lock().pop();
        newest.iter().for_each(Handler::run);
    }

    fn run_all() {
        let all = HANDLERS.lock().clone();
        all.iter().rev().for_each(Handler::run);
    }

    thread_local!(static RUN_ALL: Destructor = const { Destructor(run_all) });

    run_as_main_thread_exits(&RUN_ALL);
    let mut handlers = HANDLERS.lock();
    handlers.push(Handler { work: Arc::new(work), process: std::process::id() });
    // SAFETY: the handler takes no arguments, and cannot unwind into C.
    unsafe { libc::atexit(run_newest) };
}

/// Calls a function when it is dropped.
pub(crate) struct Destructor(pub(crate) fn());

impl Drop for Destructor {
    fn drop(&mut self) {
        self.0();
    }
}

/// Registers the destructor, if this is the main thread. It then runs before all exit handlers, and before the
/// thread-local destructors that exist by now. Another thread's would also run when only that thread ends.
pub(crate) fn run_as_main_thread_exits(destructor: &'static LocalKey<Destructor>) {
    if std::thread::current().name() == Some("main") {
        _ = destructor.try_with(|_| ());
    }
}
