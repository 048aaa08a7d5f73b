//! Meshes in the form of Conduit's Mesh Blueprint: trees of views, their files, checks and transforms.
//!
//! A [`Node`] is the tree, and a loop reads one of its [`Leaf`]s through an [`Accessor`]. [`Topology::new`] checks a part
//! of the tree, and the transforms take and return such checked parts. A transform runs wholly on the CPU or GPU that its
//! [executor](crate::Executor) names, and leaves its results there. [The manual](crate::manual::blueprint) has an overview.
//!
//! ```
//! use dualview::blueprint::{self, Node, Topology};
//! use dualview::{Exec, algorithms};
//!
//! let exec = Exec::from_env()?;
//! let mut mesh = Node::default();
//! mesh.set("coordsets/coords/type", "uniform")?;
//! mesh.set("coordsets/coords/dims", Node::from_iter([("i", 4), ("j", 3)]))?;
//! mesh.set("topologies/mesh", Node::from_iter([("type", "uniform"), ("coordset", "coords")]))?;
//!
//! let quads = blueprint::to_unstructured(&exec, &Topology::new(&exec, &mesh, "mesh")?)?;
//! let lines = blueprint::generate_lines(&exec, &quads)?;
//! let cells_of_line = lines.d2smap.leaf("sizes")?.accessor::<i32>(&exec)?;
//! assert_eq!(algorithms::count(&exec, &cells_of_line, 1, ..)?, 10);
//!
//! mesh.set("coordsets/points", lines.topology.coordset().to_node())?;
//! mesh.set("topologies/lines", lines.topology.to_node("points"))?;
//! assert!(blueprint::verify(&exec, &mesh)?.is_valid());
//! # Ok::<(), dualview::Error>(())
//! ```

mod axes;
mod backend;
mod files;
mod mesh;
mod rows;
mod transforms;
mod tree;

pub use axes::System;
pub use files::{Protocol, RootLayout, RootOptions, load, load_root, load_subtree, save, save_root};
pub use mesh::{Association, Coordset, CoordsetKind, Elements, Field, MatsetForm, Shape, Topology, TopologyKind};
pub use mesh::{Problem, Report, domains, verify};
pub use transforms::{ConvertOptions, Converted, Target, convert};
pub use transforms::{FlattenOptions, Flattened, PartitionOptions, Partitioned, Selection, flatten, partition};
pub use transforms::{
    Generated, generate_centroids, generate_corners, generate_faces, generate_lines, generate_points,
};
pub use transforms::{convert_matsets, matset_to_silo};
pub use transforms::{coordset_to_explicit, coordset_to_rectilinear, to_rectilinear, to_structured, to_unstructured};
pub use transforms::{generate_offsets, generate_sides, map_fields_to_sides, to_polytopal};
pub use tree::{Accessor, DType, Leaf, Node, Object};

/// The hidden first lines of an example, and a comment that says what they define.
macro_rules! example_setup {
    (mesh) => {
        r#"# use dualview::blueprint::{self, Coordset, Field, Node, Topology};
# let (exec, mut mesh) = (dualview::Exec::from_env()?, Node::default());
# mesh.set("coordsets/coords/type", "uniform")?;
# mesh.set("coordsets/coords/dims", Node::from_iter([("i", 3), ("j", 2)]))?;
# mesh.set("topologies/mesh", Node::from_iter([("type", "uniform"), ("coordset", "coords")]))?;
"#
    };
    (grid) => {
        concat!(
            $crate::blueprint::example_setup!(mesh),
            r#"// `mesh` holds a uniform grid of 3 × 2 points, as the coordset "coords" and the topology "mesh"."#
        )
    };
    (quads) => {
        concat!(
            $crate::blueprint::example_setup!(mesh),
            r#"# let quads = blueprint::to_unstructured(&exec, &Topology::new(&exec, &mesh, "mesh")?)?;
// `quads` is the topology "mesh" of `mesh`, made unstructured: two unit squares side by side."#
        )
    };
}

use example_setup;
