//! Device versions of the methods of `f32` and `f64` that [`Real`] lacks.

use super::Real;
use super::operators::Remainder;
use crate::element::Element;
use dualview_macros::std_twins;
use std::cmp::Ordering;

/// A method with no body is in `compiler/kernels/math.h`.
#[std_twins]
pub trait FloatTwins: Real + Remainder {
    /// The unsigned integer of this size.
    type Bits: Element;
    /// The least positive normal number.
    const LEAST_NORMAL: Self;
    /// The greatest number that can be doubled.
    const HALF_MAX: Self;
    /// Rounded as the standard library's is.
    const DEGREES_PER_RADIAN: Self;

    fn to_bits(self) -> Self::Bits;
    fn from_bits(bits: Self::Bits) -> Self;
    fn is_sign_positive(self) -> bool;
    fn copysign(self, sign: Self) -> Self;
    fn trunc(self) -> Self;
    fn round_ties_even(self) -> Self;
    fn exp2(self) -> Self;
    fn exp_m1(self) -> Self;
    fn ln_1p(self) -> Self;
    fn asinh(self) -> Self;
    fn acosh(self) -> Self;
    fn atanh(self) -> Self;
    fn next_up(self) -> Self;
    #[receiver(Private)]
    fn total_order_key(self) -> i64;

    fn total_cmp(&self, other: &Self) -> Ordering {
        self.total_order_key().cmp(&other.total_order_key())
    }

    fn is_infinite(self) -> bool {
        self.abs() == Self::from_f64(f64::INFINITY)
    }

    fn is_normal(self) -> bool {
        self.is_finite() && self.abs() >= Self::LEAST_NORMAL
    }

    fn is_subnormal(self) -> bool {
        self != Self::from_f64(0.0) && self.abs() < Self::LEAST_NORMAL
    }

    fn next_down(self) -> Self {
        -(-self).next_up()
    }

    fn midpoint(self, other: Self) -> Self {
        let (two, can_add) = (Self::from_f64(2.0), self.abs() <= Self::HALF_MAX && other.abs() <= Self::HALF_MAX);
        if can_add { (self + other) / two } else { self / two + other / two }
    }

    fn fract(self) -> Self {
        self - self.trunc()
    }

    fn log(self, base: Self) -> Self {
        self.ln() / base.ln()
    }

    fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    fn to_degrees(self) -> Self {
        self * Self::DEGREES_PER_RADIAN
    }

    fn to_radians(self) -> Self {
        self * (Self::from_f64(std::f64::consts::PI) / Self::from_f64(180.0))
    }

    fn rem_euclid(self, divisor: Self) -> Self {
        let remainder = self % divisor;
        if remainder < Self::from_f64(0.0) { remainder + divisor.abs() } else { remainder }
    }

    fn div_euclid(self, divisor: Self) -> Self {
        let quotient = (self / divisor).trunc();
        if self % divisor < Self::from_f64(0.0) { quotient - divisor.signum() } else { quotient }
    }
}

impl FloatTwins for f32 {
    type Bits = u32;
    const LEAST_NORMAL: Self = Self::MIN_POSITIVE;
    const HALF_MAX: Self = Self::MAX / 2.0;
    const DEGREES_PER_RADIAN: Self = 1_f32.to_degrees();
}

impl FloatTwins for f64 {
    type Bits = u64;
    const LEAST_NORMAL: Self = Self::MIN_POSITIVE;
    const HALF_MAX: Self = Self::MAX / 2.0;
    const DEGREES_PER_RADIAN: Self = 1_f64.to_degrees();
}
