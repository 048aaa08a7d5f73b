//! The queues of all fused executors, as the layers below them see them. `launch/fusion/` has the queue itself.

use super::exit::at_exit;
use super::faults::print_unreceived;
use crate::error::Result;
use parking_lot::Mutex;
use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::thread::ThreadId;

/// A view of this size is worth not allocating on a GPU, and worth freeing others for.
pub(crate) const LARGE_BYTES: usize = 1 << 20;

/// Loops that have been launched and have not run.
pub(crate) trait LoopQueue: Any + Send + Sync {
    /// Runs them, or queues them on a GPU. A failure stays with the views that they write, as a fault does.
    fn flush(&self);

    /// Flushes it if it holds a loop that this thread launched.
    fn flush_if_used_by(&self, thread: ThreadId);

    /// Flushes it unless a thread holds it, and returns whether that let go of any view.
    fn try_flush(&self) -> bool;

    /// Flushes it if its dropped views take much memory, unless a thread holds it.
    fn try_to_free_dropped(&self);

    /// Whether this thread is adding to the queue or flushing it.
    fn is_held_by_this_thread(&self) -> bool;
}

static QUEUES: Mutex<Vec<Weak<dyn LoopQueue>>> = Mutex::new(Vec::new());

/// Adds a queue whose loops run on this card, or on the host if that is 0.
pub(crate) fn register(queue: &Arc<dyn LoopQueue>, card: usize) {
    flush_at_exit(card);
    let mut all = QUEUES.lock();
    all.retain(|queue| queue.strong_count() > 0);
    all.push(Arc::downgrade(queue));
}

fn all() -> Vec<Arc<dyn LoopQueue>> {
    QUEUES.lock().iter().filter_map(Weak::upgrade).collect()
}

/// Flushes every queue, or only those that hold loops of one thread's.
pub(crate) fn flush_all(launcher: Option<ThreadId>) {
    for queue in all().iter().filter(|queue| !queue.is_held_by_this_thread()) {
        launcher.map_or_else(|| queue.flush(), |thread| queue.flush_if_used_by(thread));
    }
}

/// Allocates, and tries again if a flush may have freed dropped views. It waits for no queue, since the caller may have
/// locked a view that the queue's holder wants.
pub(crate) fn making_room<T>(allocate: impl Fn() -> Result<T>) -> Result<T> {
    match allocate() {
        Err(error) if error.is_out_of_memory() && all().iter().filter(|queue| queue.try_flush()).count() > 0 => {
            allocate()
        }
        outcome => outcome,
    }
}

/// Call it as a view takes this much of the host's memory. A system that overcommits refuses no allocation, so
/// [`making_room`] would come too late. It waits for no queue either.
pub(crate) fn free_dropped_for(bytes: usize) {
    if bytes >= LARGE_BYTES {
        all().iter().for_each(|queue| queue.try_to_free_dropped());
    }
}

static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// Whether this is the flush at the process's exit, when a GPU's compiler may already have been torn down.
pub(crate) fn is_exiting() -> bool {
    IS_EXITING.load(Relaxed)
}

/// An executor in a `static` is never dropped, and its last loops may yet have a fault to report. Each card gets a
/// handler, which runs before its driver's.
fn flush_at_exit(card: usize) {
    static CARDS: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    let mut cards = CARDS.lock();
    if !cards.contains(&card) {
        cards.push(card);
        at_exit(|| {
            IS_EXITING.store(true, Relaxed);
            flush_all(None);
            print_unreceived();
        });
    }
}
