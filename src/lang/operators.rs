//! Which code a device runs for an operator. `#[kernel]` on an `impl Add`, say, implements these traits.

use crate::element::Element;
use crate::reflection::witness::{Witness, never, operation_of};
use dualview_compiler::tree::function::{Lookup, Operation};
use dualview_macros::kernel;
use std::cmp::Ordering;
use std::ops;

/// A marker for each operator trait.
#[allow(missing_docs)]
pub mod op {
    macro_rules! markers {
        ($($name:ident)*) => { $(pub struct $name;)* };
    }
    markers!(Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not PartialEq PartialOrd Index IndexMut);
    markers!(AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign);
}

/// An arithmetic operator that has a device version. A unary one has `()` on its right.
#[diagnostic::on_unimplemented(
    message = "this operator on `{Self}` has no device version",
    label = "not defined for these operands, or not marked `#[kernel]`",
    note = "for your own type, put `#[kernel]` on the operator's `impl` block",
    note = "for a type parameter, bound it by `Real`, and write a literal as `T::from_f64(2.0)`",
    note = "outside `#[kernel]` code, a bound such as `Add` must come through a `#[kernel]` trait that requires it"
)]
pub trait Operator<O, Right> {
    /// The implementation of the trait's method of this name.
    fn operation(method: &str) -> Operation;
}

/// A comparison that has a device version.
#[diagnostic::on_unimplemented(
    message = "comparing `{Self}` has no device version",
    label = "not defined for these operands, or not marked `#[kernel]`",
    note = "for your own type, derive `PartialEq` beside `Element`, or write the `impl` out with `#[kernel]` on it",
    note = "for a type parameter, bound it by `Number` or `Real`"
)]
pub trait Compare<O, Right> {
    /// The implementation of the method of this name, or else of `eq` or `partial_cmp`.
    fn operation(method: &str) -> Operation;
}

/// The entry for a function's table of operations.
pub fn operator<O, L: Operator<O, R>, R>(_operator: O, _operands: Witness<(L, R)>) -> Lookup {
    L::operation
}

/// The entry for a function's table of operations.
pub fn comparison<O, L: Compare<O, R>, R>(_operator: O, _operands: Witness<(L, R)>) -> Lookup {
    L::operation
}

/// What can stand on the right of a builtin operator. The first copy of the body checks that it fits the left.
#[diagnostic::on_unimplemented(
    message = "this operator with `{Self}` on its right has no device version",
    note = "put `#[kernel]` on the operator's `impl` block"
)]
pub trait Scalar {}

impl Scalar for () {}

macro_rules! builtin {
    ($($type:ty)*) => {$(
        impl Scalar for $type {}
        impl Scalar for &$type {}
        builtin!(@impl [O, R: Scalar] Operator<O, R>, $type);
        builtin!(@impl [O, R: Scalar] Operator<O, R>, &$type);
        builtin!(@impl [O, R: Scalar] Compare<O, R>, $type);
    )*};
    (@impl [$($generics:tt)*] $trait:ty, $type:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $trait for $type {
            fn operation(_method: &str) -> Operation {
                Operation::Builtin
            }
        }
    };
}

builtin!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

impl<O, L: Compare<O, R>, R> Compare<O, &R> for &L {
    fn operation(method: &str) -> Operation {
        L::operation(method)
    }
}

fn table<T>(variants: &[T], holds: impl Fn(&T, &T) -> bool) -> Operation {
    let pairs = (0..variants.len()).flat_map(|a| (0..variants.len()).map(move |b| (a, b)));
    Operation::Table(pairs.filter(|&(a, b)| holds(&variants[a], &variants[b])).collect())
}

/// `==` or `!=` on an enum without fields, by asking the host about each pair of variants.
pub fn equality_table<T: PartialEq>(variants: &[T], method: &str) -> Operation {
    table(variants, if method == "ne" { T::ne } else { T::eq })
}

/// As [`equality_table`], for `<` and its kin.
pub fn order_table<T: PartialOrd>(variants: &[T], method: &str) -> Operation {
    match method {
        "lt" => table(variants, T::lt),
        "le" => table(variants, T::le),
        "gt" => table(variants, T::gt),
        _ => table(variants, T::ge),
    }
}

/// The `==` of a field, for a derived `PartialEq`.
pub fn field_equality<T: Compare<op::PartialEq, T>>() -> Operation {
    T::operation("eq")
}

impl Compare<op::PartialEq, Self> for Ordering {
    fn operation(method: &str) -> Operation {
        equality_table(&[Self::Less, Self::Equal, Self::Greater], method)
    }
}

/// An element that a device can test for equality.
pub trait Equatable: Element + PartialEq + Compare<op::PartialEq, Self> {}
impl<T: Element + PartialEq + Compare<op::PartialEq, T>> Equatable for T {}

macro_rules! equality {
    ($name:ident [$($generics:tt)*] [$($arguments:tt)*] $type:ty, |$a:ident, $b:ident| $body:block) => {
        #[kernel]
        #[allow(dead_code, clippy::needless_range_loop)]
        fn $name<$($generics)*>($a: &$type, $b: &$type) -> bool $body

        impl<$($generics)*> Compare<op::PartialEq, Self> for $type {
            fn operation(_method: &str) -> Operation {
                operation_of(|| $name::twin::<$($arguments)*>(never(), never()))
            }
        }
    };
}

equality!(equal_arrays [T: Equatable, const N: usize] [T, N] [T; N], |a, b| {
    for at in 0..N {
        if a[at] != b[at] {
            return false;
        }
    }
    true
});
equality!(equal_options [T: Equatable] [T] Option<T>, |a, b| {
    match (*a, *b) {
        (Some(a), Some(b)) => a == b,
        (a, b) => a.is_none() && b.is_none(),
    }
});
equality!(equal_pairs [A: Equatable, B: Equatable] [A, B] (A, B), |a, b| { a.0 == b.0 && a.1 == b.1 });
equality!(equal_triples [A: Equatable, B: Equatable, C: Equatable] [A, B, C] (A, B, C), |a, b| {
    a.0 == b.0 && a.1 == b.1 && a.2 == b.2
});

macro_rules! alias {
    ($(#[$doc:meta])* $name:ident: $($bounds:tt)*) => {
        $(#[$doc])*
        pub trait $name: $($bounds)* {}
        impl<T: $($bounds)*> $name for T {}
    };
}

alias! {
    /// `+ - * /`, their assignments, and comparisons, on the host and on a device.
    Arithmetic: Equatable + PartialOrd + Compare<op::PartialOrd, Self>
        + ops::Add<Output = Self> + Operator<op::Add, Self> + ops::AddAssign + Operator<op::AddAssign, Self>
        + ops::Sub<Output = Self> + Operator<op::Sub, Self> + ops::SubAssign + Operator<op::SubAssign, Self>
        + ops::Mul<Output = Self> + Operator<op::Mul, Self> + ops::MulAssign + Operator<op::MulAssign, Self>
        + ops::Div<Output = Self> + Operator<op::Div, Self> + ops::DivAssign + Operator<op::DivAssign, Self>
}

alias! {
    /// Unary `-`, on the host and on a device.
    Negation: Sized + ops::Neg<Output = Self> + Operator<op::Neg, ()>
}

alias! {
    /// `%`, on the host and on a device.
    Remainder: Sized + ops::Rem<Output = Self> + Operator<op::Rem, Self>
}
