//! Which checks a running copy of a body may leave out.

use dualview_compiler::analysis;
use dualview_compiler::tree::ir::Guess;

/// The analysis's [`Trust`](analysis::Trust), in a type that only a launch can make cover anything.
#[derive(Clone, Copy, PartialEq)]
pub struct Trust(pub(super) analysis::Trust);

impl Trust {
    /// Everything is checked, as in code outside a loop.
    pub const NONE: Self = Self(analysis::Trust::NONE);
    pub(crate) const FULL: Self = Self(analysis::Trust::FULL);
    pub(crate) const WITH_EDGES: Self = Self(analysis::Trust::WITH_EDGES);

    /// What a callee gets, given a guess for each argument.
    #[inline(always)]
    pub fn for_call(self, arguments: &[Guess]) -> Self {
        Self(self.0.for_call(arguments))
    }
}
