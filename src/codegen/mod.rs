//! From a typed body to C++ that NVRTC and hipRTC both accept. `design/codegen.md` tells the whole story.

mod emit;
pub(crate) mod facts;
pub mod function;
mod fused;
pub mod host_only;
pub mod ir;
mod kernel;
pub mod lookup;
mod messages;
mod parameters;
mod side_by_side;
pub(crate) mod summary;
mod text;
mod variant;
pub mod witness;

pub(crate) use fused::{FusedShape, SharedView, Stage};
pub(crate) use kernel::{KernelSpec, Source};
pub(crate) use messages::{MessageSites, NOT_BY_FIELDS};
pub(crate) use parameters::Parameter;
pub(crate) use side_by_side::print_side_by_side;
pub(crate) use text::{Header, Text, header};
pub(crate) use variant::{ThreadMapping, Variant, ViewPlan};
