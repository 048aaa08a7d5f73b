//! Places in the walk: variables, fields, items and cells, and what an assignment or a `&mut` does to what is known of them.

use super::graph::Node;
use super::operations::Comparison;
use super::value::{LONGEST_TRACKED, Value};
use super::walk::Walker;
use crate::codegen::facts::SiteId;
use crate::tree::function::Operation;
use crate::tree::ir::{Expr, Index, Item};
use crate::types::{Primitive, Type};

/// What is done to a place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Read,
    /// Replaced whole.
    Assign,
    Modify,
    /// Added to or subtracted from under `atomic`, number by number.
    Accumulate,
    /// Borrowed with `&mut`.
    Lend,
}

impl Use {
    pub(super) fn of_part(self) -> Self {
        if self == Self::Assign { Self::Modify } else { self }
    }
}

pub(super) struct Place {
    pub(super) value: Value,
    /// The variable that it is a part of, and the way from there. A cell has none, nor has the target of a `*`.
    path: Option<(usize, Vec<Step>)>,
}

enum Step {
    Field(&'static str),
    /// The position, and how it is written.
    Item(Value, &'static Index),
}

/// What a loop does to a variable from outside it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    /// Only the item at a position that is the same in every step, as in `cell[axis] = s`.
    Item(Fixed),
    Numbers,
    Views,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fixed {
    Literal(usize),
    Capture(usize),
    Local(usize),
}

impl From<Value> for Place {
    fn from(value: Value) -> Self {
        Self { value, path: None }
    }
}

impl Place {
    fn step(self, step: Step, value: Value) -> Self {
        let mut path = self.path;
        path.iter_mut().zip([step]).for_each(|((_, steps), step)| steps.push(step));
        Self { value, path }
    }
}

impl Walker<'_> {
    pub(super) fn place(&mut self, expr: &'static Expr, usage: Use) -> Place {
        match *expr {
            Expr::Local(local) => Place { value: self.frame.locals[local].clone(), path: Some((local, Vec::new())) },
            Expr::Field(whole, name) => {
                let whole = self.place(whole, usage.of_part());
                let field = self.field(&whole.value, name);
                whole.step(Step::Field(name), field)
            }
            Expr::Item(ref item) => self.indexed(item, usage),
            Expr::Deref(pointer) => self.value(pointer).into(),
            _ => self.computed(expr).into(),
        }
    }

    fn indexed(&mut self, item: &'static Item, usage: Use) -> Place {
        let (site, method) = (SiteId::Numbered(item.site, 0), if usage == Use::Read { "index" } else { "index_mut" });
        match item.operation.map(|slot| self.frame.function.operations[slot](method)) {
            Some(Operation::Call(id, describe)) => {
                let base = if usage == Use::Read { self.value(item.base) } else { self.lend(item.base) };
                let (mut index, callee) = (self.index(&item.index), self.helper(id, describe));
                if let (Value::Parts(None, axes), Type::Array(integer, _)) = (&index, &callee.parameters()[1]) {
                    index = Value::Parts(None, axes.iter().map(|axis| self.cast(axis, integer.primitive())).collect());
                }
                return self.invoke(site, (id, describe), &[base, index], None).into();
            }
            Some(Operation::Missing(reason)) => self.refuse(&reason),
            _ => {}
        }
        let (whole, index) = (self.place(item.base, usage.of_part()), self.index(&item.index));
        // The index may have changed what it indexes, as in `s.items[s.advance()]`.
        let whole = self.read_again(whole);
        if let Value::Views(views) = &whole.value {
            self.found.weight += 2;
            let trusted = if self.frame.trust.covers(item.guess) { item.provable } else { 0 };
            return self.cell(site, views, &index, trusted, usage).into();
        }
        let value = self.item(&whole.value, &index);
        whole.step(Step::Item(index, &item.index), value)
    }

    fn read_again(&mut self, place: Place) -> Place {
        let Some((local, steps)) = &place.path else { return place };
        let value = steps.iter().fold(self.frame.locals[*local].clone(), |whole, step| match step {
            Step::Field(name) => self.field(&whole, name),
            Step::Item(position, _) => self.item(&whole, position),
        });
        Place { value, ..place }
    }

    fn index(&mut self, index: &'static Index) -> Value {
        match index {
            Index::Axes(axes) => Value::Parts(None, self.values(*axes).into()),
            Index::Whole(whole) => self.value(whole),
        }
    }

    /// Borrows a place with `&mut`. Its numbers may then change unseen.
    pub(super) fn lend(&mut self, expr: &'static Expr) -> Value {
        let place = self.place(expr, Use::Lend);
        let lent = place.value.blurred();
        if let Some((local, steps)) = &place.path {
            self.note_change(*local, steps, Change::Numbers, !lent.holds_view());
            self.frame.locals[*local] = self.updated(&self.frame.locals[*local].clone(), steps, &Value::Unknown, true);
        }
        lent
    }

    /// Forgets the numbers in the variable that `expr` is a part of, without walking it again.
    pub(super) fn blur_variable(&mut self, expr: &Expr) {
        match *expr {
            Expr::Field(whole, _) | Expr::Item(Item { base: whole, .. }) => self.blur_variable(whole),
            Expr::Local(local) if self.frame.function.body.locals[local].1 => {
                self.note_change(local, &[], Change::Numbers, false);
                self.undergo(local, Change::Numbers);
            }
            _ => {}
        }
    }

    pub(super) fn store(&mut self, place: &Place, new: &Value) {
        let moves_a_view = place.value.holds_view() || new.holds_view();
        // A field or an item may lie behind a `&mut`, whose lender would still be taken to hold the old view.
        if moves_a_view && place.path.as_ref().is_none_or(|(_, steps)| !steps.is_empty()) {
            self.refuse(
                "a view cannot be assigned to a field, an item or the target of a `&mut`: return it, or use a variable",
            );
        }
        // Views that change places are not followed.
        let new = if moves_a_view {
            self.forget(&Value::Parts(None, [place.value.clone(), new.clone()].into()))
        } else {
            new.clone()
        };
        let Some((local, steps)) = &place.path else { return };
        self.note_change(*local, steps, if moves_a_view { Change::Views } else { Change::Numbers }, true);
        let old = self.frame.locals[*local].clone();
        // A group of views may lie behind a `&mut`, through which a callee can change its numbers.
        self.frame.locals[*local] = self.updated(&old, steps, &new, old.holds_view() && !moves_a_view);
    }

    /// `whole`, with the part at the end of `steps` replaced by `new`, or else only blurred.
    fn updated(&mut self, whole: &Value, steps: &[Step], new: &Value, only_blurs: bool) -> Value {
        let Some((step, rest)) = steps.split_first() else {
            return if only_blurs { whole.blurred() } else { new.clone() };
        };
        let Some(len) = whole.len().filter(|&len| len <= LONGEST_TRACKED) else { return whole.blurred() };
        let position = match step {
            Step::Field(name) => {
                whole.record().and_then(|it| it.variants[0].field_number(name)).map(|at| self.count(at))
            }
            Step::Item(position, _) => position.node(),
        };
        let Some(position) = position else { return whole.blurred() };
        let part = |number: usize| {
            let old = self.part(whole, number);
            if self.graph.literal(position).is_some_and(|at| at != number as i128) {
                return old;
            }
            let new = self.updated(&old, rest, new, only_blurs);
            if self.graph.literal(position).is_some() || old.holds_view() {
                return new;
            }
            let (number, new) = (self.count(number), self.with_nodes_like(&new, &old));
            let is_it = self.graph.add(Node::Compare(Comparison::Equal, position, number), Primitive::Bool);
            self.choice(is_it, &[old, new])
        };
        Value::Parts(whole.record().cloned(), (0..len).map(part).collect())
    }

    /// Gives an unknown number a node, so that a choice between it and `other` is known when it picks `other`.
    pub(super) fn with_nodes_like(&mut self, value: &Value, other: &Value) -> Value {
        match (value, other) {
            (Value::Unknown, Value::Number(node)) if !self.graph.primitive(*node).is_float() => {
                Value::Number(self.node_of(value, self.graph.primitive(*node)))
            }
            _ => value.clone(),
        }
    }

    /// Tells the loops between here and a variable's declaration that they change it.
    fn note_change(&mut self, local: usize, steps: &[Step], change: Change, is_sure: bool) {
        for depth in self.frame.depths[local]..self.frame.targets.len() {
            let fixed = match steps.first() {
                Some(Step::Item(_, Index::Whole(position))) if change == Change::Numbers => self.fixed(position, depth),
                _ => None,
            };
            let target = &self.frame.targets[depth];
            let (is_inner_loop, changes) = (target.is_inner_loop, self.changes.entry(target.key).or_default());
            self.has_new_changes |= changes.insert((local, fixed.map_or(change, Change::Item)));
            if is_inner_loop && is_sure {
                let name = self.frame.function.body.locals[local].0;
                self.refuse(&format!("`{name}` belongs to the whole team, so an inner loop cannot change it"));
            }
        }
    }

    /// A position that cannot change inside the loop at this depth.
    fn fixed(&self, position: &Expr, depth: usize) -> Option<Fixed> {
        match *position {
            Expr::Number(text, _) => text.parse().ok().map(Fixed::Literal),
            Expr::Capture(capture) => Some(Fixed::Capture(capture)),
            Expr::Local(local) if !self.frame.function.body.locals[local].1 && self.frame.depths[local] <= depth => {
                Some(Fixed::Local(local))
            }
            _ => None,
        }
    }

    /// Forgets what a loop may have done to a variable.
    pub(super) fn undergo(&mut self, local: usize, change: Change) {
        static ANY_INDEX: Index = Index::Axes(&[]);
        let old = self.frame.locals[local].clone();
        self.frame.locals[local] = match change {
            Change::Views => self.forget(&old),
            Change::Numbers => old.blurred(),
            Change::Item(fixed) => {
                let position = match fixed {
                    Fixed::Literal(at) => Value::Number(self.count(at)),
                    Fixed::Capture(capture) => self.capture(capture),
                    Fixed::Local(local) => self.frame.locals[local].clone(),
                };
                self.updated(&old, &[Step::Item(position, &ANY_INDEX)], &Value::Unknown, true)
            }
        };
    }
}
