//! The bounds on the cells that algorithms take.

use crate::element::Element;
use crate::lang::Number;
use dualview_macros::kernel;

/// A primitive integer, `f32` or `f64`: what can be sorted, and converted as by `as`. **Works in a loop body.**
///
/// Sorting and searching use the total order of [`f64::total_cmp`]: −0 is below +0, and a NaN lies beyond the infinity
/// of its sign. The trait is sealed.
///
/// ```
/// # use dualview::{algorithms::*, prelude::*};
/// #[kernel]
/// fn mean<T: Scalar>(a: T, b: T) -> f64 {
///     (a.cast::<f64>() + b.cast::<f64>()) / 2.0
/// }
///
/// assert_eq!(mean(200_u8, 101), 150.5);
/// ```
#[kernel]
pub trait Scalar: Number + sealed::Sealed {
    /// `self as U`.
    fn cast<U: Scalar>(self) -> U;

    /// An unsigned integer of this size that has the same order.
    #[doc(hidden)]
    fn ordered_bits(self) -> u64;

    // Each type widens to one of these three without loss.
    #[doc(hidden)]
    fn from_signed(value: i64) -> Self;
    #[doc(hidden)]
    fn from_unsigned(value: u64) -> Self;
    #[doc(hidden)]
    fn from_float(value: f64) -> Self;
}

/// `Kind` in `compiler/kernels/radix.h`.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
}

mod sealed {
    pub trait Sealed {
        const KIND: super::Kind;
    }
}

pub(crate) const fn kind_of<T: Scalar>() -> Kind {
    <T as sealed::Sealed>::KIND
}

/// The value of the float `T` that has these ordered bits.
pub(super) fn float_of<T: Scalar>(ordered_bits: u64) -> f64 {
    let sign = 1 << (8 * size_of::<T>() - 1);
    let bits = if ordered_bits & sign == 0 { !ordered_bits } else { ordered_bits ^ sign };
    if size_of::<T>() == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

macro_rules! scalars {
    ($kind:ident, $from_wide:ident, $wide:ty, $($type:ty: |$this:ident| $bits:expr),*) => {$(
        impl sealed::Sealed for $type {
            const KIND: Kind = Kind::$kind;
        }

        #[kernel]
        #[allow(clippy::unnecessary_cast)]
        impl Scalar for $type {
            fn cast<U: Scalar>(self) -> U {
                U::$from_wide(self as $wide)
            }

            fn ordered_bits($this) -> u64 {
                $bits as u64
            }

            fn from_signed(value: i64) -> Self {
                value as $type
            }

            fn from_unsigned(value: u64) -> Self {
                value as $type
            }

            fn from_float(value: f64) -> Self {
                value as $type
            }
        }
    )*};
}

macro_rules! integers {
    ($($signed:ty, $unsigned:ty;)*) => {
        scalars!(Unsigned, from_unsigned, u64, $($unsigned: |self| self),*);
        scalars!(Signed, from_signed, i64, $($signed: |self| (self ^ Self::MIN).cast_unsigned()),*);
    };
}

integers!(i8, u8; i16, u16; i32, u32; i64, u64; isize, usize;);
scalars!(
    Float, from_float, f64,
    f32: |self| self.to_bits() ^ ((self.to_bits().cast_signed() >> 31_u32).cast_unsigned() | (1_u32 << 31_u32)),
    f64: |self| self.to_bits() ^ ((self.to_bits().cast_signed() >> 63_u32).cast_unsigned() | (1_u64 << 63_u32))
);

/// An element whose `==` **works in a loop body**: a primitive, an array or a pair of them, an enum without fields, or
/// a type with a `#[kernel] impl PartialEq`. Every such type has this trait.
///
/// ```
/// # use dualview::{algorithms::*, prelude::*};
/// fn contains<T: Comparable>(x: &DualSlice<T, 1>, value: T) -> dualview::Result<bool> {
///     Ok(find(&Serial, x, value, ..)?.is_some())
/// }
///
/// let flags = DualView::from_vec("flags", [2], vec![false, true])?;
/// assert!(contains(&flags, true)?);
/// # Ok::<(), dualview::Error>(())
/// ```
#[kernel]
pub trait Comparable: Element + PartialEq {}

#[kernel]
impl<T: Element + PartialEq> Comparable for T {}
