//! Wraps, clamps and guards of an index, as the host's fast copy computes them: away from the edges they do nothing.
//!
//! Without them the index is linear, so the loop vectorises. The launch proves each assumption for the iterations that
//! run this copy.

use super::trust::Trust;
use crate::view::WRONG_PROOF;
use dualview_compiler::tree::ir::{Assumption, Guess};
use std::mem::transmute_copy;

/// The value, if it has one of the types that indices have. The operands of a generic helper have no bound that could tell.
#[inline]
fn as_integer<T>(value: &T) -> Option<i128> {
    let id = typeid::of::<T>();
    macro_rules! try_types {
        ($($integer:ty)*) => {$(
            if id == typeid::of::<$integer>() {
                // SAFETY: `T` is this type.
                return Some(unsafe { transmute_copy::<T, $integer>(value) } as i128);
            }
        )*};
    }
    try_types!(usize isize u64 i64 u32 i32);
    None
}

impl Trust {
    /// The result of an operation on two integers, if it is assumed. `guesses` are those of its first operand and of the others.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn assume<L, R, Output>(
        self,
        assumption: Assumption,
        guesses: [Guess; 2],
        left: &L,
        right: &R,
    ) -> Option<Output> {
        let is_mirrored = self.0.edge(assumption, guesses).filter(|_| typeid::of::<L>() == typeid::of::<Output>())?;
        let (a, b) = (as_integer(left)?, as_integer(right)?);
        let (moving, fixed) = if is_mirrored { (b, a) } else { (a, b) };
        let (result, is_right) = match assumption {
            Assumption::Quotient(times) => {
                let rest = a - b * i128::from(times);
                (rest, 0 <= rest && rest < b)
            }
            Assumption::Min => (moving, moving <= fixed),
            Assumption::Max | Assumption::Clamp => (moving, moving >= fixed),
            Assumption::SaturatingSub => (a - b, a >= b),
            Assumption::Holds(_) => return None,
        };
        debug_assert!(is_right, "{WRONG_PROOF}");
        // SAFETY: `Output` is `L`, an integer, whose bytes are the first of these.
        Some(unsafe { transmute_copy(&(result as u64).to_le_bytes()) })
    }

    /// The result of a comparison. If it is assumed, the optimiser drops the code that found `exact`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn assume_comparison(self, assumption: Assumption, guesses: [Guess; 2], exact: bool) -> bool {
        let (Assumption::Holds(holds), Some(_)) = (assumption, self.0.edge(assumption, guesses)) else { return exact };
        debug_assert!(holds == exact, "{WRONG_PROOF}");
        holds
    }
}
