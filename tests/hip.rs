//! What goes wrong on the way to an AMD card. Each case runs in a process of its own, since each needs other libraries.

use dualview::{ErrorKind, Exec};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The other tests run this one again.
#[test]
fn hip_opens_or_says_why_not() {
    match Exec::hip(0) {
        Ok(exec) => assert_eq!(exec.to_string(), "hip:0"),
        Err(error) => {
            println!("{error}");
            assert_eq!(error.kind(), ErrorKind::Unavailable);
        }
    }
}

fn assert_refused(libraries: &[PathBuf], variables: &[(&str, &str)], reason: &str) {
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["hip_opens", "--nocapture"]).env("LD_LIBRARY_PATH", std::env::join_paths(libraries).unwrap());
    let output = child.env_remove("HIP_PATH").env_remove("ROCM_PATH").envs(variables.iter().copied()).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && printed.contains(&format!("hip:0 is unavailable: {reason}")), "{output:?}");
}

fn folder(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set")).into()
}

#[test]
#[ignore = "needs ROCm under HIP_PATH, and no AMD card"]
fn the_real_runtime_finds_no_device() {
    let reason = "hipInit failed: no ROCm-capable device is detected (HIP error 100)";
    assert_refused(&[folder("HIP_PATH").join("lib")], &[], reason);
}

#[test]
#[ignore = "needs the HIP stand-in and the simulator, both in the folder STAND_INS"]
fn an_unknown_code_or_architecture_is_an_error_and_no_crash() {
    let libraries = [folder("STAND_INS")];
    assert_refused(&libraries, &[("STAND_IN_STATUS", "1099")], "hipInit failed: unknown error (HIP error 1099)");
    assert_refused(&libraries, &[("STAND_IN_ARCHITECTURE", "gfx9999")], "this hipRTC cannot compile for gfx9999");
}

#[test]
#[ignore = "needs the HIP stand-in and the simulator, both in the folder STAND_INS, and no ROCm of the system's"]
fn a_missing_library_is_named() {
    let with = |names: &[&str]| {
        let links = tempfile::tempdir().unwrap();
        names.iter().for_each(|name| {
            std::os::unix::fs::symlink(folder("STAND_INS").join(name), links.path().join(name)).unwrap()
        });
        links
    };
    let refused = |links: &Path, reason| assert_refused(&[links.into()], &[], reason);
    let runtime = ["libamdhip64.so.6", "libcuda.so", "libnvrtc.so.13", "libhiprtc.so.6"];
    refused(with(&runtime[..3]).path(), "hipRTC (libhiprtc.so) was not found");
    refused(with(&runtime).path(), "hipRTC is installed only in part");
}
