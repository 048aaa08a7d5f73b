//! The types that live in views and loop bodies, and their descriptions for a device.

#[cfg(feature = "num-complex")]
mod complex;
mod compound;
mod primitive;

pub(crate) use compound::for_each_tuple;
pub use dualview_compiler::types::{Primitive, Type, Variant, Words, next_word};
pub use primitive::Integer;

/// Plain data that means the same on the host and on a device. **Works in a loop body.**
///
/// It is implemented for `bool`, the integers of up to 64 bits, `f32`, `f64`, [`Ordering`](std::cmp::Ordering), and
/// arrays, tuples and `Option`s of elements. The feature `num-complex` adds `Complex`. Derive it for your own structs
/// and enums:
///
/// ```
/// use dualview::prelude::*;
///
/// #[derive(Clone, Copy, Element)]
/// struct Particle {
///     position: [f64; 3],
///     species: u8,
/// }
///
/// #[derive(Clone, Copy, Element)]
/// #[repr(u8)]
/// enum Boundary {
///     Closed,
///     Flux(f64),
/// }
/// ```
///
/// Every element can be captured, passed to a helper and reduced. To be stored in a view, it must have a layout that
/// Rust defines and be valid when zeroed: an enum needs a variant numbered 0, and an integer `repr` if it has fields.
/// So `Option` cannot be stored.
///
/// # Safety
///
/// The hidden items must describe the type exactly. Only the derive macro may implement this trait.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not plain data that a loop can use",
    label = "not an `Element`",
    note = "if it is a view, list it in `read(..)`, `write(..)` or `atomic(..)`",
    note = "if it is your struct or enum, give it `#[derive(Clone, Copy, Element)]`"
)]
pub unsafe trait Element: Capture + Send + 'static {
    /// What the type's bytes may be used for.
    #[doc(hidden)]
    const BYTES: Bytes;

    /// Whether it is `bool` or a number.
    #[doc(hidden)]
    const IS_PRIMITIVE: bool = false;

    /// Forwards to [`Value::describe`]. The derive macro reaches each field through this trait alone, so a field that
    /// is not an element gives one compile error and not several.
    #[doc(hidden)]
    fn description() -> Type {
        Self::describe()
    }

    /// Forwards to [`Capture::encode`], for the same reason.
    #[doc(hidden)]
    fn encode_field(&self, words: &mut Vec<u64>) {
        self.encode(words);
    }

    /// The inverse of [`Capture::encode`].
    #[doc(hidden)]
    fn decode(words: &mut Words<'_>) -> Self;

    /// Calls `visit` with the offset and type of each primitive field, if `BYTES` is `Fields` or above.
    #[doc(hidden)]
    #[inline(always)]
    fn primitives(_offset: usize, _visit: &mut impl FnMut(usize, Primitive)) {}
}

/// The type of any expression in a body: an element, a view, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a loop body or a `#[kernel]` function",
    label = "not an `Element`, a `View`, or a reference to one",
    note = "if it is your struct or enum, give it `#[derive(Clone, Copy, Element)]`"
)]
pub trait Value {
    /// The type as a device sees it.
    fn describe() -> Type;
}

/// What a body may take from its surroundings: an element, or a shared reference to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied into a loop",
    label = "used in the body, but not declared",
    note = "if it is a view, list it in `read(..)`, `write(..)` or `atomic(..)`",
    note = "if it is your struct or enum, give it `#[derive(Clone, Copy, Element)]`",
    note = "other collections stay on the host: put their contents in a `DualView` or an array"
)]
pub trait Capture: Value + Copy + Sync {
    /// Appends one word for each primitive, in declaration order, with an enum's variant number before its fields.
    fn encode(&self, words: &mut Vec<u64>);

    /// Writes the value in its device layout, and returns whether it could. If not, the caller goes through
    /// [`Self::encode`].
    fn store(&self, _bytes: &mut [u8]) -> bool {
        false
    }
}

/// [`Capture`] with the type erased.
pub trait Captured {
    /// The type.
    fn ty(&self) -> Type;
    /// See [`Capture::encode`].
    fn encode_into(&self, words: &mut Vec<u64>);
    /// See [`Capture::store`].
    fn store_in(&self, bytes: &mut [u8]) -> bool;
}

impl<T: Capture> Captured for T {
    fn ty(&self) -> Type {
        T::describe()
    }

    fn encode_into(&self, words: &mut Vec<u64>) {
        self.encode(words);
    }

    fn store_in(&self, bytes: &mut [u8]) -> bool {
        self.store(bytes)
    }
}

/// What an element's bytes may be used for. Each level allows what the ones before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bytes {
    /// Nothing: Rust does not define the layout, so the value is passed as encoded words.
    Opaque,
    /// They can be zeroed and copied to a device.
    Storable,
    /// Each primitive field can be loaded and stored on its own.
    Fields,
    /// Each primitive field is a number.
    Numbers,
}

impl Bytes {
    /// The level of a type made of these parts.
    pub const fn least(mut parts: &[Self]) -> Self {
        let mut least = Self::Numbers;
        while let [first, rest @ ..] = parts {
            if !first.allows(least) {
                least = *first;
            }
            parts = rest;
        }
        least
    }

    /// Whether this level is `wanted` or above.
    pub const fn allows(self, wanted: Self) -> bool {
        self as u8 >= wanted as u8
    }
}

/// [`Capture::store`] for an element.
#[inline]
pub fn store_fields<T: Element>(value: &T, bytes: &mut [u8]) -> bool {
    T::BYTES.allows(Bytes::Fields) && {
        T::primitives(0, &mut |offset, primitive| {
            // SAFETY: the element says that it has such a field there, and a primitive has no padding.
            let field = unsafe {
                std::slice::from_raw_parts(std::ptr::from_ref(value).cast::<u8>().add(offset), primitive.size())
            };
            bytes[offset..][..field.len()].copy_from_slice(field);
        });
        true
    }
}
