//! Device versions of the integers' methods. `#[receiver]` marks those that only some types have.

use super::Number;
use super::operators::Remainder;
use dualview_macros::std_twins;
use std::cmp::Ordering;

/// A method with no body is in `compiler/kernels/math.h`.
#[std_twins]
pub trait IntegerTwins: Number + Remainder {
    /// The unsigned integer of this size.
    type Unsigned: IntegerTwins;
    /// The signed integer of this size.
    type Signed: IntegerTwins;
    /// The size in bits.
    const WIDTH: u32;

    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
    fn wrapping_mul(self, other: Self) -> Self;
    fn wrapping_neg(self) -> Self;
    fn wrapping_shl(self, bits: u32) -> Self;
    fn wrapping_shr(self, bits: u32) -> Self;
    #[receiver(Private)]
    fn add_overflows(self, other: Self) -> bool;
    #[receiver(Private)]
    fn sub_overflows(self, other: Self) -> bool;
    #[receiver(Private)]
    fn mul_overflows(self, other: Self) -> bool;
    fn count_ones(self) -> u32;
    fn leading_zeros(self) -> u32;
    fn trailing_zeros(self) -> u32;
    fn leading_ones(self) -> u32;
    fn trailing_ones(self) -> u32;
    fn rotate_left(self, bits: u32) -> Self;
    fn rotate_right(self, bits: u32) -> Self;
    fn reverse_bits(self) -> Self;
    fn swap_bytes(self) -> Self;
    #[receiver(Signed<Self>)]
    fn cast_unsigned(self) -> Self::Unsigned;
    #[receiver(Unsigned<Self>)]
    fn cast_signed(self) -> Self::Signed;
    #[receiver(Unsigned<Self>)]
    fn wrapping_add_signed(self, other: Self::Signed) -> Self;
    #[receiver(Signed<Self>)]
    fn wrapping_add_unsigned(self, other: Self::Unsigned) -> Self;
    #[receiver(Signed<Self>)]
    fn wrapping_sub_unsigned(self, other: Self::Unsigned) -> Self;
    fn midpoint(self, other: Self) -> Self;

    fn cmp(&self, other: &Self) -> Ordering {
        match (*self < *other, *self == *other) {
            (true, _) => Ordering::Less,
            (_, true) => Ordering::Equal,
            _ => Ordering::Greater,
        }
    }

    fn clamp(self, low: Self, high: Self) -> Self {
        assert!(low <= high, "min > max");
        self.max(low).min(high)
    }

    #[receiver(Signed<Self>)]
    fn is_negative(self) -> bool {
        self < Self::zero()
    }

    #[receiver(Signed<Self>)]
    fn is_positive(self) -> bool {
        self > Self::zero()
    }

    #[receiver(Signed<Self>)]
    fn signum(self) -> Self {
        if self.is_negative() { Self::one().wrapping_neg() } else { self.min(Self::one()) }
    }

    #[receiver(Signed<Self>)]
    fn abs(self) -> Self {
        if self.is_negative() { Self::zero() - self } else { self }
    }

    #[receiver(Signed<Self>)]
    fn wrapping_abs(self) -> Self {
        if self.is_negative() { self.wrapping_neg() } else { self }
    }

    #[receiver(Signed<Self>)]
    fn unsigned_abs(self) -> Self::Unsigned {
        self.wrapping_abs().cast_unsigned()
    }

    fn abs_diff(self, other: Self) -> Self::Unsigned {
        self.max(other).wrapping_sub(self.min(other)).cast_unsigned()
    }

    fn pow(self, power: u32) -> Self {
        let (mut product, mut square, mut left) = (Self::one(), self, power);
        while left != 0 {
            if left & 1 == 1 {
                product *= square;
            }
            left >>= 1;
            // A square that is not needed must not overflow.
            if left != 0 {
                square = square * square;
            }
        }
        product
    }

    fn rem_euclid(self, divisor: Self) -> Self {
        let remainder = self % divisor;
        if remainder.is_negative() { remainder.wrapping_add(divisor.wrapping_abs()) } else { remainder }
    }

    fn div_euclid(self, divisor: Self) -> Self {
        let quotient = self / divisor;
        if (self % divisor).is_negative() { quotient - divisor.signum() } else { quotient }
    }

    #[receiver(Unsigned<Self>)]
    fn div_ceil(self, divisor: Self) -> Self {
        self / divisor + (self % divisor).min(Self::one())
    }

    #[receiver(Unsigned<Self>)]
    fn next_multiple_of(self, step: Self) -> Self {
        let remainder = self % step;
        if remainder == Self::zero() { self } else { self + (step - remainder) }
    }

    #[receiver(Unsigned<Self>)]
    fn is_multiple_of(self, step: Self) -> bool {
        self == Self::zero() || (step != Self::zero() && self % step == Self::zero())
    }

    fn count_zeros(self) -> u32 {
        Self::WIDTH - self.count_ones()
    }

    #[receiver(Unsigned<Self>)]
    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }

    #[receiver(Unsigned<Self>)]
    fn next_power_of_two(self) -> Self {
        if self <= Self::one() {
            Self::one()
        } else {
            Self::highest().wrapping_shr((self - Self::one()).leading_zeros()) + Self::one()
        }
    }

    fn ilog2(self) -> u32 {
        assert!(self.is_positive(), "argument of integer logarithm must be positive");
        Self::WIDTH - 1 - self.leading_zeros()
    }

    fn ilog10(self) -> u32 {
        let two = Self::one() + Self::one();
        self.ilog(two.wrapping_shl(2) + two)
    }

    fn ilog(self, base: Self) -> u32 {
        assert!(base > Self::one(), "base of integer logarithm must be at least 2");
        assert!(self.is_positive(), "argument of integer logarithm must be positive");
        let (mut left, mut divisions) = (self, 0);
        while left >= base {
            left /= base;
            divisions += 1;
        }
        divisions
    }

    fn unbounded_shl(self, bits: u32) -> Self {
        if bits < Self::WIDTH { self.wrapping_shl(bits) } else { Self::zero() }
    }

    fn unbounded_shr(self, bits: u32) -> Self {
        if bits < Self::WIDTH { self.wrapping_shr(bits) } else { self.wrapping_shr(Self::WIDTH - 1).wrapping_shr(1) }
    }

    fn isqrt(self) -> Self {
        assert!(!self.is_negative(), "argument of integer square root cannot be negative");
        let mut root = Self::zero();
        for bit in (0..Self::WIDTH / 2).rev() {
            let trial = root + Self::one().wrapping_shl(bit);
            if !trial.mul_overflows(trial) && trial * trial <= self {
                root = trial;
            }
        }
        root
    }
}

macro_rules! pairs {
    ($($unsigned:ty, $signed:ty;)*) => {$(
        pairs!($unsigned: $unsigned, $signed);
        pairs!($signed: $unsigned, $signed);
    )*};
    ($type:ty: $unsigned:ty, $signed:ty) => {
        impl IntegerTwins for $type {
            type Unsigned = $unsigned;
            type Signed = $signed;
            const WIDTH: u32 = Self::BITS;
        }
    };
}

pairs!(u8, i8; u16, i16; u32, i32; u64, i64; usize, isize;);
