//! The dispatch over expressions, and those that build a value: literals, constants, arrays and records.

use super::types::{literal, member};
use super::{Emitter, Flow, Kind, Local, Stop, Val, holds_array, list};
use crate::tree::ir::{Expr, Slot};
use crate::types::{Primitive, Record, Type, Variant, Words, next_word};

impl Emitter<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Flow {
        match expr {
            Expr::Bool(value) => Ok(Val::literal(Primitive::Bool, (*value).into())),
            Expr::Number(text, slot) => self.number(text, self.ty(*slot).referent().primitive()),
            Expr::CastNumber(text, slot, is_float) => {
                let target = self.ty(*slot).primitive().filter(|target| target.is_float() == *is_float);
                self.number(text, target.or(Some(if *is_float { Primitive::F64 } else { Primitive::I32 })))
            }
            Expr::Local(local) => match &self.locals[local] {
                Local::Bound(value) => Ok(value.clone()),
                Local::Deferred(variable) => variable.value(Kind::Place),
            },
            Expr::Capture(capture) => self.capture(*capture),

            Expr::Unary(operator, operand, slot) => self.unary(*operator, operand, *slot),
            Expr::Binary(operator, left, right, slot) => self.binary(*operator, left, right, *slot),
            Expr::And(left, right) => self.lazy("&&", left, right),
            Expr::Or(left, right) => self.lazy("||", left, right),
            Expr::Cast(operand, slot) => self.value(operand).and_then(|value| self.cast(value, self.ty(*slot))),
            Expr::Assume(_, _, operation) | Expr::ReadOnly(operation) => self.value(operation),
            Expr::Assign(place, value) => self.assign(place, value),
            Expr::Compound(operator, place, value, slot) => self.compound(*operator, place, value, *slot),

            Expr::Field(..) | Expr::Item(_) => self.place(expr, false),
            Expr::Deref(pointer) => self.value(pointer).and_then(|pointer| self.dereference(pointer)),
            Expr::Borrow(place, is_mutable) => self.place(place, *is_mutable).map(|place| self.borrow(place)),
            Expr::Atomic(operation, place, arguments) => self.atomic(*operation, place, arguments),

            Expr::Array(items, slot) => self.operands(*items).map(|items| self.array(self.ty(*slot), &items)),
            Expr::Repeat(item, slot) => {
                let (item, ty) = (self.value(item)?, self.ty(*slot));
                Ok(Val::new(format!("{}::filled({})", self.module.type_name(&ty), item.bare()), ty, Kind::Computed))
            }
            Expr::Record(slot, name, fields, rest) => self.record(self.ty(*slot), name, fields, *rest),
            Expr::Call(call) => self.call(call),
            Expr::Invoke(closure, site, arguments) => {
                self.operands(*arguments).and_then(|arguments| self.call_closure(*closure, (*site, 0), arguments))
            }
            Expr::Map(map) => self.map(map),

            Expr::Block(statements, has_value) => self.block(statements, *has_value),
            Expr::Declare(pattern, value, otherwise) => self.let_statement(pattern, *value, *otherwise),
            Expr::Test(..) => Err(self.unsupported("`let` outside a condition")),
            Expr::If(condition, then, otherwise) => self.if_else(condition, then, *otherwise),
            Expr::Match(subject, arms) => self.match_arms(subject, arms),
            Expr::Labelled(target, block) => self.labelled(*target, block),
            Expr::Loop(target, condition, body) => self.while_loop(*target, *condition, body),
            Expr::For(target, pattern, sequence, body) => self.for_loop(*target, pattern, sequence, body),
            Expr::Inner(inner) => self.inner_loop(inner),
            Expr::Break(target, value) => self.break_to(*target, *value),
            Expr::Continue(target) => self.continue_to(*target),
            Expr::Return(value) => {
                self.tally.does_more_than_read = true;
                self.give_back(*value)
            }

            Expr::Print(message, arguments) => self.print_line(*message, arguments),
            Expr::Fail(message, arguments) => self.fail(*message, arguments),
        }
    }

    pub(super) fn ty(&self, slot: Slot) -> Type {
        self.function.types[slot].clone()
    }

    /// Parses the text as its own type, so that an `f32` is rounded once.
    pub(super) fn number(&self, text: &str, primitive: Option<Primitive>) -> Flow {
        let word = match primitive {
            Some(Primitive::F32) => text.parse::<f32>().ok().map(|number| number.to_bits().into()),
            Some(Primitive::F64) => text.parse::<f64>().ok().map(f64::to_bits),
            _ => text.parse::<i128>().ok().map(|number| number as u64),
        };
        let number = primitive.zip(word).map(|(primitive, word)| Val::literal(primitive, word));
        number.ok_or_else(|| self.unsupported(format_args!("the literal {text}")))
    }

    /// A loop's captures are mostly arguments of the kernel. All others are printed as constants.
    fn capture(&mut self, capture: usize) -> Flow {
        let (ty, words) = &self.function.captures[capture];
        let value = match self.scope.and_then(|scope| scope.captures[capture].as_ref()) {
            Some(name) => Val::new(name, ty.referent().clone(), Kind::Fixed),
            // An array that is built in place lies on each thread's stack, unless every index is known.
            None if ty.referent().size() > 0 && holds_array(ty.referent()) => {
                Val::new(self.module.table(ty.referent(), words), ty.referent().clone(), Kind::Fixed)
            }
            None => self.constant(ty.referent(), &mut words.iter()),
        };
        Ok(if matches!(ty, Type::Reference(_)) { self.borrow(value) } else { value })
    }

    pub(super) fn constant(&mut self, ty: &Type, words: &mut Words<'_>) -> Val {
        match ty {
            Type::Primitive(primitive) => Val::literal(*primitive, next_word(words)),
            Type::Array(item, len) => {
                let items: Vec<_> = (0..*len).map(|_| self.constant(item, words)).collect();
                self.array(ty.clone(), &items)
            }
            Type::Record(record) => {
                let variant = record.tag.map_or(0, |_| next_word(words) as usize);
                let fields = record.variants[variant].fields.iter().map(|(_, ty, _)| self.constant(ty, words));
                let fields: Vec<_> = fields.enumerate().collect();
                self.build(ty, record, variant, &fields, None)
            }
            Type::Reference(_) | Type::View(..) => unreachable!("constants are elements"),
        }
    }

    fn array(&mut self, ty: Type, items: &[Val]) -> Val {
        Val::new(format!("{}{{{{{}}}}}", self.module.type_name(&ty), list(items)), ty, Kind::Computed)
    }

    fn record(&mut self, ty: Type, name: &str, fields: &[(&str, Expr)], rest: Option<&Expr>) -> Flow {
        let Type::Record(record) = &ty else { return Err(self.unsupported(format_args!("building `{name}`"))) };
        let variant = self.variant_number(record, name)?;
        let mut values = self.operands(fields.iter().map(|(_, value)| value).chain(rest))?;
        let rest = rest.and_then(|_| values.pop());
        let numbers = fields.iter().map(|(field, _)| self.field_number(record, variant, field));
        let fields: Vec<_> = numbers.collect::<Flow<Vec<_>>>()?.into_iter().zip(values).collect();
        Ok(self.build(&ty, record, variant, &fields, rest))
    }

    pub(super) fn build(
        &mut self,
        ty: &Type,
        record: &Record,
        variant: usize,
        fields: &[(usize, Val)],
        rest: Option<Val>,
    ) -> Val {
        let blank = Val::new(format!("{}{{}}", self.module.type_name(ty)), ty.clone(), Kind::Temporary);
        if record.size == 0 {
            return blank;
        }
        let built = self.declare("t", &rest.unwrap_or(blank), Kind::Temporary);
        if let Some(tag) = record.tag {
            self.line(format!("{}.tag = {};", built.code, literal(tag, record.variants[variant].discriminant as u64)));
        }
        for (field, value) in fields.iter().filter(|(_, value)| value.ty.size() > 0) {
            self.line(format!("{}.{} = {};", built.code, member(record, variant, *field), value.bare()));
        }
        built
    }

    pub(super) fn variant_number(&self, record: &Record, name: &str) -> Result<usize, Stop> {
        let is_named = |variant: &Variant| record.tag.is_none() || variant.name.trim_start_matches("r#") == name;
        let number = record.variants.iter().position(is_named);
        number.ok_or_else(|| {
            self.unsupported(format_args!("`{name}` as another name for a variant of `{}`", record.name))
        })
    }

    pub(super) fn field_number(&self, record: &Record, variant: usize, name: &str) -> Result<usize, Stop> {
        let number = record.variants[variant].field_number(name);
        number.ok_or_else(|| self.unsupported(format_args!("the field `{name}` of `{}`", record.name)))
    }
}

impl Val {
    pub(super) fn literal(primitive: Primitive, word: u64) -> Self {
        Self::new(literal(primitive, word), Type::Primitive(primitive), Kind::Temporary)
    }
}
