//! What the cases call to show their values, and the order in which they were evaluated.

use dualview::prelude::*;
use std::cmp::Ordering;

#[kernel]
pub trait Bits: Element {
    /// A primitive's own bits, with every NaN alike. For anything larger, a hash of its parts' bits.
    fn bits(self) -> u64;

    /// Adds the value to a hash of all that was noted, in order.
    fn noted(self, trace: &mut u64) -> Self {
        *trace = mix(*trace, self.bits());
        self
    }
}

/// A change to either argument alone changes the result.
#[kernel]
fn mix(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(23) ^ 0x5555).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(word)
}

/// An assignment that the caller's body does not show.
#[kernel]
pub fn assign<T: Element>(value: T, place: &mut T) {
    *place = value;
}

/// Anything but NaN, whose bits are unspecified.
#[kernel]
pub fn number<T: Real>(x: T) -> T {
    if x.is_nan() { T::from_f64(1.25) } else { x }
}

macro_rules! bits {
    ($($type:ty),* => |$this:ident| $bits:expr) => {$(
        #[kernel]
        impl Bits for $type {
            fn bits($this) -> u64 {
                $bits
            }
        }
    )*};
}

bits!(bool, i8, i16, i32, i64, isize, u8, u16, u32, usize, Ordering => |self| self as u64);
bits!(u64 => |self| self);
bits!(f32 => |self| if self.is_nan() { u64::MAX } else { self.to_bits().into() });
bits!(f64 => |self| if self.is_nan() { u64::MAX } else { self.to_bits() });

#[kernel]
impl<T: Bits> Bits for [T; 3] {
    fn bits(self) -> u64 {
        mix(mix(self[0].bits(), self[1].bits()), self[2].bits())
    }
}

#[kernel]
impl<A: Bits, B: Bits> Bits for (A, B) {
    fn bits(self) -> u64 {
        mix(self.0.bits(), self.1.bits())
    }
}

#[kernel]
impl<T: Bits> Bits for Option<T> {
    fn bits(self) -> u64 {
        if let Some(value) = self { mix(1, value.bits()) } else { 0 }
    }
}
