//! Every exact operator, cast and method, on every type and every pair of edge values.

include!(concat!(env!("OUT_DIR"), "/generated_operations.rs"));
