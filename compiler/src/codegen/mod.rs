//! From a typed body to C++ that NVRTC and hipRTC both accept. `design/codegen.md` tells the whole story.

mod emit;
pub mod facts;
mod fused;
mod kernel;
pub mod messages;
mod parameters;
mod side_by_side;
mod text;
mod variant;

pub use fused::{FusedShape, SharedView, Stage};
pub use kernel::{KernelSpec, Source};
pub use parameters::Parameter;
pub use side_by_side::print_side_by_side;
pub use text::Text;
pub use variant::{ThreadMapping, Variant, ViewPlan};

/// Why a body cannot be printed for a device, as a sentence for the user.
#[derive(Debug)]
pub struct Unsupported(pub String);

type Result<T> = std::result::Result<T, Unsupported>;
