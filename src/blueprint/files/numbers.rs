//! Numbers read from text, before their array has a type.

use super::memory;
use crate::algorithms::Scalar;
use crate::blueprint::tree::with_type;
use crate::blueprint::{DType, Leaf};
use crate::error::{Error, Result};

/// How a number was written in the file, which decides whether its bits are an `i64`, a `u64` or an `f64`.
#[derive(Clone, Copy, PartialEq)]
enum NumberKind {
    Negative,
    Unsigned,
    Float,
}

#[derive(Clone, Copy)]
pub(super) struct ParsedNumber(NumberKind, u64);

impl From<i64> for ParsedNumber {
    #[inline]
    fn from(number: i64) -> Self {
        Self(if number < 0 { NumberKind::Negative } else { NumberKind::Unsigned }, number.cast_unsigned())
    }
}

impl From<u64> for ParsedNumber {
    #[inline]
    fn from(number: u64) -> Self {
        Self(NumberKind::Unsigned, number)
    }
}

impl From<f64> for ParsedNumber {
    #[inline]
    fn from(number: f64) -> Self {
        Self(NumberKind::Float, number.to_bits())
    }
}

impl ParsedNumber {
    /// Parses the strings that Conduit writes for NaN and the infinities.
    #[inline]
    pub(super) fn non_finite(word: &str) -> Option<Self> {
        match word {
            "nan" | "-nan" => Some(f64::NAN.into()),
            "inf" => Some(f64::INFINITY.into()),
            "-inf" => Some(f64::NEG_INFINITY.into()),
            _ => None,
        }
    }

    /// Returns the string to write for NaN or an infinity, which JSON has no literal for.
    #[inline]
    pub(super) fn word_for(number: f64) -> Option<&'static str> {
        match number {
            f64::INFINITY => Some("inf"),
            f64::NEG_INFINITY => Some("-inf"),
            _ => number.is_nan().then_some("nan"),
        }
    }

    #[inline]
    pub(super) fn as_count(self) -> Option<usize> {
        usize::try_from(self.1).ok().filter(|_| self.0 == NumberKind::Unsigned)
    }

    fn cast<T: Scalar>(self) -> T {
        match self.0 {
            NumberKind::Negative => self.1.cast_signed().cast(),
            NumberKind::Unsigned => self.1.cast(),
            NumberKind::Float => f64::from_bits(self.1).cast(),
        }
    }

    /// Whether an integer `T` holds it exactly, or a float `T` without overflow.
    fn fits<T: Scalar>(self) -> bool {
        let (wanted, held) = (self.cast::<f64>(), self.cast::<T>());
        if DType::of::<T>().is_integer() {
            held.cast::<f64>() == wanted && (self.0 == NumberKind::Float || held.cast::<u64>() == self.1)
        } else {
            held.cast::<f64>().is_finite() == wanted.is_finite()
        }
    }
}

/// An array of parsed numbers, at nine bytes each. The bits have a `Vec` of their own, so that they can become a 64-bit
/// leaf in place.
#[derive(Clone, Default)]
pub(super) struct ParsedNumbers {
    kinds: Vec<NumberKind>,
    bits: Vec<u64>,
}

impl From<ParsedNumber> for ParsedNumbers {
    #[inline]
    fn from(ParsedNumber(kind, bits): ParsedNumber) -> Self {
        Self { kinds: vec![kind], bits: vec![bits] }
    }
}

impl ParsedNumbers {
    #[inline]
    pub(super) fn push(&mut self, ParsedNumber(kind, bits): ParsedNumber) -> Result<()> {
        memory::reserve(&mut self.kinds, 1).and_then(|()| memory::reserve(&mut self.bits, 1))?;
        self.kinds.push(kind);
        self.bits.push(bits);
        Ok(())
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.bits.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = ParsedNumber> {
        self.kinds.iter().zip(&self.bits).map(|(&kind, &bits)| ParsedNumber(kind, bits))
    }

    /// Infers the leaf's type, for a file that does not state one.
    #[inline]
    pub(super) fn natural_type(&self) -> DType {
        if self.kinds.contains(&NumberKind::Float) {
            DType::Float64
        } else if self.iter().all(ParsedNumber::fits::<i64>) {
            DType::Int64
        } else {
            DType::Uint64
        }
    }

    #[inline]
    pub(super) fn into_leaf(self, dtype: DType) -> Result<Leaf<'static>> {
        with_type!(dtype, |T| {
            if let Some(at) = self.iter().position(|number| !number.fits::<T>()) {
                return Err(Error::bad_data(format!("entry {at} does not fit {dtype}")));
            }
            let numbers =
                self.bits.into_iter().zip(self.kinds).map(|(bits, kind)| ParsedNumber(kind, bits).cast::<T>());
            let mut numbers =
                if size_of::<T>() == size_of::<u64>() { numbers.collect() } else { memory::collect(numbers)? };
            numbers.shrink_to_fit();
            Ok(numbers.into())
        })
    }
}
