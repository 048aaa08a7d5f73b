//! The host's threads.
//!
//! Waking a rayon pool costs over ten microseconds, more than many loops take. So a helper that has run out of chunks
//! spins for a moment in case another loop follows, and only then returns to rayon to sleep. The caller works too,
//! and takes any chunk that nobody has claimed, so it never waits for a helper that has lost its core before starting.
//!
//! Each thread has a lane of consecutive chunks, the same in every loop of one size, which keeps cells in the cache
//! and on the memory node of the thread that touched them last. It robs other lanes once its own is empty.

use parking_lot::{Condvar, Mutex};
use std::cell::UnsafeCell;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*};
use std::sync::{Arc, LazyLock, Weak};
use std::time::{Duration, Instant};

const SPIN: Duration = Duration::from_micros(100);

/// A fixed number of threads, the caller's included.
pub(crate) struct Team {
    /// `None` for a team of one, or if the system refused the threads. The caller then runs every chunk.
    helpers: Option<rayon::ThreadPool>,
    board: Arc<Board>,
    busy: Mutex<()>,
}

type Job<'a> = &'a (dyn Fn(usize) + Sync);

struct Board {
    /// The function and its number of chunks.
    job: UnsafeCell<(Job<'static>, usize)>,
    lanes: Vec<Lane>,
    /// Counts jobs, so that idle helpers watch one cache line.
    posted: Padded,
    unfinished: Padded,
    sleeping_caller: (Mutex<()>, Condvar),
}

// SAFETY: `job` is written only while no chunk is unfinished, and read only by a thread that holds an unfinished chunk.
unsafe impl Sync for Board {}

#[derive(Default)]
#[repr(align(128))]
struct Lane {
    unclaimed: AtomicUsize,
    awake: AtomicBool,
}

#[derive(Default)]
#[repr(align(128))]
struct Padded(AtomicUsize);

impl Team {
    pub(super) fn of_all_cores() -> &'static Arc<Self> {
        static TEAM: LazyLock<Arc<Team>> =
            LazyLock::new(|| Team::of(std::thread::available_parallelism().map_or(1, NonZero::get)));
        &TEAM
    }

    /// The team of this size. Handles share it, so that they do not oversubscribe the cores.
    pub(super) fn of(size: usize) -> Arc<Self> {
        static TEAMS: Mutex<Vec<Weak<Team>>> = Mutex::new(Vec::new());
        let mut teams = TEAMS.lock();
        teams.retain(|team| team.strong_count() > 0);
        teams.iter().filter_map(Weak::upgrade).find(|team| team.size() == size).unwrap_or_else(|| {
            let team = Arc::new(Self::new(size));
            teams.push(Arc::downgrade(&team));
            team
        })
    }

    fn new(size: usize) -> Self {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(size - 1).thread_name(|n| format!("dualview-{n}"));
        let board = Board {
            job: UnsafeCell::new((&|_| (), 0)),
            lanes: (0..size).map(|_| Lane::default()).collect(),
            posted: Padded::default(),
            unfinished: Padded::default(),
            sleeping_caller: Default::default(),
        };
        Self { helpers: (size > 1).then(|| pool.build().ok()).flatten(), board: Arc::new(board), busy: Mutex::new(()) }
    }

    /// Whether the system granted the threads.
    pub(super) fn is_complete(&self) -> bool {
        self.helpers.is_some() || self.size() == 1
    }

    pub(crate) fn size(&self) -> usize {
        self.board.lanes.len()
    }

    /// Calls `job` once with each number below `chunks`, on this thread alone if the team is busy.
    ///
    /// # Safety
    ///
    /// `job` must not unwind.
    pub(crate) unsafe fn run(&self, chunks: usize, job: Job<'_>) {
        let (Some(helpers), Some(_turn)) = (&self.helpers, (chunks > 1).then(|| self.busy.try_lock()).flatten()) else {
            return (0..chunks).for_each(job);
        };
        let board = &self.board;
        // SAFETY: the last job has no unfinished chunk, and `_turn` keeps other callers out, so nobody reads the cell.
        // The borrow outlives its uses, because this function returns only once every chunk has finished.
        unsafe { *board.job.get() = (std::mem::transmute::<Job<'_>, Job<'static>>(job), chunks) };
        board.unfinished.0.store(chunks, Relaxed);
        for (number, lane) in board.lanes.iter().enumerate() {
            lane.unclaimed.store(board.chunks_of(number, chunks).len(), Release);
        }
        board.posted.0.fetch_add(1, Release);
        for (number, lane) in board.lanes.iter().enumerate().take(chunks).skip(1) {
            if !lane.awake.load(Relaxed) && !lane.awake.swap(true, Relaxed) {
                let board = Arc::clone(board);
                helpers.spawn(move || board.help(number));
            }
        }
        board.work(0);
        let finished = || board.unfinished.0.load(Acquire) == 0;
        if !spin_until(finished) {
            let (lock, signal) = &board.sleeping_caller;
            signal.wait_while(&mut lock.lock(), |()| !finished());
        }
    }
}

impl Board {
    fn chunks_of(&self, lane: usize, chunks: usize) -> std::ops::Range<usize> {
        let (each, extra) = (chunks / self.lanes.len(), chunks % self.lanes.len());
        let start = |lane: usize| lane * each + lane.min(extra);
        start(lane)..start(lane + 1)
    }

    /// Runs chunks until none is unclaimed.
    fn work(&self, home: usize) {
        let mut done = 0;
        for number in (home..self.lanes.len()).chain(0..home) {
            let claim = || self.lanes[number].unclaimed.fetch_update(Acquire, Relaxed, |left| left.checked_sub(1));
            while let Ok(left) = claim() {
                // SAFETY: the claimed chunk is unfinished, and the claim synchronised with the posting of its job.
                let (job, chunks) = unsafe { *self.job.get() };
                job(self.chunks_of(number, chunks).end - left);
                done += 1;
            }
        }
        if done > 0 && self.unfinished.0.fetch_sub(done, AcqRel) == done && home != 0 {
            let (lock, signal) = &self.sleeping_caller;
            drop(lock.lock());
            signal.notify_one();
        }
    }

    /// A helper that leaves just as a job is posted misses that job, which costs only time.
    fn help(&self, home: usize) {
        loop {
            let seen = self.posted.0.load(Acquire);
            self.work(home);
            if !spin_until(|| self.posted.0.load(Relaxed) != seen) {
                return self.lanes[home].awake.store(false, Relaxed);
            }
        }
    }
}

/// Whether `ready` came true within [`SPIN`].
fn spin_until(ready: impl Fn() -> bool) -> bool {
    let mut start = None;
    loop {
        for _ in 0..64 {
            if ready() {
                return true;
            }
            std::hint::spin_loop();
        }
        if start.get_or_insert_with(Instant::now).elapsed() > SPIN {
            return false;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_chunk_runs_once_whoever_else_is_launching() {
        let team = Team::new(3);
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    for chunks in (0..2000).map(|round| round % 17) {
                        let runs: Vec<_> = (0..chunks).map(|_| AtomicUsize::new(0)).collect();
                        // SAFETY: the chunk is in range.
                        unsafe { team.run(chunks, &|chunk| _ = runs[chunk].fetch_add(1, Relaxed)) };
                        assert!(runs.iter().all(|runs| runs.load(Relaxed) == 1));
                    }
                });
            }
        });
    }

    #[test]
    fn a_loop_runs_inline_when_the_team_is_busy() {
        let (team, threads) = (Team::new(2), Mutex::new(Vec::new()));
        let _busy = team.busy.lock();
        // SAFETY: pushing does not panic.
        unsafe { team.run(8, &|chunk| threads.lock().push((chunk, std::thread::current().id()))) };
        assert_eq!(threads.into_inner(), Vec::from_iter((0..8).map(|chunk| (chunk, std::thread::current().id()))));
    }
}
