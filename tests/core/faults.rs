//! What a fault says, and which fence or reduction reports it. `spoiled.rs` follows it through the data.

use crate::{fault_of, in_child_process, some_device};
use dualview::Result;
use dualview::prelude::*;

#[test]
fn a_bad_index_names_the_loop_the_view_the_index_and_the_shape() -> Result<()> {
    let exec = Exec::from_env()?;
    let (u, mut v) = (DualView::<i32, 2>::zeros("u \"old\"", [3, 4])?, DualView::zeros("v", [3, 4])?);
    let name = format!("step {}", 7);
    let launched =
        parallel_for!(&exec, [0..1, 2..3], name(name), read(u), write(v), |[i, j]| v[[i, j]] = u[[i - 1, j]]);
    let expected = r#"loop "step 7": index [-1, 2] is out of bounds for view "u \"old\"" of shape [3, 4]"#;
    assert_eq!(fault_of(&exec, launched), expected);
    assert_eq!(v.to_vec()?.len(), 12);
    Ok(())
}

#[kernel]
fn checked(x: i32) -> i32 {
    assert!(x != 700, "{x} is not allowed");
    x
}

#[test]
fn a_fault_in_a_helper_ends_its_iteration_and_the_reduction_still_finishes() -> Result<()> {
    let (exec, mut reached) = (Exec::from_env()?, DualView::<u8, 1>::zeros("reached", [2000])?);
    let failed = parallel_reduce!(&exec, 0..2000, Sum, write(reached), |i| {
        let value = checked(i);
        reached[i] += 1;
        value
    });
    let message = failed.unwrap_err().to_string();
    assert!(message.contains("faults.rs:") && message.ends_with("700 is not allowed"), "{message}");
    assert_eq!(reached.host()?[700], 0);
    assert_eq!(parallel_reduce!(&exec, 0..700, Sum, |i| checked(i))?, 244_650);
    Ok(())
}

fn faults_late(exec: &Exec) -> bool {
    exec.is_device() || exec.is_fused()
}

fn spoil(exec: &Exec, v: &mut DualSlice<i32, 1>) -> Result<()> {
    parallel_for!(exec, 700..701, write(v), |i| v[i - 700] = checked(i))
}

#[test]
fn another_threads_fence_cannot_swallow_a_fault() -> Result<()> {
    let (exec, mut v) = (Exec::from_env()?.unshared(), DualView::zeros("v", [1])?);
    let launched = spoil(&exec, &mut v);
    let fenced = std::thread::scope(|scope| scope.spawn(|| exec.fence()).join().unwrap());
    assert_eq!((launched.is_ok(), fenced.is_err()), (faults_late(&exec), faults_late(&exec)));
    assert!(launched.and_then(|()| v.to_vec()).is_err());
    assert!(exec.fence().is_ok() && v.to_vec().is_ok());
    Ok(())
}

#[test]
fn a_result_computed_from_a_faulty_loop_is_not_handed_out() -> Result<()> {
    let (exec, mut v, mut w) = (Exec::from_env()?, DualView::zeros("v", [1])?, DualView::zeros("w", [1])?);
    let mut program = || {
        (0..100).try_for_each(|_| spoil(&exec, &mut v))?;
        parallel_for!(&exec, 0..1, read(v), write(w), |i| w[i] = v[i])?;
        w.to_vec()
    };
    assert!(program().is_err());
    assert!(exec.fence().is_ok() && v.to_vec().is_ok());
    Ok(())
}

#[test]
fn the_launching_thread_is_told_even_if_another_reads_first() -> Result<()> {
    let (exec, mut v) = (Exec::from_env()?.unshared(), DualView::zeros("v", [1])?);
    let launched = spoil(&exec, &mut v);
    let read = std::thread::scope(|scope| scope.spawn(|| v.to_vec()).join().unwrap());
    assert!(read.is_err());
    assert!(fault_of(&exec, launched).contains("700"));
    Ok(())
}

#[test]
fn a_second_fault_stays_with_its_view_until_that_is_rewritten() -> Result<()> {
    let exec = Exec::from_env()?.unshared();
    let mut views = [DualView::zeros("a", [1])?, DualView::zeros("b", [1])?, DualView::zeros("c", [1])?];
    fault_of(&exec, views.iter_mut().try_for_each(|view| spoil(&exec, view)));
    let [_, mut rewritten, left] = views;
    parallel_for!(&exec, 0..1, write(rewritten), |i| rewritten[i] = 5)?;
    assert_eq!((rewritten.to_vec()?, left.to_vec().is_err()), (vec![5], faults_late(&exec)));
    Ok(())
}

#[test]
fn work_on_another_exec_never_takes_a_fault() -> Result<()> {
    let (exec, other, mut v) = (some_device()?, some_device()?, DualView::zeros("v", [1])?);
    spoil(&exec, &mut v)?;
    let mut w = DualView::<i32, 1>::zeros("w", [4])?;
    parallel_for!(&other, 0..4, write(w), |i| w[i] = checked(i))?;
    assert_eq!((parallel_reduce!(&other, 0..4, Sum, read(w), |i| w[i]), other.fence()), (Ok(6), Ok(())));
    assert_eq!(w.to_vec()?, [0, 1, 2, 3]);
    assert!(parallel_reduce!(&exec, 0..4, Sum, |i| i).is_err());
    Ok(())
}

#[test]
fn a_fault_that_nobody_received_is_printed_once_by_the_time_the_process_ends() {
    let Some(output) = in_child_process(|| {
        let fail = |exec: &Exec, name: &str, v: &mut DualSlice<i32, 1>| {
            parallel_for!(exec, 700..701, name(name), write(v), |i| v[i - 700] = checked(i)).unwrap();
        };
        let (exec, view) = (some_device().unwrap(), || DualView::zeros("v", [1]).unwrap());
        let (mut received, mut kept) = (view(), view());
        fail(&exec, "received", &mut received);
        fail(&exec, "dropped", &mut view());
        assert!(received.to_vec().is_err());
        (0..3).for_each(|_| fail(&exec, "repeated", &mut kept));
        parallel_for!(&exec, 700..701, name("writes nothing"), |i| _ = checked(i)).unwrap();
        std::process::exit(0);
    }) else {
        return;
    };
    let printed = String::from_utf8_lossy(&output.stderr);
    let counts =
        ["received", "dropped", "repeated", "writes nothing"].map(|name| printed.matches(&format!("{name:?}")).count());
    assert_eq!(counts, [0, 1, 1, 1], "{printed}");
}

#[test]
fn the_main_thread_finishes_its_loops_before_a_tool_is_torn_down() {
    extern "C" fn tear_down() {
        eprintln!("torn down");
    }

    let Some(output) = in_child_process(|| {
        let program = || {
            let (exec, mut v) = (some_device().unwrap().fused(), DualView::zeros("v", [1]).unwrap());
            parallel_for!(&exec, 700..701, name("last"), write(v), |i| v[i - 700] = checked(i)).unwrap();
            // SAFETY: the handler takes no arguments, and cannot unwind into C.
            unsafe { libc::atexit(tear_down) };
            std::process::exit(0)
        };
        // No test runs on the real one.
        std::thread::Builder::new().name("main".into()).spawn(program).unwrap().join().unwrap()
    }) else {
        return;
    };
    let printed = String::from_utf8_lossy(&output.stderr);
    let (before, after) = printed.split_once("torn down").unwrap();
    assert_eq!([before, after].map(|text| text.matches("\"last\"").count()), [1, 0], "{printed}");
}

#[test]
fn a_fault_that_was_received_does_not_fail_the_fences_of_later_threads() -> Result<()> {
    let (exec, mut v) = (some_device()?, DualView::zeros("v", [1])?);
    std::thread::scope(|scope| scope.spawn(|| spoil(&exec, &mut v)).join().unwrap())?;
    assert!(v.to_vec().is_err());
    std::thread::scope(|scope| scope.spawn(|| exec.fence()).join().unwrap())
}
