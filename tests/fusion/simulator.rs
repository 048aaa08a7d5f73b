//! What only the simulator's driver can show: graphs, and memory that is refused. The tests must run one at a time.

use super::*;
use dualview::ErrorKind;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// One of the functions that the simulator adds to CUDA's driver.
///
/// # Safety
///
/// `F` is its type.
unsafe fn hook<F: Copy>(name: &str) -> F {
    // SAFETY: the caller's promise, and the simulator is never unloaded.
    unsafe { *libloading::Library::new("libcuda.so").unwrap().get::<F>(name).unwrap() }
}

/// The graphs that exist, and the launches of graphs so far.
fn graphs() -> [usize; 2] {
    let mut counts = [0; 2];
    // SAFETY: this is its type.
    unsafe { hook::<unsafe extern "C" fn(*mut [usize; 2])>("simulator_count_graphs")(&mut counts) };
    counts
}

fn on_a_full_card<T>(exec: &Exec, work: impl FnOnce() -> T) -> T {
    static IS_FULL: AtomicBool = AtomicBool::new(false);
    extern "C" fn is_full() -> bool {
        IS_FULL.load(SeqCst)
    }
    // SAFETY: this is its type.
    unsafe { hook::<unsafe extern "C" fn(extern "C" fn() -> bool)>("simulator_refuse_allocations_if")(is_full) };
    // Otherwise freed blocks would be used again and the driver not asked.
    exec.trim_memory().unwrap();
    IS_FULL.store(true, SeqCst);
    let value = work();
    IS_FULL.store(false, SeqCst);
    value
}

#[test]
#[ignore = "needs the simulator"]
fn sequences_that_come_again_are_replayed_and_few_are_kept() -> Result<()> {
    let ([_, exec], [_, before]) = (execs()?, graphs());
    let (mut x, mut y, mut total) = (DualView::<u64, 1>::zeros("x", [4])?, DualView::zeros("y", [4])?, 0);
    for steps in (4..30).flat_map(|steps| [steps; 3]) {
        for _ in 0..steps {
            total += steps;
            parallel_for!(&exec, 0..4, read(x), write(y), |i| y[i] = x[3 - i] + steps)?;
            std::mem::swap(&mut x, &mut y);
        }
        exec.fence()?;
    }
    assert_eq!((x.to_vec()?, graphs()), (vec![total; 4], [16, before + 2 * 26]));
    Ok(())
}

#[test]
#[ignore = "needs the simulator"]
fn a_dropped_temporary_needs_no_memory_and_a_kept_one_reports_its_lack() -> Result<()> {
    let ([_, exec], n) = (execs()?, 1 << 17);
    let (u, mut next) = (DualView::from_fn("u", [n], |[i]| i as f64)?, DualView::<f64, 1>::zeros("next", [n])?);
    let step = |next: &mut DualView<f64, 1>, gain: f64| {
        let mut flux = DualView::<f64, 1>::zeros("flux", [n])?;
        parallel_for!(&exec, 0..n, name("flux"), read(u), write(flux), |i| flux[i] = gain * u[i])?;
        parallel_for!(&exec, 1..n, read(flux), write(next), |i| next[i] = flux[i] - flux[i - 1]).map(|()| flux)
    };
    (0..2).try_for_each(|_| step(&mut next, 1.0).map(drop).and_then(|()| exec.fence()))?;
    on_a_full_card(&exec, || step(&mut next, 2.0).map(drop).and_then(|()| exec.fence()))?;
    assert_eq!(next.host()?[n - 1], 2.0);

    let (flux, error) = on_a_full_card(&exec, || (step(&mut next, 3.0), exec.fence().unwrap_err()));
    assert!(error.kind() == ErrorKind::OutOfMemory && error.to_string().contains("loop \"flux\""), "{error}");
    assert_eq!(next.to_vec().unwrap_err().kind(), ErrorKind::OutOfMemory);
    drop(flux);
    assert_eq!((step(&mut next, 4.0)?.host()?[2], next.host()?[n - 1]), (8.0, 4.0));
    Ok(())
}

#[test]
#[ignore = "needs the simulator"]
fn the_memory_of_dropped_views_is_there_for_new_ones() -> Result<()> {
    // The card has 2 GiB. Only one cell of each view is used.
    let ([_, exec], view) = (execs()?, |mib: usize| DualView::<u8, 1>::zeros("large", [mib << 20]));
    let mut first = view(1200)?;
    parallel_for!(&exec, 0..1, write(first), |i| first[i] = 1)?;
    drop(first);
    let ballast = view(1850)?;
    ballast.sync_device(&exec)?;

    let mut total = DualView::<u8, 1>::zeros("total", [1])?;
    for step in 1..=6 {
        let mut temporary = view(64)?;
        parallel_for!(&exec, 0..1, atomic(temporary), |i| temporary[i] += step)?;
        parallel_for!(&exec, 0..1, read(temporary), write(total), |i| total[i] += temporary[i])?;
    }
    assert_eq!(total.to_vec()?, [21]);
    Ok(())
}
