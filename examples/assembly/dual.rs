//! Forward-mode differentiation: a number that carries `N` partial derivatives through any formula.

use dualview::prelude::*;
use std::cmp::Ordering;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

/// What the physics needs of a number. `f64` gives values, and [`Dual`] gives derivatives too.
#[kernel]
pub trait Scalar: Real {
    /// The product with a constant, such as the geometry, whose derivatives would only be zeros to multiply by.
    fn times(self, factor: f64) -> Self;
}

#[kernel]
impl Scalar for f64 {
    fn times(self, factor: f64) -> Self {
        self * factor
    }
}

#[derive(Clone, Copy, Element)]
pub struct Dual<const N: usize> {
    pub value: f64,
    pub partials: [f64; N],
}

#[kernel]
impl<const N: usize> Dual<N> {
    /// The independent variables: each has derivative 1 by itself and 0 by the others.
    pub fn variables(values: [f64; N]) -> [Self; N] {
        let mut variables = [Self::zero(); N];
        for k in 0..N {
            variables[k].value = values[k];
            variables[k].partials[k] = 1.0;
        }
        variables
    }

    /// The chain rule, for a function of `self` that has this value and slope.
    fn chain(mut self, value: f64, slope: f64) -> Self {
        for k in 0..N {
            self.partials[k] *= slope;
        }
        Self { value, partials: self.partials }
    }
}

#[kernel]
impl<const N: usize> Scalar for Dual<N> {
    fn times(self, factor: f64) -> Self {
        self.chain(self.value * factor, factor)
    }
}

#[kernel]
impl<const N: usize> Real for Dual<N> {
    fn from_f64(value: f64) -> Self {
        Self { value, partials: [0.0; N] }
    }

    fn to_f64(self) -> f64 {
        self.value
    }

    fn sqrt(self) -> Self {
        self.chain(self.value.sqrt(), 0.5 / self.value.sqrt())
    }

    fn exp(self) -> Self {
        self.chain(self.value.exp(), self.value.exp())
    }

    fn ln(self) -> Self {
        self.chain(self.value.ln(), 1.0 / self.value)
    }

    fn sin(self) -> Self {
        self.chain(self.value.sin(), self.value.cos())
    }

    fn cos(self) -> Self {
        self.chain(self.value.cos(), -self.value.sin())
    }

    fn atan(self) -> Self {
        self.chain(self.value.atan(), 1.0 / (1.0 + self.value * self.value))
    }
}

/// An operator and its assignment, from the rule for its differential.
macro_rules! operator {
    ($Op:ident $op:ident, $Assign:ident $assign:ident, d($a:ident $sign:tt $b:ident) = |$da:tt, $db:tt| $rule:expr) => {
        #[kernel]
        impl<const N: usize> $Op for Dual<N> {
            type Output = Self;

            fn $op(self, other: Self) -> Self {
                let ($a, $b, mut slopes) = (self.value, other.value, [0.0; N]);
                for k in 0..N {
                    let ($da, $db) = (self.partials[k], other.partials[k]);
                    slopes[k] = $rule;
                }
                Self { value: $a $sign $b, partials: slopes }
            }
        }

        #[kernel]
        impl<const N: usize> $Assign for Dual<N> {
            fn $assign(&mut self, other: Self) {
                *self = *self $sign other;
            }
        }
    };
}

operator!(Add add, AddAssign add_assign, d(a + b) = |da, db| da + db);
operator!(Sub sub, SubAssign sub_assign, d(a - b) = |da, db| da - db);
operator!(Mul mul, MulAssign mul_assign, d(a * b) = |da, db| da * b + a * db);
operator!(Div div, DivAssign div_assign, d(a / b) = |da, db| (da * b - a * db) / (b * b));

#[kernel]
impl<const N: usize> Neg for Dual<N> {
    type Output = Self;

    fn neg(self) -> Self {
        self.times(-1.0)
    }
}

// Comparisons see only the value, so that a formula takes the same branches with either scalar.
#[kernel]
impl<const N: usize> PartialEq for Dual<N> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

#[kernel]
impl<const N: usize> PartialOrd for Dual<N> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.value.partial_cmp(&other.value)
    }
}
