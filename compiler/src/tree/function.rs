//! A body together with what only rustc knew: its types, callees, constants and messages.

use super::ir::{Body, Pattern};
use crate::types::{Type, Words};
use std::any::TypeId;
use std::sync::Arc;

/// One instantiation of a body.
pub struct Function {
    pub body: &'static Body,
    pub types: Vec<Type>,
    pub operations: Vec<Lookup>,
    /// The type and encoded value of each free name.
    pub captures: Vec<(Type, Vec<u64>)>,
    /// Whether each of them has that value in every launch.
    pub constants: Vec<bool>,
    pub messages: Vec<Message>,
}

impl Function {
    pub fn is_constant(&self, capture: usize) -> bool {
        self.constants.get(capture) == Some(&true)
    }

    /// Whether it takes `&mut self`.
    pub(crate) fn changes_receiver(&self) -> bool {
        matches!(self.parameters().first(), Some(Type::Reference(_)))
            && matches!(self.body.parameters, [Pattern::Bind(local, _), ..] if self.body.locals[*local].1)
    }

    /// The types of the parameters.
    pub fn parameters(&self) -> &[Type] {
        &self.types[1..=self.body.parameters.len()]
    }
}

/// Finds the implementation of a call or an operator, given the name of the method that is wanted.
pub type Lookup = fn(&str) -> Operation;

/// How a device carries out a call or an operator.
pub enum Operation {
    /// The emitter or the C++ prelude knows it.
    Builtin,
    /// A `#[kernel]` function: what tells its instantiation from others, and its description.
    Call(TypeId, fn() -> Function),
    /// A comparison of an enum without fields: the pairs of variants, by number, for which it holds.
    Table(Vec<(usize, usize)>),
    /// A derived `==`, and the `==` of each field of each variant.
    Fields(Vec<Operation>),
    /// A function with no arguments, which the host has evaluated to these words.
    Constant(Vec<u64>),
    /// It has no device version, for this reason.
    Missing(String),
}

/// Formats the encoded arguments of an `assert!` on the host, or prints those of a `println!`.
pub type Message = Arc<dyn Fn(&mut Words<'_>) -> String + Send + Sync>;
