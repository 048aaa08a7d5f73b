//! Build dependencies count only if there is a build script.

fn main() {}
