//! From a typed body to C++ that NVRTC and hipRTC both accept. `design/codegen.md` tells the whole story.

mod emit;
pub mod function;
pub mod ir;
mod kernel;
mod module;
mod report;
mod types;
pub mod witness;

pub(crate) use kernel::{AccessPlan, Loop, Source, Variant, ViewPlan, Walk};
pub(crate) use report::Reports;
