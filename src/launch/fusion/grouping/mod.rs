//! Which loops can run together, and how. Pure logic: a loop here is only a range and a list of accesses.
//!
//! Boxes of iterations list the axes from the slowest to the fastest, and an axis's place in that list is its *depth*.

mod dependences;
mod kernels;
mod order;
mod stages;
#[cfg(test)]
mod tests;
mod tiling;

pub(super) use dependences::{Access, Loop, Offsets, position};
pub(super) use kernels::{Sharing, for_gpu};
pub(super) use order::{needed_first, permute};
pub(super) use stages::Stages;
pub(super) use tiling::{HostMethod, Tiling, for_host, gains_from_tiles};

use std::ops::Range;

/// Loops that run together. One that runs alone has no method.
pub(super) struct Group<Method> {
    pub(super) loops: Range<usize>,
    pub(super) method: Option<Method>,
    /// Why the next loop is not in it, if there is one.
    pub(super) boundary: Option<Boundary>,
}

/// Why a loop does not join the group before it. A view is given by its number in the queue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Boundary {
    Because(&'static str),
    /// A cell of this view is written at one index and used at another that is not a fixed step away.
    FarDependence(usize),
    /// A thread would overwrite a cell of this view that another still reads, or read one that another computes.
    Race(usize),
}

impl Boundary {
    const SLOWER: Self = Self::Because("another grouping is quicker");
    const TOO_LARGE: Self = Self::Because("the kernel would be too large");

    pub(super) fn describe(self, label: impl Fn(usize) -> String) -> String {
        match self {
            Self::Because(reason) => reason.into(),
            Self::FarDependence(view) => {
                format!("view {:?} is not indexed by an unstepped index plus a constant", label(view))
            }
            Self::Race(view) => format!("one thread would write a cell of view {:?} that another uses", label(view)),
        }
    }
}
