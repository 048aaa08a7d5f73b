//! Which cells a body can touch, worked out from its typed tree. Pure logic: no memory is touched here.
//!
//! It has two stages. Once for each body, [`Analysis::of`] follows every index back to the integers that it is computed
//! from. For each launch that is unlike the last few, [`Graph::evaluate`] puts in the range and the captures.
//! `design/analysis.md` explains both.

mod affine;
mod calls;
mod conditions;
mod conflicts;
mod control;
mod coordinate_range;
mod evaluate;
mod graph;
mod operations;
mod operators;
mod owners;
mod places;
mod trust;
mod value;
mod views;
mod walk;

pub use affine::Affine;
pub use conflicts::{Congruence, may_conflict};
pub use coordinate_range::{CoordinateRange, LinearIndex};
pub use evaluate::{Evaluated, Inputs};
pub use graph::{AxisBound, Graph, NodeId};
pub use trust::Trust;

use crate::codegen::facts::CallContext;
use crate::tree::function::Function;
use crate::types::{Primitive, Type};
use smallvec::SmallVec;
use std::rc::Rc;

/// What a loop of unknown length adds to a body's weight: enough that each iteration may deserve a thread.
const HEAVY: usize = 1 << 15;

/// Each takes room among a kernel's arguments.
const MOST_DIVISORS: usize = 16;

/// What holds for every launch of one body.
#[derive(Default)]
pub struct Analysis {
    pub graph: Graph,
    pub accesses: Vec<Access>,
    /// The type of each declared view's cells.
    pub cell_types: Vec<Type>,
    /// Conditions that must all hold in the iterations that run a fast copy on the host.
    pub assumptions: Vec<NodeId>,
    /// More, for the copy that leaves out wraps, clamps and guards.
    pub edge_assumptions: Vec<NodeId>,
    /// What a GPU's kernel could be simpler for knowing, and the operations that ask it.
    pub questions: Vec<Question>,
    pub context: CallContext,
    /// The divisors among those that are not constants, but are the same in every iteration.
    pub divisors: Vec<NodeId>,
    /// The `atomic` views and the types of their cells, if all that the body does to any is `+=` and `-=` on numbers.
    pub sums: Vec<(usize, Primitive)>,
    pub inner_loops: Vec<InnerLoop>,
    /// A rough count of the operations in one iteration.
    pub weight: usize,
    /// Whether it divides anything but indices, which takes far longer than its weight says.
    pub divides: bool,
    pub prints: bool,
    /// Why no back end may run the body, if only its types show that.
    pub refusal: Option<String>,
}

/// All the places, in a body and its helpers, that index one view with the same values.
pub struct Access {
    pub view: usize,
    pub coordinates: SmallVec<[NodeId; 3]>,
    pub writes: bool,
    /// Whether every iteration assigns the whole cell, and does not read it first, provided that the loops of
    /// `counters` take every step of a range that is not empty.
    pub assigns: bool,
    /// Whether each of those places is a `+=` or `-=` under `atomic`, which adds number by number.
    pub only_accumulates: bool,
    pub counters: SmallVec<[NodeId; 2]>,
    /// Comparisons that hold at all those places. They are kept only where a proof of ownership could need them.
    pub conditions: SmallVec<[NodeId; 2]>,
}

pub enum Question {
    /// Whether each coordinate of an index or a subview is in bounds. An index of a whole view also has its access.
    InBounds(SmallVec<[NodeId; 3]>, Option<usize>),
    /// The result of a comparison, which the second node rests on.
    Holds(NodeId, NodeId),
    /// The nodes are the dividend, the divisor and the result.
    Division { nodes: [NodeId; 3], is_remainder: bool },
    /// Whether a `for` can count in 32 bits. The nodes are its start, its end and its counter.
    SmallBounds([NodeId; 3]),
}

/// A `team_for!`, `team_reduce!` or `team_scan!`.
pub struct InnerLoop {
    pub counters: SmallVec<[NodeId; 2]>,
    /// Whether it stands inside another.
    pub is_nested: bool,
    pub has_nested: bool,
}

/// A loop as the analysis needs it.
pub struct Subject {
    pub body: Rc<Function>,
    /// The declared views. Scratch arrays are numbered after them.
    pub views: Vec<SubjectView>,
    /// The number of the first capture that is a copied field of a struct of views.
    pub first_copied_field: usize,
    /// Whether the launch assigns each iteration's own cell of the first view, after the body.
    pub is_scan: bool,
    pub has_teams: bool,
    /// Whether float arithmetic gives the same bits on every back end.
    pub has_exact_floats: bool,
}

pub struct SubjectView {
    pub kind: ViewKind,
    /// Whether the body's indices are those of a larger view.
    pub is_subdomain: bool,
    pub contents: Option<Contents>,
}

/// Which of `View`, `ViewMut` and `AtomicView` a value is.
#[derive(Clone, Copy, PartialEq)]
pub enum ViewKind {
    Read,
    Write,
    Atomic,
}

/// What has been verified of the integers in a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Contents {
    /// None is less than the one before it.
    Ascending,
    /// No two are equal.
    Distinct,
}

impl Analysis {
    pub fn of(subject: &Subject) -> Self {
        let mut analysis = walk::Walker::analyse(subject);
        analysis.drop_needless_conditions();
        analysis.drop_needless_nodes();
        analysis
    }

    /// Whether the body touches a view, and if so whether it writes it.
    #[inline]
    pub fn writes(&self, view: usize) -> Option<bool> {
        self.accesses.iter().filter(|access| access.view == view).map(|access| access.writes).max()
    }

    /// Each capture that a node needs is part of a plan's key, so a needless one would make launches miss the cache.
    fn drop_needless_conditions(&mut self) {
        for number in 0..self.accesses.len() {
            let view = self.accesses[number].view;
            let is_alone = self.accesses.iter().filter(|access| access.view == view).count() == 1;
            if is_alone || self.writes(view) != Some(true) {
                self.accesses[number].conditions.clear();
            }
        }
    }

    /// A question about a number that no index depends on is left unanswered, for the same reason.
    fn drop_needless_nodes(&mut self) {
        let Self { graph, accesses, assumptions, edge_assumptions, questions, inner_loops, divisors, .. } = self;
        let mut roots = Vec::from_iter(
            assumptions
                .iter_mut()
                .chain(edge_assumptions)
                .chain(inner_loops.iter_mut().flat_map(|it| &mut it.counters)),
        );
        for Access { coordinates, counters, conditions, .. } in accesses {
            roots.extend(coordinates.iter_mut().chain(counters).chain(conditions));
        }
        let (checks, others): (Vec<_>, Vec<_>) =
            questions.iter_mut().partition(|it| matches!(it, Question::InBounds(..)));
        roots.extend(checks.into_iter().flat_map(Question::nodes));
        let needed = graph.needed_by(roots.iter().map(|root| **root));
        for question in others {
            if !question.nodes().last().is_some_and(|subject| needed.contains(subject)) {
                *question = Question::InBounds(SmallVec::new(), None);
            }
            if let Question::Division { nodes: [_, divisor, _], .. } = *question
                && graph.is_uniform(divisor)
                && graph.literal(divisor).is_none()
                && !divisors.contains(&divisor)
                && divisors.len() < MOST_DIVISORS
            {
                divisors.push(divisor);
            }
            roots.extend(question.nodes());
        }
        roots.extend(divisors);
        graph.keep_only(roots);
    }
}

impl Question {
    /// The last is the value that the question is about.
    fn nodes(&mut self) -> Vec<&mut NodeId> {
        match self {
            Self::InBounds(checks, _) => checks.iter_mut().collect(),
            Self::Holds(comparison, result) => vec![comparison, result],
            Self::Division { nodes, .. } | Self::SmallBounds(nodes) => nodes.iter_mut().collect(),
        }
    }
}
