//! Fields, array items, cells, references and assignment.

use super::types::member;
use super::{Emitter, Flow, Kind, Local, Val, list};
use crate::codegen::facts::SiteId;
use crate::codegen::messages::MessageSite;
use crate::tree::function::Operation;
use crate::tree::ir::{Expr, Index, Item};
use crate::types::{Record, Type};
use std::sync::Arc;

impl Emitter<'_> {
    /// [`Self::value`] for what may be a place. `is_changed` chooses between a user's `Index` and `IndexMut`.
    pub(super) fn place(&mut self, expr: &Expr, is_changed: bool) -> Flow {
        match expr {
            Expr::Field(base, name) => self.place(base, is_changed).and_then(|base| self.named_field(base, name)),
            Expr::Item(item) => self.item(item, is_changed),
            _ => self.value(expr),
        }
    }

    fn named_field(&mut self, base: Val, name: &str) -> Flow {
        let base = base.referent();
        let Type::Record(record) = &base.ty else { return Err(self.unsupported(format_args!("the field `{name}`"))) };
        let field = self.field_number(record, 0, name)?;
        Ok(self.field(&base, record, 0, field))
    }

    pub(super) fn field(&mut self, base: &Val, record: &Record, variant: usize, field: usize) -> Val {
        let ty = record.variants[variant].fields[field].1.clone();
        if ty.size() == 0 {
            return Val::new(format!("{}{{}}", self.module.type_name(&ty)), ty, Kind::Temporary);
        }
        Val::new(format!("{}.{}", base.code, member(record, variant, field)), ty, base.kind)
    }

    fn item(&mut self, item: &Item, is_changed: bool) -> Flow {
        let (site, base) = (SiteId::Numbered(item.site, 0), self.place(item.base, is_changed)?);
        let is_place = matches!(base.kind, Kind::Place | Kind::Cell) && !matches!(base.ty, Type::Reference(_));
        let base = if is_place { base } else { self.snapshot(base).referent() };
        let method = if is_changed { "index_mut" } else { "index" };
        if let Some(Operation::Call(id, describe)) = item.operation.map(|slot| self.function.operations[slot](method)) {
            let callee = self.callee(site, id, describe)?;
            let index = self.users_index(&item.index, &callee.parameters[1])?;
            return self.invoke(&callee, vec![base, index]).and_then(|item| self.dereference(item));
        }
        match (&base.ty, &item.index) {
            (Type::View(..), Index::Axes(axes)) => self.operands(*axes).map(|axes| self.cell(site, &base, axes)),
            (Type::View(..), Index::Whole(whole)) => {
                let axes = self.value(whole).map(|whole| self.items_of(whole))?;
                Ok(self.cell(site, &base, axes))
            }
            (Type::Array(item, len), Index::Whole(position)) => {
                let known = matches!(position, Expr::Number(text, _) if text.parse().is_ok_and(|at: usize| at < *len));
                let position = self.value(position)?;
                let position = self.snapshot(position);
                if !known {
                    self.tally.indexes_arrays = true;
                    self.fault_if(
                        &format!("{} >= {len}ull", position.code),
                        MessageSite::ArrayIndex(*len),
                        &position.code,
                    );
                }
                Ok(base.item(&position.code, item))
            }
            _ => Err(self.unsupported("this index")),
        }
    }

    /// The integers of an array literal are converted to the type that a user's `Index` takes.
    fn users_index(&mut self, index: &Index, wanted: &Type) -> Flow {
        match (index, wanted) {
            (Index::Axes(axes), Type::Array(integer, _)) => {
                let axes = self.operands(*axes)?.into_iter().map(|axis| self.cast(axis, (**integer).clone()));
                let axes = axes.collect::<Flow<Vec<_>>>()?;
                Ok(Val::new(
                    format!("{}{{{{{}}}}}", self.module.type_name(wanted), list(&axes)),
                    wanted.clone(),
                    Kind::Computed,
                ))
            }
            (Index::Axes(_), _) => Err(self.unsupported("this index")),
            (Index::Whole(whole), _) => self.value(whole),
        }
    }

    pub(super) fn dereference(&mut self, pointer: Val) -> Flow {
        let Type::Reference(target) = pointer.ty.clone() else { unreachable!("an element cannot implement `Deref`") };
        Ok(Val::new(format!("(*{})", self.snapshot(pointer).code), (*target).clone(), Kind::Place))
    }

    pub(super) fn borrow(&mut self, place: Val) -> Val {
        let mut code = place.code.clone();
        if matches!(place.kind, Kind::Temporary | Kind::Computed) {
            code = self.module.fresh_name("t");
            let declaration = format!("{} {code}; ", self.module.type_name(&place.ty));
            self.lines[0].text += &declaration;
            self.line(format!("{code} = {};", place.bare()));
        }
        Val::new(format!("dv::address({code})"), Type::Reference(Arc::new(place.ty)), Kind::Computed)
    }

    /// Borrows or dereferences `value` until it has the type `wanted`, as method calls and coercions do.
    pub(super) fn adjust(&mut self, value: Val, wanted: &Type) -> Flow {
        fn depth(ty: &Type) -> usize {
            if let Type::Reference(target) = ty { 1 + depth(target) } else { 0 }
        }
        let adjusted = match depth(&value.ty).cmp(&depth(wanted)) {
            std::cmp::Ordering::Equal => return Ok(value),
            std::cmp::Ordering::Less => self.borrow(value),
            std::cmp::Ordering::Greater => self.dereference(value)?,
        };
        self.adjust(adjusted, wanted)
    }

    /// Rust evaluates the right side first.
    pub(super) fn value_then_place(&mut self, value: &Expr, place: &Expr) -> Flow<(Val, Val)> {
        let value = self.value(value)?;
        let value = self.hold(value);
        let place = self.place(place, true)?;
        Ok((self.release(value), place))
    }

    pub(super) fn assign(&mut self, place: &Expr, value: &Expr) -> Flow {
        if let Expr::Local(local) = place
            && matches!(self.locals[local], Local::Deferred(_))
        {
            let value = self.value(value)?;
            let Some(Local::Deferred(mut variable)) = self.locals.remove(local) else { unreachable!() };
            self.assign_variable(&mut variable, &value);
            self.locals.insert(*local, Local::Deferred(variable));
            self.effects += 1;
            return Ok(Val::unit());
        }
        let (value, place) = self.value_then_place(value, place)?;
        let value = self.adjust(value, &place.ty)?;
        self.change(&place, [value], |this, [value]| Ok(this.store(&place, &value)))
    }

    pub(super) fn store(&mut self, place: &Val, value: &Val) -> Val {
        if place.ty.size() > 0 {
            // A reference may lead to a cell.
            self.tally.does_more_than_read |= place.kind == Kind::Cell || place.code.contains("(*");
            self.line(format!("{} = {};", place.bare(), value.bare()));
            self.reads.assigned(&place.code);
            self.effects += 1;
        }
        Val::unit()
    }
}

impl Val {
    /// The item of this array at a position that is in range and never changes.
    pub(super) fn item(&self, position: &str, item: &Type) -> Self {
        Self::new(format!("{}[{position}]", self.code), item.clone(), self.kind)
    }
}
