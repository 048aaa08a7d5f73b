//! Meshes in the form of Conduit's Mesh Blueprint.

mod axes;
mod tree;

pub use axes::System;
pub use tree::{Accessor, DType, Leaf, Node, Object};
