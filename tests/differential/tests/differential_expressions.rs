//! Random nested expressions.

include!(concat!(env!("OUT_DIR"), "/generated_expressions.rs"));
