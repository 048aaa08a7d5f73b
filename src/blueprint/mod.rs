//! Meshes in the form of Conduit's Mesh Blueprint.

mod tree;

pub use tree::{Accessor, DType, Leaf, Node, Object};
