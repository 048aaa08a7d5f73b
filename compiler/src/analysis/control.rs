//! Blocks, branches and loops in the walk, and which cells are assigned on every path through them.

use super::graph::{Node, NodeId};
use super::operations::Operator;
use super::places::Use;
use super::value::Value;
use super::walk::Walker;
use super::{HEAVY, Question, ViewKind};
use crate::codegen::facts::SiteId;
use crate::tree::ir::{self, Expr, InnerLoop, Pattern, Sequence};
use crate::types::{Primitive, Type};
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// The numbers of some accesses.
pub(super) type Assigned = BTreeSet<usize>;

pub(super) fn in_both(mut a: Assigned, b: Assigned) -> Assigned {
    a.retain(|access| b.contains(access));
    a
}

/// A loop, a labelled block or a closure that is being walked.
pub(super) struct Target {
    /// The address of its node in the tree.
    pub(super) key: usize,
    /// How `break` names it.
    number: Option<ir::Target>,
    pub(super) is_inner_loop: bool,
    assigned_before: Assigned,
    /// Whether something inside jumps, so that the rest of it may not run.
    is_cut_short: bool,
}

impl Target {
    pub(super) fn of<T>(node: &'static T, number: Option<ir::Target>) -> Self {
        let key = std::ptr::from_ref(node).addr();
        Self { key, number, is_inner_loop: false, assigned_before: Assigned::new(), is_cut_short: false }
    }
}

/// How many conditions and targets there were when a function or a closure began.
#[derive(Clone, Copy, Default)]
pub(super) struct Start {
    pub(super) conditions: usize,
    pub(super) targets: usize,
}

/// A way out of a function or a closure.
pub(super) struct Exit {
    pub(super) value: Value,
    pub(super) assigned: Assigned,
}

/// What is known at the end of one branch, if the code after it can be reached from there.
struct Branch {
    value: Value,
    assigned: Assigned,
    locals: Vec<Value>,
    conditions: Vec<NodeId>,
}

impl Walker<'_> {
    pub(super) fn control(&mut self, expr: &'static Expr) -> Value {
        match *expr {
            Expr::Block(statements, has_value) => {
                let last = self.values(statements.iter().map(|(_, statement)| statement)).pop();
                return last.filter(|_| has_value).unwrap_or_default();
            }
            Expr::Declare(pattern, value, otherwise) => {
                let value = self.values(value).pop().unwrap_or_default();
                otherwise.and_then(|otherwise| self.branch(|this| this.value(otherwise)));
                self.bind(pattern, &value);
            }
            Expr::Test(pattern, value) => {
                let value = self.value(value);
                self.bind(pattern, &value);
                return Value::Number(self.matches(pattern, &value));
            }
            Expr::And(left, right) | Expr::Or(left, right) => {
                let (left, is_and) = (self.condition(left), matches!(expr, Expr::And(..)));
                let right = |this: &mut Self| Value::Number(this.condition(right));
                let settled = |this: &mut Self| Value::Number(this.truth(!is_and));
                return if is_and {
                    self.fork(left, &right, &settled, false)
                } else {
                    self.fork(left, &settled, &right, false)
                };
            }
            Expr::If(condition, then, otherwise) => {
                let condition = self.condition(condition);
                let otherwise = |this: &mut Self| this.values(otherwise).pop().unwrap_or_default();
                return self.fork(condition, &|this| this.value(then), &otherwise, true);
            }
            Expr::Match(subject, arms) => {
                let subject = self.value(subject);
                return self.arms(&subject, arms);
            }
            Expr::Labelled(target, block) => {
                self.enclosed(Target::of(expr, Some(target)), |this| {
                    let value = this.value(block);
                    this.forget(&value)
                });
            }
            Expr::Loop(target, condition, body) => {
                self.repeat(Target::of(expr, Some(target)), None, |this| {
                    condition.map(|condition| this.condition(condition)).inspect(|&holds| this.suppose(holds, true));
                    this.value(body)
                });
            }
            Expr::For(target, pattern, ref sequence, body) => {
                self.for_loop(Target::of(expr, Some(target)), pattern, sequence, body)
            }
            Expr::Inner(inner) => self.inner_loop(inner),
            Expr::Break(target, value) => {
                self.lose(value);
                self.jump(|it| it.number == Some(target));
            }
            Expr::Continue(target) => self.jump(|it| it.number == Some(target)),
            Expr::Return(value) => {
                let value = self.values(value).pop().unwrap_or_default();
                self.leave(value);
            }
            _ => unreachable!("only control flow is sent here"),
        }
        Value::Unknown
    }

    fn condition(&mut self, expr: &'static Expr) -> NodeId {
        let value = self.value(expr);
        self.node_of(&value, Primitive::Bool)
    }

    /// Walks code that may not run, and then goes back to what was known before it.
    fn branch(&mut self, inside: impl FnOnce(&mut Self) -> Value) -> Option<Branch> {
        let (assigned, locals) = (self.assigned.clone(), self.frame.locals.clone());
        let (first, was_unreachable) = (self.conditions.len(), std::mem::take(&mut self.is_unreachable));
        let value = inside(self);
        let (assigned, locals) =
            (std::mem::replace(&mut self.assigned, assigned), std::mem::replace(&mut self.frame.locals, locals));
        let conditions = self.conditions.split_off(first);
        (!std::mem::replace(&mut self.is_unreachable, was_unreachable)).then_some(Branch {
            value,
            assigned,
            locals,
            conditions,
        })
    }

    /// Walks two branches, and goes on from either. `bounds_values` says whether their values rest on the condition.
    fn fork(
        &mut self,
        condition: NodeId,
        then: &dyn Fn(&mut Self) -> Value,
        otherwise: &dyn Fn(&mut Self) -> Value,
        bounds_values: bool,
    ) -> Value {
        let (first, before, earlier) = (self.conditions.len(), self.frame.locals.clone(), self.frame.declared.len());
        let [then, otherwise] = [(then, true), (otherwise, false)].map(|(inside, holds)| {
            self.branch(|this| {
                this.suppose(condition, holds);
                let value = inside(this);
                for (local, old) in before.iter().enumerate() {
                    if !old.is(&this.frame.locals[local]) {
                        this.frame.locals[local] = this.leaving(&this.frame.locals[local].clone(), first);
                    }
                }
                if bounds_values { this.leaving(&value, first) } else { value }
            })
        });
        let declared = self.frame.declared[earlier..].to_vec();
        match (otherwise, then) {
            (Some(a), Some(b)) => {
                let mut join = |a: &Value, b: &Value| {
                    let sides = [self.with_nodes_like(a, b), self.with_nodes_like(b, a)];
                    self.choice(condition, &sides)
                };
                // A variable that was declared in a branch is out of scope, unless `let` bound it on the right of `&&`.
                let locals =
                    Vec::from_iter((0..before.len()).map(|local| match (&a.locals[local], &b.locals[local]) {
                        (_, b) if declared.contains(&local) => b.clone(),
                        (a, b) => join(a, b),
                    }));
                let value = join(&a.value, &b.value);
                (self.frame.locals, self.assigned) = (locals, in_both(a.assigned, b.assigned));
                value
            }
            (Some(only), None) | (None, Some(only)) => {
                (self.frame.locals, self.assigned) = (only.locals, only.assigned);
                self.conditions.extend(only.conditions);
                only.value
            }
            (None, None) => {
                self.is_unreachable = true;
                Value::Unknown
            }
        }
    }

    fn arms(&mut self, subject: &Value, arms: &'static [(Pattern, Option<Expr>, Expr)]) -> Value {
        let Some(((pattern, guard, value), rest)) = arms.split_first() else {
            self.is_unreachable = true;
            return Value::Unknown;
        };
        self.bind(pattern, subject);
        if rest.is_empty() {
            self.values(guard);
            return self.value(value);
        }
        let mut taken = self.matches(pattern, subject);
        if let Some(guard) = guard {
            let passes = self.fork(
                taken,
                &|this| Value::Number(this.condition(guard)),
                &|this| Value::Number(this.truth(false)),
                false,
            );
            taken = self.node_of(&passes, Primitive::Bool);
        }
        self.fork(taken, &|this| this.value(value), &|this| this.arms(subject, rest), true)
    }

    /// Walks code that a jump can leave, or that runs many times. The variables that it changes are unknown at its start
    /// and after it. Which those are is found by an earlier walk.
    pub(super) fn enclosed(&mut self, mut target: Target, inside: impl FnOnce(&mut Self) -> Value) -> Value {
        let (key, first_condition, is_unreachable) = (target.key, self.conditions.len(), self.is_unreachable);
        let changes = self.changes.get(&key).cloned().unwrap_or_default();
        changes.iter().for_each(|&(local, change)| self.undergo(local, change));
        let locals = self.frame.locals.clone();
        target.assigned_before = self.assigned.clone();
        self.frame.targets.push(target);
        let value = inside(self);
        let target = self.frame.targets.pop().expect("pushed above");
        self.conditions.truncate(first_condition);
        (self.frame.locals, self.is_unreachable) = (locals, is_unreachable);
        if target.is_cut_short {
            self.assigned = target.assigned_before;
        }
        value
    }

    /// Walks the inside of a loop. What it assigns counts only if it has `counters`, and no jump keeps it from taking all
    /// their steps.
    pub(super) fn repeat(
        &mut self,
        target: Target,
        counters: Option<&[NodeId]>,
        inside: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let (before, weight) = (self.assigned.clone(), self.found.weight);
        let ends = self.enclosed(target, |this| {
            let value = inside(this);
            this.forget(&value);
            Value::Number(this.truth(!this.is_unreachable))
        });
        let ends = ends.node().and_then(|ends| self.graph.literal(ends)) == Some(1);
        match counters.filter(|_| ends) {
            Some(counters) => (self.assigned.difference(&before))
                .for_each(|&access| self.found.accesses[access].counters.extend_from_slice(counters)),
            None => self.assigned = before,
        }
        let (once, trips) = (self.found.weight - weight, counters.and_then(|counters| self.trips(counters)));
        self.found.weight = weight + trips.map_or(once + HEAVY, |trips| once.saturating_mul(trips).min(once + HEAVY));
        Value::Unknown
    }

    /// The length of a loop whose bounds are constants. It serves only to weigh the body.
    fn trips(&self, counters: &[NodeId]) -> Option<usize> {
        let constant = |node: NodeId| self.graph.literal(node);
        let [counter] = *counters else { return None };
        let Node::Counter { start, end, is_inclusive, .. } = *self.graph.node(counter) else { return None };
        usize::try_from(constant(end)? - constant(start)? + i128::from(is_inclusive)).ok()
    }

    pub(super) fn counter(
        &mut self,
        bounds: &[Value],
        primitive: Primitive,
        is_inclusive: bool,
        skips: bool,
    ) -> NodeId {
        let [start, end] = [0, 1].map(|side| {
            let bound = self.node_of(&bounds[side], primitive);
            self.given(bound)
        });
        self.graph.add(Node::Counter { number: self.graph.len(), start, end, is_inclusive, skips }, primitive)
    }

    /// The start and the end, if it is a range. No struct can be a sequence.
    fn bounds_of(&mut self, items: &Value) -> Option<[Value; 2]> {
        items.record().is_some().then(|| [0, 1].map(|side| self.part(items, side)))
    }

    /// The number of items in an array, a view or a range.
    pub(super) fn length(&mut self, items: &Value) -> Value {
        if let Some([Value::Number(start), Value::Number(end)]) = self.bounds_of(items) {
            return self.scalar(Node::Binary(Operator::Excess, end, start, false), Primitive::U64);
        }
        match items {
            Value::Views(views) => {
                let (shape, one) = (self.shape_of(views), Value::Number(self.count(1)));
                let extents = Vec::from_iter((0..views[0].rank()).map(|axis| self.part(&shape, axis)));
                extents.into_iter().reduce(|a, b| self.arithmetic(Operator::Mul, &[a, b], false)).unwrap_or(one)
            }
            _ if items.record().is_some() => Value::Unknown,
            _ => items.len().map_or(Value::Unknown, |len| Value::Number(self.count(len))),
        }
    }

    pub(super) fn item_of_sequence(&mut self, items: &Value, position: NodeId, usage: Use) -> Value {
        match (self.bounds_of(items), items) {
            (Some([start @ Value::Number(_), _]), _) => {
                self.arithmetic(Operator::Add, &[start, Value::Number(position)], false)
            }
            (Some(_), _) => Value::Unknown,
            (_, Value::Views(views)) => {
                let position = if self.is_partial(views) { Value::Unknown } else { Value::Number(position) };
                let position = self.coordinates(&position, views[0].rank());
                self.touch_cell(views, &position, usage);
                Value::Unknown
            }
            _ => self.item(items, &Value::Number(position)),
        }
    }

    fn for_loop(&mut self, target: Target, pattern: &Pattern, sequence: &'static Sequence, body: &'static Expr) {
        let items = match *sequence {
            Sequence::Range(start, end, is_inclusive, adaptors) => {
                let (bounds, steps) = (self.values([start, end]), self.values(adaptors.iter().flatten()));
                return self.counting_loop(target, pattern, (&bounds, is_inclusive, !steps.is_empty()), body);
            }
            Sequence::Items(items) => self.value(items),
        };
        if let Some(bounds) = self.bounds_of(&items) {
            return self.counting_loop(target, pattern, (&bounds, false, false), body);
        }
        let bounds = [Value::Number(self.count(0)), self.length(&items)];
        let counter = self.counter(&bounds, Primitive::U64, false, false);
        let lends = matches!(&items, Value::Views(views) if views[0].kind == ViewKind::Write);
        self.repeat(target, Some(&[counter]), |this| {
            let item = this.item_of_sequence(&items, counter, if lends { Use::Lend } else { Use::Read });
            this.bind(pattern, &item);
            this.value(body)
        });
    }

    fn counting_loop(
        &mut self,
        target: Target,
        pattern: &Pattern,
        (bounds, is_inclusive, skips): (&[Value], bool, bool),
        body: &'static Expr,
    ) {
        let primitive = bounds.iter().find_map(Value::node).map(|known| self.graph.primitive(known));
        let counter = primitive.map(|primitive| self.counter(bounds, primitive, is_inclusive, skips));
        if let (Some(counter), Some(number)) = (counter, target.number)
            && let Node::Counter { start, end, .. } = *self.graph.node(counter)
            && self.graph.primitive(counter).size() == 8
            && self.graph.literal(end).is_none()
        {
            self.ask(SiteId::Loop(number), Question::SmallBounds([start, end, counter]));
        }
        self.repeat(target, counter.as_ref().map(std::slice::from_ref), |this| {
            this.bind(pattern, &counter.map_or(Value::Unknown, Value::Number));
            this.value(body)
        });
    }

    fn inner_loop(&mut self, inner: &'static InnerLoop) {
        let bounds = self.values(inner.bounds);
        self.values(inner.reducer.map(|(reducer, _)| reducer));
        let (primitive, is_array) = match &self.frame.function.types[inner.index] {
            Type::Array(item, _) => (item.primitive(), true),
            scalar => (scalar.primitive(), false),
        };
        let primitive = primitive.expect("an inner loop counts in integers");
        let counters: SmallVec<_> = bounds.chunks(2).map(|axis| self.counter(axis, primitive, false, false)).collect();
        let variables = Value::Parts(None, counters.iter().copied().map(Value::Number).collect());
        let index = if is_array { variables } else { self.part(&variables, 0) };
        let is_nested = self.frame.targets.iter().any(|target| target.is_inner_loop);
        let is_team_code = std::mem::replace(&mut self.is_team_code, inner.has_nested);
        self.repeat(Target { is_inner_loop: true, ..Target::of(inner, None) }, Some(&counters), |this| {
            this.bind(&inner.pattern, &index);
            this.returning(|this| this.value(&inner.body));
            if let Some(scan) = &inner.scan {
                this.bind(&Pattern::Bind(scan.locals[0], &Pattern::Any), &index);
                this.bind(&Pattern::Bind(scan.locals[1], &Pattern::Any), &Value::Unknown);
                this.value(&scan.store);
            }
            Value::Unknown
        });
        self.found.weight += HEAVY;
        self.is_team_code = is_team_code;
        self.found.inner_loops.push(super::InnerLoop { counters, is_nested, has_nested: inner.has_nested });
    }

    fn jump(&mut self, is_its_target: impl Fn(&Target) -> bool) {
        let from = self.frame.targets.iter().rposition(is_its_target).expect("it is inside its target");
        self.frame.targets[from..].iter_mut().for_each(|target| target.is_cut_short = true);
        self.is_unreachable = true;
    }

    /// Returns from a function, a closure or an inner iteration.
    pub(super) fn leave(&mut self, value: Value) {
        if std::mem::replace(&mut self.is_unreachable, true) {
            return;
        }
        let start = self.frame.returns.0;
        // From inside a loop, neither its counters nor its unfinished assignments get out.
        let exit = match self.frame.targets.get(start.targets).map(|outermost| outermost.assigned_before.clone()) {
            Some(assigned) => Exit { value: self.forget(&value), assigned },
            None => Exit { value: self.leaving(&value, start.conditions), assigned: self.assigned.clone() },
        };
        self.frame.returns.1.push(exit);
    }
}
