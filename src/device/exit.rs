//! Work that is done when the process exits.

use parking_lot::Mutex;

type Work = Box<dyn FnOnce() + Send>;

/// Registers an exit handler. Handlers run newest first, so it runs before those of any driver that is open by now.
/// A forked child skips it, since it must not call a driver or run its parent's loops.
pub(super) fn at_exit(work: Work) {
    static HANDLERS: Mutex<Vec<(Work, u32)>> = Mutex::new(Vec::new());

    extern "C" fn run_newest() {
        let newest = HANDLERS.lock().pop();
        newest.into_iter().filter(|(_, process)| *process == std::process::id()).for_each(|(work, _)| work());
    }

    let mut handlers = HANDLERS.lock();
    handlers.push((work, std::process::id()));
    // SAFETY: the handler takes no arguments, and cannot unwind into C.
    unsafe { libc::atexit(run_newest) };
}
