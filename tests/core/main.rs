//! The public API, on the back end that `DUALVIEW_EXEC` names.

mod auto;
mod borrowed;
mod checker;
mod coherence;
mod exec;
mod faults;
mod footprints;
mod limits;
mod reducers;
mod scans;
mod spellings;
mod split;
mod spoiled;
mod streams;
mod teams;
mod tiles;
mod unmanaged;
mod views;

use dualview::prelude::*;

/// `count` on a device, and 0 on the host, which never transfers.
fn on_device(exec: &Exec, count: u64) -> u64 {
    if exec.is_device() { count } else { 0 }
}

/// The device that `DUALVIEW_EXEC` names, or else the emulated one.
fn some_device() -> dualview::Result<Exec> {
    Exec::from_env().map(|exec| if exec.is_device() { exec.unshared() } else { Exec::emulated() })
}

/// The message of the fault that a loop gives, at once or at the next fence.
#[track_caller]
fn fault_of(exec: &Exec, launched: dualview::Result<()>) -> String {
    let error = launched.and_then(|()| exec.fence()).expect_err("the loop should fault");
    assert_eq!(error.kind(), dualview::ErrorKind::Fault, "{error}");
    error.to_string()
}

/// Runs the calling test again in a process of its own, where this calls `work`. Only the parent gets the output, and a
/// child that hangs or crashes fails the test.
fn in_child_process(work: impl FnOnce()) -> Option<std::process::Output> {
    const MARK: &str = "DUALVIEW_TEST_IS_CHILD";
    if std::env::var_os(MARK).is_some() {
        std::thread::spawn(|| {
            std::thread::sleep(std::time::Duration::from_secs(120));
            std::process::abort();
        });
        work();
        return None;
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let output = child.args([std::thread::current().name()?, "--exact", "--nocapture"]).env(MARK, "").output().unwrap();
    assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    Some(output)
}
