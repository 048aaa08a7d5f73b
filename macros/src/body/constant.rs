//! Integers that are the same in every iteration, as `site::Constant` evaluates them.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

#[derive(Clone, PartialEq)]
pub enum Constant {
    Literal(i128),
    Capture(usize),
    Item(usize, Box<Constant>),
    Typed(&'static str, Box<Constant>, Box<Constant>),
    Offset(Box<Constant>, bool, Box<Constant>),
    Scaled(Box<Constant>, Box<Constant>),
    Cast(Box<Constant>, String),
}

impl Constant {
    pub fn offset(self, adds: bool, other: Self) -> Self {
        match (self, other) {
            (Self::Literal(a), Self::Literal(b)) => Self::Literal(if adds { a + b } else { a - b }),
            (a, Self::Literal(0)) => a,
            (Self::Literal(0), b) if adds => b,
            (a, b) => Self::Offset(Box::new(a), adds, Box::new(b)),
        }
    }

    pub fn times(self, other: Self) -> Self {
        match (self, other) {
            (Self::Literal(a), Self::Literal(b)) if a.abs().max(b.abs()) >> 32 == 0 => Self::Literal(a * b),
            (Self::Literal(0), _) => Self::Literal(0),
            (Self::Literal(1), b) => b,
            (a, b) => Self::Scaled(Box::new(a), Box::new(b)),
        }
    }

    /// Every capture that the value depends on.
    pub fn captures(&self) -> Vec<usize> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Capture(capture) => vec![*capture],
            Self::Item(capture, at) => [vec![*capture], at.captures()].concat(),
            Self::Cast(value, _) => value.captures(),
            Self::Typed(_, a, b) | Self::Offset(a, _, b) | Self::Scaled(a, b) => [a.captures(), b.captures()].concat(),
        }
    }

    /// The captures that must be integers, or with `true` arrays of them, for this to be an integer.
    pub fn leaves(&self) -> Vec<(usize, bool)> {
        match self {
            Self::Literal(_) | Self::Cast(..) => Vec::new(),
            Self::Capture(capture) => vec![(*capture, false)],
            Self::Item(capture, _) => vec![(*capture, true)],
            Self::Typed(_, a, b) | Self::Offset(a, _, b) | Self::Scaled(a, b) => [a.leaves(), b.leaves()].concat(),
        }
    }
}

impl ToTokens for Constant {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Literal(value) => quote!(Constant::Literal(#value)),
            Self::Capture(capture) => quote!(Constant::Capture(#capture)),
            Self::Item(capture, at) => quote!(Constant::Item(#capture, &#at)),
            Self::Offset(a, adds, b) => quote!(Constant::Offset(&#a, #adds, &#b)),
            Self::Scaled(a, b) => quote!(Constant::Scaled(&#a, &#b)),
            Self::Typed(name, a, b) => {
                let name = format_ident!("{name}");
                quote!(Constant::Typed(Operation::#name, &#a, &#b))
            }
            Self::Cast(value, primitive) => {
                let primitive = format_ident!("{primitive}");
                quote!(Constant::Cast(&#value, ::dualview::__private::Primitive::#primitive))
            }
        });
    }
}
