//! Operators and casts, with Rust's meaning. Every expression printed here has exactly its Rust type in C++.

use super::pattern::is_variant;
use super::types::{literal, primitive_name};
use super::{Emitter, Flow, Kind, Val};
use crate::codegen::facts::SiteId;
use crate::codegen::messages::MessageSite;
use crate::tree::function::Operation;
use crate::tree::ir::{Binary, Expr, Slot, Unary};
use crate::types::{Primitive, Type};

impl Binary {
    /// What Rust says when the operation overflows.
    fn overflow(self) -> &'static str {
        match self {
            Self::Add => "attempt to add with overflow",
            Self::Sub => "attempt to subtract with overflow",
            Self::Mul => "attempt to multiply with overflow",
            Self::Div => "attempt to divide with overflow",
            Self::Rem => "attempt to calculate the remainder with overflow",
            Self::Shl => "attempt to shift left with overflow",
            _ => "attempt to shift right with overflow",
        }
    }
}

impl Emitter<'_> {
    pub(super) fn operation(&self, slot: Slot, operator: Binary) -> Operation {
        self.function.operations[slot](operator.method())
    }

    pub(super) fn unary(&mut self, operator: Unary, operand: &Expr, slot: Option<Slot>) -> Flow {
        let operand = self.value(operand)?;
        if let Some((slot, Operation::Call(id, describe))) = slot.map(|slot| (slot, self.function.operations[slot]("")))
        {
            let callee = self.callee(SiteId::Operation(slot), id, describe)?;
            return self.invoke(&callee, vec![operand]);
        }
        let mut operand = operand.referent();
        let primitive = self.primitive_of(&operand)?;
        let code = match operator {
            Unary::Not if primitive == Primitive::Bool => format!("(!{})", operand.code),
            Unary::Not => format!("{}(~{})", primitive_name(primitive), operand.code),
            Unary::Neg if primitive.is_float() => format!("(-{})", operand.code),
            Unary::Neg => {
                if self.function.body.checks_overflow {
                    operand = self.snapshot(operand);
                    let lowest = literal(primitive, *primitive.values().start() as u64);
                    self.fault_if(
                        &format!("{} == {lowest}", operand.code),
                        MessageSite::Text("attempt to negate with overflow".into()),
                        "",
                    );
                }
                format!("dv::wrapping_neg({})", operand.bare())
            }
        };
        Ok(Val::computed(code, primitive))
    }

    pub(super) fn binary(&mut self, operator: Binary, left: &Expr, right: &Expr, slot: Slot) -> Flow {
        let Ok([left, right]) = <[Val; 2]>::try_from(self.operands([left, right])?) else { unreachable!() };
        self.operate(operator, SiteId::Operation(slot), self.operation(slot, operator), [left, right])
    }

    fn operate(&mut self, operator: Binary, site: SiteId, operation: Operation, [left, right]: [Val; 2]) -> Flow {
        match operation {
            Operation::Constant(_) | Operation::Missing(_) => Err(self.unsupported("this operator")),
            Operation::Fields(fields) => {
                let equal = self.equal_fields(site, fields, [left, right])?;
                Ok(if operator == Binary::Ne {
                    Val::computed(format!("(!{})", equal.code), Primitive::Bool)
                } else {
                    equal
                })
            }
            Operation::Builtin if self.is_answered(site) => {
                Ok(self.answered(site, operator.method(), vec![left, right]))
            }
            Operation::Builtin => self.arithmetic(operator, left.referent(), right.referent()),
            Operation::Table(pairs) => Ok(self.tabulated(&pairs, left.referent(), right.referent())),
            Operation::Call(id, describe) => {
                let callee = self.callee(site, id, describe)?;
                let result = self.invoke(&callee, vec![left, right])?;
                let code = match (operator, callee.rust_name) {
                    (Binary::Ne, name) if name != "ne" => format!("(!{})", result.code),
                    (_, "partial_cmp") => {
                        format!("({0}.tag == 1 && {0}.Some_._0.tag {1} 0)", result.code, operator.symbol())
                    }
                    _ => return Ok(result),
                };
                Ok(Val::computed(code, Primitive::Bool))
            }
        }
    }

    /// A derived `==`. It stops at the first field that differs.
    fn equal_fields(&mut self, site: SiteId, operations: Vec<Operation>, sides: [Val; 2]) -> Flow {
        let [left, right] = sides.map(|side| self.snapshot(side.referent()));
        let Type::Record(record) = &left.ty else { unreachable!("only records derive it") };
        let same_variant = record.tag.map_or("true".into(), |_| format!("{}.tag == {}.tag", left.code, right.code));
        let equal = self.declare("equal", &Val::computed(same_variant, Primitive::Bool), Kind::Temporary);
        let variants = record.variants.iter().enumerate();
        let fields = variants.flat_map(|(variant, it)| (0..it.fields.len()).map(move |field| (variant, field)));
        for ((variant, field), operation) in fields.zip(operations) {
            let applies = is_variant(&left, record, variant).unwrap_or("true".into());
            self.nested(&format!("if ({} && {applies})", equal.code), |this| {
                let sides = [&left, &right].map(|side| this.field(side, record, variant, field));
                let holds = this.operate(Binary::Eq, site, operation, sides)?;
                this.line(format!("{} = {};", equal.code, holds.bare()));
                Ok(())
            })?;
        }
        Ok(equal)
    }

    pub(super) fn compound(&mut self, operator: Binary, place: &Expr, value: &Expr, slot: Slot) -> Flow {
        if let Operation::Call(id, describe) = self.operation(slot, operator) {
            let place = self.place(place, true)?;
            let target = self.borrow(place.clone());
            let arguments = [self.snapshot(target), self.value(value)?];
            let callee = self.callee(SiteId::Operation(slot), id, describe)?;
            return self.change(&place, arguments, |this, arguments| this.invoke(&callee, arguments.into()));
        }
        let (value, place) = self.value_then_place(value, place)?;
        self.change(&place, [value.referent()], |this, [value]| {
            let result = this.arithmetic(operator, place.clone(), value)?;
            Ok(this.store(&place, &result))
        })
    }

    fn primitive_of(&self, operand: &Val) -> Flow<Primitive> {
        operand.ty.primitive().ok_or_else(|| self.unsupported("an operator on this type"))
    }

    /// An operator on primitives.
    pub(super) fn arithmetic(&mut self, operator: Binary, mut left: Val, mut right: Val) -> Flow {
        use Binary::{Add, Div, Mul, Rem, Shl, Shr, Sub};
        let (primitive, symbol, method) = (self.primitive_of(&left)?, operator.symbol(), operator.method());
        // A loop up to `N - 1` is then seen to have constant bounds.
        let folded = left.integer().zip(right.integer()).and_then(|(a, b)| match operator {
            Add => Some(a + b),
            Sub => Some(a - b),
            Mul => a.checked_mul(b),
            _ => None,
        });
        if let Some(value) = folded.filter(|value| primitive.values().contains(value)) {
            return Ok(Val::literal(primitive, value as u64));
        }
        let divides = matches!(operator, Div | Rem);
        let overflows = self.function.body.checks_overflow && matches!(operator, Add | Sub | Mul | Shl | Shr);
        if primitive.is_integer() && (divides || overflows) {
            (left, right) = (self.snapshot(left), self.snapshot(right));
            self.check(operator, primitive, &left.code, &right.code);
        }
        let orders = operator.compares() && !matches!(operator, Binary::Eq | Binary::Ne);
        if orders && primitive.is_integer() && left.integer().is_none() && right.integer().is_none() {
            right.code = format!("dv::opaque({})", right.bare());
        }
        let plain = format!("({} {symbol} {})", left.code, right.code);
        let code = match (operator, primitive) {
            _ if operator.compares() => return Ok(Val::computed(plain, Primitive::Bool)),
            (Rem, Primitive::F32 | Primitive::F64) => format!("fmod({}, {})", left.bare(), right.bare()),
            (_, Primitive::F32 | Primitive::F64) | (Add | Sub | Mul, Primitive::U32 | Primitive::U64) => plain,
            (Add | Sub | Mul | Shl | Shr, _) => format!("dv::wrapping_{method}({}, {})", left.bare(), right.bare()),
            _ if primitive.size() < 4 => format!("{}{plain}", primitive_name(primitive)),
            _ => plain,
        };
        Ok(Val::computed(code, primitive))
    }

    fn check(&mut self, operator: Binary, primitive: Primitive, left: &str, right: &str) {
        let overflow = MessageSite::Text(operator.overflow().into());
        let by_zero = match operator {
            Binary::Div => "attempt to divide by zero",
            Binary::Rem => "attempt to calculate the remainder with a divisor of zero",
            Binary::Shl | Binary::Shr => {
                return self.fault_if(&format!("u64({right}) >= {}", 8 * primitive.size()), overflow, "");
            }
            _ => {
                return self.fault_if(&format!("dv::{}_overflows({left}, {right})", operator.method()), overflow, "");
            }
        };
        // A positive literal is safe, and a kernel with no way to fault is cheaper to launch.
        if right.starts_with(|digit| matches!(digit, '1'..='9')) {
            return;
        }
        self.fault_if(&format!("{right} == 0"), MessageSite::Text(by_zero.into()), "");
        if primitive.is_signed() {
            let lowest = literal(primitive, *primitive.values().start() as u64);
            self.fault_if(&format!("{left} == {lowest} && {right} == -1"), overflow, "");
        }
    }

    fn tabulated(&mut self, pairs: &[(usize, usize)], left: Val, right: Val) -> Val {
        let (left, right) = (self.snapshot(left), self.snapshot(right));
        let Type::Record(record) = &left.ty else { unreachable!("only enums are tabulated") };
        let Some(tag) = record.tag else { return Val::literal(Primitive::Bool, (!pairs.is_empty()).into()) };
        let value = |variant: usize| record.variants[variant].discriminant;
        let all = || (0..record.variants.len()).flat_map(|a| (0..record.variants.len()).map(move |b| (a, b)));
        // A derived comparison is one of the tags. Any other is spelled out.
        type Relation = fn(&i128, &i128) -> bool;
        let relations: [(_, Relation); 6] =
            [("==", i128::eq), ("!=", i128::ne), ("<", i128::lt), ("<=", i128::le), (">", i128::gt), (">=", i128::ge)];
        let same = |holds: &Relation| all().filter(|&(a, b)| holds(&value(a), &value(b))).eq(pairs.iter().copied());
        let code = match relations.iter().find(|(_, holds)| same(holds)) {
            Some((symbol, _)) => format!("({}.tag {symbol} {}.tag)", left.code, right.code),
            None => {
                let is = |side: &Val, variant| format!("{}.tag == {}", side.code, literal(tag, value(variant) as u64));
                let cases = pairs.iter().map(|&(a, b)| format!(" || ({} && {})", is(&left, a), is(&right, b)));
                format!("(false{})", String::from_iter(cases))
            }
        };
        Val::computed(code, Primitive::Bool)
    }

    /// `&&` and `||`.
    pub(super) fn lazy(&mut self, symbol: &str, left: &Expr, right: &Expr) -> Flow {
        let left = self.value(left)?;
        let (start, result) = (self.lines.len(), self.declare("t", &left, Kind::Temporary));
        let guard = format!("if ({}{})", if symbol == "||" { "!" } else { "" }, result.code);
        let right = self.nested(&guard, |this| {
            let (inside, right) = (this.lines.len(), this.value(right)?);
            let is_pure = this.lines[inside..].iter().all(|line| line.text.is_empty());
            this.line(format!("{} = {};", result.code, right.bare()));
            Ok(is_pure.then_some(right))
        })?;
        let Some(right) = right.flatten() else { return Ok(result) };
        self.lines.truncate(start);
        Ok(Val::computed(format!("({} {symbol} {})", left.code, right.code), Primitive::Bool))
    }

    pub(super) fn cast(&mut self, value: Val, target: Type) -> Flow {
        if value.ty == target {
            return Ok(if value.kind == Kind::Temporary { value } else { Val { kind: Kind::Computed, ..value } });
        }
        let Some(primitive) = target.primitive() else { return Err(self.unsupported("this cast")) };
        let name = primitive_name(primitive);
        let code = match &value.ty {
            Type::Primitive(from) if from.is_float() && !primitive.is_float() => {
                format!("dv::saturate<{name}>({})", value.bare())
            }
            Type::Primitive(_) => format!("{name}({})", value.bare()),
            Type::Record(record) if record.tag.is_some() => format!("{name}({}.tag)", value.code),
            Type::Record(record) => literal(primitive, record.variants[0].discriminant as u64),
            _ => return Err(self.unsupported("this cast")),
        };
        Ok(Val::computed(code, primitive))
    }
}
