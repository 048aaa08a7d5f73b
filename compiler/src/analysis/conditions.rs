//! The comparisons that are known to hold at each point of the walk, such as `i > 0` inside `if i > 0`.

use super::graph::{Node, NodeId};
use super::operations::Comparison;
use super::value::Value;
use super::walk::Walker;
use crate::tree::ir::{Expr, Pattern};
use crate::types::Primitive;

/// Each condition adds a node to every index under it.
const MOST_CONDITIONS: usize = 16;

impl Walker<'_> {
    pub(super) fn truth(&mut self, holds: bool) -> NodeId {
        self.graph.add(Node::Literal(holds.into()), Primitive::Bool)
    }

    pub(super) fn compare(&mut self, comparison: Comparison, a: NodeId, b: NodeId) -> NodeId {
        let [a, b] = [a, b].map(|operand| self.given(operand));
        self.graph.add(Node::Compare(comparison, a, b), Primitive::Bool)
    }

    /// `&&`. The second condition is evaluated only if the first holds.
    pub(super) fn both(&mut self, first: NodeId, second: NodeId) -> NodeId {
        let choices = [self.truth(false), second];
        self.graph.add(Node::Choice(first, choices.into()), Primitive::Bool)
    }

    pub(super) fn negation(&mut self, condition: NodeId) -> NodeId {
        let choices = [self.truth(true), self.truth(false)];
        self.graph.add(Node::Choice(condition, choices.into()), Primitive::Bool)
    }

    /// Notes that the code from here on runs only if `condition` has this value.
    pub(super) fn suppose(&mut self, condition: NodeId, holds: bool) {
        let comparison = match *self.graph.node(condition) {
            Node::Unknown => return,
            Node::Compare(..) if holds => return self.conditions.push(condition),
            Node::Compare(Comparison::Less, a, b) => Node::Compare(Comparison::AtMost, b, a),
            Node::Compare(Comparison::AtMost, a, b) => Node::Compare(Comparison::Less, b, a),
            Node::Compare(Comparison::Equal, a, b) => Node::Compare(Comparison::Unequal, a, b),
            Node::Compare(Comparison::Unequal, a, b) => Node::Compare(Comparison::Equal, a, b),
            Node::Literal(value) if value == i128::from(holds) => return,
            // `&&`, `||` and `!` are choices in which one side may be ruled out.
            Node::Choice(first, ref sides)
                if let [a, b] = sides[..]
                    && self.graph.primitive(first) == Primitive::Bool
                    && let Some(side) =
                        [b, a].iter().position(|&it| self.graph.literal(it) == Some((!holds).into())) =>
            {
                self.suppose(first, side == 1);
                return self.suppose([a, b][side], holds);
            }
            _ => Node::Compare(Comparison::Equal, condition, self.truth(holds)),
        };
        self.conditions.push(self.graph.add(comparison, Primitive::Bool));
    }

    /// A value as the conditions that share a variable with it bound it.
    pub(super) fn given(&mut self, value: NodeId) -> NodeId {
        let related = self.conditions.iter().filter(|&&condition| self.graph.are_related(condition, value));
        let related = Vec::from_iter(related.copied());
        self.under(value, &related)
    }

    pub(super) fn under(&mut self, value: NodeId, conditions: &[NodeId]) -> NodeId {
        let primitive = self.graph.primitive(value);
        let innermost = conditions.iter().rev().take(if primitive.is_float() { 0 } else { MOST_CONDITIONS });
        innermost.rev().fold(value, |value, &condition| self.graph.add(Node::Given(value, condition), primitive))
    }

    /// A value that leaves the code in which the conditions from number `first` on hold.
    pub(super) fn leaving(&mut self, value: &Value, first: usize) -> Value {
        match value {
            _ if first >= self.conditions.len() => value.clone(),
            Value::Number(node) => {
                let conditions = self.conditions[first..].to_vec();
                Value::Number(self.under(*node, &conditions))
            }
            Value::Parts(record, parts) => {
                Value::Parts(record.clone(), parts.iter().map(|part| self.leaving(part, first)).collect())
            }
            _ => value.clone(),
        }
    }

    /// Whether a pattern matches, if it tests only one number or variant.
    pub(super) fn matches(&mut self, pattern: &'static Pattern, subject: &Value) -> NodeId {
        let wanted = match (pattern, subject) {
            (Pattern::Any | Pattern::Bind(_, Pattern::Any), _) => return self.truth(true),
            (Pattern::Constant(Expr::Number(text, _)), Value::Number(node)) => {
                self.number(text, Some(self.graph.primitive(*node))).node()
            }
            (Pattern::Constant(constant), Value::Number(_)) => self.value(constant).node(),
            (Pattern::Fields(name, []), Value::Variant(record, _)) => self.variant(record, name).node(),
            _ => None,
        };
        match wanted.zip(subject.node()).filter(|(wanted, _)| !self.graph.primitive(*wanted).is_float()) {
            Some((wanted, subject)) => self.compare(Comparison::Equal, subject, wanted),
            None => self.graph.add(Node::Unknown, Primitive::Bool),
        }
    }
}
