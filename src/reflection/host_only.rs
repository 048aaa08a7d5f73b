//! What a body finds in place of a function that lacks `#[kernel]`. The call then fails with one error, that of
//! [`Describe`](super::witness::Describe).

#![allow(
    missing_docs,
    non_snake_case,
    non_upper_case_globals,
    clippy::too_many_arguments,
    clippy::extra_unused_lifetimes
)]

use super::receivers::NoReceiver;
use super::summary::Summary;
use super::witness::{self, HostOnly, never};

pub type Twin<R> = witness::Twin<R, HostOnly, NoReceiver>;

macro_rules! functions {
    ([$($argument:ident)*] $name:ident $($next:ident $($rest:ident)*)?) => {
        pub mod $name {
            use super::*;

            pub const a_kernel_function_cannot_be_recursive: Summary = Summary { size: 0, has_edges: false };

            pub fn call<$($argument,)* R>($(_: $argument),*) -> R {
                never()
            }

            pub fn call_trusting<$($argument,)* R>(_: crate::body::trust::Trust, $(_: $argument),*) -> R {
                never()
            }

            pub fn twin<$($argument,)* R>($(_: $argument),*) -> Twin<R> {
                never()
            }

            /// Hides the plain function from the check that it is a `#[kernel]` one, which would be a second error.
            pub fn __Callee<'a: 'a, 'b: 'b, $($argument,)* R>($(_: $argument),*) -> R {
                never()
            }

            /// Returns `twin`. The function that it stands for gets the same types.
            pub fn confirmed<$($argument,)* R, D, K, F: FnOnce($($argument),*) -> witness::Twin<R, D, K>>(
                twin: F,
                _function: impl FnOnce($($argument),*) -> R,
            ) -> F {
                twin
            }
        }

        functions!(@more [$($argument)*] $($next $($rest)*)?);
    };
    (@more $arguments:tt) => {};
    (@more [$($argument:ident)*] $next:ident $($rest:ident)*) => {
        functions!([$($argument)* $next] $($rest)*);
    };
}

functions!(
    [] takes_0 A1 takes_1 A2 takes_2 A3 takes_3 A4 takes_4 A5 takes_5 A6 takes_6 A7 takes_7 A8 takes_8 A9 takes_9 A10
    takes_10 A11 takes_11 A12 takes_12 A13 takes_13 A14 takes_14 A15 takes_15 A16 takes_16 A17 takes_17 A18 takes_18
    A19 takes_19 A20 takes_20 A21 takes_21 A22 takes_22 A23 takes_23 A24 takes_24 A25 takes_25 A26 takes_26 A27
    takes_27 A28 takes_28 A29 takes_29 A30 takes_30 A31 takes_31 A32 takes_32
);
