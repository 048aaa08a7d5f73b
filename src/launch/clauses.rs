//! The views that a loop declares. Each clause borrows its view as strictly as its promise needs.

use super::cells::Rank;
use super::spread::Spread;
use crate::element::{Element, Type, Value};
use crate::range::Layout;
use crate::view::{DualSlice, Geometry, View, Window};
use smallvec::SmallVec;
use std::marker::PhantomData;

/// A declared view with its type erased.
pub struct Declared<'a> {
    pub(super) window: &'a Window,
    pub(super) written: bool,
    pub(super) ty: fn() -> Type,
    /// The owner, if this is one process's window on a larger view.
    pub(super) spread: Option<&'a dyn Spread>,
}

/// A view, and the type `C` that stands for it in a host-compiled body.
pub struct Clause<'a, T, const N: usize, C> {
    view: &'a DualSlice<T, N>,
    cells: PhantomData<C>,
}

impl<'a, T, const N: usize, C> Clause<'a, T, N, C> {
    pub(super) fn new(view: &'a DualSlice<T, N>) -> Self {
        Self { view, cells: PhantomData }
    }

    /// For indices in a body.
    pub fn rank(&self) -> Rank<N> {
        Rank(())
    }

    /// For `shape()` and `len()` in a body.
    pub fn view(&self) -> &'a DualSlice<T, N> {
        self.view
    }
}

impl<'a, T: Element, const N: usize, C: ViewCells<'a, T, N>> Clause<'a, T, N, C> {
    #[inline]
    pub(super) fn declared(&self) -> Declared<'a> {
        Declared { window: self.view.window(), written: C::WRITTEN, ty: View::<T, N>::describe, spread: None }
    }
}

/// The rank-0 view that `into` names.
pub struct Target<'a, T>(pub(super) Option<&'a Window>, PhantomData<T>);

impl<'a, T: Element> Target<'a, T> {
    /// Appends the view, if there is one.
    #[inline]
    pub(super) fn declare(&self, views: &mut SmallVec<[Declared<'a>; 16]>) {
        views.extend(self.0.map(|window| Declared { window, written: true, ty: T::describe, spread: None }));
    }
}

impl<T> Target<'_, T> {
    /// The result is returned instead.
    pub const NONE: Self = Self(None, PhantomData);
}

#[doc(hidden)]
impl<T: Element> DualSlice<T, 0> {
    pub fn declare_into(&mut self) -> Target<'_, T> {
        Target(Some(self.window()), PhantomData)
    }
}

/// What stands for one view, or a list of them, in a host-compiled body.
pub trait Cells: Copy + Sync {
    /// Tells the optimiser that the fastest axis of `layout` has a stride of 1.
    fn with_unit_stride(self, layout: Layout) -> Self;

    /// The highest rank.
    const RANK: usize;
}

/// One view's [`Cells`].
pub trait ViewCells<'a, T, const N: usize>: Cells {
    /// Whether the body may write.
    const WRITTEN: bool;

    /// # Safety
    ///
    /// The cells that the body will touch are current in this mirror, and it keeps to its clause.
    unsafe fn new(view: &'a DualSlice<T, N>, first: *mut u8) -> Self;
}

impl<T: Element, const N: usize> Cells for View<'_, T, N> {
    const RANK: usize = N;

    #[inline(always)]
    fn with_unit_stride(mut self, layout: Layout) -> Self {
        self.cells = self.cells.with_unit_stride(layout);
        self
    }
}

impl<'a, T: Element, const N: usize> ViewCells<'a, T, N> for View<'a, T, N> {
    const WRITTEN: bool = false;

    #[inline]
    unsafe fn new(view: &'a DualSlice<T, N>, first: *mut u8) -> Self {
        // SAFETY: the clause's shared borrow keeps writers away, and the caller vouches for the rest.
        unsafe { View::new(Geometry::new(view.window(), first)) }
    }
}

impl Cells for () {
    const RANK: usize = 0;

    #[inline(always)]
    fn with_unit_stride(self, _layout: Layout) {}
}

impl<H: Cells, R: Cells> Cells for (H, R) {
    const RANK: usize = if H::RANK > R::RANK { H::RANK } else { R::RANK };

    #[inline(always)]
    fn with_unit_stride(self, layout: Layout) -> Self {
        (self.0.with_unit_stride(layout), self.1.with_unit_stride(layout))
    }
}

/// A list of clauses, as nested pairs that end in `()`.
pub trait Clauses<'a> {
    /// The same list as the body receives it.
    type Cells: Cells;

    /// Appends each view.
    fn declare(&self, views: &mut SmallVec<[Declared<'a>; 16]>);

    /// # Safety
    ///
    /// As [`ViewCells::new`], with the first cell of each view in `firsts`.
    unsafe fn cells(&self, firsts: &[*mut u8]) -> Self::Cells;
}

impl<'a> Clauses<'a> for () {
    type Cells = ();

    #[inline]
    fn declare(&self, _views: &mut SmallVec<[Declared<'a>; 16]>) {}

    #[inline]
    unsafe fn cells(&self, _firsts: &[*mut u8]) {}
}

impl<'a, T, const N: usize, C, R> Clauses<'a> for (Clause<'a, T, N, C>, R)
where
    T: Element,
    C: ViewCells<'a, T, N>,
    R: Clauses<'a>,
{
    type Cells = (C, R::Cells);

    #[inline]
    fn declare(&self, views: &mut SmallVec<[Declared<'a>; 16]>) {
        views.push(self.0.declared());
        self.1.declare(views);
    }

    #[inline]
    unsafe fn cells(&self, firsts: &[*mut u8]) -> Self::Cells {
        // SAFETY: the caller vouches for every view.
        unsafe { (C::new(self.0.view, firsts[0]), self.1.cells(&firsts[1..])) }
    }
}
