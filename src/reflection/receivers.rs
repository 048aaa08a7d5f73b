//! What rustc needs to confirm that a method call finds the method whose twin a device will run.
//!
//! Rust tries a receiver as it is, then borrowed, then behind each reference, and takes the first method that fits. A
//! twin says how its method takes the receiver. The body then shows that no other method takes it at an earlier step.

#![allow(missing_docs)]

use super::witness::{Witness, never};
use crate::element::Element;
use crate::view::View;
use std::marker::PhantomData;

/// `self`, or a function with no receiver.
pub struct ByValue;
/// `&self`.
pub struct ByRef;
/// `&mut self`.
pub struct ByMut;
/// A method of slices, which an array reaches only after every other step.
pub struct OfSlice;
/// There is no twin, which is an error already.
pub struct NoReceiver;
/// `self`, of a method that the standard library gives only to the signed integers.
pub struct Signed<T>(PhantomData<T>);
/// The same for the unsigned ones.
pub struct Unsigned<T>(PhantomData<T>);
/// A helper of the library's twins, which no standard type has.
pub struct Private;

/// How a method that exists takes its receiver.
#[diagnostic::on_unimplemented(
    message = "a loop body can call only functions that are marked `#[kernel]`",
    label = "the standard library does not give this type such a method",
    note = "if it is your own, put `#[kernel]` on its trait and its `impl`, and give it another name"
)]
pub trait Exists {
    type Receiver;
}

macro_rules! exists {
    ($($kind:ty => $receiver:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Exists for $kind {
            type Receiver = $receiver;
        }
    )*};
}

exists!(ByValue => ByValue, ByRef => ByRef, ByMut => ByMut, OfSlice => OfSlice, NoReceiver => NoReceiver);
exists!(Signed<i8> => ByValue, Signed<i16> => ByValue, Signed<i32> => ByValue, Signed<i64> => ByValue, Signed<isize> => ByValue);
exists!(Unsigned<u8> => ByValue, Unsigned<u16> => ByValue, Unsigned<u32> => ByValue, Unsigned<u64> => ByValue, Unsigned<usize> => ByValue);

/// The type `T` behind a receiver, and whether the receiver is that, a `&` or a `&mut`.
pub struct Passed<T, How>(PhantomData<fn() -> (T, How)>);

impl<T> Witness<&T> {
    pub fn passing(self) -> Passed<T, ByRef> {
        never()
    }
}

impl<T> Witness<&mut T> {
    pub fn passing(self) -> Passed<T, ByMut> {
        never()
    }
}

/// For a receiver that is no reference.
pub trait PassedByValue<T>: Sized {
    fn passing(self) -> Passed<T, ByValue> {
        never()
    }
}

impl<T> PassedByValue<T> for Witness<T> {}

pub trait SelectType {
    type Either<Yes, No>;
}

pub struct ConstBool<const YES: bool>;

impl SelectType for ConstBool<true> {
    type Either<Yes, No> = Yes;
}

impl SelectType for ConstBool<false> {
    type Either<Yes, No> = No;
}

/// Whether lookup tries `T`, `&T` and `&mut T` before it reaches a method that takes its receiver as `Taken`.
pub trait ReceiversTriedFirst<Taken> {
    type Owned: SelectType;
    type Shared: SelectType;
    type Exclusive: SelectType;
}

macro_rules! earlier {
    ($($passed:ty, $taken:ty: $owned:literal $shared:literal $exclusive:literal;)*) => {$(
        impl ReceiversTriedFirst<$taken> for $passed {
            type Owned = ConstBool<$owned>;
            type Shared = ConstBool<$shared>;
            type Exclusive = ConstBool<$exclusive>;
        }
    )*};
}

earlier! {
    ByValue, ByValue: false false false;
    ByValue, ByRef: true false false;
    ByValue, ByMut: true true false;
    ByValue, OfSlice: true true true;
    ByValue, NoReceiver: false false false;
    ByRef, ByValue: false true false;
    ByRef, ByRef: false false false;
    ByRef, ByMut: false false false;
    ByRef, OfSlice: true true true;
    ByRef, NoReceiver: false false false;
    ByMut, ByValue: false false true;
    ByMut, ByRef: true false true;
    ByMut, ByMut: false false false;
    ByMut, OfSlice: true true true;
    ByMut, NoReceiver: false false false;
}

type Either<Choice, Yes, No> = <Choice as SelectType>::Either<Yes, No>;

/// A `T`, a `&T` and a `&mut T`. A `Skip` stands for each that lookup does not try before the twin's method.
#[allow(clippy::type_complexity)]
pub fn earlier_receivers<'a, T, How: ReceiversTriedFirst<K::Receiver>, D, K: Exists, Skip>(
    _receiver: Passed<T, How>,
    _twin: Witness<(D, K)>,
    _skip: Skip,
) -> (Either<How::Owned, T, Skip>, Either<How::Shared, &'a T, Skip>, Either<How::Exclusive, &'a mut T, Skip>) {
    never()
}

/// What a decoy returns. Another method that rustc finds instead gives a type error that names this.
pub struct KernelMethodIsNotHidden;

/// `IS_STANDARD` says whether `T`'s own methods are the standard library's, or `num_complex`'s.
pub struct Origin<T>(PhantomData<T>);

pub trait Standard {}

impl<T: Standard> Origin<T> {
    pub const IS_STANDARD: bool = true;
}

pub trait NotStandard {
    const IS_STANDARD: bool = false;
}

impl<T> NotStandard for Origin<T> {}

macro_rules! standard {
    ($($type:ty)*) => { $(impl Standard for $type {})* };
}

standard!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64 std::cmp::Ordering);
impl<T> Standard for Option<T> {}
impl<T, const N: usize> Standard for [T; N] {}
impl<T: Element, const N: usize> Standard for View<'_, T, N> {}
#[cfg(feature = "num-complex")]
impl<T> Standard for num_complex::Complex<T> {}

/// Returns `function`, which must be the same function as the other.
#[inline(always)]
pub fn same_function<F>(function: F, _standard: F) -> F {
    function
}
