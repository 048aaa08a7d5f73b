//! Every Rust snippet of the manual is a documentation test.
