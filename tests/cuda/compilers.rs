//! Which NVRTC a card gets.

use crate::machine::{DRIVER, File, Machine, NVRTC_12, NVRTC_13, Output};

fn run(card: &str, folders: &[&[File]]) -> Output {
    Machine::with(folders).run("cuda", &[("SIMULATOR_CARDS", card)])
}

/// The capability that the simulator's NVRTC compiled for, and whether it made PTX, from the header of a cached kernel.
fn target(card: &str, folders: &[&[File]]) -> (u8, bool) {
    let cache = tempfile::tempdir().unwrap();
    let variables = [("SIMULATOR_CARDS", card), ("DUALVIEW_CACHE_DIR", cache.path().to_str().unwrap())];
    Machine::with(folders).run("cuda", &variables).assert_ran_on("cuda:0");
    let files = cache.path().read_dir().unwrap().map(|entry| std::fs::read(entry.unwrap().path()).unwrap());
    let image = files.max_by_key(Vec::len).unwrap();
    (image[16], image[20] == 1)
}

#[test]
#[ignore = "needs the simulator"]
fn an_old_card_passes_over_the_nvrtc_that_has_dropped_it() {
    assert_eq!(target("60", &[&[DRIVER, NVRTC_13], &[NVRTC_12]]), (60, false));
}

#[test]
#[ignore = "needs the simulator"]
fn a_card_that_is_newer_than_nvrtc_gets_ptx() {
    assert_eq!(target("100", &[&[DRIVER, NVRTC_12]]), (90, true));
}

#[test]
#[ignore = "needs the simulator"]
fn machine_code_from_a_later_folder_is_better_than_ptx() {
    assert_eq!(target("100", &[&[DRIVER, NVRTC_12], &[("libnvrtc.so.13", "libnvrtc.so")]]), (100, false));
}

#[test]
#[ignore = "needs the simulator"]
fn each_card_gets_an_nvrtc_of_its_own() {
    let machine = Machine::with(&[&[DRIVER, NVRTC_13, NVRTC_12]]);
    let name = "current::gpu_cuda_calls_leave_the_current_context_as_it_was";
    assert_eq!(machine.run_test(name, "", &[("SIMULATOR_CARDS", "70 120")]).outcome, "2 cards");
}

#[test]
#[ignore = "needs the simulator"]
fn with_no_nvrtc_for_the_card_the_error_names_the_card_and_each_version() {
    run("70", &[&[DRIVER, NVRTC_13]]).assert_failed_with(&[
        "Unavailable",
        "a simulated card (sm_70): NVRTC 13.",
        "compiles only for sm_75 and later",
    ]);
    run("90", &[&[DRIVER]]).assert_failed_with(&["(sm_90): NVRTC (libnvrtc.so) was not found"]);
    let old_driver = [("SIMULATOR_DRIVER", "12040")];
    let too_new = Machine::with(&[&[DRIVER, NVRTC_13]]).run("cuda", &old_driver);
    assert!(too_new.outcome.ends_with("(sm_90): NVRTC 13 is too new for the driver: install NVRTC 12"));
}

#[test]
#[ignore = "needs the simulator"]
fn a_card_before_pascal_is_refused_and_the_default_takes_the_next() {
    let machine = Machine::with(&[&[DRIVER, NVRTC_12]]);
    let cards = [("SIMULATOR_CARDS", "52 90")];
    machine.run("cuda", &cards).assert_failed_with(&["Unavailable", "(sm_52): the card is too old", "sm_60"]);
    machine.run("", &cards).assert_ran_on("cuda:1");
}
