//! How types get from rustc to the emitter.
//!
//! The macros write a second copy of each body, which is type-checked and never run. In it, each expression whose type
//! matters passes through a [`Witness`], and each call goes to the callee's *twin*, which returns a [`Twin`]. Both are
//! zero-sized, so running code can ask them afterwards what rustc inferred.

use super::receivers::{ByValue, Exists};
use crate::element::{Capture, Element, Type, Value, Words};
use dualview_compiler::tree::function::{Function, Lookup, Message, Operation};
use std::marker::PhantomData;
use std::sync::Arc;

/// Stands for a type that inference finds.
pub struct Witness<T>(pub PhantomData<fn(T) -> T>);

impl<T> Clone for Witness<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Witness<T> {}

impl<T> Witness<T> {
    /// Makes `T` the type of `value`.
    pub fn tie(self, value: T) -> T {
        value
    }

    /// Makes `T` the type of a place.
    pub fn place(self, place: &mut T) -> &mut T {
        place
    }

    /// A `T`, in code that never runs.
    pub fn value(self) -> T {
        never()
    }

    /// Makes `T` the type that `body` returns, without calling it.
    #[inline(always)]
    pub fn returned_by(self, _body: impl FnOnce() -> T) {}

    /// The entry for a function's table of types.
    pub fn ty(self) -> fn() -> Type
    where
        T: Value,
    {
        T::describe
    }

    /// Stands for two operands. Both are known before either is asked to fit the other.
    pub fn and<U>(self, _right: Witness<U>) -> Witness<(T, U)> {
        Witness(PhantomData)
    }

    /// The next argument of a message.
    pub fn decode(self, words: &mut Words<'_>) -> T
    where
        T: Element,
    {
        T::decode(words)
    }
}

impl<D, K> Witness<(D, K)> {
    /// Makes `D` the description of the function that was called, and `K` how that takes its receiver.
    pub fn call<R>(self, _twin: Twin<R, D, K>) -> R {
        never()
    }
}

/// The entry for a function's table of operations. Only this needs `Describe`, so a missing twin is one error.
pub fn lookup<D: Describe, K: Exists>(callee: Witness<(D, K)>) -> Lookup {
    lookup_any(callee)
}

/// [`lookup`], for the library's twins of standard methods, which call each other whatever the type.
pub fn lookup_any<D: Describe, K>(_callee: Witness<(D, K)>) -> Lookup {
    |_| D::operation()
}

/// A value of any type, in code that never runs.
pub fn never<T>() -> T {
    unreachable!("this copy of a body is only type-checked")
}

/// What the twin of a function that returns `R` returns. `K` says how the function takes its receiver.
#[allow(clippy::type_complexity)]
pub struct Twin<R, D, K = ByValue>(PhantomData<fn() -> (R, D, K)>);

/// A type that stands for a function's device implementation.
#[diagnostic::on_unimplemented(
    message = "a loop body can call only functions that are marked `#[kernel]`",
    label = "this has no device version",
    note = "put `#[kernel]` on the function, or on the `impl` block or trait that holds it",
    note = "write an operator as its symbol: `a + b`, not `a.add(b)`",
    note = "if it belongs to another library, call it before the loop and use the result"
)]
pub trait Describe {
    /// The implementation.
    fn operation() -> Operation;
}

/// Stands for what the emitter or the C++ prelude knows.
pub struct Builtin;

/// Stands for a function without `#[kernel]`, so that the error is [`Describe`]'s.
pub struct HostOnly;

/// Stands for the function that the closure `F` describes.
pub struct Described<F>(PhantomData<F>);

impl Describe for Builtin {
    fn operation() -> Operation {
        Operation::Builtin
    }
}

impl<F: Fn() -> Function + Copy> Describe for Described<F> {
    fn operation() -> Operation {
        const { assert!(size_of::<F>() == 0) };
        // SAFETY: `F` is a closure that captures nothing, so its only value has no bytes.
        Operation::Call(typeid::of::<F>(), || unsafe { std::mem::zeroed::<F>() }())
    }
}

/// The body of a twin.
pub fn described<R, F: Fn() -> Function + Copy, K>(_describe: F) -> Twin<R, Described<F>, K> {
    Twin(PhantomData)
}

/// The body of a builtin's twin.
pub fn builtin<R, K>() -> Twin<R, Builtin, K> {
    Twin(PhantomData)
}

/// The implementation of the function whose twin `call` calls. `call` itself is not run.
pub fn operation_of<R, D: Describe, K>(_call: impl FnOnce() -> Twin<R, D, K>) -> Operation {
    D::operation()
}

/// The entry for a function's table of messages.
pub fn message(format: impl Fn(&mut Words<'_>) -> String + Send + Sync + 'static) -> Message {
    Arc::new(format)
}

/// Checks the type of a free name of a body.
#[inline(always)]
pub fn capture<T: Capture>(value: &T) -> &T {
    value
}

/// The entry for `default()`, which the host evaluates once. `make` must capture nothing.
pub fn constant<T: Element, F: Fn() -> T + Copy>(_type: Witness<T>, _make: F) -> Lookup {
    const { assert!(size_of::<F>() == 0) };
    |_| {
        // SAFETY: `F` is a closure that captures nothing, so its only value has no bytes.
        let (make, mut words) = (unsafe { std::mem::zeroed::<F>() }, Vec::new());
        crate::pool::unwind::catch(|| make().encode(&mut words))
            .map_or_else(Operation::Missing, |()| Operation::Constant(words))
    }
}
