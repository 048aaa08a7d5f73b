//! Buffers that a thread keeps from one launch to the next, so that a warm launch allocates nothing.

use crate::element::Element;
use parking_lot::Mutex;
use std::cell::Cell;
use std::thread::LocalKey;

thread_local! {
    static WORDS: Cell<Vec<u64>> = const { Cell::new(Vec::new()) };
    static BYTES: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// A use inside another, or while the thread exits, gets a new one.
#[inline]
pub(super) fn lend<T: Default, U>(spare: &'static LocalKey<Cell<T>>, work: impl FnOnce(&mut T) -> U) -> U {
    let mut buffer = spare.try_with(Cell::take).unwrap_or_default();
    let outcome = work(&mut buffer);
    _ = spare.try_with(|spare| spare.set(buffer));
    outcome
}

/// Lends an empty list, for an encoded value.
pub(super) fn with_words<U>(work: impl FnOnce(&mut Vec<u64>) -> U) -> U {
    lend(&WORDS, |words| {
        words.clear();
        work(words)
    })
}

/// One chunk's result, on a cache line of its own.
#[repr(align(128))]
pub(super) struct Slot<T>(pub(super) Mutex<T>);

/// Lends `len` slots that hold `value`.
pub(super) fn with_slots<T: Element, U>(len: usize, value: T, work: impl FnOnce(&[Slot<T>]) -> U) -> U {
    lend(&BYTES, |bytes| {
        bytes.reserve(len * size_of::<Slot<T>>() + align_of::<Slot<T>>());
        let first = bytes.as_mut_ptr().map_addr(|at| at.next_multiple_of(align_of::<Slot<T>>())).cast::<Slot<T>>();
        // SAFETY: there is aligned room for `len` slots, which nothing else uses, and each is written before it is lent.
        work(unsafe {
            (0..len).for_each(|slot| first.add(slot).write(Slot(Mutex::new(value))));
            std::slice::from_raw_parts(first, len)
        })
    })
}
