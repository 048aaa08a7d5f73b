//! The public API, on the back end that `DUALVIEW_EXEC` names.

mod auto;
mod coherence;
mod exec;
mod faults;
mod footprints;
mod reducers;
mod scans;
mod split;
mod streams;
mod teams;
mod tiles;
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
