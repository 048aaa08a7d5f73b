//! Accesses to a view under `atomic`: one relaxed operation on each primitive field.

use super::{Emitter, Flow, Kind, Val, list};
use crate::codegen::ir::{Atomic, Binary, Expr};
use crate::element::{Primitive, Type};

impl Atomic {
    /// Whether it was written as `=` or `+=` and its kin. As on the host, those evaluate their value before their
    /// place, and a method its place first.
    pub(super) fn is_assignment(self) -> bool {
        matches!(self, Self::Method("store" | "add" | "sub") | Self::Update(_))
    }
}

impl Emitter<'_> {
    pub(super) fn atomic(&mut self, operation: Atomic, place: &Expr, arguments: &[Expr]) -> Flow {
        let (place, arguments) = if operation.is_assignment() {
            let (value, place) = self.value_then_place(&arguments[0], place)?;
            (place, vec![value])
        } else {
            (self.value(place)?, self.operands(arguments)?)
        };
        let arguments: Vec<_> = arguments.into_iter().map(|argument| self.settle(argument.referent())).collect();
        self.effects += 1;
        let name = match operation {
            Atomic::Update(operator) => return self.update(operator, &place, &arguments[0]),
            Atomic::Load => "load",
            Atomic::Method(name) => name.trim_start_matches("fetch_"),
        };
        let gives_value = !operation.is_assignment();
        let blank = Val::new("{}", place.ty.clone(), Kind::Computed);
        let result = gives_value.then(|| self.declare("t", &blank, Kind::Settled));
        let all: Vec<_> = result.iter().cloned().chain([place]).chain(arguments).collect();
        self.for_each_primitive(&all, &|fields| {
            let call = |fields: &[Val]| format!("dv::atomic_{name}(&{});", list(fields));
            if gives_value { format!("{} = {}", fields[0].code, call(&fields[1..])) } else { call(fields) }
        })?;
        Ok(result.unwrap_or_else(Val::unit))
    }

    /// Prints `statement` for each primitive field of `values`, which share a type.
    fn for_each_primitive(&mut self, values: &[Val], statement: &dyn Fn(&[Val]) -> String) -> Flow<()> {
        match &values[0].ty {
            Type::Array(item, len) => {
                let at = self.module.fresh_name("item");
                let items: Vec<_> = values.iter().map(|value| value.item(&at, item)).collect();
                let opening = format!("for (int {at} = 0; {at} < {len}; ++{at})");
                self.nested(&opening, |this| this.for_each_primitive(&items, statement))?;
            }
            Type::Record(record) => {
                for field in 0..record.variants[0].fields.len() {
                    let fields: Vec<_> = values.iter().map(|value| self.field(value, record, 0, field)).collect();
                    self.for_each_primitive(&fields, statement)?;
                }
            }
            _ => self.line(statement(values)),
        }
        Ok(())
    }

    fn update(&mut self, operator: Binary, place: &Val, value: &Val) -> Flow {
        let bitwise = match operator {
            Binary::BitAnd => Some("and"),
            Binary::BitOr => Some("or"),
            Binary::BitXor => Some("xor"),
            _ => None,
        };
        if let Some(name) = bitwise.filter(|_| place.ty.primitive().is_some_and(Primitive::is_integer)) {
            self.line(format!("dv::atomic_{name}(&{}, {});", place.code, value.bare()));
            return Ok(Val::unit());
        }
        let load = Val::new(format!("dv::atomic_load(&{})", place.code), place.ty.clone(), Kind::Computed);
        let old = self.declare("old", &load, Kind::Place);
        self.nested("for (;;)", |this| {
            let new = this.arithmetic(operator, old.clone(), value.clone())?;
            this.line(format!("if (dv::atomic_replace(&{}, {}, {})) break;", place.code, old.code, new.bare()));
            Ok(())
        })?;
        Ok(Val::unit())
    }
}
