//! The parts of a mesh as types. Each is made only by a check that passed or by a transform, and its leaves cannot change
//! afterwards. So a transform needs no checks of its own, and a chain of them checks once.

mod coordset;
mod cursor;
mod element_checks;
mod elements;
mod field;
mod lattice;
mod report;
mod shape;
mod topology;
mod verify;

pub(super) use coordset::Ticks;
pub use coordset::{Coordset, CoordsetKind};
pub(super) use cursor::reported;
pub use elements::Elements;
pub(super) use elements::Mix;
pub use field::{Association, Field};
pub(super) use lattice::Lattice;
pub use report::{Problem, Report};
pub use shape::Shape;
pub(super) use shape::{SHAPES, Solid, Walk};
pub(super) use topology::Form;
pub use topology::{Topology, TopologyKind};
pub(super) use verify::domains_of;
pub use verify::{domains, verify};
