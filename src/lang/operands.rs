//! What a body can index, loop over and call methods on. The twin copy of a body asks for these traits.

use super::operators::op;
use crate::body::indexing::ViewIndex;
use crate::element::{Element, Integer};
use crate::reflection::witness::Witness;
use crate::view::{AtomicView, View, ViewMut};
use dualview_compiler::tree::function::{Lookup, Operation};
use std::marker::PhantomData;
use std::ops::Range;

/// What a body can index without declaring it. Where this fails the copy has no type, which spares further errors.
#[diagnostic::on_unimplemented(
    message = "the body indexes a `{Self}` that the loop does not declare",
    label = "list it in `read(..)`, `write(..)` or `atomic(..)`",
    note = "only a `DualView` or its slices can be listed, and only an array or another `Element` is captured by copy"
)]
pub trait Table {
    /// `Self`.
    type Checked;

    /// `self`.
    fn checked(&self) -> &Self::Checked;
}

macro_rules! tables {
    ($([$($generics:tt)*] $table:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Table for $table {
            type Checked = Self;

            #[inline(always)]
            fn checked(&self) -> &Self {
                self
            }
        }
    )*};
}

// `#[derive(Element)]` adds the user's types, which may have an `Index`.
tables!([T: Copy, const N: usize] [T; N], [T: Copy, const N: usize] &[T; N]);

/// Checks the type of a free name that a body indexes.
#[inline(always)]
pub fn capture_table<T: Table>(value: &T) -> &T::Checked {
    value.checked()
}

/// Method lookup on this trait finds the value behind any number of references.
pub trait Referent: Copy {
    /// A copy of that value.
    #[inline(always)]
    fn as_plain_data(self) -> Self {
        self
    }
}

impl<T: Element> Referent for T {}

/// [`Referent`] for the values that are not elements.
pub trait OtherReferent: Sized {
    /// That value.
    #[allow(clippy::wrong_self_convention)]
    fn as_plain_data(self) -> Self {
        self
    }
}

impl<T, const N: usize> OtherReferent for View<'_, T, N> {}
impl<T, const N: usize> OtherReferent for ViewMut<'_, T, N> {}
impl<T, const N: usize> OtherReferent for AtomicView<'_, T, N> {}
impl<T: OtherReferent, const N: usize> OtherReferent for [T; N] {}
impl<I> OtherReferent for Range<I> {}

/// How a device indexes a `Self` by an `I`. `Access` is `op::Index` or `op::IndexMut`.
#[diagnostic::on_unimplemented(
    message = "a loop body cannot index `{Self}` by `{I}` in this way",
    label = "a device has no version of this indexing",
    note = "for your own type, put `#[kernel]` on its `impl Index`, and on its `impl IndexMut`"
)]
pub trait Indexed<Access, I> {
    /// The implementation.
    fn operation() -> Operation {
        Operation::Builtin
    }
}

#[diagnostic::do_not_recommend]
impl<Access, T, const N: usize> Indexed<Access, usize> for [T; N] {}
#[diagnostic::do_not_recommend]
impl<Access, T, I: ViewIndex<N>, const N: usize> Indexed<Access, I> for View<'_, T, N> {}
#[diagnostic::do_not_recommend]
impl<Access, T, I: ViewIndex<N>, const N: usize> Indexed<Access, I> for ViewMut<'_, T, N> {}

#[diagnostic::do_not_recommend]
impl<Access, T: Indexed<Access, I>, I> Indexed<Access, I> for &T {
    fn operation() -> Operation {
        T::operation()
    }
}

#[diagnostic::do_not_recommend]
impl<Access, T: Indexed<Access, I>, I> Indexed<Access, I> for &mut T {
    fn operation() -> Operation {
        T::operation()
    }
}

/// The entry for the table of operations, for an item that is only read, or with `op::IndexMut` is changed.
pub fn indexing<Access, Base: Indexed<Access, I>, I>(_access: Access, _operands: Witness<(Base, I)>) -> Lookup {
    |_| Base::operation()
}

/// The same for an item that a method is called on. `Changing` comes from [`MayChange::changing`].
pub fn indexing_either_way<Base: Indexed<op::Index, I>, I, Changing: Indexed<op::IndexMut, I>>(
    _operands: Witness<(Base, I)>,
    _changing: Witness<Changing>,
) -> Lookup {
    |method| if method == "index" { Base::operation() } else { Changing::operation() }
}

impl<Base: Indexed<op::IndexMut, I>, I> Witness<(Base, I)> {
    /// Method lookup prefers this to [`MayChange::changing`].
    pub fn changing(self) -> Witness<Base> {
        Witness(PhantomData)
    }
}

/// For a type that has no `IndexMut` on a device.
pub trait MayChange: Sized {
    /// Stands for that lack.
    fn changing(self) -> Witness<Unchangeable> {
        Witness(PhantomData)
    }
}

impl<T> MayChange for Witness<T> {}

/// See [`MayChange`].
pub struct Unchangeable;

impl<I> Indexed<op::IndexMut, I> for Unchangeable {
    fn operation() -> Operation {
        Operation::Missing("a method changes an item of a type whose `impl IndexMut` lacks `#[kernel]`".into())
    }
}

/// What an inner loop may index to reach a cell that it writes: a user's `Index` could send two iterations to one.
#[diagnostic::on_unimplemented(message = "an inner loop can share out only views and arrays, and not a `{Self}`")]
pub trait SharedOut {}

#[diagnostic::do_not_recommend]
impl<T, const N: usize> SharedOut for [T; N] {}
#[diagnostic::do_not_recommend]
impl<T, const N: usize> SharedOut for ViewMut<'_, T, N> {}
#[diagnostic::do_not_recommend]
impl<T, const N: usize> SharedOut for View<'_, T, N> {}
#[diagnostic::do_not_recommend]
impl<T: SharedOut> SharedOut for &mut T {}
#[diagnostic::do_not_recommend]
impl<T: SharedOut> SharedOut for &T {}

/// Checks the base of such an index.
pub fn is_shared_out<T: SharedOut>(_base: Witness<T>) {}

/// A written view, or one that is read, behind any references.
#[diagnostic::on_unimplemented(
    message = "in a loop with teams, a method of this name must be a view's, and this is that of `{Self}`",
    label = "rename it, or call it on a copy"
)]
pub trait IsView {}

#[diagnostic::do_not_recommend]
impl<T, const N: usize> IsView for ViewMut<'_, T, N> {}
#[diagnostic::do_not_recommend]
impl<T, const N: usize> IsView for View<'_, T, N> {}
#[diagnostic::do_not_recommend]
impl<T: IsView> IsView for &mut T {}
#[diagnostic::do_not_recommend]
impl<T: IsView> IsView for &T {}

/// Checks the receiver of `row`, `column` or `index_axis`.
pub fn is_view<T: IsView>(_receiver: Witness<T>) {}

/// What a `for` can run over.
#[diagnostic::on_unimplemented(
    message = "a `for` in a loop body cannot run over `{Self}`",
    label = "use a range `a..b`, an array, or a view of rank 1"
)]
pub trait Iterable {}

#[diagnostic::do_not_recommend]
impl<T, const N: usize> Iterable for [T; N] {}
#[diagnostic::do_not_recommend]
impl<T> Iterable for View<'_, T, 1> {}
#[diagnostic::do_not_recommend]
impl<T> Iterable for ViewMut<'_, T, 1> {}
#[diagnostic::do_not_recommend]
impl<I: Integer> Iterable for Range<I> {}
#[diagnostic::do_not_recommend]
impl<T: Iterable> Iterable for &T {}
#[diagnostic::do_not_recommend]
impl<T: Iterable> Iterable for &mut T {}

/// Checks the sequence of a `for`.
pub fn iterable<T: Iterable>(sequence: T) -> T {
    sequence
}

/// A loop's index, if it has `K` variables.
#[diagnostic::on_unimplemented(
    message = "under `write`, an index must hold every loop variable, and this one holds {K} of those in `{Self}`",
    label = "several iterations would write this cell",
    note = "to add up in it, declare the view `atomic(..)`"
)]
pub trait HasRank<const K: usize> {}

#[diagnostic::do_not_recommend]
impl<I: Integer> HasRank<1> for I {}
#[diagnostic::do_not_recommend]
impl<I: Integer, const K: usize> HasRank<K> for [I; K] {}

/// Checks the number of loop variables, which a macro cannot see in `|cell|`.
pub fn has_rank<const K: usize, I: HasRank<K>>(_index: Witness<I>) {}
