//! Random expressions of a given type. `depth` bounds their nesting.

use crate::code::{Code, Precedence};
use crate::operations::{Form, Operand, Operation};
use crate::scope::Generator;
use crate::types::{LEN, Scalar, Type};

impl Generator<'_> {
    /// A case that applies an operation to the results of others. Some have a variable for those to change.
    pub fn nested_expression(&mut self, scalar: Scalar) -> String {
        self.theme = scalar;
        let depth = if self.one_in(4) { 3 } else { 2 };
        if !self.one_in(3) {
            return self.operation(scalar.into(), depth).bits(scalar.into());
        }
        self.scoped(|this| {
            let ty = if this.one_in(3) { Type::Array(scalar) } else { scalar.into() };
            format!("{{ {} {} }}", this.variable("x", ty), this.operation(scalar.into(), 2).bits(scalar.into()))
        })
    }

    /// Often makes `code` first change a variable that `earlier` names, so that the order of the two matters.
    pub fn disturbing(&mut self, earlier: &str, code: Code) -> Code {
        let is_named = |name: &str| earlier.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
        if !self.visible(true).iter().any(|(name, _)| is_named(name)) || self.one_in(2) {
            return code;
        }
        self.scoped(|this| {
            this.variables.iter_mut().for_each(|variable| variable.mutable &= is_named(&variable.name));
            Code::block(format!("{{ {} {code} }}", this.assignment(0)))
        })
    }

    pub fn expression(&mut self, ty: impl Into<Type>, depth: u32) -> Code {
        let ty = ty.into();
        if depth == 0 {
            return self.leaf(ty);
        }
        let below = depth - 1;
        match self.random.u8(..24) {
            0 => {
                let (test, then, otherwise) = (self.condition(below), self.expression(ty, below), self.inferred(ty, 0));
                Code::block(format!("if {test} {{ {then} }} else {{ {otherwise} }}"))
            }
            1 => self.match_on(below, &|this| this.expression(ty, below).text),
            2 | 3 => Code::atom(format!("Bits::noted({}, trace)", self.expression(ty, below))),
            4..=7 if !self.visible(true).is_empty() => {
                Code::block(format!("{{ {} {} }}", self.assignment(below), self.expression(ty, below)))
            }
            8 if !self.targets.is_empty() => {
                let (test, jump) = (self.condition(below), self.jump());
                Code::block(format!("if {test} {{ {jump} }} else {{ {} }}", self.expression(ty, below)))
            }
            9 if let Type::Scalar(item) = ty => {
                let array = self.expression(Type::Array(item), below).within(Precedence::Atom);
                let index = self.index(below);
                Code::atom(format!("{array}[{}]", self.disturbing(&array, index)))
            }
            10 if let Type::Scalar(first) = ty => {
                let pair = self.expression(Type::Pair(first, Scalar::Bool), depth);
                Code::atom(format!("{}.0", pair.within(Precedence::Atom)))
            }
            _ => self.operation(ty, depth),
        }
    }

    /// For a place whose type is known, where a literal needs no suffix.
    pub fn inferred(&mut self, ty: impl Into<Type>, depth: u32) -> Code {
        match ty.into() {
            Type::Scalar(scalar) if self.one_in(5) => self.literal(scalar, false),
            ty => self.expression(ty, depth),
        }
    }

    pub fn condition(&mut self, depth: u32) -> String {
        let test = if self.one_in(2) {
            self.expression(Scalar::Bool, depth)
        } else {
            let (scalar, symbol) = (self.scalar(), self.pick(&["<", "<=", ">", ">=", "!="]));
            let left = self.expression(scalar, depth);
            let right = std::iter::repeat_with(|| self.inferred(scalar, 0)).find(|right| right.text != left.text);
            left.infix(symbol, &right.expect("the draws never end"))
        };
        test.within(Precedence::Comparison)
    }

    /// A position in an array, and now and then one past its end.
    pub fn index(&mut self, depth: u32) -> Code {
        if self.one_in(4) {
            return Code::atom(self.random.usize(..LEN).to_string());
        }
        let (scalar, bound) = (self.integer_type(), LEN + usize::from(self.one_in(8)));
        self.expression(scalar, depth).cast("usize").infix("%", &Code::atom(bound.to_string()))
    }

    /// Mostly in `0..8`.
    pub fn count(&mut self, scalar: Scalar, depth: u32) -> Code {
        match self.random.u8(..8) {
            0 => self.expression(scalar, depth),
            1..=3 => Code::atom(self.random.u8(..8).to_string()),
            _ => self.expression(scalar, depth).infix("&", &Code::atom("7")),
        }
    }

    fn operation(&mut self, ty: Type, depth: u32) -> Code {
        // Methods outnumber the rest, so the kind is drawn first.
        let is_of_kind: fn(&Form) -> bool = match self.random.u8(..10) {
            0..=4 => |form| matches!(form, Form::Prefix(_) | Form::Infix(_)),
            5 | 6 => |form| matches!(form, Form::Cast),
            _ => |form| matches!(form, Form::Call(_)),
        };
        let giving = || self.operations.iter().filter(|operation| operation.result == ty);
        let mut candidates: Vec<&Operation> = giving().filter(|operation| is_of_kind(&operation.form)).collect();
        if candidates.is_empty() {
            candidates = giving().collect();
        }
        if candidates.is_empty() {
            return self.construct(ty, depth - 1);
        }
        let operation = self.pick(&candidates);
        // One operand takes the whole depth, so that cases grow deep and stay short.
        let deepest = self.random.usize(..operation.operands.len());
        let mut operands: Vec<Code> = Vec::new();
        for (position, operand) in operation.operands.iter().enumerate() {
            let depth = if position == deepest || self.one_in(4) { depth - 1 } else { 0 };
            let code = match *operand {
                Operand::Value(ty) if position == 0 || position == deepest => self.expression(ty, depth),
                Operand::Value(ty) if matches!(&operation.form, Form::Call(call) if call.contains("number")) => {
                    self.expression(ty, depth)
                }
                Operand::Value(ty) => self.inferred(ty, depth),
                Operand::Count(scalar) => self.count(scalar, depth),
                Operand::Pure(ty) => self.frozen(|this| this.expression(ty, depth)),
            };
            let earlier = operands.first().filter(|_| !matches!(operand, Operand::Pure(_)));
            operands.push(self.disturbing(earlier.map_or("", |first| &first.text), code));
        }
        operation.apply(&operands)
    }

    fn construct(&mut self, ty: Type, depth: u32) -> Code {
        Code::atom(match ty {
            Type::Scalar(scalar) => self.pick(&scalar.inputs()),
            Type::Array(item) if self.one_in(4) => format!("[{}; {LEN}]", self.expression(item, depth)),
            Type::Array(item) => {
                let (first, second) = (self.expression(item, 0), self.inferred(item, depth));
                let second = if depth > 0 { self.disturbing(&first.text, second) } else { second };
                format!("[{first}, {second}, {}]", self.inferred(item, 0))
            }
            Type::Pair(first, second) => format!("({}, {})", self.expression(first, 0), self.expression(second, depth)),
            Type::Optional(value) => match self.random.u8(..6) {
                0 => format!("None::<{value}>"),
                1 => format!("Some({})", self.expression(value, depth)),
                _ => format!("({}).then_some({})", self.condition(0), self.expression(value, depth)),
            },
            Type::Ordering => format!("Ordering::{}", self.pick(&["Less", "Equal", "Greater"])),
        })
    }

    fn leaf(&mut self, ty: Type) -> Code {
        let places = self.places(false).into_iter().filter(|(_, found)| *found == ty);
        let places = Vec::from_iter(places.map(|(place, _)| place));
        match ty {
            _ if !places.is_empty() && !self.one_in(3) => Code::atom(self.pick(&places)),
            Type::Scalar(scalar) if self.one_in(12) => self.literal(scalar, true),
            _ => self.construct(ty, 0),
        }
    }

    /// The variables and their parts.
    pub fn places(&mut self, must_be_mutable: bool) -> Vec<(String, Type)> {
        let mut places = self.visible(must_be_mutable);
        for (name, ty) in places.clone() {
            match ty {
                Type::Array(item) => places.push((format!("{name}[{}]", self.random.usize(..LEN)), item.into())),
                Type::Pair(a, b) => places.extend([(format!("{name}.0"), a.into()), (format!("{name}.1"), b.into())]),
                _ => {}
            }
        }
        places
    }

    fn literal(&mut self, scalar: Scalar, with_type: bool) -> Code {
        if scalar != Scalar::Bool && self.one_in(6) {
            return Code::atom(format!("{scalar}::{}", self.pick(scalar.constants())));
        }
        let mut text = scalar.literal(&mut self.random);
        if with_type && scalar != Scalar::Bool {
            text += &format!("_{scalar}");
        }
        let precedence = if text.starts_with('-') { Precedence::Prefix } else { Precedence::Atom };
        Code::new(text, precedence)
    }
}
