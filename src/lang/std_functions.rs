//! Device versions of the standard library's free functions, which a body reaches by their full paths.

#![allow(missing_docs, clippy::manual_swap)]

use crate::element::Element;
use dualview_macros::kernel;

#[kernel]
pub fn swap<T: Element>(a: &mut T, b: &mut T) {
    (*a, *b) = (*b, *a);
}

#[kernel]
pub fn replace<T: Element>(place: &mut T, new: T) -> T {
    let old = *place;
    *place = new;
    old
}

#[kernel]
pub fn min<T: Element + Ord>(a: T, b: T) -> T {
    if b < a { b } else { a }
}

#[kernel]
pub fn max<T: Element + Ord>(a: T, b: T) -> T {
    if b < a { a } else { b }
}
