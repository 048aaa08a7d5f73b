#![cfg_attr(not(doctest), doc = include_str!("manual_links.md"))]
#![doc = include_str!("../README.md")]
// The core offers the optional modules a few things that only they use. A build with all of them finds what nothing uses.
#![cfg_attr(
    not(all(feature = "blueprint", feature = "dlpack", feature = "linalg", feature = "mpi")),
    allow(dead_code, unused_imports)
)]

// The upper layers are written with the macros, whose output names this crate.
extern crate self as dualview;

// Views are copied to a device byte for byte, and `usize` is 64 bits there.
#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("dualview needs a 64-bit, little-endian host");

pub mod algorithms;
#[cfg(feature = "blueprint")]
pub mod blueprint;
mod body;
mod coherence;
mod device;
mod disk;
#[cfg(feature = "mpi")]
pub mod distributed;
mod element;
mod error;
mod exec;
mod interop;
mod lang;
mod launch;
#[cfg(feature = "linalg")]
pub mod linalg;
mod macros;
#[cfg(any(doc, doctest))]
pub mod manual;
mod pool;
pub mod profile;
mod range;
mod recent;
mod reduce;
mod reflection;
mod spin;
mod trace;
mod view;

#[doc(hidden)]
#[path = "plumbing.rs"]
pub mod __private;

pub use algorithms::indices::{Offsets, Permutation};
pub use algorithms::list::{Appender, DualList};
pub use element::{Element, Integer};
pub use error::{Error, ErrorKind, Result};
pub use exec::{Exec, Executor, Serial, Threads};
#[cfg(feature = "dlpack")]
pub use interop::dlpack;
#[cfg(feature = "npy")]
pub use interop::npy;
pub use lang::{Number, Real, math};
pub use launch::declare::Views;
pub use macros::{
    Element, Views, kernel, parallel_for, parallel_reduce, parallel_scan, team_for, team_reduce, team_scan,
};
pub use range::{IndexRange, IntoRanges, IntoShape, Layout, SteppedRange};
pub use reduce::reducers::{All, Any, Max, MaxLoc, Min, MinLoc, Product, Reducer, Sum};
pub use view::{AtomicView, DualSlice, DualView, Iter, IterMut, Raw, Slice, SliceMut, Transfers, View, ViewMut};
pub use view::{IntoStrides, RawParts, Scope, Unmanaged, UnmanagedMut, scope};

/// What most programs need: `use dualview::prelude::*;`.
pub mod prelude {
    pub use crate::{All, Any, Max, MaxLoc, Min, MinLoc, Product, Reducer, Sum};
    pub use crate::{AtomicView, DualSlice, DualView, IndexRange, Layout, Transfers, View, ViewMut, Views};
    pub use crate::{DualList, Offsets, Permutation};
    pub use crate::{
        Element, Number, Real, kernel, parallel_for, parallel_reduce, parallel_scan, team_for, team_reduce, team_scan,
    };
    pub use crate::{Exec, Executor, Serial, Threads};
}

/// Property tests run the same cases every time.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(0x5eed);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
