//! The types of generated expressions, and their literals.

use fastrand::Rng;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    Isize,
    U8,
    U16,
    U32,
    U64,
    Usize,
    F32,
    F64,
}

use Scalar::*;

impl Scalar {
    pub const ALL: [Self; 13] = [Bool, I8, I16, I32, I64, Isize, U8, U16, U32, U64, Usize, F32, F64];
    pub const INTEGERS: [Self; 10] = [I8, I16, I32, I64, Isize, U8, U16, U32, U64, Usize];
    pub const SIGNED: [Self; 5] = [I8, I16, I32, I64, Isize];
    pub const UNSIGNED: [Self; 5] = [U8, U16, U32, U64, Usize];
    pub const FLOATS: [Self; 2] = [F32, F64];

    pub fn is_integer(self) -> bool {
        Self::INTEGERS.contains(&self)
    }

    pub fn is_signed(self) -> bool {
        Self::SIGNED.contains(&self)
    }

    pub fn is_float(self) -> bool {
        Self::FLOATS.contains(&self)
    }

    pub fn bits(self) -> u32 {
        match self {
            Bool => 1,
            I8 | U8 => 8,
            I16 | U16 => 16,
            I32 | U32 | F32 => 32,
            I64 | U64 | Isize | Usize | F64 => 64,
        }
    }

    /// The unsigned integer of this number's size.
    pub fn unsigned(self) -> Self {
        match self {
            I8 => U8,
            I16 => U16,
            I32 | F32 => U32,
            I64 | F64 => U64,
            Isize => Usize,
            _ => self,
        }
    }

    pub fn signed(self) -> Self {
        Self::SIGNED.into_iter().find(|signed| signed.unsigned() == self).unwrap_or(self)
    }

    /// The names of the two fields of `Inputs` that have this type.
    pub fn inputs(self) -> [String; 2] {
        [format!("a_{self}"), format!("b_{self}")]
    }

    /// A value of an integer type, most often a small one.
    pub fn integer(self, random: &mut Rng) -> i128 {
        let count = 1_i128 << self.bits();
        let (low, high) = if self.is_signed() { (-count / 2, count / 2 - 1) } else { (0, count - 1) };
        match random.u8(..12) {
            0 => low + random.i128(0..2),
            1 => high - random.i128(0..2),
            2 => random.i128(low..=high),
            3 | 4 => random.i128(low.max(-9)..=0),
            _ => random.i128(1..10),
        }
    }

    /// A literal without its suffix.
    pub fn literal(self, random: &mut Rng) -> String {
        // Some are inexact, and the last rounds differently to `f32` by way of `f64`.
        let floats =
            ["0.0", "-0.0", "0.1", "0.5", "-1.0", "2.5", "3.0", "-0.7", "1e-40", "1e19", "1.00000005960464478"];
        match self {
            Bool => random.bool().to_string(),
            F32 | F64 => floats[random.usize(..floats.len())].into(),
            _ => self.integer(random).to_string(),
        }
    }

    /// The associated constants.
    pub fn constants(self) -> &'static [&'static str] {
        match self {
            Bool => &[],
            F32 | F64 => &["MIN", "MAX", "MIN_POSITIVE", "EPSILON", "INFINITY", "NEG_INFINITY", "NAN"],
            _ => &["MIN", "MAX"],
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The length of every array.
pub const LEN: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Scalar(Scalar),
    Array(Scalar),
    Pair(Scalar, Scalar),
    Optional(Scalar),
    Ordering,
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => write!(f, "{scalar}"),
            Self::Array(item) => write!(f, "[{item}; {LEN}]"),
            Self::Pair(first, second) => write!(f, "({first}, {second})"),
            Self::Optional(value) => write!(f, "Option<{value}>"),
            Self::Ordering => f.write_str("Ordering"),
        }
    }
}
