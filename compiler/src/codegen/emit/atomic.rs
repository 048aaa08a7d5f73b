//! Accesses to a view under `atomic`: one relaxed operation on each primitive field.

use super::module::Signature;
use super::{Emitter, Flow, Kind, Val, list};
use crate::codegen::facts::Facts;
use crate::codegen::messages::MessageSite;
use crate::codegen::messages::NOT_BY_FIELDS;
use crate::tree::function::Operation;
use crate::tree::ir::{Atomic, Binary, Expr};
use crate::types::{Primitive, Type};

/// The length of `cx.pending`. Each takes four registers.
const MOST_PENDING: usize = 8;

impl Emitter<'_> {
    pub(super) fn atomic(&mut self, operation: Atomic, place: &Expr, arguments: &[Expr]) -> Flow {
        let (place, arguments) = if operation.is_assignment() {
            let (value, place) = self.value_then_place(&arguments[0], place)?;
            (place, vec![value])
        } else {
            (self.value(place)?, self.operands(arguments)?)
        };
        // The macro cannot tell a cell from a view in an array, or from an item of a copied field.
        if place.kind != Kind::Cell {
            return Ok(place);
        }
        let arguments: Vec<_> = arguments.into_iter().map(|argument| self.snapshot(argument.referent())).collect();
        self.effects += 1;
        self.tally.does_more_than_read = true;
        self.once(|this| this.atomic_on(operation, place, arguments))
    }

    fn atomic_on(&mut self, operation: Atomic, place: Val, arguments: Vec<Val>) -> Flow {
        let name = match operation {
            Atomic::Accumulate(operator, slot) | Atomic::Update(operator, slot)
                if let Operation::Call(id, describe) = self.operation(slot, operator) =>
            {
                let callee = self.module.function(id, describe, Facts::none())?;
                return match place.ty.primitive_count() {
                    1 => self.update_by(&callee, &place, &arguments[0]),
                    _ => self.accumulate_checked(operator, &callee, &place, &arguments[0]),
                };
            }
            Atomic::Update(operator, _) => return self.update(operator, &place, &arguments[0]),
            Atomic::Accumulate(operator, _)
                if self.module.combines_sums && self.module.pending_sums.len() < MOST_PENDING =>
            {
                let (number, cell) = (self.module.pending_sums.len(), self.module.type_name(&place.ty));
                let (name, operands) = (operator.method(), list([&place, &arguments[0]]));
                self.line(format!("dv::{name}_later(cx.pending[{number}], &{operands});"));
                self.module.pending_sums.push(cell);
                return Ok(Val::unit());
            }
            Atomic::Accumulate(operator, _) => operator.method(),
            Atomic::Load => "load",
            Atomic::Method(name) => name.trim_start_matches("fetch_"),
        };
        let gives_value = !operation.is_assignment();
        let blank = Val::new("{}", place.ty.clone(), Kind::Computed);
        let result = gives_value.then(|| self.declare("t", &blank, Kind::Temporary));
        let all: Vec<_> = result.iter().cloned().chain([place]).chain(arguments).collect();
        self.for_each_primitive(&all, &|fields| {
            let call = |fields: &[Val]| format!("dv::atomic_{name}(&{});", list(fields));
            if gives_value { format!("{} = {}", fields[0].code, call(&fields[1..])) } else { call(fields) }
        })?;
        Ok(result.unwrap_or_else(Val::unit))
    }

    /// The cell's own operator, on a cell of one field.
    fn update_by(&mut self, operator: &Signature, place: &Val, value: &Val) -> Flow {
        let old = self.declare("old", &Val::new("{}", place.ty.clone(), Kind::Computed), Kind::Place);
        let load = |fields: &[Val]| format!("{} = dv::atomic_load(&{});", fields[0].code, fields[1].code);
        self.for_each_primitive(&[old.clone(), place.clone()], &load)?;
        let done = self.module.fresh_name("done");
        self.nested(&format!("for (bool {done} = false; !{done};)"), |this| {
            let new = this.declare("new", &old, Kind::Place);
            this.invoke(operator, vec![new.clone(), value.clone()])?;
            let replace = |fields: &[Val]| format!("{done} = dv::atomic_replace(&{});", list(fields));
            this.for_each_primitive(&[place.clone(), old.clone(), new], &replace)
        })?;
        Ok(Val::unit())
    }

    /// Adds or subtracts field by field, and faults if the cell's own operator would have given something else. Where it
    /// never would, the GPU's compiler removes the comparison.
    fn accumulate_checked(&mut self, kind: Binary, operator: &Signature, place: &Val, value: &Val) -> Flow {
        let (blank, name) = (Val::new("{}", place.ty.clone(), Kind::Computed), kind.method());
        let [own, by_fields] = ["own", "by_fields"].map(|stem| self.declare(stem, &blank, Kind::Place));
        self.for_each_primitive(&[own.clone(), by_fields.clone(), place.clone(), value.clone()], &|fields| {
            let [own, by_fields, place, value] = [0, 1, 2, 3].map(|at| &fields[at].code);
            format!("{own} = dv::atomic_{name}(&{place}, {value}); {by_fields} = dv::field_{name}({own}, {value});")
        })?;
        self.invoke(operator, vec![own.clone(), value.clone()])?;
        let differs = self.declare("differs", &Val::literal(Primitive::Bool, 0), Kind::Place);
        self.for_each_primitive(&[own, by_fields], &|fields| {
            format!("{} |= dv::differ({});", differs.code, list(fields))
        })?;
        self.fault_if(&differs.code, MessageSite::Text(NOT_BY_FIELDS.into()), "");
        Ok(Val::unit())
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
