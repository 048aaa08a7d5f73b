//! Divisions, wraps, clamps and guards of an index, made cheaper by what the launch has proven of their operands.

use super::types::primitive_name;
use super::{Emitter, Val};
use crate::codegen::facts::{Answer, SiteId};
use crate::types::Primitive;

impl Emitter<'_> {
    pub(super) fn is_answered(&self, site: SiteId) -> bool {
        matches!(self.facts.answer(site), Answer::Holds(_) | Answer::Quotient(..) | Answer::Reciprocal(_))
    }

    /// A standard operation on two integers, by the name of its method, at a site that [is answered](Self::is_answered).
    pub(super) fn answered(&mut self, site: SiteId, method: &str, operands: Vec<Val>) -> Val {
        let operands = Vec::from_iter(operands.into_iter().map(|operand| self.snapshot(operand.referent())));
        let primitive = operands[0].ty.primitive().expect("only integers are asked about");
        let (a, b) = (&operands[0].code, &operands[1].code);
        let code = match (self.facts.answer(site), method) {
            (Answer::Quotient(least, most), _) => format!("dv::wrap<{least}, {most}>(i32({a}), i32({b}))"),
            (Answer::Reciprocal(number), "div") => format!("cx.divisors[{number}].quotient(u32({a}))"),
            (Answer::Reciprocal(number), _) => {
                format!("u32({a}) - u32({b}) * cx.divisors[{number}].quotient(u32({a}))")
            }
            (Answer::Holds(is_kept), "min" | "max") => (if is_kept { a } else { b }).clone(),
            (Answer::Holds(true), "saturating_sub") => format!("{a} - {b}"),
            (Answer::Holds(false), "saturating_sub") => "0".into(),
            (answer, _) => return Val::literal(Primitive::Bool, (answer == Answer::Holds(true)).into()),
        };
        Val::computed(format!("{}({code})", primitive_name(primitive)), primitive)
    }
}
