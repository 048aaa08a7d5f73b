//! What the real NVRTC makes of the kernels that other programs dumped. None of this needs a card.

use super::compiler::{Compiler, Toolchain};
use super::strided;
use crate::device::cuda;
use parking_lot::Mutex;
use std::path::{Path, PathBuf};

/// Each kernel's whole text, and its file.
fn dumped() -> Vec<(String, PathBuf)> {
    let folder = std::env::var_os("DUALVIEW_DUMP").expect("DUALVIEW_DUMP is not set");
    let read = |path: &Path| std::fs::read_to_string(path).unwrap();
    let included = |line: &str| match line.strip_prefix("#include ") {
        Some(name) => read(&Path::new(&folder).join(name.trim_matches('"'))),
        None => format!("{line}\n"),
    };
    let files = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let files = files.filter(|path| path.extension().is_some_and(|extension| extension == "cpp"));
    let sources: Vec<_> = files.map(|path| (String::from_iter(read(&path).lines().map(included)), path)).collect();
    assert!(!sources.is_empty(), "no kernel was dumped");
    sources
}

#[test]
#[ignore = "needs NVRTC, and DUALVIEW_DUMP naming the folder that a run on a device filled"]
fn every_dumped_kernel_compiles() {
    let mut sources = dumped();
    sources.push((strided::SOURCE.into(), PathBuf::from("kernels/copy.cpp")));

    let compiler = Compiler::find(&cuda::NVRTC, i32::MAX).unwrap();
    let (total, left, failures) = (sources.len(), Mutex::new(sources), Mutex::new(Vec::new()));
    let next = || left.lock().pop();
    let work = || {
        while let Some((source, path)) = next() {
            match compiler.job(&source, "sm_90", false).run() {
                Ok(image) => assert!(image.starts_with(b"\x7fELF"), "{} gave no cubin", path.display()),
                Err(error) => failures.lock().push(format!("{}: {error}", path.display())),
            }
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(work);
        work();
    });
    let failures = failures.into_inner();
    assert!(failures.is_empty(), "{}\n\n{} of {total} kernels failed", failures.join("\n\n"), failures.len());
    println!("{total} kernels compiled");
}

#[test]
#[ignore = "needs NVRTC, and DUALVIEW_DUMP naming the folder that tests/stencil.rs filled"]
fn no_dumped_kernel_spills() {
    static STRICT: Toolchain = Toolchain {
        options: |architecture, fast_math| {
            let strict = ["--ptxas-options=--warn-on-spills", "--ptxas-options=--warning-as-error"].map(String::from);
            [(cuda::NVRTC.options)(architecture, fast_math), strict.into()].concat()
        },
        ..cuda::NVRTC
    };
    const TOO_FEW_REGISTERS: &str = r#"extern "C" __global__ __launch_bounds__(1024, 2) void spill(volatile double* x) {
        double held[64];
        _Pragma("unroll") for (int n = 0; n < 64; ++n) held[n] = x[n];
        _Pragma("unroll") for (int n = 0; n < 64; ++n) x[n] = held[63 - n];
    }"#;
    let compiler = Compiler::find(&STRICT, i32::MAX).unwrap();
    let compile =
        |source: &str| compiler.job(source, "sm_90", false).run().map(drop).map_err(|error| error.to_string());
    assert!(compile(TOO_FEW_REGISTERS).unwrap_err().contains("spilled"));
    for (source, path) in dumped() {
        assert_eq!(compile(&source), Ok(()), "{}", path.display());
    }
}
