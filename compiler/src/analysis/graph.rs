//! The numbers that a body's indices are computed from, as a graph in which equal expressions are one node.

use super::operations::{Comparison, Operator};
use crate::axes::MAX_RANK;
use crate::types::Primitive;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

/// A node's place in its graph. Its operands come before it.
pub type NodeId = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Node {
    /// Any value of its type.
    Unknown,
    /// A float's is its bits.
    Literal(i128),
    /// The loop's variable on this axis.
    Index(usize),
    /// A number that describes one axis of one view.
    Axis(usize, usize, AxisBound),
    /// One of these words of an encoded value, by its position in the whole value.
    Word(Source, Range<usize>, NodeId),
    /// The variable of an inner loop. The number tells apart loops with equal bounds.
    Counter {
        number: usize,
        start: NodeId,
        end: NodeId,
        is_inclusive: bool,
        skips: bool,
    },
    /// The flag is set for a `wrapping_` method.
    Binary(Operator, NodeId, NodeId, bool),
    Cast(NodeId),
    /// A position that has been checked against the length of an array.
    Checked(NodeId, usize),
    /// The item at a position.
    Choice(NodeId, Box<[NodeId]>),
    Compare(Comparison, NodeId, NodeId),
    /// A value, at a point where a comparison is known to hold.
    Given(NodeId, NodeId),
    /// Whether a position lies between a start and an end.
    Within([NodeId; 3]),
    /// Whether each of two checks passes wherever it is made. Unlike with `&&`, the second is made where the first is not.
    BothPass(NodeId, NodeId),
    /// The coordinate of a position in a subview that covers `start..end`.
    InSubview {
        number: usize,
        position: NodeId,
        start: NodeId,
        end: NodeId,
    },
    /// A cell of a view whose contents have been verified.
    Load {
        number: usize,
        view: usize,
        position: NodeId,
    },
    /// The slot that a push returns, and the view that counts the pushes.
    Pushed {
        number: usize,
        view: usize,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AxisBound {
    /// The first index that this process holds, and the one past its last.
    Start,
    End,
    /// What `shape` gives.
    Length,
}

/// A value in the words of `Capture::encode`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Source {
    Capture(usize),
    Constant(Arc<[u64]>),
}

impl Node {
    fn operands(&mut self) -> Vec<&mut NodeId> {
        match self {
            Self::Unknown | Self::Literal(_) | Self::Index(_) | Self::Axis(..) | Self::Pushed { .. } => Vec::new(),
            Self::Word(_, _, a) | Self::Cast(a) | Self::Checked(a, _) | Self::Load { position: a, .. } => vec![a],
            Self::Counter { start: a, end: b, .. } | Self::Binary(_, a, b, _) => vec![a, b],
            Self::Compare(_, a, b) | Self::Given(a, b) | Self::BothPass(a, b) => vec![a, b],
            Self::Within([a, b, c]) | Self::InSubview { position: a, start: b, end: c, .. } => vec![a, b, c],
            Self::Choice(position, items) => std::iter::once(position).chain(items).collect(),
        }
    }
}

/// How a body's indices follow from the loop's index, its captures and its views' shapes.
#[derive(Default)]
pub struct Graph {
    pub(super) nodes: Vec<(Node, Primitive)>,
    /// What each node depends on. This and `known` are empty once the graph is finished.
    dependences: Vec<Dependences>,
    known: HashMap<(Node, Primitive), NodeId>,
    /// Each capture that the nodes read, and the positions of those words in it.
    pub(super) captures: Vec<(usize, Vec<usize>)>,
}

/// A bit for each axis of the loop, one for unknown values, and the rest shared among the other variables.
type Dependences = u64;

const UNKNOWN: Dependences = 1 << MAX_RANK;

impl Graph {
    pub(super) fn add(&mut self, node: Node, primitive: Primitive) -> NodeId {
        *self.known.entry((node, primitive)).or_insert_with_key(|key| {
            let own = match key.0 {
                Node::Unknown => UNKNOWN,
                Node::Index(axis) => 1 << axis,
                Node::Counter { .. } | Node::InSubview { .. } | Node::Load { .. } | Node::Pushed { .. } => {
                    UNKNOWN << (1 + self.nodes.len() % (63 - MAX_RANK))
                }
                _ => 0,
            };
            let inherited = match key.0 {
                Node::Given(value, _) => self.dependences[value],
                _ => key.0.clone().operands().into_iter().fold(0, |all, operand| all | self.dependences[*operand]),
            };
            self.dependences.push(own | inherited);
            self.nodes.push(key.clone());
            self.nodes.len() - 1
        })
    }

    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn node(&self, node: NodeId) -> &Node {
        &self.nodes[node].0
    }

    /// Whether it has the same value in all iterations.
    pub(super) fn is_uniform(&self, node: NodeId) -> bool {
        self.dependences[node] == 0
    }

    /// Whether two nodes may depend on the same variable.
    pub(super) fn are_related(&self, a: NodeId, b: NodeId) -> bool {
        self.dependences[a] & self.dependences[b] & !UNKNOWN != 0
    }

    /// The `number` of a new variable. All unknown values are one node, so two that rest on one need not be equal.
    pub(super) fn number_for(&self, operands: &[NodeId]) -> usize {
        if operands.iter().any(|&operand| self.dependences[operand] & UNKNOWN != 0) { self.len() } else { 0 }
    }

    pub(super) fn primitive(&self, node: NodeId) -> Primitive {
        self.nodes[node].1
    }

    pub(super) fn literal(&self, node: NodeId) -> Option<i128> {
        if let Node::Literal(value) = self.nodes[node].0 { Some(value) } else { None }
    }

    pub(super) fn needed_by(&mut self, roots: impl IntoIterator<Item = NodeId>) -> BTreeSet<NodeId> {
        let mut needed = BTreeSet::new();
        needed.extend(roots);
        for node in (0..self.nodes.len()).rev() {
            if needed.contains(&node) {
                needed.extend(self.nodes[node].0.operands().into_iter().map(|operand| *operand));
            }
        }
        needed
    }

    /// The two sides of a comparison.
    pub fn sides(&self, node: NodeId) -> Option<[NodeId; 2]> {
        if let Node::Compare(_, a, b) = *self.node(node) { Some([a, b]) } else { None }
    }

    /// Whether a loop's bounds are cells of a verified view.
    pub fn rests_on_data(&self, node: NodeId) -> bool {
        match *self.node(node) {
            Node::Counter { start, end, .. } => self.rests_on_data(start) || self.rests_on_data(end),
            Node::Cast(operand) | Node::Given(operand, _) => self.rests_on_data(operand),
            ref node => matches!(node, Node::Load { .. }),
        }
    }

    /// Finishes the graph: drops the nodes that `roots` do not need, and renumbers the rest.
    pub(super) fn keep_only(&mut self, roots: Vec<&mut NodeId>) {
        let needed = Vec::from_iter(self.needed_by(roots.iter().map(|root| **root)));
        let renumber = |node: &mut NodeId| *node = needed.partition_point(|kept| kept < node);
        *self = Self { nodes: needed.iter().map(|&node| self.nodes[node].clone()).collect(), ..Self::default() };
        self.nodes.iter_mut().flat_map(|(node, _)| node.operands()).chain(roots).for_each(renumber);

        let mut captures = Vec::<BTreeSet<usize>>::new();
        for (node, _) in &self.nodes {
            if let Node::Word(Source::Capture(capture), words, _) = node {
                captures.resize(captures.len().max(capture + 1), BTreeSet::new());
                captures[*capture].extend(words.clone());
            }
        }
        self.captures =
            captures.into_iter().map(Vec::from_iter).enumerate().filter(|(_, words)| !words.is_empty()).collect();
    }

    /// Appends the words of the captures that indices depend on, and no others. `encode` appends all of one capture's.
    #[inline]
    pub fn write_captures(&self, encode: impl Fn(usize, &mut Vec<u64>), words: &mut Vec<u64>) {
        for (capture, wanted) in &self.captures {
            let start = words.len();
            encode(*capture, words);
            wanted.iter().enumerate().for_each(|(kept, position)| words[start + kept] = words[start + position]);
            words.truncate(start + wanted.len());
        }
    }
}
