//! Indexing in a host-compiled body. The macro turns `u[[i, j]]` into `u[trust.at(.., Coordinates((i, j)))]`.
//!
//! A debug build does not inline these into each access, which would only make it slower to compile.

use super::trust::Trust;
use crate::element::{Element, Integer};
use crate::range::for_each_axis;
use crate::view::{AtomicView, Geometry, View, ViewMut};
use dualview_compiler::tree::ir::Guess;
use std::ops::{Index, IndexMut};

/// What can index a view of rank `N`.
#[diagnostic::on_unimplemented(
    message = "this is not an index of a view of rank {N}",
    label = "write one integer for each axis, {N} in all"
)]
pub trait ViewIndex<const N: usize> {
    /// The coordinates modulo 2⁶⁴.
    fn words(self) -> [u64; N];
}

#[diagnostic::do_not_recommend]
impl<I: Integer> ViewIndex<1> for I {
    #[inline(always)]
    fn words(self) -> [u64; 1] {
        [self.to_word()]
    }
}

#[diagnostic::do_not_recommend]
impl<I: Integer, const N: usize> ViewIndex<N> for [I; N] {
    #[inline(always)]
    fn words(self) -> [u64; N] {
        let mut words = [0; N];
        for_each_axis!(axis < N, {
            words[axis] = self[axis].to_word();
        });
        words
    }
}

macro_rules! tuple_index {
    ($($field:tt $type:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($type: Integer),*> ViewIndex<{ <[usize]>::len(&[$($field),*]) }> for ($($type,)*) {
            #[inline(always)]
            fn words(self) -> [u64; <[usize]>::len(&[$($field),*])] {
                [$(self.$field.to_word()),*]
            }
        }
    };
}

crate::element::for_each_tuple!(tuple_index);

/// An index that was written as an array of `LEN` items. It holds a tuple, so that their integer types may differ.
pub struct Coordinates<Tuple, const LEN: usize>(pub Tuple);

#[diagnostic::do_not_recommend]
impl<Tuple: ViewIndex<N>, const LEN: usize, const N: usize> ViewIndex<N> for Coordinates<Tuple, LEN> {
    #[inline(always)]
    fn words(self) -> [u64; N] {
        self.0.words()
    }
}

impl<Tuple: ViewIndex<LEN>, const LEN: usize> Coordinates<Tuple, LEN> {
    /// The array that a user's own `Index` takes.
    #[inline(always)]
    pub fn into_array<I: Integer>(self) -> [I; LEN] {
        self.0.words().map(I::from_word)
    }
}

/// An index, and a bit for each of its coordinates that the launch has proven to be in bounds.
pub struct At<I> {
    index: I,
    proven: u8,
}

impl Trust {
    /// `provable` has a bit for each coordinate that goes unchecked if the caller's trust covers `guess`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn at<I>(self, provable: u8, guess: Guess, index: I) -> At<I> {
        At { index, proven: if self.0.covers(guess) { provable } else { 0 } }
    }
}

/// The rank of a declared view, which gives a wrong index one error in the user's words.
#[derive(Clone, Copy)]
pub struct Rank<const N: usize>;

/// What a clause can declare, and a body can index.
#[diagnostic::on_unimplemented(message = "this is a struct of views: index one of its fields")]
pub trait HasAxes<const N: usize> {}

impl<T, const N: usize> HasAxes<N> for View<'_, T, N> {}
impl<T, const N: usize> HasAxes<N> for ViewMut<'_, T, N> {}
impl<T, const N: usize> HasAxes<N> for AtomicView<'_, T, N> {}
impl<T, const LEN: usize> HasAxes<1> for [T; LEN] {}

impl<const N: usize> Rank<N> {
    /// That of `view`.
    #[inline(always)]
    pub fn of(_view: &impl HasAxes<N>) -> Self {
        Self
    }

    /// [`Trust::at`].
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn at<I: ViewIndex<N>>(self, trust: Trust, provable: u8, guess: Guess, index: I) -> At<[u64; N]> {
        trust.at(provable, guess, index.words())
    }
}

impl<I> At<I> {
    /// For a user's own `Index`.
    #[inline(always)]
    pub fn into_index(self) -> I {
        self.index
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn find<T: Element, const N: usize>(self, cells: &Geometry<'_, T, N>, writes: bool) -> *mut T
    where
        I: ViewIndex<N>,
    {
        // SAFETY: only a launch makes a `Trust` that covers anything, and only for iterations in which it has proven this.
        unsafe { cells.cell_partly_checked(self.index.words(), self.proven, writes) }
    }
}

impl<T: Element, I: ViewIndex<N>, const N: usize> Index<At<I>> for View<'_, T, N> {
    type Output = T;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn index(&self, at: At<I>) -> &T {
        // SAFETY: the cell is in the view, which nothing writes.
        unsafe { &*at.find(&self.cells, false) }
    }
}

impl<T: Element, I: ViewIndex<N>, const N: usize> Index<At<I>> for ViewMut<'_, T, N> {
    type Output = T;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn index(&self, at: At<I>) -> &T {
        // SAFETY: no other iteration writes the cell, and within this one the borrow of `self` rules.
        unsafe { &*at.find(&self.cells, false) }
    }
}

impl<T: Element, I: ViewIndex<N>, const N: usize> IndexMut<At<I>> for ViewMut<'_, T, N> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn index_mut(&mut self, at: At<I>) -> &mut T {
        // SAFETY: no other iteration touches the cell, and within this one the borrow of `self` rules.
        unsafe { &mut *at.find(&self.cells, true) }
    }
}

// The macro cannot always tell an array from a view. An array's index is always checked.
impl<T> Index<At<usize>> for [T] {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, at: At<usize>) -> &T {
        &self[at.index]
    }
}

impl<T> IndexMut<At<usize>> for [T] {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, at: At<usize>) -> &mut T {
        &mut self[at.index]
    }
}

// A clause can declare an array of views, whose index then goes through `Rank`.
impl<T> Index<At<[u64; 1]>> for [T] {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, at: At<[u64; 1]>) -> &T {
        &self[at.index[0] as usize]
    }
}

impl<T> IndexMut<At<[u64; 1]>> for [T] {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, at: At<[u64; 1]>) -> &mut T {
        &mut self[at.index[0] as usize]
    }
}
