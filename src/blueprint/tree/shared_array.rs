//! The storage of a leaf: a reference-counted array of rank 1, whose element type is not part of its Rust type.

use crate::element::{Bytes, Element};
use crate::range::Layout;
use crate::view::{DualSlice, DualView, ErasedSlice, Placement, Slice, Transfers};
use rustc_hash::FxHashMap;
use std::marker::PhantomData;
use std::sync::Arc;

/// Some cells of a view, owned or borrowed. Clones share the cells, and only a sole owner may write them.
#[derive(Clone)]
pub(crate) struct SharedArray<'a> {
    slice: Arc<ErasedSlice>,
    is_borrowed: bool,
    borrow: PhantomData<&'a ()>,
}

impl<'a> SharedArray<'a> {
    /// `placement` has rank 1 or is contiguous.
    fn new<T: Element>(whole: &ErasedSlice, mut placement: Placement, is_borrowed: bool) -> Self {
        const { assert!(T::BYTES.allows(Bytes::Numbers) && align_of::<T>() == size_of::<T>()) };
        if placement.rank != 1 {
            placement = placement.reshaped(&[placement.len()]).expect("a whole view is contiguous");
        }
        placement.layout = Layout::RowMajor;
        let slice = Arc::new(whole.with_placement(placement));
        Self { slice, is_borrowed, borrow: PhantomData }
    }

    /// Takes over a view, as its cells in memory order.
    pub(crate) fn owning<T: Element, const N: usize>(view: DualView<T, N>) -> Self {
        Self::new::<T>(view.erased(), view.erased().placement.clone(), false)
    }

    /// Borrows a view, as its cells in memory order.
    pub(crate) fn borrowing<T: Element, const N: usize>(view: &'a DualView<T, N>) -> Self {
        Self::new::<T>(view.erased(), view.erased().placement.clone(), true)
    }

    pub(crate) fn borrowing_cells<T: Element>(cells: &'a DualSlice<T, 1>) -> Self {
        Self::new::<T>(cells.erased(), cells.erased().placement.clone(), true)
    }

    pub(crate) fn borrowing_slice<T: Element>(slice: Slice<'a, T, 1>) -> Self {
        Self::new::<T>(slice.erased(), slice.erased().placement.clone(), true)
    }

    /// Splits a view into its columns. They do not overlap, so each one's owner can write and sync it without touching
    /// another.
    pub(crate) fn columns<T: Element>(view: DualView<T, 2>) -> Vec<Self> {
        let column = |index| view.erased().placement.clone().without_axis(1, index).expect("the column exists");
        (0..view.shape()[1]).map(|index| Self::new::<T>(view.erased(), column(index), false)).collect()
    }

    /// Returns a clone with no lifetime, or `None` if the cells are borrowed.
    pub(crate) fn if_owned(&self) -> Option<SharedArray<'static>> {
        let slice = (!self.is_borrowed).then(|| Arc::clone(&self.slice))?;
        Some(SharedArray { slice, is_borrowed: false, borrow: PhantomData })
    }

    pub(crate) fn erased(&self) -> &ErasedSlice {
        &self.slice
    }

    /// Returns the cells as `T`s, which may be any number type of their size, since every bit pattern is a valid
    /// number.
    pub(crate) fn get<T: Element>(&self) -> &DualSlice<T, 1> {
        self.check::<T>();
        DualSlice::new(&self.slice)
    }

    pub(crate) fn is_sole_owner(&self) -> bool {
        !self.is_borrowed && Arc::strong_count(&self.slice) == 1
    }

    /// Returns the cells for writing, or `None` if they are borrowed or shared.
    pub(crate) fn get_mut<T: Element>(&mut self) -> Option<&mut DualSlice<T, 1>> {
        self.check::<T>();
        Arc::get_mut(&mut self.slice).filter(|_| !self.is_borrowed).map(DualSlice::new_mut)
    }

    fn check<T: Element>(&self) {
        assert!(T::BYTES.allows(Bytes::Numbers) && size_of::<T>() == self.slice.cell_bytes());
    }

    /// Adds up the transfers of the arrays' views. A view counts once, however many of the arrays lie in it.
    pub(crate) fn transfers(all: impl IntoIterator<Item = &'a Self>) -> Transfers {
        let views: FxHashMap<_, _> = all.into_iter().map(|cells| (cells.slice.storage_id(), cells)).collect();
        views.values().fold(Transfers::default(), |sum, cells| sum + cells.slice.transfers())
    }
}
