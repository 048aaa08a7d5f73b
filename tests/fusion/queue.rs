//! What flushes a queue, and what it keeps.

use super::*;
use dualview::algorithms;

fn add(exec: &Exec, x: &mut DualSlice<u64, 1>, step: u64) -> Result<()> {
    parallel_for!(exec, 0..x.len(), write(x), |i| x[i] = x[i].wrapping_mul(3).wrapping_add(step))
}

fn after(steps: u64) -> u64 {
    (0..steps).fold(0, |x: u64, step| x.wrapping_mul(3).wrapping_add(step))
}

#[test]
fn a_fused_executor_has_a_name() -> Result<()> {
    for name in ["fused:serial", "fused:threads:3", "fused:emulated/2", "fused:rayon", "fused:serial+emulated"] {
        let exec: Exec = name.to_uppercase().parse()?;
        assert_eq!([exec.to_string(), exec.fused().to_string()], [name; 2]);
        let mut x = DualView::zeros("x", [3])?;
        (0..3).try_for_each(|step| add(&exec, &mut x, step))?;
        assert_eq!(x.to_vec()?, [after(3); 3]);
    }
    assert!("fused".parse::<Exec>()?.is_fused() && Exec::emulated().fused().with_stream(1)?.is_fused());
    assert!(
        ["fused:", "fused:fused", "fused:fused:serial", "serial+fused:emulated"]
            .iter()
            .all(|it| it.parse::<Exec>().is_err())
    );
    Ok(())
}

#[test]
fn no_loop_is_lost_with_its_executor_or_its_thread() -> Result<()> {
    let [plain, _] = execs()?;
    let mut x = DualView::zeros("x", [5])?;
    add(&plain.fused(), &mut x, 0)?;
    let forgotten = std::mem::ManuallyDrop::new(plain.fused());
    std::thread::scope(|scope| scope.spawn(|| add(&forgotten, &mut x, 1)).join().unwrap())?;
    add(&plain, &mut x, 2)?;
    add(&forgotten, &mut x, 3)?;
    assert_eq!(x.into_vec()?, [after(4); 5]);
    Ok(())
}

#[test]
fn a_long_time_loop_gets_each_steps_arguments() -> Result<()> {
    let [_, exec] = execs()?;
    let (mut x, mut y) = (DualView::zeros("x", [5])?, DualView::<u64, 1>::zeros("y", [5])?);
    for step in 0..700 {
        add(&exec, &mut x, step)?;
        // This one can fault, and has a new plan each time.
        let first = step as usize;
        parallel_for!(&exec, 0..5, read(x), write(y), |i| y[i] = x[(i + first + x[0] as usize % 2) % 5])?;
        std::mem::swap(&mut x, &mut y);
    }
    assert_eq!(x.to_vec()?, [after(700); 5]);
    Ok(())
}

#[test]
fn threads_share_views_through_any_executors() -> Result<()> {
    let ([plain, shared], table) = (execs()?, DualView::from_vec("table", [2], vec![2_u64, 5])?);
    let work = |exec: &Exec| {
        let mut x = DualView::<u64, 1>::zeros("x", [2])?;
        for _ in 0..200 {
            parallel_for!(exec, 0..2, read(table), write(x), |i| x[i] += table[i])?;
        }
        x.to_vec()
    };
    let all = [shared.clone(), shared, plain.fused(), plain.fused(), plain];
    std::thread::scope(|scope| {
        for thread in Vec::from_iter(all.iter().map(|exec| scope.spawn(|| work(exec)))) {
            assert_eq!(thread.join().unwrap()?, [400, 1000]);
        }
        Ok(())
    })
}

#[test]
fn a_loop_whose_stores_are_dropped_still_reports_its_fault() -> Result<()> {
    let [_, exec] = execs()?;
    let mut x = DualView::<f64, 1>::zeros("x", [4])?;
    parallel_for!(&exec, 0..5, name("too far"), write(x), |i| x[i] = 1.0)?;
    x.discard();
    assert_eq!(x.to_vec()?, [0.0; 4]);
    assert!(exec.fence().unwrap_err().to_string().starts_with("loop \"too far\": index [4]"));
    exec.fence()
}

#[test]
fn a_discarded_view_reads_as_zeros_and_moves_nothing() -> Result<()> {
    for exec in execs()? {
        let (mut x, mut y) = (DualView::from_vec("x", [3], vec![1_u64, 2, 3])?, DualView::zeros("y", [3])?);
        algorithms::copy(&exec, &x, &mut y)?;
        let before = x.transfers();
        x.discard();
        add(&exec, &mut x, 7)?;
        assert_eq!(parallel_reduce!(&exec, 0..3, Sum, read(x, y), |i| x[i] * y[i])?, 42);
        x.discard();
        x.host_mut()?[1] = 4;
        assert_eq!((x.to_vec()?, x.transfers(), x.label()), (vec![0, 4, 0], before, "x"));
    }
    Ok(())
}

#[test]
fn scattered_writes_move_the_same_cells() -> Result<()> {
    let moved = execs()?.map(|exec| {
        let mut x = DualView::from_vec("x", [400], vec![1_u64; 400])?;
        (0..123).try_for_each(|k| parallel_for!(&exec, 3 * k..3 * k + 1, write(x), |i| x[i] = 2))?;
        algorithms::fill(&exec, &mut x, 3).and_then(|()| exec.fence()).map(|()| x.transfers())
    });
    assert!(moved[0].is_ok() && moved[0] == moved[1], "{moved:?}");
    Ok(())
}

#[test]
fn a_reduction_reports_an_earlier_fault_whether_or_not_loops_are_waiting() -> Result<()> {
    let [_, exec] = execs()?;
    let (mut x, y) = (DualView::<u64, 1>::zeros("x", [4])?, DualView::<u64, 1>::zeros("y", [4])?);
    for flushes in [false, true] {
        parallel_for!(&exec, 0..5, read(y), write(x), |i| x[i] = y[0])?;
        if flushes {
            y.sync_host()?;
        }
        assert!(algorithms::sum(&exec, &y, ..).is_err());
    }
    Ok(())
}

#[test]
fn many_loops_with_large_captures_fit_a_small_stack() -> Result<()> {
    let (exec, table, mut x) = (Exec::serial().fused(), [1_u64; 400], DualView::<u64, 1>::zeros("x", [1 << 10])?);
    (0..40).try_for_each(|_| parallel_for!(&exec, 0..1 << 10, write(x), |i| x[i] += table[i % 400]))?;
    let reader = std::thread::Builder::new().stack_size(256 << 10).spawn(move || x.to_vec());
    assert_eq!(reader.unwrap().join().unwrap()?, [40; 1 << 10]);
    Ok(())
}

/// A loop over `len` cells that faults.
fn fail(exec: &Exec, name: &str, len: usize) -> Result<DualView<u64, 1>> {
    let mut x = DualView::zeros("x", [len])?;
    parallel_for!(exec, 0..len, name(name), write(x), |i| x[i] = 6 / i as u64)?;
    Ok(x)
}

#[test]
fn a_loop_of_any_size_runs_on_spoiled_cells_and_passes_their_fault_on() -> Result<()> {
    for len in [8, 1 << 17] {
        let [_, exec] = execs()?;
        let (x, mut count) = (fail(&exec, "first", len)?, DualView::<u64, 1>::zeros("count", [len])?);
        parallel_for!(&exec, 0..len, read(x), write(count), |i| count[i] += 1 + x[i] / u64::MAX)?;
        assert!(count.host().is_err_and(|error| error.to_string().starts_with("loop \"first\"")));
        assert_eq!(count.host()?[1], 1);
    }
    Ok(())
}

#[test]
fn a_fence_gives_the_fault_of_the_loop_that_was_launched_first() -> Result<()> {
    let [_, exec] = execs()?;
    let is_first = |ended: Result<()>| ended.is_err_and(|error| error.to_string().starts_with("loop \"first\""));
    // The host runs a small loop at once.
    let _views = [fail(&exec, "first", 1 << 17)?, fail(&exec, "second", 8)?];
    assert!(is_first(exec.fence()));
    // A GPU moves a loop that waits for no other into an earlier wave.
    for _ in 0..3 {
        let mut views = [8, 9, 10].map(|len| DualView::<u64, 1>::zeros("x", [len]).unwrap());
        for (x, (name, [early, late])) in
            views.iter_mut().zip([("first", [1, 0]), ("second", [0, 1]), ("sound", [1, 1_u64])])
        {
            let len = x.len();
            parallel_for!(&exec, 0..len, name(name), write(x), |i| x[i] = 6 / early)?;
            parallel_for!(&exec, 0..1, name(name), write(x), |i| x[i] = x[len - 1] / late)?;
        }
        assert!(is_first(exec.fence()));
    }
    Ok(())
}

#[test]
fn a_reduction_on_a_device_reports_the_fault_of_a_large_loop_that_it_does_not_need() -> Result<()> {
    let [plain, fused] = execs()?;
    let (exec, y) =
        (if plain.is_device() { fused } else { Exec::emulated().fused() }, DualView::<u64, 1>::zeros("y", [4])?);
    let _x = fail(&exec, "large", 1 << 19)?;
    assert!(algorithms::sum(&exec, &y, ..).is_err());
    Ok(())
}
