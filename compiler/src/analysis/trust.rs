//! Which checks the host's fast copy of a body leaves out.
//!
//! That copy is compiled before any launch, so the macros guess from the spelling which indices will be provable. A helper
//! cannot guess alone, since its arguments may be data. So it is handed a [`Trust`], which is a constant once the helper is
//! inlined. The analysis works out the same values, and the launch runs the copy only where it has proven every guess.

use crate::tree::ir::{Assumption, GUESS_MOVES, GUESS_NONLINEAR, Guess};

/// What a function's caller says of its arguments, with a bit for each.
#[derive(Clone, Copy, PartialEq)]
pub struct Trust {
    /// Those that follow from the loop's index and its captures alone.
    regular: u32,
    /// Those that rise or fall steadily with the loop's index.
    moving: u32,
}

impl Trust {
    /// Everything is checked, as in code outside a loop.
    pub const NONE: Self = Self { regular: 0, moving: 0 };

    /// What the fast copy of a loop's body has. A guess never asks for the bit [`GUESS_MOVES`] to be regular, so that bit
    /// can say that this is the fast copy.
    pub const FULL: Self = Self { regular: GUESS_MOVES, moving: GUESS_MOVES };

    /// The same indices go unchecked, but wraps, clamps and guards are computed.
    pub const WITH_EDGES: Self = Self { regular: GUESS_MOVES, moving: 0 };

    #[inline(always)]
    pub const fn covers(self, guess: Guess) -> bool {
        (guess | GUESS_MOVES) & !(self.regular | GUESS_NONLINEAR) == 0
    }

    #[inline(always)]
    const fn moves(self, guess: Guess) -> bool {
        guess & self.moving != 0 && guess & GUESS_NONLINEAR == 0
    }

    /// Whether an assumption is made: one operand must follow the loop's index and the other not, so that they meet only
    /// at an edge of the range. `Some(true)` if it is the right one that moves.
    #[inline(always)]
    pub fn edge(self, assumption: Assumption, [left, right]: [Guess; 2]) -> Option<bool> {
        let is_mirrored = self.moves(right);
        let is_edge = self.covers(left | right) && self.moves(left) != is_mirrored;
        if is_edge && (!is_mirrored || matches!(assumption, Assumption::Min | Assumption::Max)) {
            Some(is_mirrored)
        } else {
            None
        }
    }

    /// What a callee gets, given a guess for each argument.
    #[inline(always)]
    pub fn for_call(self, arguments: &[Guess]) -> Self {
        let (mut callee, mut number) = (Self { regular: self.regular & GUESS_MOVES, moving: GUESS_MOVES }, 0);
        while number < arguments.len() && 1 << number < GUESS_NONLINEAR {
            callee.regular |= (self.covers(arguments[number]) as u32) << number;
            callee.moving |= (self.moves(arguments[number]) as u32) << number;
            number += 1;
        }
        callee
    }
}
