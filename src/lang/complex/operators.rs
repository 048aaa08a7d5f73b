//! `+ - * /` between complex numbers and with reals, their assignments, `-`, `==` and conversions.

// The host has `num_complex`'s own operators, and so needs most of these functions only for their twins.
#![allow(dead_code)]

use super::ComplexTwins;
use crate::lang::operators::{Compare, Operator, op};
use crate::lang::std_twins::FromTwin;
use crate::lang::{Number, Real};
use crate::reflection::witness::{Describe, Twin, never, operation_of};
use dualview_compiler::tree::function::Operation;
use dualview_macros::kernel;
use num_complex::Complex;

/// Makes the function whose twin `$call` calls the device version of an operator.
macro_rules! implement {
    ([$($generics:tt)*] $trait:ident $operator:ident, $left:ty, $right:ty, $call:expr) => {
        impl<$($generics)*> $trait<op::$operator, $right> for $left {
            fn operation(_method: &str) -> Operation {
                operation_of(|| $call)
            }
        }
    };
}

/// Either operand may be a reference. The emitter looks through it.
macro_rules! binary {
    ($generics:tt $operator:ident, $left:ty, $right:ty, $function:ident::<$real:ty>) => {
        implement!($generics Operator $operator, $left, $right, $function::twin::<$real>(never(), never()));
        implement!($generics Operator $operator, $left, &$right, $function::twin::<$real>(never(), never()));
        implement!($generics Operator $operator, &$left, $right, $function::twin::<$real>(never(), never()));
        implement!($generics Operator $operator, &$left, &$right, $function::twin::<$real>(never(), never()));
    };
}

macro_rules! complex_on_the_left {
    ($($operator:ident $name:ident, $assigning:ident $assign:ident, |$a:ident, $b:ident: $right:ty| $body:expr;)*) => {$(
        #[kernel]
        #[standard]
        pub(crate) fn $name<T: Real>($a: Complex<T>, $b: $right) -> Complex<T> {
            $body
        }

        #[kernel]
        fn $assign<T: Real>(place: &mut Complex<T>, right: $right) {
            *place = $name(*place, right);
        }

        binary!([T: Real] $operator, Complex<T>, $right, $name::<T>);
        implement!([T: Real] Operator $assigning, Complex<T>, $right, $assign::twin::<T>(never(), never()));
        implement!([T: Real] Operator $assigning, Complex<T>, &$right, $assign::twin::<T>(never(), never()));
    )*};
}

complex_on_the_left! {
    Add sum, AddAssign add, |a, b: Complex<T>| Complex::new(a.re + b.re, a.im + b.im);
    Sub difference, SubAssign subtract, |a, b: Complex<T>| Complex::new(a.re - b.re, a.im - b.im);
    Mul product, MulAssign multiply, |a, b: Complex<T>| {
        Complex::new(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re)
    };
    Div quotient, DivAssign divide, |a, b: Complex<T>| {
        Complex::new(a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im).unscale(b.norm_sqr())
    };
    Add plus_real, AddAssign add_real, |a, b: T| Complex::new(a.re + b, a.im);
    Sub minus_real, SubAssign subtract_real, |a, b: T| Complex::new(a.re - b, a.im);
    Mul times_real, MulAssign multiply_by_real, |a, b: T| a.scale(b);
    Div over_real, DivAssign divide_by_real, |a, b: T| a.unscale(b);
}

macro_rules! real_on_the_left {
    ($($operator:ident $name:ident, |$a:ident, $b:ident| $body:expr;)*) => {$(
        #[kernel]
        #[standard]
        fn $name<T: Real>($a: T, $b: Complex<T>) -> Complex<T> {
            $body
        }

        binary!([] $operator, f32, Complex<f32>, $name::<f32>);
        binary!([] $operator, f64, Complex<f64>, $name::<f64>);
    )*};
}

// Subtracting from zero is not negating: it gives +0 for either zero.
real_on_the_left! {
    Add real_plus, |a, b| Complex::new(a + b.re, b.im);
    Sub real_minus, |a, b| Complex::new(a - b.re, T::zero() - b.im);
    Mul real_times, |a, b| Complex::new(a * b.re, a * b.im);
    Div real_over, |a, b| Complex::new(a * b.re / b.norm_sqr(), T::zero() - a * b.im / b.norm_sqr());
}

#[kernel]
fn negated<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(-z.re, -z.im)
}

#[kernel]
fn equal<T: Real>(a: Complex<T>, b: Complex<T>) -> bool {
    a.re == b.re && a.im == b.im
}

#[kernel]
fn from_real<T: Real>(re: T) -> Complex<T> {
    Complex::new(re, T::zero())
}

implement!([T: Real] Operator Neg, Complex<T>, (), negated::twin::<T>(never()));
implement!([T: Real] Operator Neg, &Complex<T>, (), negated::twin::<T>(never()));
implement!([T: Real] Compare PartialEq, Complex<T>, Complex<T>, equal::twin::<T>(never(), never()));

impl<T: Real> FromTwin<T> for Complex<T> {
    fn kernel_version_of_from(re: T) -> Twin<Self, impl Describe> {
        from_real::twin(re)
    }
}
