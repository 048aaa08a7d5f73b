//! Operators in the walk, and the proofs that the host's assumptions about them need.

use super::Question;
use super::graph::{Node, NodeId};
use super::operations::{Comparison, Operator};
use super::places::Use;
use super::value::Value;
use super::walk::Walker;
use crate::codegen::facts::SiteId;
use crate::tree::function::Operation;
use crate::tree::ir::{Assumption, Binary, Expr, Slot, Unary};
use crate::types::Primitive;

/// An assumption that the host's fast copy makes, and whether it is the right operand that follows the loop's index.
pub(super) type Assumed = Option<(Assumption, bool)>;

impl Walker<'_> {
    pub(super) fn cast(&mut self, operand: &Value, target: Option<Primitive>) -> Value {
        match operand.node().zip(target) {
            Some((node, target)) if self.graph.primitive(node) == target => Value::Number(node),
            Some((node, target)) => self.scalar(Node::Cast(node), target),
            None => Value::Unknown,
        }
    }

    pub(super) fn unary(&mut self, operator: Unary, operand: &'static Expr, slot: Option<Slot>) -> Value {
        match (self.value(operand), slot.map(|slot| (slot, self.frame.function.operations[slot]("")))) {
            (operand, Some((slot, Operation::Call(id, describe)))) => {
                self.invoke(SiteId::Operation(slot), (id, describe), &[operand], None)
            }
            (Value::Number(node), _) if operator == Unary::Neg => {
                let primitive = self.graph.primitive(node);
                let zero = self.number(if primitive.is_float() { "-0" } else { "0" }, Some(primitive));
                self.arithmetic(Operator::Sub, &[zero, Value::Number(node)], false)
            }
            (Value::Number(node), _) if self.graph.primitive(node) == Primitive::Bool => {
                Value::Number(self.negation(node))
            }
            _ => Value::Unknown,
        }
    }

    pub(super) fn binary(
        &mut self,
        operator: Binary,
        operands: [&'static Expr; 2],
        slot: Slot,
        assumed: Assumed,
    ) -> Value {
        let (operands, site) = (self.values(operands), SiteId::Operation(slot));
        self.found.weight += 1;
        let result = match self.frame.function.operations[slot](operator.method()) {
            Operation::Call(id, describe) => {
                let result = self.invoke(site, (id, describe), &operands, None);
                // The callee may be `eq` for `!=`, or `partial_cmp`.
                if operator.compares() { Value::Unknown } else { result }
            }
            Operation::Table(pairs) if let Value::Variant(record, _) = &operands[0] => {
                let same = (0..record.variants.len()).map(|variant| (variant, variant));
                if pairs.into_iter().eq(same) {
                    self.primitive_operator(Binary::Eq, site, &operands)
                } else {
                    Value::Unknown
                }
            }
            Operation::Builtin => self.primitive_operator(operator, site, &operands),
            Operation::Missing(reason) => {
                self.refuse(&reason);
                Value::Unknown
            }
            _ => Value::Unknown,
        };
        self.require(assumed, &operands, &result);
        result
    }

    pub(super) fn compound(&mut self, operator: Binary, place: &'static Expr, value: &'static Expr, slot: Slot) {
        let site = SiteId::Operation(slot);
        if let Operation::Call(id, describe) = self.frame.function.operations[slot](operator.method()) {
            // One thread of a team carries out the whole assignment.
            let is_team_code = std::mem::take(&mut self.is_team_code);
            let arguments = [self.lend(place), self.value(value)];
            self.invoke(site, (id, describe), &arguments, None);
            self.is_team_code = is_team_code;
        } else {
            let (value, place) = (self.value(value), self.place(place, Use::Modify));
            let new = self.primitive_operator(operator, site, &[place.value.clone(), value]);
            self.store(&place, &new);
        }
    }

    fn primitive_operator(&mut self, operator: Binary, site: SiteId, operands: &[Value]) -> Value {
        let known = match operator {
            Binary::Add => Operator::Add,
            Binary::Sub => Operator::Sub,
            Binary::Mul => Operator::Mul,
            Binary::Div => return self.divide(Operator::Div, site, operands),
            Binary::Rem => return self.divide(Operator::Rem, site, operands),
            Binary::BitAnd => Operator::BitAnd,
            Binary::BitOr => Operator::BitOr,
            Binary::BitXor => Operator::BitXor,
            // The type of the result is the left operand's alone.
            Binary::Shl | Binary::Shr if operands[0].node().is_none() => return Value::Unknown,
            Binary::Shl => Operator::Shl,
            Binary::Shr => Operator::Shr,
            _ => return self.comparison(operator, site, operands),
        };
        self.arithmetic(known, operands, false)
    }

    fn comparison(&mut self, operator: Binary, site: SiteId, operands: &[Value]) -> Value {
        let Some([a, b]) = self.integers(operands) else { return Value::Unknown };
        let holds = match operator {
            Binary::Lt => self.compare(Comparison::Less, a, b),
            Binary::Le => self.compare(Comparison::AtMost, a, b),
            Binary::Gt => self.compare(Comparison::Less, b, a),
            Binary::Ge => self.compare(Comparison::AtMost, b, a),
            Binary::Eq => self.compare(Comparison::Equal, a, b),
            _ => self.compare(Comparison::Unequal, a, b),
        };
        self.ask_if_moving(site, Question::Holds(holds, holds), &[holds]);
        Value::Number(holds)
    }

    /// The nodes of two values, unless they are unknown or floats.
    fn integers(&self, operands: &[Value]) -> Option<[NodeId; 2]> {
        Some([operands.first()?.node()?, operands.get(1)?.node()?])
            .filter(|[a, _]| !self.graph.primitive(*a).is_float())
    }

    /// An answer about uniform values would compile another kernel, to save what one instruction finds out.
    fn ask_if_moving(&mut self, site: SiteId, question: Question, about: &[NodeId]) {
        if !about.iter().all(|&node| self.graph.is_uniform(node)) {
            self.ask(site, question);
        }
    }

    /// An operation of the standard library's on two numbers of one type.
    pub(super) fn arithmetic(&mut self, operator: Operator, operands: &[Value], wraps: bool) -> Value {
        let ([Value::Number(known), _] | [_, Value::Number(known)]) = operands else { return Value::Unknown };
        let primitive = self.graph.primitive(*known);
        if primitive.is_float() && !(self.subject.has_exact_floats && operands.iter().all(|it| it.node().is_some())) {
            return Value::Unknown;
        }
        let mut nodes = [0, 1].map(|side| self.node_of(&operands[side], primitive));
        // Sums and products are followed modulo the type. The others need exact operands, which a condition may give.
        if !matches!(operator, Operator::Add | Operator::Sub | Operator::Mul) {
            nodes = nodes.map(|node| self.given(node));
        }
        self.scalar(Node::Binary(operator, nodes[0], nodes[1], wraps), primitive)
    }

    /// A quotient or a remainder.
    pub(super) fn divide(&mut self, operator: Operator, site: SiteId, operands: &[Value]) -> Value {
        let result = self.arithmetic(operator, operands, false);
        self.found.divides |= self.integers(operands).is_none();
        if let Some(node) = result.node().filter(|_| self.integers(operands).is_some())
            && let Node::Binary(_, dividend, divisor, _) = *self.graph.node(node)
        {
            let (nodes, is_remainder) = ([dividend, divisor, node], operator != Operator::Div);
            self.ask_if_moving(site, Question::Division { nodes, is_remainder }, &[node]);
        }
        result
    }

    /// `min`, `max`, or for `Excess` an unsigned `saturating_sub`.
    pub(super) fn limit(&mut self, operator: Operator, site: SiteId, operands: &[Value]) -> Value {
        let result = self.arithmetic(operator, operands, false);
        if let Some(([a, b], limited)) = self.integers(operands).zip(result.node()) {
            let [low, high] = if operator == Operator::Min { [a, b] } else { [b, a] };
            let is_untouched = self.compare(Comparison::AtMost, low, high);
            self.ask_if_moving(site, Question::Holds(is_untouched, limited), &[limited]);
        }
        result
    }

    /// Adds what must hold for the host's assumption to be right.
    pub(super) fn require(&mut self, assumed: Assumed, operands: &[Value], result: &Value) {
        let Some((assumption, is_mirrored)) = assumed else { return };
        let nodes: Option<Vec<_>> = operands.iter().map(Value::node).collect();
        let Some(nodes) = nodes else { return self.distrust_edges() };
        let [moving, fixed] = if is_mirrored { [nodes[1], nodes[0]] } else { [nodes[0], nodes[1]] };
        let order = match assumption {
            Assumption::Holds(expected) => {
                let (found, expected) = (self.node_of(result, Primitive::Bool), self.truth(expected));
                vec![[found, expected], [expected, found]]
            }
            // The host makes the other assumptions only of integers.
            _ if self.graph.primitive(moving).is_float() => Vec::new(),
            Assumption::Min => vec![[moving, fixed]],
            Assumption::Max => vec![[fixed, moving]],
            Assumption::Clamp => vec![[fixed, moving], [moving, nodes[2]]],
            Assumption::SaturatingSub => vec![[self.count(0), fixed], [fixed, moving]],
            Assumption::Quotient(expected) => {
                let found = self.arithmetic(Operator::FloorDiv, operands, false);
                let (found, expected) = (self.node_of(&found, Primitive::I64), self.count(expected as usize));
                vec![[found, expected], [expected, found]]
            }
        };
        for [low, high] in order {
            let holds = self.compare(Comparison::AtMost, low, high);
            self.found.edge_assumptions.push(holds);
        }
    }

    /// Notes that the host's fast copy assumes something that the walk cannot follow.
    pub(super) fn distrust(&mut self) {
        let never = self.truth(false);
        self.found.assumptions.push(never);
    }

    /// The same, of an edge.
    pub(super) fn distrust_edges(&mut self) {
        let never = self.truth(false);
        self.found.edge_assumptions.push(never);
    }
}
