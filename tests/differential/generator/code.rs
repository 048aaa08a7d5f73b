//! Source text with only the parentheses that Rust needs, so that C++'s other precedences would show.

use crate::types::Type;
use std::fmt;

/// Loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Block,
    Or,
    And,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Cast,
    Prefix,
    Atom,
}

pub struct Code {
    pub text: String,
    precedence: Precedence,
}

impl Code {
    pub fn new(text: impl Into<String>, precedence: Precedence) -> Self {
        Self { text: text.into(), precedence }
    }

    pub fn atom(text: impl Into<String>) -> Self {
        Self::new(text, Precedence::Atom)
    }

    pub fn block(text: String) -> Self {
        Self::new(text, Precedence::Block)
    }

    /// The text, for a place that needs at least this precedence.
    pub fn within(&self, least: Precedence) -> String {
        if self.precedence < least { format!("({self})") } else { self.text.clone() }
    }

    pub fn infix(&self, symbol: &str, right: &Self) -> Self {
        use Precedence::*;
        let (precedence, tighter) = match symbol {
            "||" => (Or, And),
            "&&" => (And, Comparison),
            "|" => (BitOr, BitXor),
            "^" => (BitXor, BitAnd),
            "&" => (BitAnd, Shift),
            "<<" | ">>" => (Shift, Sum),
            "+" | "-" => (Sum, Product),
            "*" | "/" | "%" => (Product, Cast),
            _ => (Comparison, BitOr),
        };
        // After a cast, `<` would open the type's arguments.
        let opens_generics = symbol.starts_with('<') && self.text.rsplit(' ').nth(1) == Some("as");
        let left = match precedence {
            _ if opens_generics => Atom,
            Comparison => tighter,
            _ => precedence,
        };
        Self::new(format!("{} {symbol} {}", self.within(left), right.within(tighter)), precedence)
    }

    pub fn cast(&self, target: impl fmt::Display) -> Self {
        Self::new(format!("{} as {target}", self.within(Precedence::Cast)), Precedence::Cast)
    }

    /// The value, of type `ty`, as a `u64`. A call would narrow an integer that C++ had wrongly left promoted.
    pub fn bits(&self, ty: Type) -> String {
        match ty {
            Type::Scalar(scalar) if !scalar.is_float() => self.cast("u64").text,
            _ => format!("Bits::bits({self})"),
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
