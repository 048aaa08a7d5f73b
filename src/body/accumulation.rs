//! `+=` and `-=` on a cell under `atomic`, which mean the operator of the cell's own type if it has one.

use super::atomic::{Shared, from_word, read_word, retry, to_word};
use crate::element::{Element, Primitive};
use crate::lang::operators::{Operator, op};
use crate::pool::unwind::fault;
use crate::reflection::witness::Witness;
use dualview_compiler::codegen::messages::NOT_BY_FIELDS;
use dualview_compiler::tree::function::{Lookup, Operation};
use std::marker::PhantomData;
use std::ops::{AddAssign, SubAssign};

impl<'a, T> Shared<'a, T> {
    /// Prepares a `+=` or a `-=`.
    #[inline(always)]
    pub fn with(self, value: T) -> Accumulation<'a, T> {
        Accumulation(self, value)
    }
}

/// A cell and what is to be added to it. Method lookup prefers the type's own operator, if it has one.
pub struct Accumulation<'a, T>(Shared<'a, T>, T);

/// Finds that operator for a device, by the same preference.
pub struct OwnOperator<T>(PhantomData<T>);

/// Stands for the type of a cell.
pub fn own_operator<T>(_cell: Witness<T>) -> OwnOperator<T> {
    OwnOperator(PhantomData)
}

impl<T: Element> Accumulation<'_, T> {
    /// A cell of one field gets its own operator. Several fields cannot change at once, so each gets `by_fields`, and it
    /// is a fault if the operator would have given something else. Where it never would, the optimiser removes that check.
    #[inline(always)]
    fn apply(self, own: impl Fn(&mut T, T), by_fields: impl Fn(Shared<'_, T>, T) -> T, sign: f64) {
        let (Self(cell, value), mut fields) = (self, 0);
        T::primitives(0, &mut |_, _| fields += 1);
        if const { T::IS_PRIMITIVE } {
            by_fields(cell, value);
        } else if fields == 1 {
            cell.each_field(value, |place, primitive, _| {
                retry(place, primitive, |old| {
                    let mut new = cell.each_field(value, |_, _, _| old);
                    own(&mut new, value);
                    to_word(new)
                })
            });
        } else {
            let old = by_fields(cell, value);
            let (mut new, mut differs) = (old, false);
            own(&mut new, value);
            T::primitives(0, &mut |offset, primitive| {
                // SAFETY: the element says that it has such a field there.
                let word =
                    |whole: &T| unsafe { read_word(std::ptr::from_ref(whole).cast::<u8>().add(offset), primitive) };
                differs |= is_not_sum(primitive, [word(&old), word(&value), word(&new)], sign);
            });
            if differs {
                fault(NOT_BY_FIELDS.into());
            }
        }
    }
}

/// Whether `new` is other than `old + sign * value`, in a field of this type. Integers wrap, and all NaNs are alike.
#[inline(always)]
fn is_not_sum(primitive: Primitive, [old, value, new]: [u64; 3], sign: f64) -> bool {
    macro_rules! float {
        ($type:ty) => {{
            let [old, value, own]: [$type; 3] = [from_word(old), from_word(value), from_word(new)];
            let sum = if sign < 0.0 { old - value } else { old + value };
            sum.to_bits() != own.to_bits() && sum != own && !(sum.is_nan() && own.is_nan())
        }};
    }
    match primitive {
        Primitive::F32 => float!(f32),
        Primitive::F64 => float!(f64),
        _ => {
            let sum = if sign < 0.0 { old.wrapping_sub(value) } else { old.wrapping_add(value) };
            primitive.integer_from(sum) != primitive.integer_from(new)
        }
    }
}

macro_rules! accumulations {
    ($($trait:ident $own:ident $fetch:ident $sign:literal, $atomically:ident $lookup:ident;)*) => {
        $(
            #[allow(missing_docs)]
            impl<T: Element + $trait> Accumulation<'_, T> {
                #[inline(always)]
                pub fn $atomically(self) {
                    self.apply(T::$own, |cell, value| cell.$fetch(value), $sign);
                }
            }

            #[allow(missing_docs)]
            impl<T: $trait> OwnOperator<T> {
                pub fn $lookup(self) -> Lookup
                where
                    T: Operator<op::$trait, T>,
                {
                    T::operation
                }
            }
        )*

        /// `+=` and `-=` on a cell whose type has no such operator, as an array has not.
        #[allow(missing_docs)]
        pub trait AddByFields {
            $(fn $atomically(self);)*
        }

        impl<T: Element> AddByFields for Accumulation<'_, T> {$(
            #[inline(always)]
            fn $atomically(self) {
                self.0.$fetch(self.1);
            }
        )*}

        /// The same for a device.
        #[allow(missing_docs)]
        pub trait LacksOperator: Sized {$(
            fn $lookup(self) -> Lookup {
                |_| Operation::Builtin
            }
        )*}
    };
}

accumulations! {
    AddAssign add_assign fetch_add 1.0, add_atomically add_lookup;
    SubAssign sub_assign fetch_sub -1.0, sub_atomically sub_lookup;
}

impl<T> LacksOperator for OwnOperator<T> {}
