//! The values of a graph's nodes in one launch.

use super::affine::Affine;
use super::graph::{AxisBound, Graph, Node, NodeId, Source};
use super::operations::{binary, cast, compare, given};
use crate::axes::{MAX_RANK, Positions};
use crate::types::Primitive;
use std::ops::{Range, RangeInclusive};

/// What a launch puts into the graph.
pub struct Inputs<'a> {
    pub range: Positions<'a>,
    /// What [`Graph::write_captures`] wrote.
    pub captured: &'a [u64],
    /// Takes a view and an axis.
    pub axis_bound: &'a dyn Fn(usize, usize, AxisBound) -> i128,
    /// The least and the greatest cell of a view whose contents have been verified.
    pub contents: &'a dyn Fn(usize) -> RangeInclusive<i128>,
}

/// A node's values in one launch, and for a counter whether it takes each of them in every iteration.
pub type Evaluated = (Affine, bool);

/// The coordinate of `position` in a subview from `start` to `last`. The position has passed its check.
fn in_subview(position: Affine, [start, last]: [Affine; 2], variable: usize) -> Option<Affine> {
    let spare = last.plus(-1, &start)?;
    let is_small = position.modulus() == 1 << 64 && -(1 << 62) < position.min && position.max < 1 << 62;
    let follows_the_loop = position.terms().iter().any(|term| term.is_axis());
    if is_small && (follows_the_loop || spare.plus(-1, &position)?.min >= 0) {
        return start.plus(1, &position.within(0..=spare.max).in_type(Primitive::U64, false));
    }
    Some(start.counting_to(last, variable, Primitive::U64).0)
}

impl Graph {
    /// Replaces `values` by those of every node.
    pub fn evaluate(&self, inputs: &Inputs<'_>, values: &mut Vec<Evaluated>) {
        values.clear();
        for (id, (node, primitive)) in self.nodes.iter().enumerate() {
            let value = self.evaluate_node(id, node, *primitive, inputs, values);
            values.push(value.unwrap_or((Affine::any(*primitive), false)));
        }
    }

    fn evaluate_node(
        &self,
        id: NodeId,
        node: &Node,
        primitive: Primitive,
        inputs: &Inputs<'_>,
        earlier: &[Evaluated],
    ) -> Option<Evaluated> {
        let value = |operand: NodeId| earlier[operand].0;
        let exact = |operand: NodeId| value(operand).exact_or_any(self.primitive(operand));
        let is_never = |operands: &[NodeId]| operands.iter().any(|&operand| value(operand).is_never());
        let affine = match *node {
            Node::Word(_, _, a) | Node::Cast(a) | Node::Checked(a, _) | Node::Given(a, _) if is_never(&[a]) => {
                Affine::NEVER
            }
            Node::Counter { start: a, end: b, .. } | Node::Binary(_, a, b, _) | Node::Compare(_, a, b)
                if is_never(&[a, b]) =>
            {
                Affine::NEVER
            }
            Node::Within([a, b, c]) | Node::InSubview { position: a, start: b, end: c, .. } if is_never(&[a, b, c]) => {
                Affine::NEVER
            }
            Node::Unknown => return None,
            Node::Literal(value) => Affine::constant(value),
            Node::Index(axis) => {
                let Positions { start, shape, origin, steps } = inputs.range;
                let position = Affine::variable(axis, start[axis], shape[axis] as i128);
                Affine::constant(origin[axis]).plus(steps[axis] as i128, &position)?
            }
            Node::Axis(view, axis, bound) => Affine::constant((inputs.axis_bound)(view, axis, bound)),
            Node::Load { view, .. } => {
                let (least, greatest) = (inputs.contents)(view).into_inner();
                Affine::variable(MAX_RANK + id, least, greatest - least + 1)
            }
            Node::Pushed { .. } => Affine::variable(MAX_RANK + id, 0, 1 << 56),
            Node::Compare(comparison, a, b) => compare(comparison, exact(a), exact(b))?,
            Node::Given(_, condition) if !value(condition).may_hold() => Affine::NEVER,
            Node::Given(operand, condition) => {
                let Node::Compare(comparison, a, b) = *self.node(condition) else { unreachable!("conditions compare") };
                given(value(operand), comparison, exact(a), exact(b)).in_type(primitive, false)
            }
            // A negative index is never proven, since its type may be unsigned.
            Node::Within([position, start, end]) => {
                let (position, start, end) = (value(position), exact(start), exact(end));
                let is_proven = position.is_exact()
                    && position.min >= 0
                    && position.plus(-1, &start)?.min >= 0
                    && end.plus(-1, &position)?.min > 0;
                Affine::between(is_proven.into(), 1)
            }
            Node::BothPass(a, b) => Affine::between((value(a).always_holds() && value(b).always_holds()).into(), 1),
            Node::InSubview { position, start, end, .. } => {
                let bounds = [exact(start), exact(end).plus(-1, &Affine::constant(1))?];
                in_subview(value(position), bounds, MAX_RANK + id)?
            }
            Node::Word(ref source, ref words, position) => {
                let position = exact(position).within(words.start as i128..=words.end as i128 - 1);
                let words = self.words_of(source, words, inputs.captured);
                positions(&position)
                    .map(|at| primitive.integer_from(words(at)))
                    .fold(Affine::NEVER, |all, item| all.or(Affine::constant(item)))
            }
            Node::Counter { start, end, is_inclusive, skips, .. } => {
                let last = value(end).plus(-i128::from(!is_inclusive), &Affine::constant(1))?;
                let (counter, is_rigid) = value(start).counting_to(last, MAX_RANK + id, primitive);
                return Some((counter, is_rigid && !skips));
            }
            Node::Binary(operator, a, b, wraps) => {
                binary(operator, [value(a), value(b)], [a, b].map(|operand| self.primitive(operand)), wraps)?
            }
            Node::Cast(operand) => cast(value(operand), self.primitive(operand), primitive)?,
            Node::Checked(position, len) => {
                let position = exact(position).within(0..=len as i128 - 1);
                if position.is_linear() { position } else { position.without_terms() }
            }
            Node::Choice(position, ref items) => match exact(position).within(0..=items.len() as i128 - 1) {
                position if let Some(at) = position.single() => value(items[at as usize]),
                position => positions(&position).map(|at| exact(items[at])).fold(Affine::NEVER, Affine::or),
            },
        };
        Some((affine, false))
    }

    /// Looks up one of `wanted` by its position in the whole value.
    fn words_of<'a>(
        &self,
        source: &'a Source,
        wanted: &Range<usize>,
        captured: &'a [u64],
    ) -> impl Fn(usize) -> u64 + use<'a> {
        let (words, first) = match source {
            Source::Constant(words) => (&words[wanted.start..], wanted.start),
            Source::Capture(capture) => {
                let (before, rest) = self.captures.split_at(self.captures.partition_point(|(it, _)| it < capture));
                let start = before.iter().map(|(_, words)| words.len()).sum::<usize>();
                (&captured[start + rest[0].1.partition_point(|&word| word < wanted.start)..], wanted.start)
            }
        };
        move |position| words[position - first]
    }
}

/// The values of a position in an array, or some more.
fn positions(position: &Affine) -> impl Iterator<Item = usize> {
    let mut step = i128::from(!position.is_linear());
    for term in position.terms() {
        step = super::conflicts::gcd(step, term.factor.into());
    }
    let (step, offset) = (step.max(1), position.offset.0);
    let first = position.min + (offset - position.min).rem_euclid(step);
    (first..=position.max).step_by(step as usize).map(|at| at as usize)
}
