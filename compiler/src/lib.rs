//! The part of `dualview` that works on a loop's typed [`tree`]: [`analysis`] finds the cells that it can touch, and [`codegen`]
//! prints it as C++. It knows nothing of views, threads or devices.
//!
//! Depend on `dualview` instead: this crate has no stable API.

#![forbid(unsafe_code)]
// Its only user is `dualview`, so a name that says it all needs no comment.
#![allow(missing_docs)]

pub mod analysis;
pub mod axes;
pub mod codegen;
pub mod kernels;
pub mod order;
pub mod tree;
pub mod types;
