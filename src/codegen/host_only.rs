//! What a body finds in place of a free function that lacks `#[kernel]`. The call then fails with one error, that of
//! [`Describe`](super::witness::Describe).

#![allow(missing_docs, non_upper_case_globals, clippy::too_many_arguments)]

use super::witness::{HostOnly, Twin, never};

macro_rules! functions {
    ([$($argument:ident)*] $name:ident $($next:ident $($rest:ident)*)?) => {
        pub struct $name;

        impl $name {
            pub const a_kernel_function_cannot_be_recursive: () = ();

            pub fn call<$($argument,)* R>($(_: $argument),*) -> R {
                never()
            }

            pub fn twin<$($argument,)* R>($(_: $argument),*) -> Twin<R, HostOnly> {
                never()
            }
        }

        functions!(@more [$($argument)*] $($next $($rest)*)?);
    };
    (@more $arguments:tt) => {};
    (@more [$($argument:ident)*] $next:ident $($rest:ident)*) => {
        functions!([$($argument)* $next] $($rest)*);
    };
}

functions!([] Takes0 A Takes1 B Takes2 C Takes3 D Takes4 E Takes5 F Takes6 G Takes7 H Takes8 I Takes9 J Takes10 K Takes11 L Takes12);
