//! Device versions of the methods of `bool`, of `len`, and of a few standard traits.

use super::operators::{Compare, op};
use crate::element::Element;
use crate::reflection::witness::{Describe, Twin, builtin};
use dualview_macros::std_twins;
use std::cmp::Ordering;

/// For `bool`.
#[std_twins]
pub trait BoolTwins: Element + Into<bool> + IntoTwin<bool> {
    fn then_some<T: Element>(self, value: T) -> Option<T> {
        if IntoTwin::into(self) { Some(value) } else { None }
    }
}

impl BoolTwins for bool {}

/// For arrays, whatever they hold.
#[std_twins]
pub trait LengthTwin: Sized {
    #[receiver(OfSlice)]
    fn len(&self) -> usize;
}

impl<T, const N: usize> LengthTwin for [T; N] {}

/// For whatever a device can order.
#[std_twins]
pub trait OrderTwins: Element + PartialOrd + Compare<op::PartialOrd, Self> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (*self <= *other, *self >= *other) {
            (true, true) => Some(Ordering::Equal),
            (true, false) => Some(Ordering::Less),
            (false, true) => Some(Ordering::Greater),
            (false, false) => None,
        }
    }
}

impl<T: Element + PartialOrd + Compare<op::PartialOrd, T>> OrderTwins for T {}

/// The twin of `From`, which `#[kernel]` on its `impl` implements.
#[diagnostic::on_unimplemented(
    message = "the conversion from `{T}` to `{Self}` has no device version",
    note = "put `#[kernel]` on its `impl From` block"
)]
pub trait FromTwin<T>: Sized {
    /// The twin of `from`.
    fn kernel_version_of_from(value: T) -> Twin<Self, impl Describe>;
}

/// The twin of `Into`.
pub trait IntoTwin<T>: Sized {
    /// The twin of `into`.
    fn kernel_version_of_into(self) -> Twin<T, impl Describe>;
}

impl<S, T: FromTwin<S>> IntoTwin<T> for S {
    fn kernel_version_of_into(self) -> Twin<T, impl Describe> {
        T::kernel_version_of_from(self)
    }
}

macro_rules! primitives {
    ($all:tt) => {
        primitives!($all $all);
    };
    ([$($type:ty)*] $all:tt) => {$(
        primitives!($type: $all);
    )*};
    // The host's copy of a body decides which pairs have a `From`.
    ($type:ty: [$($source:ty)*]) => {$(
        impl FromTwin<$source> for $type {
            fn kernel_version_of_from(_value: $source) -> Twin<Self, impl Describe> {
                builtin()
            }
        }
    )*};
}

primitives!([bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64]);
