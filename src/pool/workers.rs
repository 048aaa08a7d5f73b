//! The pool of worker threads that runs loops on the host.
//!
//! Waking a rayon pool costs over ten microseconds, more than many loops take. So each worker stays inside one
//! long-lived rayon task, which spins for a moment after a loop in case another follows, and then sleeps. The launching
//! thread works too, and takes any chunk that nobody has claimed, so it never waits for a worker that was descheduled
//! before it started.
//!
//! Each thread has a queue of consecutive chunks, the same in every loop of one size. That keeps cells in the cache and
//! on the NUMA node of the thread that touched them last. A thread steals from other queues once its own is empty.

use super::cores::{self, host_cores};
use super::prefetch::PrefetchHint;
use super::waiter::Waiter;
use parking_lot::Mutex;
use std::cell::UnsafeCell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::*};
use std::sync::{Arc, LazyLock, Weak};

/// A fixed number of threads, the caller's included.
pub(crate) struct WorkerPool {
    /// `None` for a pool of one thread, or if the system refused the threads. The caller then runs every chunk.
    workers: Option<rayon_core::ThreadPool>,
    shared: Arc<SharedState>,
    /// Held while a job runs.
    busy: Mutex<()>,
}

type Job<'a> = &'a (dyn Fn(usize) + Sync);

/// What the threads share, indexed by thread. The launching thread is number 0.
struct SharedState {
    queues: Vec<ChunkQueue>,
    waiters: Vec<Waiter>,
    closed: AtomicBool,
}

/// One thread's share of a job. It has a cache line to itself, on which no other worker spins.
#[repr(align(128))]
struct ChunkQueue {
    assignment: UnsafeCell<Assignment>,
    unclaimed: AtomicU32,
    unfinished: AtomicU32,
    /// The core on which its thread last worked.
    core: AtomicU32,
    /// Whether another thread took this queue's first chunk, which suggests that its own thread shares a core.
    missed: AtomicBool,
}

// SAFETY: `assignment` is written only while none of its chunks is unfinished, and read only by a thread that holds one.
unsafe impl Sync for ChunkQueue {}

#[derive(Clone)]
struct Assignment {
    job: Job<'static>,
    inputs: PrefetchHint,
    chunks: Range<u32>,
    /// The number of chunks in the whole job.
    total: u32,
}

static POOLS: Mutex<Vec<Weak<WorkerPool>>> = Mutex::new(Vec::new());

impl WorkerPool {
    pub(crate) fn of_all_cores() -> &'static Arc<Self> {
        static POOL: LazyLock<Arc<WorkerPool>> = LazyLock::new(|| WorkerPool::of(host_cores()));
        &POOL
    }

    /// The pool of this size. All `Exec`s of one size share it, so that they do not oversubscribe the cores.
    pub(crate) fn of(size: usize) -> Arc<Self> {
        let mut pools = POOLS.lock();
        pools.retain(|pool| pool.strong_count() > 0);
        pools.iter().filter_map(Weak::upgrade).find(|pool| pool.size() == size).unwrap_or_else(|| {
            let pool = Arc::new(Self::new(size));
            pools.push(Arc::downgrade(&pool));
            pool
        })
    }

    /// The largest pool that the program has asked for and still holds.
    pub(crate) fn largest() -> Option<Arc<Self>> {
        POOLS.lock().iter().filter_map(Weak::upgrade).max_by_key(|pool| pool.size())
    }

    fn new(size: usize) -> Self {
        let pool = rayon_core::ThreadPoolBuilder::new().num_threads(size - 1).thread_name(|n| format!("dualview-{n}"));
        let pool = pool.stack_size(stack_bytes());
        let queue = |_| ChunkQueue {
            assignment: UnsafeCell::new(Assignment {
                job: &|_| (),
                inputs: PrefetchHint::default(),
                chunks: 0..0,
                total: 0,
            }),
            unclaimed: AtomicU32::new(0),
            unfinished: AtomicU32::new(0),
            core: AtomicU32::new(u32::MAX),
            missed: AtomicBool::new(false),
        };
        let shared = Arc::new(SharedState {
            queues: (0..size).map(queue).collect(),
            waiters: (0..size).map(|_| Waiter::default()).collect(),
            closed: AtomicBool::new(false),
        });
        let workers = (size > 1).then(|| pool.build().ok()).flatten();
        if let Some(pool) = &workers {
            let shared = Arc::clone(&shared);
            pool.spawn_broadcast(move |thread| shared.work(thread.index() + 1));
        }
        Self { workers, shared, busy: Mutex::new(()) }
    }

    /// Whether the system granted the threads.
    pub(crate) fn is_complete(&self) -> bool {
        self.workers.is_some() || self.size() == 1
    }

    pub(crate) fn size(&self) -> usize {
        self.shared.queues.len()
    }

    /// Calls `job` once with each number below `chunks`. If the pool is busy with another job, this thread runs them
    /// all. Workers prefetch `job` and `inputs`.
    ///
    /// # Safety
    ///
    /// `job` must not unwind.
    pub(crate) unsafe fn run(&self, chunks: usize, inputs: PrefetchHint, job: Job<'_>) {
        let total = u32::try_from(chunks).expect("there are a few chunks for each thread");
        let Some(_busy) = (chunks > 1 && self.workers.is_some()).then(|| self.busy.try_lock()).flatten() else {
            return (0..chunks).for_each(job);
        };
        // SAFETY: the borrow outlives its uses, because this function returns only once every chunk has finished.
        let job = unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(job) };
        let (shared, each, extra) = (&self.shared, chunks / self.size(), chunks % self.size());
        let start = |queue: usize| (queue * each + queue.min(extra)) as u32;
        let queues = &shared.queues[..chunks.min(self.size())];
        // Filled in reverse, so that when a worker wakes others, their queues are already filled.
        for (number, queue) in queues.iter().enumerate().rev() {
            let assignment = Assignment { job, inputs, chunks: start(number)..start(number + 1), total };
            let len = assignment.chunks.len() as u32;
            // SAFETY: the last job has no unfinished chunk, and `_busy` keeps other callers out.
            unsafe { *queue.assignment.get() = assignment };
            queue.unfinished.store(len, Relaxed);
            queue.unclaimed.store(len, Release);
        }
        (0..queues.len()).for_each(|queue| _ = shared.drain(queue, 0));
        shared.waiters[0].wait_until(|| queues.iter().all(|queue| queue.unfinished.load(Acquire) == 0));
    }
}

/// As much stack as the main thread has, so that a body which fits there fits on every worker. It costs only address
/// space until it is used.
fn stack_bytes() -> usize {
    const USUAL: usize = 8 << 20;
    let main = cfg_select! {
        target_os = "linux" => {{
            const IF_UNLIMITED: usize = 256 << 20;
            let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
            // SAFETY: the output is a local.
            unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) };
            if limit.rlim_cur == libc::RLIM_INFINITY { IF_UNLIMITED } else { limit.rlim_cur as usize }
        }}
        _ => { USUAL }
    };
    let asked = std::env::var("RUST_MIN_STACK").ok().and_then(|bytes| bytes.parse().ok());
    main.max(asked.unwrap_or(0)).max(USUAL)
}

impl Drop for WorkerPool {
    fn drop(&mut self) {
        self.shared.closed.store(true, Relaxed);
        self.shared.waiters.iter().for_each(Waiter::wake);
    }
}

impl SharedState {
    /// Runs the unclaimed chunks of queue `number` on `thread`. If there were any, returns the number of chunks in the
    /// whole job.
    fn drain(&self, number: usize, thread: usize) -> Option<usize> {
        let (queue, mut done, mut job_len) = (&self.queues[number], 0, None);
        while let Ok(left) = queue.unclaimed.fetch_update(Acquire, Relaxed, |left| left.checked_sub(1)) {
            // SAFETY: the claimed chunk is unfinished, and the claim synchronised with the writing of its assignment.
            let Assignment { job, inputs, chunks, total } = unsafe { &*queue.assignment.get() }.clone();
            let total = total as usize;
            if done == 0 && thread != 0 {
                [PrefetchHint::of(job), inputs].into_iter().for_each(PrefetchHint::prefetch);
            }
            if left as usize == chunks.len() {
                if thread == number {
                    queue.core.store(cores::current(), Relaxed);
                } else {
                    queue.missed.store(true, Relaxed);
                }
                // Waking a thread is a system call, so the wake-ups fan out along a binary tree.
                self.waiters.iter().take(total).skip(2 * number + 1).take(2).for_each(Waiter::wake);
            }
            job((chunks.end - left) as usize);
            (done, job_len) = (done + 1, Some(total));
        }
        if done > 0 && queue.unfinished.fetch_sub(done, Release) == done && thread != 0 {
            self.waiters[0].wake();
        }
        job_len
    }

    /// A worker's main loop. `own` is its number.
    fn work(&self, own: usize) {
        let (size, queue) = (self.queues.len(), &self.queues[own]);
        let has_work = || queue.unclaimed.load(Relaxed) > 0;
        let others = (own + 1..size).chain(0..own);
        while !self.closed.load(Relaxed) {
            if queue.missed.load(Relaxed) {
                queue.missed.store(false, Relaxed);
                cores::avoid(others.clone().map(|other| self.queues[other].core.load(Relaxed)));
                queue.core.store(cores::current(), Relaxed);
            }
            // With one chunk in each queue, trying to steal would cost more than it could save.
            if self.drain(own, own).is_some_and(|chunks| chunks > size) {
                others.clone().take_while(|_| !has_work()).for_each(|other| _ = self.drain(other, own));
            }
            self.waiters[own].wait_until(|| has_work() || queue.missed.load(Relaxed) || self.closed.load(Relaxed));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;
    use std::sync::atomic::AtomicUsize;
    use std::thread::ThreadId;

    /// The thread of each chunk, when no chunk can finish before all have started.
    fn threads_in_step(pool: &WorkerPool) -> Vec<ThreadId> {
        assert!(pool.is_complete());
        let (barrier, threads) = (Barrier::new(pool.size()), Mutex::new(vec![None; pool.size()]));
        let job = |chunk: usize| {
            barrier.wait();
            threads.lock()[chunk] = Some(std::thread::current().id());
        };
        // SAFETY: the chunk is in range.
        unsafe { pool.run(pool.size(), PrefetchHint::default(), &job) };
        threads.into_inner().into_iter().flatten().collect()
    }

    #[test]
    fn idle_workers_sleep_and_each_wakes_to_its_own_chunk() {
        let pool = WorkerPool::new(7);
        let first = threads_in_step(&pool);
        assert_eq!((first.len(), first[0]), (7, std::thread::current().id()));
        for _ in 0..20 {
            while !pool.shared.waiters[1..].iter().all(Waiter::is_asleep) {
                std::thread::yield_now();
            }
            assert_eq!(threads_in_step(&pool), first);
        }
    }

    #[test]
    fn workers_exit_when_their_pool_is_dropped() {
        let pool = WorkerPool::new(4);
        assert_eq!(threads_in_step(&pool).len(), 4);
        let shared = Arc::downgrade(&pool.shared);
        drop(pool);
        while shared.strong_count() > 0 {
            std::thread::yield_now();
        }
    }

    #[test]
    fn every_chunk_runs_once_whoever_else_is_launching() {
        let pool = WorkerPool::new(3);
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    for chunks in (0..2000).map(|round| round % 17) {
                        let runs: Vec<_> = (0..chunks).map(|_| AtomicUsize::new(0)).collect();
                        // SAFETY: the chunk is in range.
                        unsafe {
                            pool.run(chunks, PrefetchHint::default(), &|chunk| _ = runs[chunk].fetch_add(1, Relaxed))
                        };
                        assert!(runs.iter().all(|runs| runs.load(Relaxed) == 1));
                    }
                });
            }
        });
    }

    #[test]
    fn a_loop_runs_inline_when_the_pool_is_busy() {
        let (pool, threads) = (WorkerPool::new(2), Mutex::new(Vec::new()));
        let _busy = pool.busy.lock();
        // SAFETY: pushing does not panic.
        unsafe {
            pool.run(8, PrefetchHint::default(), &|chunk| threads.lock().push((chunk, std::thread::current().id())))
        };
        assert_eq!(threads.into_inner(), Vec::from_iter((0..8).map(|chunk| (chunk, std::thread::current().id()))));
    }
}
