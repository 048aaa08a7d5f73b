//! Atomic accesses in a host-compiled body: one relaxed operation on each primitive field.

use super::indexing::{At, ViewIndex};
use crate::element::{Bytes, Element, Integer, Primitive};
use crate::lang::Number;
use crate::lang::operators::Scalar;
use crate::reflection::witness::Witness;
use crate::view::AtomicView;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

/// A cell of a view under `atomic`, or a field or item of one. Every thread touches it only through this type.
#[derive(Clone, Copy)]
pub struct Shared<'a, T> {
    cell: *mut T,
    /// Whether no other thread uses it.
    is_private: bool,
    view: PhantomData<&'a T>,
}

/// What a body can index under `atomic`. The macro cannot tell these apart.
#[diagnostic::on_unimplemented(message = "`{Self}` is neither an `AtomicView` nor an array")]
pub trait AtomicItem<I> {
    /// A `Shared`, or for an array of views one of them.
    type Item;

    /// The part at an index.
    fn atomic_item(self, at: At<I>, writes: bool) -> Self::Item;
}

impl<'a, T: Element, I: ViewIndex<N>, const N: usize> AtomicItem<I> for AtomicView<'a, T, N> {
    type Item = Shared<'a, T>;

    #[inline(always)]
    fn atomic_item(self, at: At<I>, writes: bool) -> Shared<'a, T> {
        Shared { cell: at.find(&self.cells, writes), is_private: self.cells.is_private, view: PhantomData }
    }
}

impl<'a, T: Element, const LEN: usize> AtomicItem<usize> for Shared<'a, [T; LEN]> {
    type Item = Shared<'a, T>;

    #[inline(always)]
    fn atomic_item(self, at: At<usize>, _writes: bool) -> Shared<'a, T> {
        self.part(|whole| &whole[at])
    }
}

impl<'a, T: Element, I: ViewIndex<1>, const N: usize, const LEN: usize> AtomicItem<I> for [AtomicView<'a, T, N>; LEN] {
    type Item = AtomicView<'a, T, N>;

    #[inline(always)]
    fn atomic_item(self, at: At<I>, _writes: bool) -> Self::Item {
        self[at.into_index().words()[0] as usize]
    }
}

/// An item of an array that a struct of atomic views has copied.
pub struct CopiedItem<T>(T);

impl<T: Element, const LEN: usize> AtomicItem<usize> for [T; LEN] {
    type Item = CopiedItem<T>;

    #[inline(always)]
    fn atomic_item(self, at: At<usize>, _writes: bool) -> CopiedItem<T> {
        CopiedItem(self[at])
    }
}

impl<T> CopiedItem<T> {
    /// The macro takes it for a cell, and loads it.
    #[inline(always)]
    pub fn load(self) -> T {
        self.0
    }
}

impl<T: Element, const N: usize> AtomicView<'_, T, N> {
    /// The macro takes an item of an array of views for a cell, and loads it.
    #[doc(hidden)]
    #[inline(always)]
    pub fn load(self) -> Self {
        self
    }
}

/// Runs `$body` with `$atomic` as the atomic integer at `$place`, and `$word` as the integer of its size.
macro_rules! with_atomic {
    ($primitive:expr, $place:expr, |$atomic:ident: $word:ident| $body:expr) => {
        match $primitive.size() {
            1 => with_atomic!(AtomicU8, u8, $place, $atomic, $word, $body),
            2 => with_atomic!(AtomicU16, u16, $place, $atomic, $word, $body),
            4 => with_atomic!(AtomicU32, u32, $place, $atomic, $word, $body),
            _ => with_atomic!(AtomicU64, u64, $place, $atomic, $word, $body),
        }
    };
    ($type:ident, $integer:ty, $place:expr, $atomic:ident, $word:ident, $body:expr) => {{
        type $word = $integer;
        // SAFETY: the place is an aligned primitive of this size in a `Shared`, so all accesses to it are atomic.
        let $atomic = unsafe { $type::from_ptr($place.cast::<$word>()) };
        Integer::to_word($body)
    }};
}

/// Runs `$body` with `$type` as the primitive's type.
macro_rules! with_number {
    ($primitive:expr, |$type:ident| $body:expr) => {
        with_number!($primitive, $type, $body, I8 i8 I16 i16 I32 i32 I64 i64 U8 u8 U16 u16 U32 u32 U64 u64 F32 f32 F64 f64)
    };
    ($primitive:expr, $type:ident, $body:expr, $($name:ident $number:ty)*) => {
        match $primitive {
            $(Primitive::$name => {
                type $type = $number;
                $body
            })*
            Primitive::Bool => unreachable!("`NUMBERS` rules it out"),
        }
    };
}

/// The primitive whose bytes are the low ones of `word`.
#[inline(always)]
pub(super) fn from_word<P: Scalar + Element>(word: u64) -> P {
    P::decode(&mut [word].iter())
}

/// The bytes of a primitive field of a value on the stack.
///
/// # Safety
///
/// `field` points at a primitive of this type.
#[inline(always)]
pub(super) unsafe fn read_word(field: *const u8, primitive: Primitive) -> u64 {
    let mut bytes = [0; 8];
    // SAFETY: a primitive has no padding and at most 8 bytes.
    unsafe { field.copy_to_nonoverlapping(bytes.as_mut_ptr(), primitive.size()) };
    u64::from_le_bytes(bytes)
}

/// The bytes of a value that has one primitive field.
#[inline(always)]
pub(super) fn to_word<P: Element>(value: P) -> u64 {
    let mut word = 0;
    P::primitives(0, &mut |offset, primitive| {
        // SAFETY: the element says that it has such a field there.
        word = unsafe { read_word((&raw const value).cast::<u8>().add(offset), primitive) }
    });
    word
}

#[inline(always)]
pub(super) fn retry(place: *mut u8, primitive: Primitive, next: impl Fn(u64) -> u64) -> u64 {
    with_atomic!(primitive, place, |atomic: Word| atomic.update(Relaxed, Relaxed, |old| next(old.to_word()) as Word))
}

impl<'a, T: Element> Shared<'a, T> {
    const NUMBERS: () = assert!(T::BYTES.allows(Bytes::Numbers), "atomic arithmetic needs a type made only of numbers");

    /// Makes the witness stand for the cell's type.
    pub fn of_type(self, _cell: Witness<T>) -> Self {
        self
    }

    /// A field or item. `find` is applied to a copy of the cell, only to learn where the part lies.
    #[inline(always)]
    pub fn part<P: Element>(self, find: impl FnOnce(&T) -> &P) -> Shared<'a, P> {
        const { assert!(T::BYTES.allows(Bytes::Fields), "a view that holds enums cannot be `atomic`") };
        // SAFETY: whatever a view holds is valid when zeroed.
        let blank: T = unsafe { std::mem::zeroed() };
        let offset = std::ptr::from_ref(find(&blank)).addr().wrapping_sub((&raw const blank).addr());
        assert!(offset <= size_of::<T>() && size_of::<P>() <= size_of::<T>() - offset, "not a part of the cell");
        Shared { cell: self.cell.wrapping_byte_add(offset).cast(), is_private: self.is_private, view: PhantomData }
    }

    /// Calls `operation` with each field's place, type and word in `operand`, and gathers the words that it returns.
    #[inline(always)]
    pub(super) fn each_field(self, mut operand: T, operation: impl Fn(*mut u8, Primitive, u64) -> u64) -> T {
        const { assert!(T::BYTES.allows(Bytes::Fields), "a view that holds enums cannot be `atomic`") };
        let fields = (&raw mut operand).cast::<u8>();
        // SAFETY: the element says that it has such a field there, and what comes back is a value of that field.
        T::primitives(0, &mut |offset, primitive| unsafe {
            let old =
                operation(self.cell.cast::<u8>().add(offset), primitive, read_word(fields.add(offset), primitive));
            fields.add(offset).copy_from_nonoverlapping(old.to_le_bytes().as_ptr(), primitive.size());
        });
        operand
    }
}

// The methods of an atomic view, which `docs/body-language.md` describes. Each returns the old value.
#[allow(missing_docs, clippy::unnecessary_cast, clippy::useless_conversion)]
impl<T: Element> Shared<'_, T> {
    #[inline(always)]
    pub fn load(self) -> T {
        // SAFETY: whatever a view holds is valid when zeroed.
        let blank = unsafe { std::mem::zeroed() };
        self.each_field(blank, |place, primitive, _| {
            with_atomic!(primitive, place, |atomic: Word| atomic.load(Relaxed))
        })
    }

    #[inline(always)]
    pub fn store(self, value: T) {
        self.each_field(value, |place, primitive, word| {
            with_atomic!(primitive, place, |atomic: Word| {
                atomic.store(word as Word, Relaxed);
                word
            })
        });
    }

    #[inline(always)]
    pub fn swap(self, value: T) -> T {
        self.each_field(value, |place, primitive, word| {
            with_atomic!(primitive, place, |atomic: Word| atomic.swap(word as Word, Relaxed))
        })
    }

    #[inline(always)]
    pub fn fetch_add(self, value: T) -> T {
        let () = Self::NUMBERS;
        self.each_field(
            value,
            #[inline(always)]
            |place, primitive, word| {
                let sum = |old: u64| match primitive {
                    Primitive::F32 => to_word(from_word::<f32>(old) + from_word::<f32>(word)),
                    Primitive::F64 => to_word(from_word::<f64>(old) + from_word::<f64>(word)),
                    _ => old.wrapping_add(word),
                };
                match primitive {
                    _ if self.is_private => with_atomic!(primitive, place, |atomic: Word| {
                        let old = atomic.load(Relaxed);
                        atomic.store(sum(old.to_word()) as Word, Relaxed);
                        old
                    }),
                    Primitive::F32 | Primitive::F64 => retry(place, primitive, sum),
                    _ => with_atomic!(primitive, place, |atomic: Word| atomic.fetch_add(word as Word, Relaxed)),
                }
            },
        )
    }

    #[inline(always)]
    pub fn fetch_sub(self, value: T) -> T {
        let sign_bit = |primitive: Primitive| 1 << (8 * primitive.size() - 1);
        self.fetch_add(self.each_field(value, |_, primitive, word| {
            if primitive.is_float() { word ^ sign_bit(primitive) } else { word.wrapping_neg() }
        }))
    }

    #[inline(always)]
    pub fn fetch_min(self, value: T) -> T {
        let () = Self::NUMBERS;
        self.each_field(value, |place, primitive, word| {
            let wins = |old| with_number!(primitive, |P| P::wins_min(from_word(word), from_word(old)));
            retry(place, primitive, |old| if wins(old) { word } else { old })
        })
    }

    #[inline(always)]
    pub fn fetch_max(self, value: T) -> T {
        let () = Self::NUMBERS;
        self.each_field(value, |place, primitive, word| {
            let wins = |old| with_number!(primitive, |P| P::wins_max(from_word(word), from_word(old)));
            retry(place, primitive, |old| if wins(old) { word } else { old })
        })
    }

    /// Any other compound assignment.
    #[inline(always)]
    pub fn update(self, next: impl Fn(T) -> T) -> T
    where
        T: Scalar,
    {
        self.each_field(from_word(0), |place, primitive, _| {
            retry(place, primitive, |old| to_word(next(from_word(old))))
        })
    }

    #[inline(always)]
    pub fn compare_and_swap(self, expected: T, value: T) -> T
    where
        T: Scalar,
    {
        self.update(|old| if to_word(old) == to_word(expected) { value } else { old })
    }

    #[inline(always)]
    pub fn fetch_and(self, bits: T) -> T
    where
        T: Scalar + Integer,
    {
        self.update(|old| T::from_word(old.to_word() & bits.to_word()))
    }

    #[inline(always)]
    pub fn fetch_or(self, bits: T) -> T
    where
        T: Scalar + Integer,
    {
        self.update(|old| T::from_word(old.to_word() | bits.to_word()))
    }

    #[inline(always)]
    pub fn fetch_xor(self, bits: T) -> T
    where
        T: Scalar + Integer,
    {
        self.update(|old| T::from_word(old.to_word() ^ bits.to_word()))
    }
}
