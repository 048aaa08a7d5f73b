//! Meshes in the form of Conduit's Mesh Blueprint.

mod axes;
mod files;
mod mesh;
mod place;
mod rows;
mod transforms;
mod tree;

pub use axes::System;
pub use files::{Protocol, RootLayout, RootOptions, load, load_root, save, save_root};
pub use mesh::{Association, Coordset, CoordsetKind, Elements, Field, Shape, Topology, TopologyKind};
pub use mesh::{Problem, Report, domains, verify};
pub use transforms::{ConvertOptions, Converted, Target, convert};
pub use transforms::{
    Generated, generate_centroids, generate_corners, generate_faces, generate_lines, generate_points,
};
pub use transforms::{coordset_to_explicit, coordset_to_rectilinear, to_rectilinear, to_structured, to_unstructured};
pub use transforms::{generate_offsets, generate_sides, map_fields_to_sides, to_polytopal};
pub use tree::{Accessor, DType, Leaf, Node, Object};
