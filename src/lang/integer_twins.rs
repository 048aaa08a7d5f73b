//! Device versions of the integers' methods. The host's copy of a body decides which types have which.

use super::Number;
use super::operators::Remainder;
use dualview_macros::std_twins;
use std::cmp::Ordering;

/// A method with no body is in `kernels/math.h`.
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
    fn add_overflows(self, other: Self) -> bool;
    fn sub_overflows(self, other: Self) -> bool;
    fn mul_overflows(self, other: Self) -> bool;
    fn count_ones(self) -> u32;
    fn leading_zeros(self) -> u32;
    fn trailing_zeros(self) -> u32;
    fn rotate_left(self, bits: u32) -> Self;
    fn rotate_right(self, bits: u32) -> Self;
    fn reverse_bits(self) -> Self;
    fn swap_bytes(self) -> Self;
    fn cast_unsigned(self) -> Self::Unsigned;
    fn cast_signed(self) -> Self::Signed;
    fn wrapping_add_signed(self, other: Self::Signed) -> Self;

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

    fn is_negative(self) -> bool {
        self < Self::zero()
    }

    fn is_positive(self) -> bool {
        self > Self::zero()
    }

    fn signum(self) -> Self {
        if self.is_negative() { Self::one().wrapping_neg() } else { self.min(Self::one()) }
    }

    fn abs(self) -> Self {
        if self.is_negative() { Self::zero() - self } else { self }
    }

    fn wrapping_abs(self) -> Self {
        if self.is_negative() { self.wrapping_neg() } else { self }
    }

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

    fn wrapping_pow(self, power: u32) -> Self {
        let mut product = Self::one();
        for bit in (0..32 - power.leading_zeros()).rev() {
            product =
                product.wrapping_mul(product).wrapping_mul(if power >> bit & 1 == 1 { self } else { Self::one() });
        }
        product
    }

    fn overflowing_add(self, other: Self) -> (Self, bool) {
        (self.wrapping_add(other), self.add_overflows(other))
    }

    fn overflowing_sub(self, other: Self) -> (Self, bool) {
        (self.wrapping_sub(other), self.sub_overflows(other))
    }

    fn overflowing_mul(self, other: Self) -> (Self, bool) {
        (self.wrapping_mul(other), self.mul_overflows(other))
    }

    fn checked_add(self, other: Self) -> Option<Self> {
        if self.add_overflows(other) { None } else { Some(self.wrapping_add(other)) }
    }

    fn checked_sub(self, other: Self) -> Option<Self> {
        if self.sub_overflows(other) { None } else { Some(self.wrapping_sub(other)) }
    }

    fn checked_mul(self, other: Self) -> Option<Self> {
        if self.mul_overflows(other) { None } else { Some(self.wrapping_mul(other)) }
    }

    fn checked_neg(self) -> Option<Self> {
        Self::zero().checked_sub(self)
    }

    fn can_divide_by(self, divisor: Self) -> bool {
        let overflows = divisor.is_negative() && divisor.wrapping_neg() == Self::one() && self == Self::lowest();
        divisor != Self::zero() && !overflows
    }

    fn checked_div(self, divisor: Self) -> Option<Self> {
        if self.can_divide_by(divisor) { Some(self / divisor) } else { None }
    }

    fn checked_rem(self, divisor: Self) -> Option<Self> {
        if self.can_divide_by(divisor) { Some(self % divisor) } else { None }
    }

    fn saturating_add(self, other: Self) -> Self {
        self.checked_add(other).unwrap_or(if other.is_negative() { Self::lowest() } else { Self::highest() })
    }

    fn saturating_sub(self, other: Self) -> Self {
        self.checked_sub(other).unwrap_or(if other.is_negative() { Self::highest() } else { Self::lowest() })
    }

    fn saturating_mul(self, other: Self) -> Self {
        let same_signs = self.is_negative() == other.is_negative();
        self.checked_mul(other).unwrap_or(if same_signs { Self::highest() } else { Self::lowest() })
    }

    fn rem_euclid(self, divisor: Self) -> Self {
        let remainder = self % divisor;
        if remainder.is_negative() { remainder.wrapping_add(divisor.wrapping_abs()) } else { remainder }
    }

    fn div_euclid(self, divisor: Self) -> Self {
        let quotient = self / divisor;
        if (self % divisor).is_negative() { quotient - divisor.signum() } else { quotient }
    }

    fn div_ceil(self, divisor: Self) -> Self {
        self / divisor + (self % divisor).min(Self::one())
    }

    fn next_multiple_of(self, step: Self) -> Self {
        let remainder = self % step;
        if remainder == Self::zero() { self } else { self + (step - remainder) }
    }

    fn is_multiple_of(self, step: Self) -> bool {
        self.checked_rem(step).unwrap_or(self) == Self::zero()
    }

    fn count_zeros(self) -> u32 {
        Self::WIDTH - self.count_ones()
    }

    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }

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
