//! `bool`, the integers and the floats.

/// A primitive type. `usize` and `isize` are the 64-bit ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

impl Primitive {
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub const fn is_integer(self) -> bool {
        !self.is_float() && !matches!(self, Self::Bool)
    }

    /// The values of an integer type, or of `bool` as 0 and 1.
    pub const fn values(self) -> std::ops::RangeInclusive<i128> {
        let count = if matches!(self, Self::Bool) { 2 } else { 1_i128 << (8 * self.size()) };
        if self.is_signed() { -count / 2..=count / 2 - 1 } else { 0..=count - 1 }
    }

    /// The integer whose low bytes are `word`.
    pub const fn integer_from(self, word: u64) -> i128 {
        let unused = 64 - 8 * self.size();
        if self.is_signed() { ((word << unused) as i64 >> unused) as i128 } else { (word << unused >> unused) as i128 }
    }
}
