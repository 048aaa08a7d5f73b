//! The transforms. Each is written once for all back ends, as loops and algorithms over [rows of ids](super::rows).
//!
//! A public function describes itself with a `TransformSpec`, whose `run` checks the source and calls the function's
//! `steps`. Those are not generic over the executor, so a program compiles them once. They are `#[inline]`, so only a
//! crate that calls a transform compiles it at all.

mod centroids;
mod context;
mod convert;
mod corners;
mod degrade;
mod domain;
mod entities;
mod flatten;
mod grids;
mod materials;
mod mixed;
mod packed;
mod partition;
mod points;
mod polytopes;
mod side_fields;
mod sides;
mod strided;
mod target;

pub use centroids::generate_centroids;
pub use context::Generated;
pub use convert::{ConvertOptions, Converted, convert};
pub use corners::generate_corners;
pub use entities::{generate_faces, generate_lines, generate_points};
pub use flatten::{FlattenOptions, Flattened, flatten};
pub use grids::{coordset_to_explicit, coordset_to_rectilinear, to_rectilinear, to_structured, to_unstructured};
pub use materials::{convert_matsets, matset_to_silo};
pub use partition::{PartitionOptions, Partitioned, Selection, partition};
pub use polytopes::{generate_offsets, to_polytopal};
pub use side_fields::map_fields_to_sides;
pub use sides::generate_sides;
pub use target::Target;
