//! What a body uses while it runs on the host: its views and their index checks, atomics, inner loops and scratch.
//!
//! The macros' output names these. `compiler/kernels/` has their counterparts for a GPU.

pub mod accumulation;
pub mod atomic;
mod edges;
pub mod indexing;
pub mod scratch;
pub mod sequences;
pub mod team;
pub mod trust;
pub mod unroll;
pub mod views;
