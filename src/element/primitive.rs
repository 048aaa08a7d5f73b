//! `bool`, the integers and the floats.

use super::{Bytes, Capture, Element, Primitive, Type, Value, Words, next_word, store_fields};
use std::fmt::Debug;
use std::hash::Hash;

/// The primitive integer types of up to 64 bits. Any of them can bound a range or index a view. **Works in a loop
/// body.**
///
/// The trait is sealed.
///
/// ```
/// # use dualview::prelude::*;
/// fn cell<I: dualview::Integer>(x: View<f64, 1>, index: I) -> f64 {
///     x[index]
/// }
///
/// let x = DualView::from_vec("x", [2], vec![0.5, 1.5])?;
/// assert_eq!((cell(x.host()?, 0_u8), cell(x.host()?, 1_i64)), (0.5, 1.5));
/// # Ok::<(), dualview::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a primitive integer",
    label = "ranges, indices and offsets are integers of up to 64 bits"
)]
pub trait Integer: Element + Ord + Hash + Debug + sealed::Sealed {
    #[doc(hidden)]
    const PRIMITIVE: Primitive;

    /// The value modulo 2⁶⁴, so that a negative index is a huge one.
    #[doc(hidden)]
    fn to_word(self) -> u64;

    #[doc(hidden)]
    fn from_word(word: u64) -> Self;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! primitive {
    ($type:ty, $primitive:ident, $bytes:ident, $encode:expr, $decode:expr) => {
        impl Value for $type {
            fn describe() -> Type {
                Type::Primitive(Primitive::$primitive)
            }
        }

        impl Capture for $type {
            fn encode(&self, words: &mut Vec<u64>) {
                words.push($encode(*self));
            }

            #[inline]
            fn store(&self, bytes: &mut [u8]) -> bool {
                store_fields(self, bytes)
            }
        }

        // SAFETY: a primitive is its own only field, and zero is a valid one.
        unsafe impl Element for $type {
            const BYTES: Bytes = Bytes::$bytes;
            const IS_PRIMITIVE: bool = true;

            fn decode(words: &mut Words<'_>) -> Self {
                $decode(next_word(words))
            }

            #[inline(always)]
            fn primitives(offset: usize, visit: &mut impl FnMut(usize, Primitive)) {
                visit(offset, Primitive::$primitive);
            }
        }
    };
}

macro_rules! integers {
    ($($type:ty: $primitive:ident),*) => {$(
        primitive!($type, $primitive, Numbers, Integer::to_word, Integer::from_word);

        impl sealed::Sealed for $type {}

        impl Integer for $type {
            const PRIMITIVE: Primitive = Primitive::$primitive;

            #[inline(always)]
            fn to_word(self) -> u64 {
                self as u64
            }

            #[inline(always)]
            fn from_word(word: u64) -> Self {
                word as Self
            }
        }
    )*};
}

integers!(i8: I8, i16: I16, i32: I32, i64: I64, isize: I64, u8: U8, u16: U16, u32: U32, u64: U64, usize: U64);
primitive!(bool, Bool, Fields, u64::from, |word| word != 0);
primitive!(f32, F32, Numbers, |x: f32| u64::from(x.to_bits()), |word| f32::from_bits(word as u32));
primitive!(f64, F64, Numbers, f64::to_bits, f64::from_bits);
