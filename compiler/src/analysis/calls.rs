//! Calls in the walk: helpers and closures, which it enters, and the standard methods that it knows.

use super::ViewKind;
use super::control::{Exit, Start, Target, in_both};
use super::graph::Node;
use super::operations::Operator;
use super::operators::Assumed;
use super::places::Use;
use super::trust::Trust;
use super::value::Value;
use super::views::{Subview, ViewValue};
use super::walk::{Frame, Walker};
use crate::codegen::facts::SiteId;
use crate::tree::function::{Function, Operation};
use crate::tree::ir::{Call, Map, UNROLLED_MAP};
use crate::types::{Primitive, Type};
use std::any::TypeId;
use std::rc::Rc;

/// Past this many calls or nodes, further helpers count as unknown. Each call of a helper is walked anew.
const MOST_CALLS: usize = 4096;
const MOST_NODES: usize = 1 << 17;
/// The weight of any standard method.
const METHOD_WEIGHT: usize = 8;

type Callee = (TypeId, fn() -> Function);

fn holds_integer(ty: &Type) -> bool {
    match ty.referent() {
        Type::Primitive(primitive) => !primitive.is_float(),
        Type::Array(item, _) => holds_integer(item),
        Type::Record(record) => record.variants.iter().flat_map(|it| &it.fields).any(|it| holds_integer(&it.1)),
        Type::Reference(_) | Type::View(..) => false,
    }
}

/// Whether a value of this type could change a variable of its caller's.
fn may_lend_numbers(ty: &Type, is_lent: bool) -> bool {
    match ty {
        Type::Primitive(_) => is_lent,
        Type::Array(item, _) => may_lend_numbers(item, is_lent),
        Type::Record(record) => {
            record.variants.iter().flat_map(|it| &it.fields).any(|it| may_lend_numbers(&it.1, is_lent))
        }
        Type::Reference(target) => may_lend_numbers(target, true),
        Type::View(..) => false,
    }
}

impl Walker<'_> {
    pub(super) fn call(&mut self, call: &'static Call, assumed: Assumed) -> Value {
        let (site, operation) =
            (SiteId::Operation(call.operation), self.frame.function.operations[call.operation](call.name));
        let callee = if let Operation::Call(id, describe) = operation { Some((id, describe)) } else { None };
        let helper = callee.map(|(id, describe)| self.helper(id, describe));
        // The host may then run another method than this one, and no dropped check or proof of ownership may rest on that.
        let may_be_hidden = helper.as_ref().is_some_and(|it| it.body.can_be_hidden) && call.guesses.is_none();
        // A method borrows its receiver by itself.
        let lends_receiver = helper.as_ref().map_or(call.name == "iter_mut", |helper| helper.changes_receiver());
        let argument =
            |(number, argument)| if number == 0 && lends_receiver { self.lend(argument) } else { self.value(argument) };
        let arguments = Vec::from_iter(call.arguments.iter().enumerate().map(argument));
        if may_be_hidden {
            call.arguments.iter().take(1).for_each(|receiver| self.blur_variable(receiver));
            self.forget(&Value::Parts(None, arguments[..].into()));
        }
        let (weight, is_standard) = (self.found.weight, helper.is_none_or(|helper| helper.body.is_standard));
        let known = if is_standard { self.standard_method(call, site, &arguments) } else { None };
        let is_on_an_index = known.as_ref().is_some_and(|known| known.node().is_some());
        let result = match (known, callee, operation) {
            (Some(known), ..) => known,
            (_, Some(callee), _) => {
                let trust = call.guesses.map(|guesses| self.frame.trust.for_call(guesses));
                self.invoke(site, callee, &arguments, trust)
            }
            (.., Operation::Constant(words)) => self.constant(&words, &self.frame.function.types[call.result].clone()),
            _ => Value::Unknown,
        };
        if is_standard {
            self.found.weight = weight + if is_on_an_index { 1 } else { METHOD_WEIGHT };
        }
        // Only the standard method of that name does what the host assumes.
        assumed.filter(|_| !is_standard).inspect(|_| self.distrust_edges());
        self.require(assumed, &arguments, &result);
        match self.pushed_slot(call, &arguments).filter(|_| is_standard) {
            Some(slot) => slot,
            None if may_be_hidden => self.forget(&result),
            None => result,
        }
    }

    /// The slot that `Appender::push` returns.
    fn pushed_slot(&mut self, call: &Call, arguments: &[Value]) -> Option<Value> {
        let Value::Views(counters) = self.part(arguments.first().filter(|_| call.name == "push")?, 0) else {
            return None;
        };
        let [counter] = &counters[..] else { return None };
        Some(self.scalar(Node::Pushed { number: self.graph.len(), view: counter.root() }, Primitive::U64))
    }

    fn standard_method(&mut self, call: &Call, site: SiteId, arguments: &[Value]) -> Option<Value> {
        let result = self.frame.function.types[call.result].referent().primitive();
        Some(match (call.name, arguments) {
            (_, [Value::Views(views), rest @ ..])
                if let Some(found) = self.view_method(call.name, site, views, rest) =>
            {
                found
            }
            ("min", [_, _]) if result.is_some() => self.limit(Operator::Min, site, arguments),
            ("max", [_, _]) if result.is_some() => self.limit(Operator::Max, site, arguments),
            ("saturating_sub", _) if !result?.is_signed() => self.limit(Operator::Excess, site, arguments),
            ("rem_euclid", _) if result?.is_integer() => self.divide(Operator::RemEuclid, site, arguments),
            ("wrapping_add", _) => self.arithmetic(Operator::Add, arguments, true),
            ("wrapping_add_signed" | "wrapping_add_unsigned", [Value::Number(_), _]) => {
                self.arithmetic(Operator::Add, arguments, true)
            }
            ("wrapping_sub", _) => self.arithmetic(Operator::Sub, arguments, true),
            ("wrapping_mul", _) => self.arithmetic(Operator::Mul, arguments, true),
            ("from" | "into" | "cast_signed" | "cast_unsigned", [operand]) => self.cast(operand, result),
            ("iter" | "view", [items]) => items.read_only(),
            ("iter_mut", [items]) => items.clone(),
            ("len" | "item_count", [items]) => self.length(items),
            ("item_at", [items, position]) => {
                let position = self.node_of(position, Primitive::U64);
                self.item_of_sequence(&items.read_only(), position, Use::Read)
            }
            _ => return None,
        })
    }

    fn view_method(&mut self, name: &str, site: SiteId, views: &[ViewValue], arguments: &[Value]) -> Option<Value> {
        let (rank, stem) = (views[0].rank(), name.trim_end_matches("_mut"));
        let how = match (stem, arguments) {
            ("row" | "column", [index]) => {
                Subview::Plane(self.count(usize::from(stem == "column")), self.node_of(index, Primitive::U64))
            }
            ("index_axis", [axis, index]) => {
                Subview::Plane(self.node_of(axis, Primitive::U64), self.node_of(index, Primitive::U64))
            }
            ("line", [axis, through]) => {
                Subview::Line(self.node_of(axis, Primitive::U64), self.coordinates(through, rank))
            }
            ("slice", [ranges]) => Subview::Slice(Vec::from_iter((0..rank).map(|axis| {
                let range = self.part(ranges, axis);
                let [start, end] = self.coordinates(&range, 2)[..] else { unreachable!("it has two") };
                [start, end]
            }))),
            ("shape", []) => return Some(self.shape_of(views)),
            ("view" | "atomic", []) => {
                let mut views = views.to_vec();
                for view in &mut views {
                    view.kind = [("view", ViewKind::Read), ("atomic", ViewKind::Atomic)]
                        .into_iter()
                        .find_map(|(method, kind)| (name == method).then_some(kind))
                        .unwrap_or(view.kind);
                }
                return Some(Value::Views(views.into()));
            }
            _ => return None,
        };
        Some(self.subview(site, views, &how, name != stem))
    }

    pub(super) fn shape_of(&mut self, views: &[ViewValue]) -> Value {
        let shapes =
            Vec::from_iter(views.iter().map(|view| Value::Parts(None, view.lengths().map(Value::Number).collect())));
        self.one_of(&shapes)
    }

    pub(super) fn helper(&mut self, id: TypeId, describe: fn() -> Function) -> Rc<Function> {
        Rc::clone(self.helpers.entry(id).or_insert_with(|| Rc::new(describe())))
    }

    /// Walks a helper, if it could matter or has not been weighed. `trust` is what the host passes to it.
    pub(super) fn invoke(
        &mut self,
        site: SiteId,
        (id, describe): Callee,
        arguments: &[Value],
        trust: Option<Trust>,
    ) -> Value {
        let (callee, trust) = (self.helper(id, describe), trust.filter(|trust| trust.covers(0)));
        let matters = trust.is_some() || holds_integer(&callee.types[0]) || arguments.iter().any(Value::holds_view);
        let weight = self.weights.get(&id).copied().or(callee.body.is_standard.then_some(METHOD_WEIGHT));
        let is_too_much = self.callers.contains(&id) || self.calls >= MOST_CALLS || self.graph.len() >= MOST_NODES;
        if is_too_much || (!matters && weight.is_some()) {
            self.found.weight = self.found.weight.saturating_add(weight.unwrap_or(super::HEAVY));
            trust.inspect(|_| self.distrust());
            if self.is_team_code && arguments.iter().any(Value::holds_view) {
                self.refuse("its helpers call each other too often to be followed");
            }
            return self.forget(&Value::Parts(None, arguments.into()));
        }
        self.calls += 1;
        self.callers.push(id);
        let (weight, is_team_code) = (self.found.weight, std::mem::take(&mut self.is_team_code));
        let caller = std::mem::replace(&mut self.frame, Frame::of(Rc::clone(&callee), trust.unwrap_or(Trust::NONE)));
        let result = self.run(arguments);
        let context = std::mem::replace(&mut self.frame, caller).context;
        self.callers.pop();
        self.weights.insert(id, self.found.weight - weight);
        self.is_team_code = is_team_code;
        if is_team_code
            && context.has_effects
            && callee.types[..=arguments.len()].iter().any(|ty| may_lend_numbers(ty, false))
        {
            let (name, advice) = (callee.body.name, "it can take or return references only to views");
            self.refuse(&format!("`{name}` changes a view, so one thread of the team runs it: {advice}"));
        }
        self.frame.context.has_effects |= context.has_effects;
        self.frame.context.calls.insert(site, context);
        result
    }

    /// Walks the function of the current frame.
    pub(super) fn run(&mut self, arguments: &[Value]) -> Value {
        let body = self.frame.function.body;
        body.parameters.iter().zip(arguments).for_each(|(parameter, argument)| self.bind(parameter, argument));
        self.returning(|this| this.value(&body.value))
    }

    /// Walks the body of a function or a closure, and joins the ways out of it.
    pub(super) fn returning(&mut self, body: impl FnOnce(&mut Self) -> Value) -> Value {
        let start = Start { conditions: self.conditions.len(), targets: self.frame.targets.len() };
        let outer = std::mem::replace(&mut self.frame.returns, (start, Vec::new()));
        let (is_unreachable, value) = (self.is_unreachable, body(self));
        self.leave(value);
        let (_, exits) = std::mem::replace(&mut self.frame.returns, outer);
        self.conditions.truncate(start.conditions);
        self.is_unreachable = is_unreachable || exits.is_empty();
        let (values, assigned): (Vec<_>, Vec<_>) =
            exits.into_iter().map(|Exit { value, assigned }| (value, assigned)).unzip();
        self.assigned = assigned.into_iter().reduce(in_both).unwrap_or_else(|| self.assigned.clone());
        self.one_of(&values)
    }

    pub(super) fn call_closure(&mut self, closure: usize, site: SiteId, arguments: &[Value]) -> Value {
        if self.calls >= 16 * MOST_CALLS {
            self.refuse("its closures call each other too often to be expanded: make one a `#[kernel]` function");
            return Value::Unknown;
        }
        self.calls += 1;
        let closure = &self.frame.function.body.closures[closure];
        let outer = std::mem::take(&mut self.frame.context);
        let result = self.enclosed(Target::of(closure, None), |this| {
            closure
                .parameters
                .iter()
                .zip(arguments)
                .for_each(|((parameter, _), argument)| this.bind(parameter, argument));
            this.returning(|this| this.value(&closure.value))
        });
        let context = std::mem::replace(&mut self.frame.context, outer);
        self.frame.context.has_effects |= context.has_effects;
        self.frame.context.calls.insert(site, context);
        result
    }

    pub(super) fn map(&mut self, map: &'static Map) -> Value {
        let source = map.source.map(|source| self.value(source));
        let call = |this: &mut Self, copy: usize, position: Value| {
            let argument = source.as_ref().map_or(position.clone(), |source| this.item(source, &position));
            this.call_closure(map.closure, SiteId::Numbered(map.site, copy), &[argument])
        };
        match self.frame.function.types[map.result] {
            Type::Array(_, len @ ..=UNROLLED_MAP) => {
                let item = |at| {
                    let position = Value::Number(self.count(at));
                    call(self, at, position)
                };
                Value::Parts(None, (0..len).map(item).collect())
            }
            Type::Array(_, len) => {
                let bounds = [0, len].map(|bound| Value::Number(self.count(bound)));
                let counter = self.counter(&bounds, Primitive::U64, false, false);
                self.repeat(Target::of(map, None), Some(&[counter]), |this| call(this, 0, Value::Number(counter)))
            }
            _ => self.repeat(Target::of(map, None), None, |this| call(this, 0, Value::Unknown)),
        }
    }
}
