//! What launches and views take from the allocator. It is a program of its own, since it replaces that allocator.

use dualview::Result;
use dualview::prelude::*;
use dualview::profile::Profiler;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Mutex;

thread_local! {
    /// The number of this thread's allocations, and their bytes.
    static TAKEN: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

fn count(layout: Layout) {
    TAKEN.with(|taken| taken.update(|(count, bytes)| (count + 1, bytes + layout.size())));
}

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    // The default would write the zeros, and so touch every page.
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout);
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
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
    // A group of loops is compiled when it comes again.
    (0..if exec.is_fused() { 2 } else { 1 }).try_for_each(|_| round(Gain::Unit))?;
    taken_by(|| (0..rounds).try_for_each(|_| round(Gain::Times(0.5)))).map(|(count, _)| count)
}

#[test]
fn a_warm_launch_allocates_nothing() -> Result<()> {
    let _turn = TURN.lock();
    assert_eq!(warm_allocations(4, 50)?, 0);
    assert_eq!(warm_allocations(40, 3)?, 0, "with enough work for several threads");
    Ok(())
}

/// So neither the queue nor its caches of groups, kernels and graphs grow.
#[test]
fn a_warm_fused_time_loop_allocates_nothing() -> Result<()> {
    let (_turn, exec) = (TURN.lock(), Exec::from_env()?.unshared().fused());
    let [mut u, mut flux, mut next] = [(); 3].map(|()| DualView::from_fn("u", [300], |[i]| i as f64).unwrap());
    let mut run = |steps: u32| {
        for step in 0..steps {
            let dt = 0.1 / f64::from(step + 1);
            parallel_for!(&exec, 0..299, read(u), write(flux), |i| flux[i] = dt * (u[i + 1] - u[i]))?;
            parallel_for!(&exec, 1..299, read(u, flux), write(next), |i| next[i] = u[i] + flux[i] - flux[i - 1])?;
            std::mem::swap(&mut u, &mut next);
        }
        exec.fence()
    };
    // The first run uploads. Then the groups are seen, then compiled, and then made into graphs.
    (0..4).try_for_each(|_| run(70))?;
    assert_eq!(taken_by(|| run(250))?, (0, 0));
    Ok(())
}

#[test]
fn a_view_that_is_filled_on_the_host_frees_the_dropped_ones_in_a_queue() -> Result<()> {
    const LEN: usize = 1 << 17;
    let (_turn, name) = (TURN.lock(), Exec::from_env()?.unshared().to_string());
    let exec = name.replace("rayon", "threads").parse::<Exec>()?.fused();
    for fill in [|| DualView::from_fn("new", [LEN], |_| 1.0), || DualView::from_vec("new", [LEN], vec![1.0; LEN])] {
        let (profiler, mut old) = (Profiler::start_on_this_thread(), DualView::<u8, 1>::zeros("old", [256 << 20])?);
        parallel_for!(&exec, 0..1, name("last use"), write(old), |i| old[i] = 1)?;
        drop(old);
        fill()?;
        let report = profiler.report()?.to_string();
        assert!(report.contains("fusion stops after last use: dropped views take much memory"), "{report}");
    }
    Ok(())
}

#[test]
fn a_host_run_holds_one_buffer_a_view() -> Result<()> {
    const LEN: usize = 1 << 20;
    let _turn = TURN.lock();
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
fn a_loop_whose_range_keeps_changing_allocates_nothing_either() -> Result<()> {
    let _turn = TURN.lock();
    let (exec, x) = (Exec::from_env()?.unshared(), DualView::from_fn("x", [40, 4, 4], |[i, _, _]| i)?);
    // Each guarded index adds its box to a kernel's arguments.
    let sum_around = |plane: usize| {
        parallel_reduce!(&exec, [plane..plane + 1, 0..4, 0..4], Sum, read(x), |[i, j, k]| {
            let corners = if j.min(k) == 0 || j.max(k) == 3 {
                return 0;
            } else {
                [
                    x[[i - 1, j - 1, k - 1]]
                        + x[[i - 1, j - 1, k + 1]]
                        + x[[i - 1, j + 1, k - 1]]
                        + x[[i - 1, j + 1, k + 1]],
                    x[[i, j - 1, k - 1]] + x[[i, j - 1, k + 1]] + x[[i, j + 1, k - 1]] + x[[i, j + 1, k + 1]],
                    x[[i + 1, j - 1, k - 1]]
                        + x[[i + 1, j - 1, k + 1]]
                        + x[[i + 1, j + 1, k - 1]]
                        + x[[i + 1, j + 1, k + 1]],
                ]
            };
            corners[0] + corners[1] + corners[2]
        })
    };
    x.sync_device(&exec)?;
    sum_around(1)?;
    let sweep = || (2..39).try_for_each(|plane| sum_around(plane).map(|sum| assert_eq!(sum, 48 * plane)));
    assert_eq!(taken_by(sweep)?, (0, 0));
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn the_team_shares_the_first_touch_of_a_view_that_one_thread_fills() -> Result<()> {
    let _turn = TURN.lock();
    // A huge page is one fault, so the small pages at one end of a view could outweigh all the rest.
    // SAFETY: this option takes only a number.
    assert_eq!(unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, 1_u64, 0_u64, 0_u64, 0_u64) }, 0);
    let page_faults = |of: &str| -> usize {
        let status = std::fs::read_to_string(format!("/proc/{of}/stat")).unwrap();
        status.rsplit(')').next().and_then(|fields| fields.split(' ').nth(8)).unwrap().parse().unwrap()
    };
    // The caller takes over the share of a helper that has no core, so one try may not show it.
    let is_shared = |make: &dyn Fn() -> Result<DualView<[u64; 32], 1>>| {
        (0..20).any(|_| {
            let before = ["thread-self", "self"].map(page_faults);
            let view = make().unwrap();
            let [own, all] = [page_faults("thread-self") - before[0], page_faults("self") - before[1]];
            assert_eq!(view.host().unwrap()[12_345], [12_345; 32]);
            4 * own < 3 * all
        })
    };
    let _exec: Exec = "threads:2".parse()?;
    let fill = || DualView::from_fn("x", [1 << 18], |[i]| [i as u64; 32]);
    let original = fill()?;
    assert!(is_shared(&fill) && is_shared(&|| original.try_clone()));
    Ok(())
}

/// What the vendor's library says is free on the card.
fn free_device_bytes(exec: &Exec) -> usize {
    // The stand-in for HIP's is asked through the driver under it.
    let is_nvidia = exec.description().contains("NVIDIA");
    let (library, function) =
        if is_nvidia { ("libcuda.so.1", "cuMemGetInfo_v2") } else { ("libamdhip64.so", "hipMemGetInfo") };
    let (mut free, mut total) = (0, 0);
    // SAFETY: both functions have this signature. They ask the current card, which inside `with_raw` is ours.
    let status = DualView::<u8, 0>::zeros("probe", []).unwrap().with_raw(exec, |_| unsafe {
        let library = libloading::Library::new(library).unwrap();
        library.get::<unsafe extern "C" fn(&mut usize, &mut usize) -> i32>(function).unwrap()(&mut free, &mut total)
    });
    assert_eq!(status, Ok(0));
    free
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_a_million_launches_grow_neither_host_nor_device_memory() -> Result<()> {
    const LEN: usize = 4096;
    let _turn = TURN.lock();
    let exec = Exec::from_env()?.unshared();
    let places = DualView::from_fn("places", [LEN], |[i]| i)?;
    let (mut counts, mut totals) =
        (DualView::<usize, 1>::zeros("counts", [LEN])?, DualView::<usize, 1>::zeros("totals", [LEN])?);
    let (mut sum, mut total) = (DualView::<usize, 0>::zeros("sum", [])?, DualView::<usize, 0>::zeros("total", [])?);
    let mut run = |rounds: usize| {
        for _ in 0..rounds {
            parallel_for!(&exec, 0..LEN, read(places), write(counts), |i| counts[i] += places[places[i]])?;
            parallel_reduce!(&exec, 0..LEN, Sum, into(sum), read(counts), |i| counts[i])?;
            parallel_scan!(&exec, 0..LEN, Sum, inclusive(totals), into(total), read(counts), |i| counts[i])?;
        }
        exec.fence()
    };
    run(2_000)?;
    let free = free_device_bytes(&exec);
    assert_eq!(taken_by(|| run(333_334))?, (0, 0));
    assert!(free_device_bytes(&exec) >= free);
    DualView::<u8, 1>::zeros("large", [1 << 30])?.sync_device(&exec)?;
    let kept = free_device_bytes(&exec);
    exec.trim_memory()?;
    assert!(free_device_bytes(&exec) >= kept + (1 << 29));
    assert_eq!([sum.to_vec()?[0], total.to_vec()?[0]], [335_334 * LEN * (LEN - 1) / 2; 2]);
    Ok(())
}
