//! Closures, which are expanded at each call.

use super::{Emitter, Flow, Kind, Returns, Val};
use crate::codegen::facts::SiteId;
use crate::tree::ir::{Map, UNROLLED_MAP};
use crate::types::{Primitive, Type};

impl Emitter<'_> {
    /// `site` tells this call from the function's others.
    pub(super) fn call_closure(&mut self, number: usize, (site, copy): (usize, usize), arguments: Vec<Val>) -> Flow {
        // No closure calls itself, and the targets of loops count up from 0.
        let (closure, target) = (&self.function.body.closures[number], usize::MAX - number);
        let outer = (self.facts, self.returns, self.source_line);
        (self.facts, self.returns) = (self.facts.of_call(SiteId::Numbered(site, copy)), Returns::Closure(target));
        let result = self.breakable(target, |this| {
            for ((pattern, ty), argument) in closure.parameters.iter().zip(arguments) {
                let argument = this.adjust(argument, &this.ty(*ty))?;
                this.bind(pattern, argument)?;
            }
            this.value(&closure.value)
        });
        (self.facts, self.returns, self.source_line) = outer;
        result
    }

    pub(super) fn map(&mut self, map: &Map) -> Flow {
        let source = map.source.map(|source| self.value(source)).transpose()?;
        let (source, ty) = (source.map(|source| self.snapshot(source.referent())), self.ty(map.result));
        let result = self.declare("mapped", &Val::new("{}", ty.clone(), Kind::Computed), Kind::Place);
        let fill = |this: &mut Self, copy: usize, argument: Val, place: Val| {
            let item = this.call_closure(map.closure, (map.site, copy), vec![argument])?;
            Ok(this.store(&place, &item))
        };
        match (&ty, &source) {
            (Type::Array(item, len), _) => {
                let fill_at = |this: &mut Self, copy: usize, at: &str| {
                    let argument = match source.as_ref().map(|source| (source, &source.ty)) {
                        Some((source, Type::Array(old, _))) => source.item(at, old),
                        _ => Val::new(at, Type::Primitive(Primitive::U64), Kind::Temporary),
                    };
                    fill(this, copy, argument, result.item(at, item))
                };
                if *len <= UNROLLED_MAP {
                    (0..*len).try_for_each(|at| fill_at(self, at, &format!("{at}ull")).map(drop))?;
                } else {
                    let at = self.module.fresh_name("at");
                    let (head, opening) = (self.lines.len(), format!("for (u64 {at} = 0; {at} < {len}; ++{at})"));
                    let (printed, body) = self.loop_body(|this| {
                        this.tally.indexes_arrays = true;
                        this.nested(&opening, |this| fill_at(this, 0, &at))
                    });
                    printed?;
                    self.unroll(head, Some(*len), &body);
                }
            }
            (Type::Record(new), Some(option @ Val { ty: Type::Record(old), .. })) => {
                self.line(format!("{}.tag = {}.tag;", result.code, option.code));
                self.nested(&format!("if ({}.tag == 1)", option.code), |this| {
                    let (argument, place) = (this.field(option, old, 1, 0), this.field(&result, new, 1, 0));
                    fill(this, 0, argument, place)
                })?;
            }
            _ => return Err(self.unsupported("`map` on this type")),
        }
        Ok(Val { kind: Kind::Temporary, ..result })
    }
}
