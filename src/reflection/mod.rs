//! How the macros' output learns what only rustc knows of a body: its types, its callees and its constants.
//! `design/codegen.md` tells the whole story.

pub mod host_only;
pub mod receivers;
pub(crate) mod summary;
pub mod witness;

use crate::element::{Captured, Type};
use dualview_compiler::tree::function::{Function, Lookup, Message};
use dualview_compiler::tree::ir::Body;

/// Fills the tables that the slots of `body` refer to.
pub fn instantiate(
    body: &'static Body,
    types: &[fn() -> Type],
    operations: &[Lookup],
    (captures, constants): (&[&dyn Captured], &[bool]),
    messages: &[Message],
) -> Function {
    let mut function = Function {
        body,
        types: types.iter().map(|describe| describe()).collect(),
        operations: operations.to_vec(),
        captures: Vec::new(),
        constants: constants.to_vec(),
        messages: messages.to_vec(),
    };
    add_captures(&mut function, captures);
    function
}

pub(crate) fn add_captures(function: &mut Function, captures: &[&dyn Captured]) {
    for capture in captures {
        let mut words = Vec::new();
        capture.encode_into(&mut words);
        function.captures.push((capture.ty(), words));
    }
}

/// A larger table would take a device's compiler seconds, so each launch uploads it.
const LARGEST_COMPILED_TABLE: usize = 1 << 20;

/// Whether a name in capitals can be compiled in. A closure that borrows a `const` or a `static` captures nothing.
pub fn is_constant<T, Borrower: Fn()>(_value: &T, _borrower: Borrower) -> bool {
    size_of::<Borrower>() == 0 && size_of::<T>() <= LARGEST_COMPILED_TABLE
}
