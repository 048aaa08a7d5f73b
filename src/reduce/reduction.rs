//! The internal trait behind every reducer. It is `#[kernel]` code, so the host and the devices share one definition.

use crate::device::gpu::RESULT_BYTES;
use crate::element::Element;
use crate::lang::Number;
use crate::reflection::witness::{never, operation_of};
use dualview_compiler::tree::function::Operation;
use dualview_macros::{Element, kernel};

/// A way to reduce values `V` that were found at indices `I`.
#[kernel]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot reduce values of type `{V}`",
    label = "expected `Sum`, `Max` or their kin, a `Reducer` of your own, or a tuple of them",
    note = "a tuple of reducers takes a tuple of as many values"
)]
pub trait Reduction<V: Element, I: Element>: Element {
    /// Whether there is a result at all.
    const REDUCES: bool = true;

    /// The partial result after some values, which is the final result after all of them.
    type State: Element;

    /// The state after no values.
    fn start(self) -> Self::State;
    /// The state after one value, found at `index`.
    fn lift(self, value: V, index: I) -> Self::State;
    /// Merges two partial results.
    fn merge(self, a: Self::State, b: Self::State) -> Self::State;
}

/// Applies a GPU's limit on the size of a result to every back end, so that a program stays portable.
pub(crate) const fn check_size<State>() {
    assert!(size_of::<State>() <= RESULT_BYTES, "a loop can reduce at most 4 KiB: add into an `atomic` view instead");
}

/// The device version of the reducer's method `start`, `lift` or `merge`.
pub(crate) fn step<R: Reduction<V, I>, V: Element, I: Element>(name: &str) -> Operation {
    match name {
        "start" => operation_of(|| R::kernel_version_of_start(never())),
        "lift" => operation_of(|| R::kernel_version_of_lift(never(), never(), never())),
        _ => operation_of(|| R::kernel_version_of_merge(never(), never(), never())),
    }
}

/// The reducer of `parallel_for!`, which has no result.
#[derive(Clone, Copy, Element)]
pub struct Nothing;

#[kernel]
impl<I: Element> Reduction<(), I> for Nothing {
    const REDUCES: bool = false;

    type State = ();

    fn start(self) {}
    fn lift(self, _value: (), _index: I) {}
    fn merge(self, _a: (), _b: ()) {}
}

macro_rules! tuples {
    ([$($field:tt $reducer:ident $value:ident)*] $($next:tt $next_reducer:ident $next_value:ident $($rest:tt)*)?) => {
        #[kernel]
        impl<I: Element, $($value: Element, $reducer: Reduction<$value, I>),*> Reduction<($($value,)*), I> for ($($reducer,)*) {
            type State = ($($reducer::State,)*);

            fn start(self) -> Self::State {
                ($(self.$field.start(),)*)
            }

            fn lift(self, value: ($($value,)*), index: I) -> Self::State {
                ($(self.$field.lift(value.$field, index),)*)
            }

            fn merge(self, a: Self::State, b: Self::State) -> Self::State {
                ($(self.$field.merge(a.$field, b.$field),)*)
            }
        }

        tuples!(@more [$($field $reducer $value)*] $($next $next_reducer $next_value $($rest)*)?);
    };
    (@more $done:tt) => {};
    (@more [$($done:tt)*] $field:tt $reducer:ident $value:ident $($rest:tt)*) => {
        tuples!([$($done)* $field $reducer $value] $($rest)*);
    };
}

tuples!([0 R0 V0] 1 R1 V1 2 R2 V2 3 R3 V3 4 R4 V4 5 R5 V5 6 R6 V6 7 R7 V7 8 R8 V8 9 R9 V9 10 R10 V10 11 R11 V11);

/// Defines a trait of identities and operations, for scalars as given and for arrays item by item.
macro_rules! itemwise {
    (
        $(#[$meta:meta])* $trait:ident, impl[$($generics:tt)*] $scalar:ty, |$a:ident, $b:ident|
        $($identity:ident = $start:expr, $operation:ident = $combine:expr;)*
    ) => {
        #[kernel]
        #[allow(missing_docs)]
        $(#[$meta])*
        pub trait $trait: Element {$(
            fn $identity() -> Self;
            fn $operation(a: Self, b: Self) -> Self;
        )*}

        #[kernel]
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $trait for $scalar {$(
            fn $identity() -> Self {
                $start
            }

            fn $operation($a: Self, $b: Self) -> Self {
                $combine
            }
        )*}

        #[kernel]
        #[allow(clippy::needless_range_loop)]
        impl<T: $trait, const N: usize> $trait for [T; N] {$(
            fn $identity() -> Self {
                [T::$identity(); N]
            }

            fn $operation(mut a: Self, b: Self) -> Self {
                for item in 0..N {
                    a[item] = T::$operation(a[item], b[item]);
                }
                a
            }
        )*}
    };
}

itemwise! {
    #[diagnostic::on_unimplemented(
        message = "this reducer needs numbers or arrays of them, not `{Self}`",
        label = "check the body's last expression: it is the value, and takes no `;`",
        note = "for your own type, implement `Reducer`",
        note = "for a type parameter, bound it by `Number` or `Real`"
    )]
    Numeric, impl[T: Number] T, |a, b|
    zeros = T::zero(), sums = T::total(a, b);
    ones = T::one(), products = T::product(a, b);
}

itemwise! {
    #[diagnostic::on_unimplemented(
        message = "this reducer needs integers, reals or arrays of them, not `{Self}`",
        note = "the body's last expression is its value, so it takes no `;`",
        note = "for a type parameter, bound it by `Number` or `Real`"
    )]
    Ordered, impl[T: Number] T, |a, b|
    ceilings = T::highest(), minima = if T::wins_min(b, a) { b } else { a };
    floors = T::lowest(), maxima = if T::wins_max(b, a) { b } else { a };
}

itemwise! {
    #[diagnostic::on_unimplemented(message = "`All` and `Any` need `bool`s or arrays of them, not `{Self}`")]
    Logical, impl[] bool, |a, b|
    truths = true, both = a & b;
    falsehoods = false, either = a | b;
}

/// A loop's index, as `MinLoc` and `MaxLoc` compare it to break ties.
#[kernel]
pub trait Position: Element {
    /// Whether it comes first in row-major order.
    fn precedes(self, other: Self) -> bool;
}

#[kernel]
impl<T: Number> Position for T {
    fn precedes(self, other: Self) -> bool {
        self < other
    }
}

#[kernel]
impl<T: Number, const N: usize> Position for [T; N] {
    fn precedes(self, other: Self) -> bool {
        for axis in 0..N {
            if self[axis] != other[axis] {
                return self[axis] < other[axis];
            }
        }
        false
    }
}
