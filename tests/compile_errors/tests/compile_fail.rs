//! Each mistake in `compile_fail/` is refused with the message beside it. `TRYBUILD=overwrite` renews the messages.

use std::fs;
use std::path::{Path, PathBuf};

#[test]
fn mistakes_are_compile_errors() {
    let cases = trybuild::TestCases::new();
    // With a case that must pass, trybuild builds instead of checking, and so also meets the limits on sizes.
    cases.pass("tests/compile_fail/sound/*.rs");
    cases.compile_fail("tests/compile_fail/*.rs");
}

fn pinned_messages() -> impl Iterator<Item = (PathBuf, String)> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compile_fail")).unwrap();
    let files = files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "stderr"));
    files.map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

#[test]
fn each_message_starts_at_the_users_code_and_in_the_users_words() {
    // The compiler words these, about names of the library's.
    let exempt = ["unannotated_associated_function.stderr", "reduction_too_large.stderr", "plumbing_is_unsafe.stderr"];
    for (path, text) in pinned_messages().filter(|(path, _)| !exempt.iter().any(|name| path.ends_with(name))) {
        for error in text.split("\nerror") {
            let in_snippet = |line: &&str| !["= ", "note", "help"].iter().any(|it| line.trim_start().starts_with(it));
            let opening = Vec::from_iter(error.lines().take_while(in_snippet));
            assert!(opening[1].contains("--> tests/compile_fail/"), "{path:?}");
            for internal in ["__", "kernel_version_of", "launch::", "reflection::", "dualview_compiler", "Witness"] {
                assert!(!opening.concat().contains(internal), "{path:?} says {internal}");
            }
        }
    }
}

#[test]
fn a_type_error_is_reported_once() {
    let is_type_error = |path: &Path| path.file_name().unwrap().to_string_lossy().starts_with("type_error");
    let counts = pinned_messages().filter(|(path, _)| is_type_error(path));
    let counts = Vec::from_iter(counts.map(|(_, text)| text.lines().filter(|line| line.starts_with("error")).count()));
    assert!(counts.len() >= 7 && counts.iter().all(|&count| count == 1), "{counts:?}");
}
