//! Each mistake in `compile_fail/` is refused with the message beside it. `TRYBUILD=overwrite` renews the messages.

#[test]
fn mistakes_are_compile_errors() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*.rs");
}
