//! What a launch has proven of single operations in a body and its helpers, so that their C++ can be simpler.
//!
//! The analysis asks a numbered question of each such operation, once for each chain of calls that reaches it. A launch
//! answers them all, and the answers are part of the kernel's [`Variant`](super::Variant).

use crate::order::sorted_by;
use crate::tree::ir::{Slot, Target};
use std::collections::HashMap;

/// An operation, among those of its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SiteId {
    /// An operator or a call.
    Operation(Slot),
    /// An item or a call of a closure, and which of a `map`'s calls it is.
    Numbered(usize, usize),
    Loop(Target),
}

/// What a launch has proven of one operation in a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Answer {
    Unknown,
    /// For an index or a subview: a bit for each axis whose check cannot fail.
    InBounds(u8),
    /// Iteration `n` of a flat mapping touches the view's cell `n` in memory.
    Linear,
    /// A comparison always has this result. For `min`, `max` and their kin, it is whether the receiver is left as it is.
    Holds(bool),
    /// A remainder's operands fit an `i32` with room to spare, and their quotient lies between these.
    Quotient(i8, i8),
    /// A division's operands fit 31 bits, and the kernel's reciprocal of this number is the divisor's.
    Reciprocal(u8),
    /// A loop's bounds fit an `i32`.
    SmallBounds,
}

impl Answer {
    /// Whether it lets a kernel leave out a wrap, a clamp or a guard.
    pub fn removes_an_edge(self) -> bool {
        matches!(self, Self::Holds(_)) || matches!(self, Self::Quotient(least, most) if least == most)
    }
}

/// One call of a function, or of a closure.
#[derive(Default)]
pub struct CallContext {
    /// The number of the question about each operation.
    pub questions: HashMap<SiteId, usize>,
    pub calls: HashMap<SiteId, CallContext>,
    /// Whether it changes a view or loads atomically, so that only one thread of a team may run it.
    pub has_effects: bool,
}

/// A [`CallContext`] with its answers. Calls with equal facts share one C++ function.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Facts {
    /// Both lists are in the order of their sites.
    answers: Vec<(SiteId, Answer)>,
    calls: Vec<(SiteId, Facts)>,
    pub(super) has_effects: bool,
}

static NO_FACTS: Facts = Facts { answers: Vec::new(), calls: Vec::new(), has_effects: false };

fn in_order<T: Clone>(entries: Vec<(SiteId, T)>) -> Vec<(SiteId, T)> {
    sorted_by(&entries, |a, b| a.0.cmp(&b.0)).cloned().collect()
}

fn find<T>(entries: &[(SiteId, T)], site: SiteId) -> Option<&T> {
    entries.binary_search_by_key(&site, |entry| entry.0).ok().map(|at| &entries[at].1)
}

impl Facts {
    pub(super) fn none() -> &'static Self {
        &NO_FACTS
    }

    /// A question past the end of `answers` has none.
    pub(super) fn of(context: &CallContext, answers: &[Answer]) -> Self {
        let known = context.questions.iter().filter_map(|(&site, &question)| Some((site, *answers.get(question)?)));
        let calls = context.calls.iter().map(|(&site, callee)| (site, Self::of(callee, answers)));
        Self {
            answers: in_order(known.filter(|(_, answer)| *answer != Answer::Unknown).collect()),
            calls: in_order(calls.filter(|(_, facts)| *facts != NO_FACTS).collect()),
            has_effects: context.has_effects,
        }
    }

    pub(super) fn answer(&self, site: SiteId) -> Answer {
        find(&self.answers, site).copied().unwrap_or(Answer::Unknown)
    }

    pub(super) fn of_call(&self, site: SiteId) -> &Self {
        find(&self.calls, site).unwrap_or(&NO_FACTS)
    }
}
