//! What launches and views take from the allocator. It is a program of its own, since it replaces that allocator.

use dualview::Result;
use dualview::prelude::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Mutex;

thread_local! {
    /// The number of this thread's allocations, and their bytes.
    static TAKEN: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        TAKEN.with(|taken| taken.update(|(count, bytes)| (count + 1, bytes + layout.size())));
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// A thread that has to sleep on one of the library's locks may allocate, so the tests take turns.
static TURN: Mutex<()> = Mutex::new(());

fn taken_by(work: impl FnOnce() -> Result<()>) -> Result<(usize, usize)> {
    TAKEN.set((0, 0));
    work().map(|()| TAKEN.get())
}

#[derive(Clone, Copy, Element)]
enum Gain {
    Unit,
    Times(f64),
}

/// Runs one loop of each kind `rounds` times, on cubes of this edge, and counts the allocations after the first round.
fn warm_allocations(edge: usize, rounds: usize) -> Result<usize> {
    let exec = Exec::from_env()?;
    let (u, mut next) = (DualView::from_fn("u", [edge; 3], |_| 1.0)?, DualView::<f64, 3>::zeros("next", [edge; 3])?);
    let (len, places) = (u.len(), DualView::from_fn("places", [u.len()], |[i]| u.len() - 1 - i)?);
    let mut totals = DualView::<usize, 1>::zeros("totals", [len])?;
    let mut round = |gain: Gain| {
        parallel_for!(&exec, u.interior(1), read(u), write(next), |[i, j, k]| {
            let around = u[[i - 1, j, k]] + u[[i, j + 1, k]];
            next[[i, j, k]] = match gain {
                Gain::Unit => around,
                Gain::Times(factor) => factor * around,
            };
        })?;
        let (sum, most) = parallel_reduce!(&exec, next.range(), (Sum, Max), read(next), |at| (next[at], next[at]))?;
        assert_eq!(sum, most * (edge - 2).pow(3) as f64);
        // The inner index is unproven, so this loop is watched for faults.
        let total = parallel_scan!(&exec, 0..len, Sum, inclusive(totals), read(places), |i| places[places[i]])?;
        assert_eq!(total, len * (len - 1) / 2);
        Ok(())
    };
    round(Gain::Unit)?;
    taken_by(|| (0..rounds).try_for_each(|_| round(Gain::Times(0.5)))).map(|(count, _)| count)
}

#[test]
fn a_warm_launch_allocates_nothing() -> Result<()> {
    let _turn = TURN.lock();
    assert_eq!(warm_allocations(4, 50)?, 0);
    assert_eq!(warm_allocations(40, 3)?, 0, "with enough work for several threads");
    Ok(())
}

#[test]
fn a_host_run_holds_one_buffer_a_view() -> Result<()> {
    const LEN: usize = 1 << 20;
    for exec in [Exec::serial(), Exec::threads()] {
        let (_, bytes) = taken_by(|| {
            let mut x = DualView::<u8, 1>::zeros("x", [LEN])?;
            x.sync_device(&exec)?;
            parallel_for!(&exec, 0..LEN, write(x), |i| x[i] = 7)?;
            assert_eq!(x.host()?[LEN - 1], 7);
            Ok(())
        })?;
        assert!((LEN..LEN + LEN / 4).contains(&bytes), "{exec} took {bytes} bytes");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_a_million_launches_allocate_nothing() -> Result<()> {
    let _turn = TURN.lock();
    let exec = Exec::from_env()?;
    assert!(exec.is_device());
    let (places, mut counts) =
        (DualView::from_fn("places", [8], |[i]| i)?, DualView::<usize, 1>::zeros("counts", [8])?);
    let mut launch =
        || parallel_for!(&exec, 0..8_usize, read(places), write(counts), |i| counts[i] += places[places[i]]);
    launch()?;
    assert_eq!(taken_by(|| (1..1_000_000).try_for_each(|_| launch()))?, (0, 0));
    assert_eq!(counts.host()?[7], 7_000_000);
    Ok(())
}
