//! What the walk over a body knows of an expression's value.
//!
//! Only numbers and views matter to it. A reference stands for its target, and a number that is lent with `&mut` becomes unknown.

use super::graph::{Node, NodeId, Source};
use super::operations::{Comparison, Operator};
use super::views::ViewValue;
use super::walk::Walker;
use crate::tree::ir::Pattern;
use crate::types::{Primitive, Record, Type};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

/// A table of more words than this is not searched for the bounds of an item that differs between iterations.
const LARGEST_TABLE: usize = 1024;
/// The items of a longer array are not followed one by one, once it changes or is chosen among others.
pub(super) const LONGEST_TRACKED: usize = 32;
const MOST_ALTERNATIVES: usize = 256;

#[derive(Clone, Default)]
pub(super) enum Value {
    #[default]
    Unknown,
    Number(NodeId),
    /// The discriminant of an enum without fields.
    Variant(Arc<Record>, NodeId),
    /// A struct or a tuple, or with no record an array.
    Parts(Option<Arc<Record>>, Rc<[Value]>),
    /// An array or a struct that is part of a capture or a constant.
    Stored(Rc<Stored>),
    /// One of these views.
    Views(Rc<[ViewValue]>),
}

#[derive(Clone)]
pub(super) struct Stored {
    source: Source,
    ty: Type,
    /// The position of its first word in the source.
    position: NodeId,
    /// The bounds of that position.
    positions: Range<usize>,
}

/// The number of words in a value of this type, unless that depends on the value.
fn word_count(ty: &Type) -> Option<usize> {
    match ty {
        Type::Primitive(_) => Some(1),
        Type::Array(item, len) => word_count(item)?.checked_mul(*len),
        Type::Record(record) => {
            let counts = record.variants.iter().map(|variant| variant.fields.iter().map(|it| word_count(&it.1)).sum());
            let counts: Vec<usize> = counts.collect::<Option<_>>()?;
            counts.iter().all(|&count| count == counts[0]).then(|| counts[0] + usize::from(record.tag.is_some()))
        }
        Type::Reference(_) | Type::View(..) => None,
    }
}

impl Value {
    pub(super) fn holds_view(&self) -> bool {
        match self {
            Self::Views(_) => true,
            Self::Parts(_, parts) => parts.iter().any(Self::holds_view),
            _ => false,
        }
    }

    pub(super) fn node(&self) -> Option<NodeId> {
        if let Self::Number(node) | Self::Variant(_, node) = self { Some(*node) } else { None }
    }

    /// Another number or variant of the same type.
    pub(super) fn with_node(&self, node: NodeId) -> Self {
        if let Self::Variant(record, _) = self { Self::Variant(Arc::clone(record), node) } else { Self::Number(node) }
    }

    /// The same views, with every number unknown. It keeps no place for a number, so an assignment through a `&mut` is
    /// never remembered: another name for its target could undo it.
    pub(super) fn blurred(&self) -> Self {
        match self {
            Self::Views(_) => self.clone(),
            Self::Parts(record, parts) if self.holds_view() => {
                Self::Parts(record.clone(), parts.iter().map(Self::blurred).collect())
            }
            _ => Self::Unknown,
        }
    }

    pub(super) fn read_only(&self) -> Self {
        match self {
            Self::Views(views) => Self::Views(views.iter().map(ViewValue::read_only).collect()),
            Self::Parts(record, parts) if self.holds_view() => {
                Self::Parts(record.clone(), parts.iter().map(Self::read_only).collect())
            }
            _ => self.clone(),
        }
    }

    /// Whether both are sure to be the same value. It does not look inside copies.
    pub(super) fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unknown, Self::Unknown) => true,
            (Self::Parts(_, a), Self::Parts(_, b)) => Rc::ptr_eq(a, b),
            (Self::Stored(a), Self::Stored(b)) => Rc::ptr_eq(a, b),
            (Self::Views(a), Self::Views(b)) => Rc::ptr_eq(a, b),
            _ => self.node().is_some() && self.node() == other.node(),
        }
    }

    /// The number of items or fields, if they are known.
    pub(super) fn len(&self) -> Option<usize> {
        match self {
            Self::Parts(_, parts) => Some(parts.len()),
            Self::Stored(stored) => match &stored.ty {
                Type::Array(_, len) => Some(*len),
                _ => self.record().map(|record| record.variants[0].fields.len()),
            },
            _ => None,
        }
    }

    pub(super) fn record(&self) -> Option<&Arc<Record>> {
        match self {
            Self::Parts(record, _) => record.as_ref(),
            Self::Stored(stored) if let Type::Record(record) = &stored.ty => Some(record),
            _ => None,
        }
    }
}

impl Walker<'_> {
    pub(super) fn scalar(&mut self, node: Node, primitive: Primitive) -> Value {
        Value::Number(self.graph.add(node, primitive))
    }

    /// The node of a value that is known to have this integer type.
    pub(super) fn node_of(&mut self, value: &Value, primitive: Primitive) -> NodeId {
        value.node().unwrap_or_else(|| self.graph.add(Node::Unknown, primitive))
    }

    pub(super) fn count(&mut self, count: usize) -> NodeId {
        self.graph.add(Node::Literal(count as i128), Primitive::U64)
    }

    /// Notes that the walk loses track of a value. Any view in it may then be used anywhere.
    pub(super) fn forget(&mut self, value: &Value) -> Value {
        match value {
            Value::Views(views) => views.iter().for_each(|view| self.lose_view(view)),
            Value::Parts(_, parts) => parts.iter().for_each(|part| _ = self.forget(part)),
            _ => {}
        }
        Value::Unknown
    }

    /// A whole capture or constant.
    pub(super) fn stored(&mut self, source: Source, ty: &Type) -> Value {
        let position = self.count(0);
        self.stored_part(Stored { source, ty: ty.referent().clone(), position, positions: 0..1 })
    }

    fn stored_part(&mut self, stored: Stored) -> Value {
        match (&stored.ty, &stored.source, self.graph.literal(stored.position)) {
            _ if stored.positions.is_empty() => Value::Unknown,
            _ if stored.positions.len() > LARGEST_TABLE && !self.graph.is_uniform(stored.position) => Value::Unknown,
            (Type::Primitive(primitive), Source::Constant(words), Some(at)) => {
                self.scalar(Node::Literal(primitive.integer_from(words[at as usize])), *primitive)
            }
            (Type::Primitive(primitive), ..) => {
                self.scalar(Node::Word(stored.source.clone(), stored.positions.clone(), stored.position), *primitive)
            }
            (Type::Record(record), ..) if let Some(tag) = record.tag => {
                if record.variants.iter().any(|variant| !variant.fields.is_empty()) {
                    return Value::Unknown;
                }
                let variant = self
                    .graph
                    .add(Node::Word(stored.source.clone(), stored.positions.clone(), stored.position), Primitive::U64);
                let discriminants =
                    record.variants.iter().map(|it| self.graph.add(Node::Literal(it.discriminant), tag));
                let choice = Node::Choice(variant, discriminants.collect());
                Value::Variant(Arc::clone(record), self.graph.add(choice, tag))
            }
            _ => Value::Stored(Rc::new(stored)),
        }
    }

    /// The part of type `ty` that starts `words` into `whole`.
    fn stored_after(&mut self, whole: &Stored, words: usize, ty: &Type) -> Value {
        let position = match self.graph.literal(whole.position) {
            Some(start) => self.count(start as usize + words),
            None => {
                let words = self.count(words);
                self.graph.add(Node::Binary(Operator::Add, whole.position, words, false), Primitive::U64)
            }
        };
        let positions = whole.positions.start + words..whole.positions.end + words;
        self.stored_part(Stored { source: whole.source.clone(), ty: ty.clone(), position, positions })
    }

    /// The item or field of this number.
    pub(super) fn part(&mut self, whole: &Value, number: usize) -> Value {
        let stored = match whole {
            Value::Parts(_, parts) => return parts.get(number).cloned().unwrap_or_default(),
            Value::Stored(stored) if whole.len().is_some_and(|len| number < len) => stored,
            _ => return Value::Unknown,
        };
        let (before, ty) = match &stored.ty {
            Type::Array(item, _) => (word_count(item).map(|words| number * words), &**item),
            Type::Record(record) => {
                let fields = &record.variants[0].fields;
                (fields[..number].iter().map(|field| word_count(&field.1)).sum(), &fields[number].1)
            }
            _ => unreachable!("only arrays and structs are stored"),
        };
        before.map_or(Value::Unknown, |words| self.stored_after(stored, words, ty))
    }

    pub(super) fn field(&mut self, whole: &Value, name: &str) -> Value {
        match whole.record().and_then(|record| record.variants[0].field_number(name)) {
            Some(number) => self.part(whole, number),
            None => self.forget(whole),
        }
    }

    /// The item of an array at a position that the body computes.
    pub(super) fn item(&mut self, array: &Value, position: &Value) -> Value {
        let position = self.node_of(position, Primitive::U64);
        match (array, self.graph.literal(position)) {
            (_, Some(at)) => self.part(array, at as usize),
            (Value::Parts(_, items), _) => self.choice(position, items),
            (Value::Stored(whole), _)
                if let Type::Array(item, len @ 1..) = &whole.ty
                    && let Some(stride) = word_count(item) =>
            {
                let (position, step) =
                    (self.graph.add(Node::Checked(position, *len), Primitive::U64), self.count(stride));
                let words = self.graph.add(Node::Binary(Operator::Mul, position, step, false), Primitive::U64);
                let position =
                    self.graph.add(Node::Binary(Operator::Add, whole.position, words, false), Primitive::U64);
                let positions = whole.positions.start..whole.positions.end + (len - 1) * stride;
                self.stored_part(Stored { source: whole.source.clone(), ty: (**item).clone(), position, positions })
            }
            _ => Value::Unknown,
        }
    }

    /// One of these values, as the branches of an `if` give.
    pub(super) fn one_of(&mut self, values: &[Value]) -> Value {
        let position = self.graph.add(Node::Unknown, Primitive::U64);
        if let [only] = values { only.clone() } else { self.choice(position, values) }
    }

    pub(super) fn choice(&mut self, position: NodeId, values: &[Value]) -> Value {
        let Some(first) = values.first() else { return Value::Unknown };
        let views = values.iter().map(|value| if let Value::Views(views) = value { Some(&views[..]) } else { None });
        match (values.iter().map(Value::node).collect::<Option<Box<[_]>>>(), first) {
            _ if values.iter().all(|value| value.is(first)) => first.clone(),
            (Some(nodes), _) => {
                let primitive = self.graph.primitive(nodes[0]);
                first.with_node(self.graph.add(Node::Choice(position, nodes), primitive))
            }
            _ if let Some(choices) = views.collect::<Option<Vec<_>>>()
                && choices.iter().map(|views| views.len()).sum::<usize>() <= MOST_ALTERNATIVES =>
            {
                let mut all = Vec::new();
                for (number, views) in choices.into_iter().enumerate() {
                    let number = self.count(number);
                    let is_chosen = self.graph.add(Node::Compare(Comparison::Equal, position, number), Primitive::Bool);
                    let first = all.len();
                    all.extend_from_slice(views);
                    // What differs between iterations rules out no view, and would only hide that accesses are alike.
                    if self.graph.is_uniform(position) {
                        all[first..].iter_mut().for_each(|view| view.conditions.push(is_chosen));
                    }
                }
                Value::Views(all.into())
            }
            _ if let Some(len) = first.len().filter(|&len| len <= LONGEST_TRACKED || first.holds_view())
                && values.iter().all(|value| value.len() == Some(len)) =>
            {
                let parts = (0..len).map(|number| {
                    let column = Vec::from_iter(values.iter().map(|value| self.part(value, number)));
                    self.choice(position, &column)
                });
                Value::Parts(first.record().cloned(), parts.collect())
            }
            _ => self.forget(&Value::Parts(None, values.into())),
        }
    }

    /// Gives the names in a pattern their parts of `value`.
    pub(super) fn bind(&mut self, pattern: &Pattern, value: &Value) {
        match pattern {
            Pattern::Any | Pattern::Rest | Pattern::Constant(_) | Pattern::Range(..) => {}
            Pattern::Bind(local, inner) => {
                self.frame.locals[*local] = value.clone();
                self.frame.depths[*local] = self.frame.targets.len();
                self.frame.declared.push(*local);
                self.bind(inner, value);
            }
            Pattern::Reference(inner) => self.bind(inner, value),
            Pattern::Either(cases) => {
                let unknown = self.forget(value);
                cases.iter().for_each(|case| self.bind(case, &unknown));
            }
            Pattern::Items(_, items) => {
                let rest = items.iter().position(|item| matches!(item, Pattern::Rest)).unwrap_or(items.len());
                for (at, item) in items.iter().enumerate().filter(|(at, _)| *at != rest) {
                    let number = if at < rest { Some(at) } else { value.len().map(|len| len + at - items.len()) };
                    let part = number.map(|number| self.part(value, number)).unwrap_or_default();
                    self.bind(item, &part);
                }
            }
            Pattern::Fields(_, fields) => {
                for (name, field) in *fields {
                    let part = self.field(value, name);
                    self.bind(field, &part);
                }
            }
        }
    }
}
