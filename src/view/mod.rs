//! Arrays with a host and a device mirror, their slices, and host access to them.
//!
//! The typed layer here is thin. `Storage` holds a view's two mirrors and their state, and an `ErasedSlice` is a
//! strided part of one. Neither knows the element type or the rank, so they are compiled once.
//!
//! Boxes of cells come in two coordinate systems. A slice's boxes are in the indices that the user sees. *Storage
//! boxes* count from the start of the whole view, with the axes in memory order. `ErasedSlice::locate` converts the
//! first to the second.

mod auto_history;
mod buffer;
mod dual_slice;
mod dual_view;
mod erased;
mod foreign;
mod geometry;
mod host_view;
mod indices;
mod iter;
#[cfg(debug_assertions)]
pub(crate) mod observer;
mod placement;
mod queued;
mod raw;
mod scope;
mod slices;
mod storage;
mod subviews;
mod tainted;
mod transfers;
mod unmanaged;
mod vec;

pub(crate) use auto_history::AutoHistory;
pub(crate) use buffer::{DeviceBuffer, HostBuffer, host_is_full};
pub use dual_slice::DualSlice;
pub use dual_view::DualView;
pub use erased::ErasedSlice;
pub use foreign::IntoStrides;
pub(crate) use foreign::{sealed::Arrangement, unsigned_strides};
pub(crate) use geometry::{Geometry, WRONG_PROOF};
pub(crate) use host_view::for_each_index;
pub use host_view::{AtomicView, View, ViewMut};
pub use iter::{Iter, IterMut};
pub(crate) use placement::{Placement, Regions};
pub(crate) use queued::Readiness;
pub use raw::Raw;
pub use scope::{Scope, scope};
pub use slices::{Slice, SliceMut};
pub use transfers::Transfers;
pub use unmanaged::{RawParts, Unmanaged, UnmanagedMut};

#[cfg(test)]
mod model_test;
