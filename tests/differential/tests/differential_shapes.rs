//! Random branches, loops and jumps.

include!(concat!(env!("OUT_DIR"), "/generated_shapes.rs"));
