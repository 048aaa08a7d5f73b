//! Every operator, cast and method that gives the same bits on all back ends, for each type that has it.

use crate::code::{Code, Precedence};
use crate::methods;
use crate::types::Scalar::{self, *};
use crate::types::Type;

pub struct Operation {
    pub form: Form,
    pub operands: Vec<Operand>,
    pub result: Type,
}

pub enum Form {
    Prefix(&'static str),
    Infix(&'static str),
    /// The operator of `x op= y`.
    Assigning(&'static str),
    Cast,
    /// Each operand takes the place of a `$`.
    Call(String),
}

#[derive(Clone, Copy)]
pub enum Operand {
    Value(Type),
    /// A shift or a power, which is of most interest when it is small.
    Count(Scalar),
    /// Evaluated while an earlier operand is borrowed, so it must not assign.
    Pure(Type),
}

impl Operation {
    pub fn apply(&self, operands: &[Code]) -> Code {
        match (&self.form, operands) {
            (Form::Prefix(symbol), [only]) => {
                Code::new(format!("{symbol}{}", only.within(Precedence::Prefix)), Precedence::Prefix)
            }
            (Form::Infix(symbol), [left, right]) => left.infix(symbol, right),
            (Form::Assigning(symbol), [left, right]) => {
                Code::block(format!("{{ let mut place = {left}; place {symbol}= {right}; place }}"))
            }
            (Form::Cast, [only]) => only.cast(self.result),
            (Form::Call(template), _) => {
                let mut pieces = template.split('$');
                let mut text = String::from_iter(pieces.next());
                for (operand, after) in operands.iter().zip(pieces) {
                    let binds = after.starts_with('.') || text.ends_with('&');
                    text += &(operand.within(if binds { Precedence::Atom } else { Precedence::Block }) + after);
                }
                Code::atom(text)
            }
            _ => unreachable!("the operands fit the form"),
        }
    }

    /// Applied to the inputs themselves, so that it meets every pair of edge values.
    pub fn on_inputs(&self) -> Code {
        let operands = self.operands.iter().enumerate().map(|(position, operand)| {
            let input = |scalar: Scalar, offset: usize| scalar.inputs()[(position + offset) % 2].clone();
            Code::atom(match *operand {
                Operand::Count(it) | Operand::Value(Type::Scalar(it)) | Operand::Pure(Type::Scalar(it)) => input(it, 0),
                Operand::Value(ty) | Operand::Pure(ty) => match ty {
                    Type::Array(it) => format!("[{0}, {1}, {0}]", input(it, 0), input(it, 1)),
                    Type::Pair(first, second) => format!("({}, {})", input(first, 0), input(second, 0)),
                    Type::Optional(it) => format!("{}.then_some({})", input(Bool, 0), input(it, 0)),
                    _ => format!("{}.cmp(&2)", input(I8, 0)),
                },
            })
        });
        self.apply(&Vec::from_iter(operands))
    }
}

pub fn all() -> Vec<Operation> {
    let mut all = Vec::new();
    for (number, scalar) in Scalar::ALL.into_iter().enumerate() {
        operators(&mut all, scalar, number);
        conversions(&mut all, scalar);
    }
    for ty in [Type::Array(F32), Type::Array(U8), Type::Pair(I16, F64), Type::Optional(I64), Type::Ordering] {
        let operands = vec![Operand::Value(ty), Operand::Pure(ty)];
        all.extend(["==", "!="].map(|symbol| Operation {
            form: Form::Infix(symbol),
            operands: operands.clone(),
            result: Bool.into(),
        }));
    }
    all.extend(methods::all());
    all
}

/// The operators that have an assigning form, shifts aside.
pub fn arithmetic(scalar: Scalar) -> &'static [&'static str] {
    match scalar {
        Bool => &["&", "|", "^"],
        F32 | F64 => &["+", "-", "*", "/", "%"],
        _ => &["+", "-", "*", "/", "%", "&", "|", "^"],
    }
}

fn operators(all: &mut Vec<Operation>, scalar: Scalar, number: usize) {
    let same = Operand::Value(scalar.into());
    let mut add = |form, operands: &[Operand], result: Scalar| {
        all.push(Operation { form, operands: operands.into(), result: result.into() });
    };
    for symbol in arithmetic(scalar) {
        add(Form::Infix(symbol), &[same, same], scalar);
        add(Form::Assigning(symbol), &[same, same], scalar);
    }
    for symbol in ["==", "!=", "<", "<=", ">", ">="] {
        add(Form::Infix(symbol), &[same, same], Bool);
    }
    if scalar == Bool {
        ["&&", "||"].into_iter().for_each(|symbol| add(Form::Infix(symbol), &[same, same], Bool));
    }
    if scalar.is_signed() || scalar.is_float() {
        add(Form::Prefix("-"), &[same], scalar);
    }
    if !scalar.is_float() {
        add(Form::Prefix("!"), &[same], scalar);
    }
    if scalar.is_integer() {
        // Each form meets each type of count, on one type or another.
        let counts = Scalar::INTEGERS.into_iter().cycle().skip(number).step_by(3);
        let forms = [Form::Infix("<<"), Form::Infix(">>"), Form::Assigning("<<"), Form::Assigning(">>")];
        forms.into_iter().zip(counts).for_each(|(form, count)| add(form, &[same, Operand::Count(count)], scalar));
    }
}

fn conversions(all: &mut Vec<Operation>, from: Scalar) {
    for to in Scalar::ALL.into_iter().filter(|to| *to != Bool) {
        let operation = |form| Operation { form, operands: vec![Operand::Value(from.into())], result: to.into() };
        if from != Bool || to.is_integer() {
            all.push(operation(Form::Cast));
        }
        let keeps_sign = !from.is_signed() || !Scalar::UNSIGNED.contains(&to);
        let is_lossless = from.bits() < to.bits() && keeps_sign && (to.is_float() || !from.is_float());
        if is_lossless && !matches!(to, Isize | Usize) {
            all.push(operation(Form::Call(format!("{to}::from($)"))));
        }
    }
}
