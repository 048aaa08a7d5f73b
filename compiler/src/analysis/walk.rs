//! The walk over a body's tree, and into its helpers, that finds each access to a declared view.

use super::control::{Assigned, Exit, Start, Target};
use super::graph::{Graph, Node, NodeId, Source};
use super::places::{Change, Use};
use super::trust::Trust;
use super::value::{LONGEST_TRACKED, Value};
use super::views::Coordinates;
use super::{Analysis, Question, Subject, ViewKind};
use crate::codegen::facts::{CallContext, SiteId};
use crate::tree::function::{Function, Operation};
use crate::tree::ir::{Atomic, Expr, Slot};
use crate::types::{Primitive, Record, Type};
use std::any::TypeId;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

pub(super) struct Walker<'a> {
    pub(super) subject: &'a Subject,
    pub(super) graph: Graph,
    /// All the rest of the result.
    pub(super) found: Analysis,
    pub(super) numbers: HashMap<(usize, Coordinates), usize>,
    /// Whether each access may see the cell's old value.
    pub(super) reads_old: Vec<bool>,
    pub(super) has_lost_a_view: bool,
    /// Whether every atomic operation so far is the standard `+=` or `-=`.
    only_sums: bool,

    pub(super) frame: Frame,
    /// The accesses that every path to this point has assigned.
    pub(super) assigned: Assigned,
    /// The comparisons that hold on every path to this point.
    pub(super) conditions: Vec<NodeId>,
    pub(super) is_unreachable: bool,
    /// Whether every thread of a team runs the code at hand.
    pub(super) is_team_code: bool,

    /// The variables that each loop changes, by its [`Target::key`], and whether this walk has found more.
    pub(super) changes: HashMap<usize, BTreeSet<(usize, Change)>>,
    pub(super) has_new_changes: bool,
    /// The helpers that are being walked.
    pub(super) callers: Vec<TypeId>,
    pub(super) calls: usize,
    pub(super) helpers: HashMap<TypeId, Rc<Function>>,
    pub(super) weights: HashMap<TypeId, usize>,
}

/// The function that is being walked.
pub(super) struct Frame {
    pub(super) function: Rc<Function>,
    pub(super) trust: Trust,
    pub(super) locals: Vec<Value>,
    /// How many targets were open when each local was declared.
    pub(super) depths: Vec<usize>,
    /// The locals in the order of their declarations so far.
    pub(super) declared: Vec<usize>,
    captures: Vec<Option<Value>>,
    pub(super) targets: Vec<Target>,
    /// What `return` leaves, and the ways out of that so far.
    pub(super) returns: (Start, Vec<Exit>),
    pub(super) context: CallContext,
}

impl Frame {
    pub(super) fn of(function: Rc<Function>, trust: Trust) -> Self {
        let (locals, captures) = (function.body.locals.len(), function.captures.len());
        Self {
            function,
            trust,
            locals: vec![Value::Unknown; locals],
            depths: vec![0; locals],
            declared: Vec::new(),
            captures: vec![None; captures],
            targets: Vec::new(),
            returns: Default::default(),
            context: CallContext::default(),
        }
    }
}

impl<'a> Walker<'a> {
    /// Walks the body until a walk knows in advance all the variables that each loop changes. That is usually the second.
    pub(super) fn analyse(subject: &'a Subject) -> Analysis {
        let (mut changes, mut helpers) = Default::default();
        loop {
            let mut walker = Self {
                subject,
                graph: Graph::default(),
                found: Analysis { weight: 1, ..Analysis::default() },
                numbers: HashMap::new(),
                reads_old: Vec::new(),
                has_lost_a_view: false,
                only_sums: true,
                frame: Frame::of(Rc::clone(&subject.body), Trust::FULL),
                assigned: Assigned::new(),
                conditions: Vec::new(),
                is_unreachable: false,
                is_team_code: subject.has_teams,
                changes,
                has_new_changes: false,
                callers: Vec::new(),
                calls: 0,
                helpers,
                weights: HashMap::new(),
            };
            walker.walk_body();
            if !walker.has_new_changes {
                return Analysis { graph: walker.graph, context: walker.frame.context, ..walker.found };
            }
            (changes, helpers) = (walker.changes, walker.helpers);
        }
    }

    fn walk_body(&mut self) {
        let (types, mut next_field) = (self.subject.body.parameters(), self.subject.first_copied_field);
        let mut arguments = vec![self.loop_index(&types[0])];
        arguments.extend(types[1..].iter().map(|ty| self.declared(ty, &mut next_field)));
        let output = self.subject.is_scan.then(|| self.coordinates(&arguments[0], 1)).map(|own| self.access(0, own));
        self.run(&arguments);
        for (number, access) in self.found.accesses.iter_mut().enumerate() {
            let is_output = Some(number) == output;
            access.writes |= is_output;
            access.assigns = (is_output || self.assigned.contains(&number)) && !self.reads_old[number];
        }
        if self.has_lost_a_view {
            self.distrust();
            self.found.questions.clear();
        } else if self.only_sums {
            let atomic = self.subject.views.iter().enumerate().filter(|(_, view)| view.kind == ViewKind::Atomic);
            let sums = atomic
                .map(|(view, _)| Some((view, self.found.cell_types[view].primitive().filter(|ty| ty.size() >= 4)?)));
            self.found.sums = sums.collect::<Option<_>>().unwrap_or_default();
        }
    }

    fn loop_index(&mut self, ty: &Type) -> Value {
        let mut variable = |axis, ty: &Type| self.scalar(Node::Index(axis), ty.primitive().expect("an integer"));
        match ty {
            Type::Array(item, rank) => Value::Parts(None, (0..*rank).map(|axis| variable(axis, item)).collect()),
            _ => variable(0, ty),
        }
    }

    /// What a clause declares. Its views are numbered in order, and so are its copied fields among the captures.
    fn declared(&mut self, ty: &Type, next_field: &mut usize) -> Value {
        match ty {
            Type::View(cell, rank) => {
                self.found.cell_types.push(Type::clone(cell));
                self.whole_view(self.found.cell_types.len() - 1, *rank)
            }
            Type::Array(item, len) if ty.holds_view() => {
                Value::Parts(None, (0..*len).map(|_| self.declared(item, next_field)).collect())
            }
            Type::Record(record) if ty.holds_view() => {
                let fields = record.variants[0].fields.iter().map(|field| self.declared(&field.1, next_field));
                Value::Parts(Some(Arc::clone(record)), fields.collect())
            }
            _ => {
                *next_field += 1;
                self.capture(*next_field - 1)
            }
        }
    }

    pub(super) fn value(&mut self, expr: &'static Expr) -> Value {
        self.place(expr, Use::Read).value
    }

    pub(super) fn values(&mut self, exprs: impl IntoIterator<Item = &'static Expr>) -> Vec<Value> {
        exprs.into_iter().map(|expr| self.value(expr)).collect()
    }

    /// Walks expressions whose values go where the walk cannot follow.
    pub(super) fn lose(&mut self, exprs: impl IntoIterator<Item = &'static Expr>) -> Value {
        let values = self.values(exprs);
        self.forget(&Value::Parts(None, values.into()))
    }

    /// Walks an expression that is not a place.
    pub(super) fn computed(&mut self, expr: &'static Expr) -> Value {
        match *expr {
            Expr::Bool(holds) => Value::Number(self.truth(holds)),
            Expr::Number(text, slot) => self.number(text, self.primitive(slot)),
            Expr::CastNumber(text, slot, is_float) => {
                // It has the cast's type if that is of its own kind, and else Rust's default.
                let target = self.primitive(slot).filter(|target| target.is_float() == is_float);
                self.number(text, target.or(Some(if is_float { Primitive::F64 } else { Primitive::I32 })))
            }
            Expr::Capture(capture) => self.capture(capture),

            Expr::Unary(operator, operand, slot) => self.unary(operator, operand, slot),
            Expr::Binary(operator, left, right, slot) => self.binary(operator, [left, right], slot, None),
            Expr::Cast(operand, slot) => {
                let operand = self.value(operand);
                self.cast(&operand, self.primitive(slot))
            }
            Expr::Assume(assumption, guesses, operation) => {
                let assumed = self.frame.trust.edge(assumption, guesses).map(|is_mirrored| (assumption, is_mirrored));
                match *operation {
                    Expr::Binary(operator, left, right, slot) => self.binary(operator, [left, right], slot, assumed),
                    Expr::Call(ref call) => self.call(call, assumed),
                    _ => unreachable!("only operators and calls have assumptions"),
                }
            }
            Expr::Assign(place, value) => {
                let (value, place) = (self.value(value), self.place(place, Use::Assign));
                self.store(&place, &value);
                Value::Unknown
            }
            Expr::Compound(operator, place, value, slot) => {
                self.compound(operator, place, value, slot);
                Value::Unknown
            }

            Expr::Borrow(place, false) | Expr::ReadOnly(place) => self.value(place).read_only(),
            Expr::Borrow(place, true) => self.lend(place),
            Expr::Atomic(Atomic::Load, place, _) => {
                let loaded = self.value(place);
                self.only_sums &= loaded.holds_view();
                loaded
            }
            Expr::Atomic(operation, place, operands) => {
                self.only_sums &= matches!(operation, Atomic::Accumulate(..));
                let early = if operation.is_assignment() { operands } else { &[] };
                self.lose(early);
                let usage = if self.accumulates(operation) { Use::Accumulate } else { Use::Modify };
                self.place(place, usage);
                self.lose(&operands[early.len()..])
            }

            Expr::Array(items, _) => Value::Parts(None, self.values(items).into()),
            Expr::Repeat(item, slot) => match self.frame.function.types[slot] {
                Type::Array(_, len @ ..=LONGEST_TRACKED) => Value::Parts(None, vec![self.value(item); len].into()),
                _ => self.lose([item]),
            },
            Expr::Record(slot, name, fields, rest) => self.record(slot, name, fields, rest),
            Expr::Call(ref call) => self.call(call, None),
            Expr::Invoke(closure, site, arguments) => {
                let arguments = self.values(arguments);
                self.call_closure(closure, SiteId::Numbered(site, 0), &arguments)
            }
            Expr::Map(ref map) => self.map(map),
            Expr::Print(_, arguments) => {
                self.found.prints = true;
                self.lose(arguments)
            }
            Expr::Fail(_, arguments) => {
                self.lose(arguments);
                self.is_unreachable = true;
                Value::Unknown
            }
            _ => self.control(expr),
        }
    }

    /// A cell of one number runs its own operator, which could do anything. Any other is held to adding field by field.
    fn accumulates(&mut self, operation: Atomic) -> bool {
        let Atomic::Accumulate(operator, slot) = operation else { return false };
        match self.frame.function.operations[slot](operator.method()) {
            Operation::Call(id, describe) => self.helper(id, describe).parameters()[0].referent().primitive_count() > 1,
            _ => true,
        }
    }

    fn primitive(&self, slot: Slot) -> Option<Primitive> {
        self.frame.function.types[slot].referent().primitive()
    }

    pub(super) fn number(&mut self, text: &str, primitive: Option<Primitive>) -> Value {
        let Some(primitive) = primitive else { return Value::Unknown };
        let value = match primitive {
            Primitive::F32 => text.parse().ok().map(|value: f32| value.to_bits().into()),
            Primitive::F64 => text.parse().ok().map(|value: f64| value.to_bits().into()),
            _ => text.parse().ok().map(|value: i128| primitive.integer_from(value as u64)),
        };
        value.map_or(Value::Unknown, |value| self.scalar(Node::Literal(value), primitive))
    }

    pub(super) fn capture(&mut self, capture: usize) -> Value {
        if let Some(value) = &self.frame.captures[capture] {
            return value.clone();
        }
        let function = Rc::clone(&self.frame.function);
        let (ty, words) = &function.captures[capture];
        let is_constant = function.is_constant(capture);
        let value = if is_constant { self.constant(words, ty) } else { self.stored(Source::Capture(capture), ty) };
        self.frame.captures[capture].insert(value).clone()
    }

    pub(super) fn constant(&mut self, words: &[u64], ty: &Type) -> Value {
        self.stored(Source::Constant(words.into()), ty)
    }

    /// A variant of an enum without fields.
    pub(super) fn variant(&mut self, record: &Arc<Record>, name: &str) -> Value {
        let variant = record.variants.iter().find(|variant| variant.name.trim_start_matches("r#") == name);
        match variant.zip(record.tag).filter(|_| record.variants.iter().all(|variant| variant.fields.is_empty())) {
            Some((variant, tag)) => {
                Value::Variant(Arc::clone(record), self.graph.add(Node::Literal(variant.discriminant), tag))
            }
            None => Value::Unknown,
        }
    }

    fn record(
        &mut self,
        slot: Slot,
        name: &str,
        fields: &'static [(&str, Expr)],
        rest: Option<&'static Expr>,
    ) -> Value {
        let (given, rest) =
            (self.values(fields.iter().map(|(_, value)| value)), self.values(rest).pop().unwrap_or_default());
        let record = match self.frame.function.types[slot].clone() {
            Type::Record(record) if record.tag.is_none() => record,
            Type::Record(record) if fields.is_empty() => return self.variant(&record, name),
            _ => return self.forget(&Value::Parts(None, given.into())),
        };
        let variant = &record.variants[0];
        let parts = (0..variant.fields.len()).map(|number| {
            let at = fields.iter().position(|(name, _)| variant.field_number(name) == Some(number));
            at.map_or_else(|| self.part(&rest, number), |at| given[at].clone())
        });
        let parts = parts.collect();
        Value::Parts(Some(record), parts)
    }

    pub(super) fn ask(&mut self, site: SiteId, question: Question) {
        self.frame.context.questions.insert(site, self.found.questions.len());
        self.found.questions.push(question);
    }

    pub(super) fn refuse(&mut self, reason: &str) {
        self.found.refusal.get_or_insert_with(|| reason.into());
    }
}
