//! Cells of rank 1 with several holders and no static type: what a tree of mixed arrays is made of.

use super::placement::Placement;
use super::{DualSlice, DualView, Slice, Transfers, Window};
use crate::element::{Bytes, Element};
use crate::range::Layout;
use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::Arc;

/// Cells that are owned or borrowed. Clones share them, and only a sole owner may write.
#[derive(Clone)]
pub(crate) struct SharedCells<'a> {
    window: Arc<Window>,
    is_borrowed: bool,
    borrow: PhantomData<&'a ()>,
}

impl<'a> SharedCells<'a> {
    /// `place` has rank 1 or is contiguous.
    fn new<T: Element>(whole: &Window, mut place: Placement, is_borrowed: bool) -> Self {
        const { assert!(T::BYTES.allows(Bytes::Numbers) && align_of::<T>() == size_of::<T>()) };
        if place.rank != 1 {
            place = place.reshaped(&[place.len()]).expect("a whole view is contiguous");
        }
        place.layout = Layout::RowMajor;
        let window = Arc::new(Window { storage: Arc::clone(&whole.storage), place });
        Self { window, is_borrowed, borrow: PhantomData }
    }

    /// All cells, in memory order.
    pub(crate) fn owning<T: Element, const N: usize>(view: DualView<T, N>) -> Self {
        Self::new::<T>(view.window(), view.window().place.clone(), false)
    }

    /// As [`owning`](Self::owning), for as long as the view is borrowed.
    pub(crate) fn borrowing<T: Element, const N: usize>(view: &'a DualView<T, N>) -> Self {
        Self::new::<T>(view.window(), view.window().place.clone(), true)
    }

    pub(crate) fn borrowing_cells<T: Element>(cells: &'a DualSlice<T, 1>) -> Self {
        Self::new::<T>(cells.window(), cells.window().place.clone(), true)
    }

    pub(crate) fn borrowing_slice<T: Element>(slice: Slice<'a, T, 1>) -> Self {
        Self::new::<T>(slice.window(), slice.window().place.clone(), true)
    }

    /// Each column is a box of the view, so its owner can write it and sync it without touching another.
    pub(crate) fn columns<T: Element>(view: DualView<T, 2>) -> Vec<Self> {
        let column = |index| view.window().place.clone().without_axis(1, index).expect("the column exists");
        (0..view.shape()[1]).map(|index| Self::new::<T>(view.window(), column(index), false)).collect()
    }

    /// These cells for any length of time, unless they are borrowed.
    pub(crate) fn if_owned(&self) -> Option<SharedCells<'static>> {
        let window = (!self.is_borrowed).then(|| Arc::clone(&self.window))?;
        Some(SharedCells { window, is_borrowed: false, borrow: PhantomData })
    }

    pub(crate) fn window(&self) -> &Window {
        &self.window
    }

    /// The cells as any number type of their size. Every pattern of bits is such a number.
    pub(crate) fn get<T: Element>(&self) -> &DualSlice<T, 1> {
        self.check::<T>();
        DualSlice::new(&self.window)
    }

    pub(crate) fn is_sole_owner(&self) -> bool {
        !self.is_borrowed && Arc::strong_count(&self.window) == 1
    }

    /// [`get`](Self::get), for a sole owner.
    pub(crate) fn get_mut<T: Element>(&mut self) -> Option<&mut DualSlice<T, 1>> {
        self.check::<T>();
        Arc::get_mut(&mut self.window).filter(|_| !self.is_borrowed).map(DualSlice::new_mut)
    }

    fn check<T: Element>(&self) {
        assert!(T::BYTES.allows(Bytes::Numbers) && size_of::<T>() == self.window.cell_bytes());
    }

    /// What the views behind all these cells have moved. A view counts once, however many of them lie in it.
    pub(crate) fn transfers(all: impl IntoIterator<Item = &'a Self>) -> Transfers {
        let views: HashMap<_, _> = all.into_iter().map(|cells| (Arc::as_ptr(&cells.window.storage), cells)).collect();
        views.values().fold(Transfers::default(), |sum, cells| sum + cells.window.transfers())
    }
}
