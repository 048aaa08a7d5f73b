//! Drivers that are missing, limited or broken.

use crate::machine::{DRIVER, File, Machine, NVRTC_13};

const STUB: File = ("parts/stub.so", "libcuda.so");
/// Container images often link it so, for programs that would not start otherwise.
const RENAMED_STUB: File = ("parts/stub.so", "libcuda.so.1");

fn usual() -> Machine {
    Machine::with(&[&[DRIVER, NVRTC_13]])
}

#[test]
#[ignore = "needs the simulator"]
fn the_stub_does_not_hide_the_driver_even_if_it_is_loaded_already() {
    for stub in [STUB, RENAMED_STUB] {
        let machine = Machine::with(&[&[stub], &[DRIVER, NVRTC_13]]);
        machine.run("", &[]).assert_ran_on("cuda:0");
        let preloaded = machine.run("cuda", &[("LD_PRELOAD", &machine.path(0, stub.1))]);
        preloaded.assert_ran_on("cuda:0");
    }
}

#[test]
#[ignore = "needs the simulator"]
fn a_machine_with_no_card_runs_on_the_host_and_says_nothing() {
    let (bare, stub) = (Machine::with(&[&[]]), Machine::with(&[&[STUB, NVRTC_13]]));
    for exec in ["", "auto"] {
        bare.run(exec, &[]).assert_ran_on("threads");
        stub.run(exec, &[]).assert_ran_on("threads");
        for no_card in [("CUDA_VISIBLE_DEVICES", ""), ("SIMULATOR_CARDS", "")] {
            usual().run(exec, &[no_card]).assert_ran_on("threads");
            usual().run(exec, &[no_card, ("SIMULATOR_DRIVER", "11080")]).assert_ran_on("threads");
        }
    }
    stub.run("cuda", &[]).assert_failed_with(&["Unavailable", "only the toolkit's stub"]);
}

#[test]
#[ignore = "needs the simulator"]
fn a_card_that_cannot_be_used_is_reported_once() {
    let assert_reported = |machine: &Machine, exec, variable, reason: &str| {
        let output = machine.run(exec, &[variable]);
        assert!(output.outcome.starts_with("threads"), "{}", output.outcome);
        let is_reported =
            output.stderr.starts_with("dualview: running on the host: ") && output.stderr.contains(reason);
        assert!(is_reported && output.stderr.lines().count() == 1, "{}", output.stderr);
    };
    for exec in ["", "auto"] {
        assert_reported(&Machine::with(&[&[DRIVER]]), exec, ("SIMULATOR_CARDS", "90"), "(libnvrtc.so) was not found");
        for (variable, reason) in [
            (("SIMULATOR_CARDS", "52"), "too old"),
            (("SIMULATOR_CARDS", "70"), "only for sm_75 and later"),
            (("SIMULATOR_DRIVER", "11080"), "supports CUDA 11.8, and 12.0 or later is needed"),
            (("SIMULATOR_FAILURE", "cuInit 803"), "CUDA error 803"),
            (("SIMULATOR_FAILURE", "cuDevicePrimaryCtxRetain 2"), "out of memory"),
        ] {
            assert_reported(&usual(), exec, variable, reason);
        }
    }
    // The card opens, but `auto` cannot measure it.
    assert_reported(&usual(), "auto", ("SIMULATOR_FAILURE", "cuStreamSynchronize 700"), "CUDA error 700");
    usual().run("threads", &[("SIMULATOR_CARDS", "52")]).assert_ran_on("threads");
}

#[test]
#[ignore = "needs the simulator"]
fn a_status_that_no_release_has_is_an_error_that_gives_its_number() {
    for (call, status, kind) in
        [("cuInit", 12_345, "Unavailable"), ("cuStreamCreate", -7, "Unavailable"), ("cuLaunchKernel", 998, "Device")]
    {
        let output = usual().run("cuda", &[("SIMULATOR_FAILURE", &format!("{call} {status}"))]);
        output.assert_failed_with(&[kind, &format!("{call} failed: unknown error (CUDA error {status})")]);
    }
}

#[test]
#[ignore = "needs the simulator"]
fn libraries_that_have_only_the_essential_calls_are_enough() {
    let files = [("parts/minimal-driver.so", "libcuda.so"), ("parts/minimal-nvrtc.so", "libnvrtc.so.13")];
    Machine::with(&[&files]).run("cuda", &[]).assert_ran_on("cuda:0");
}
