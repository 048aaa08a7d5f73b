//! A rank's part of a distributed view, as a loop's clauses take it.

use super::DistributedView;
use super::ghosts::Ghosts;
use crate::launch::cells::{AtomicCells, WriteCells};
use crate::launch::declare::{Declare, DeclareMut};
use crate::launch::spread::SpreadClause;
use crate::prelude::*;
use std::ops::{Deref, DerefMut};

/// A block with its ghosts.
pub struct Local<T, const N: usize> {
    pub(super) window: DualView<T, N>,
    pub(super) ghosts: Ghosts,
}

// A clause that writes borrows through `*`, so that it takes an owner and a `&mut` alike.
#[doc(hidden)]
impl<T, const N: usize> Deref for DistributedView<T, N> {
    type Target = Local<T, N>;

    fn deref(&self) -> &Local<T, N> {
        &self.0
    }
}

#[doc(hidden)]
impl<T, const N: usize> DerefMut for DistributedView<T, N> {
    fn deref_mut(&mut self) -> &mut Local<T, N> {
        &mut self.0
    }
}

impl<'a, T: Element, const N: usize> Declare<'a> for Local<T, N> {
    type Read = SpreadClause<'a, T, N, View<'a, T, N>>;

    fn declare_read(&'a self) -> Self::Read {
        SpreadClause { window: self.window.declare_read(), owner: &self.ghosts }
    }
}

impl<'a, T: Element, const N: usize> DeclareMut<'a> for Local<T, N> {
    type Write = SpreadClause<'a, T, N, WriteCells<'a, T, N>>;
    type Atomic = SpreadClause<'a, T, N, AtomicCells<'a, T, N>>;

    fn declare_write(&'a mut self) -> Self::Write {
        SpreadClause { window: self.window.declare_write(), owner: &self.ghosts }
    }

    fn declare_atomic(&'a mut self) -> Self::Atomic {
        SpreadClause { window: self.window.declare_atomic(), owner: &self.ghosts }
    }
}
