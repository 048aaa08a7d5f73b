//! What a clause can name: a view, or an array or a struct of them.

use super::request::{ClauseKind, DeclaredView};
use crate::body::views::{Mirror, Mirrors, Mode};
use crate::element::Captured;
use crate::element::Element;
use crate::view::{DualSlice, DualView, Geometry, Slice, SliceMut, Unmanaged, UnmanagedMut};
use smallvec::SmallVec;
use std::marker::PhantomData;

/// A loop's views, with those of each array and struct in order. More than these few cost an allocation.
#[derive(Default)]
pub struct ViewList<'a> {
    pub(crate) views: SmallVec<[DeclaredView<'a>; 16]>,
    /// How many of them come before the view of `into`.
    pub(super) in_clauses: usize,
    /// The copied fields of structs of views.
    pub(super) copied: SmallVec<[&'a dyn Captured; 8]>,
}

impl<'a> ViewList<'a> {
    /// Appends a field that is copied into the loop.
    #[inline]
    pub fn copy<T: Element>(&mut self, field: &'a T) {
        self.copied.push(field);
    }
}

/// The types that go with [`Views`]. They stand apart so that they need not outlive the views' owner.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a view",
    note = "in a struct of views, mark a plain value `#[views(copy)]`, and what loops do not use `#[views(skip)]`"
)]
pub trait ViewTypes {
    /// What a launch holds under a clause of this mode.
    type Mirrors<'a, M: Mode>: Mirrors;

    /// Whether an index that a body reads from it can be the iteration's own. If no clause has such a view, a scatter
    /// under `write` is a compile error.
    type GivesOwners: Flag;
}

/// [`Yes`] or [`No`].
pub trait Flag {
    /// `||`.
    type Or<Other: Flag>: Flag;
}

/// `true`, as a type.
pub struct Yes;
/// `false`, as a type.
pub struct No;

/// Holds for [`Yes`] alone.
pub trait GivesOwners {}

impl GivesOwners for Yes {}

impl Flag for Yes {
    type Or<Other: Flag> = Yes;
}

impl Flag for No {
    type Or<Other: Flag> = Other;
}

/// What a body sees of `Source` under a clause of the mode `M`.
pub type InBody<'a, Source, M> = <<Source as ViewTypes>::Mirrors<'a, M> as Mirrors>::Lent;

/// One view or several, as a clause of a loop can name them.
///
/// It is implemented for a [`DualView`] and its slices, for arrays, references and boxes of views, and with
/// [`#[derive(Views)]`](derive@crate::Views) for your own structs.
///
/// # Safety
///
/// The hidden items must list the same views in the same order. Only the derive macro may implement this trait.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a view",
    label = "expected a `DualView`, a slice of one, an array of them, or a struct with `#[derive(Views)]`",
    note = "in such a struct, mark a plain value `#[views(copy)]`, and what loops do not use `#[views(skip)]`"
)]
pub unsafe trait Views: ViewTypes {
    /// Appends each view.
    #[doc(hidden)]
    fn declare<'a>(&'a self, kind: ClauseKind, list: &mut ViewList<'a>);

    /// Takes the address of each view's first cell.
    #[doc(hidden)]
    fn mirrors<'a, M: Mode>(&'a self, base_pointers: &mut &[*mut u8]) -> Self::Mirrors<'a, M>;
}

/// [`Views`] that can be written.
///
/// # Safety
///
/// A `&mut Self` gives exclusive access to all their cells.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a view that can be written",
    label = "this clause takes a `DualView`, a mutable slice of one, or an array or a struct of those"
)]
pub unsafe trait ViewsMut: Views {}

impl<T: Element, const N: usize> ViewTypes for DualSlice<T, N> {
    type Mirrors<'a, M: Mode> = Mirror<'a, T, N, M>;
    type GivesOwners = No;
}

// SAFETY: it is one view.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element, const N: usize> Views for DualSlice<T, N> {
    #[inline]
    fn declare<'a>(&'a self, kind: ClauseKind, list: &mut ViewList<'a>) {
        list.views.push(DeclaredView::new(self.erased(), kind));
    }

    #[inline]
    fn mirrors<'a, M: Mode>(&'a self, base_pointers: &mut &[*mut u8]) -> Mirror<'a, T, N, M> {
        let first = base_pointers.split_off_first().expect("each view has an address");
        Mirror(Geometry::new(self.erased(), *first), PhantomData)
    }
}

// SAFETY: that is what a `&mut DualSlice` means.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element, const N: usize> ViewsMut for DualSlice<T, N> {}

/// A type that derefs to `$target` is declared as that is. No other `Deref` is trusted to give the same views twice.
macro_rules! declared_as {
    ([$($generics:tt)*] $type:ty => $target:ty) => {
        impl<$($generics)*> ViewTypes for $type {
            type Mirrors<'a, M: Mode> = <$target as ViewTypes>::Mirrors<'a, M>;
            type GivesOwners = <$target as ViewTypes>::GivesOwners;
        }

        // SAFETY: both methods reach the same target.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> Views for $type {
            #[inline]
            fn declare<'a>(&'a self, kind: ClauseKind, list: &mut ViewList<'a>) {
                <$target>::declare(self, kind, list);
            }

            #[inline]
            fn mirrors<'a, M: Mode>(&'a self, base_pointers: &mut &[*mut u8]) -> Self::Mirrors<'a, M> {
                <$target>::mirrors(self, base_pointers)
            }
        }
    };
}

declared_as!([T: Element, const N: usize] DualView<T, N> => DualSlice<T, N>);
declared_as!([T: Element, const N: usize] Slice<'_, T, N> => DualSlice<T, N>);
declared_as!([T: Element, const N: usize] SliceMut<'_, T, N> => DualSlice<T, N>);
declared_as!([T: Element, const N: usize] Unmanaged<T, N> => DualSlice<T, N>);
declared_as!([T: Element, const N: usize] UnmanagedMut<T, N> => DualSlice<T, N>);
declared_as!([Source: Views + ?Sized] &Source => Source);
declared_as!([Source: Views + ?Sized] &mut Source => Source);
declared_as!([Source: Views + ?Sized] Box<Source> => Source);

// SAFETY: it owns its cells.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element, const N: usize> ViewsMut for DualView<T, N> {}
// SAFETY: it borrows its cells exclusively.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element, const N: usize> ViewsMut for SliceMut<'_, T, N> {}
// SAFETY: whoever made it has promised that nothing else uses its cells.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element, const N: usize> ViewsMut for UnmanagedMut<T, N> {}
// SAFETY: it borrows its target exclusively.
#[diagnostic::do_not_recommend]
unsafe impl<Source: ViewsMut + ?Sized> ViewsMut for &mut Source {}
// SAFETY: it owns its target.
#[diagnostic::do_not_recommend]
unsafe impl<Source: ViewsMut + ?Sized> ViewsMut for Box<Source> {}
// SAFETY: it owns its items.
#[diagnostic::do_not_recommend]
unsafe impl<Source: ViewsMut, const LEN: usize> ViewsMut for [Source; LEN] {}

impl<Source: ViewTypes, const LEN: usize> ViewTypes for [Source; LEN] {
    type Mirrors<'a, M: Mode> = [Source::Mirrors<'a, M>; LEN];
    type GivesOwners = Source::GivesOwners;
}

// SAFETY: both methods take the items in order.
#[diagnostic::do_not_recommend]
unsafe impl<Source: Views, const LEN: usize> Views for [Source; LEN] {
    #[inline]
    fn declare<'a>(&'a self, kind: ClauseKind, list: &mut ViewList<'a>) {
        self.iter().for_each(|item| item.declare(kind, list));
    }

    #[inline]
    fn mirrors<'a, M: Mode>(&'a self, base_pointers: &mut &[*mut u8]) -> Self::Mirrors<'a, M> {
        self.each_ref().map(|item| item.mirrors(base_pointers))
    }
}
