//! The methods of the standard types whose results are exact.

use crate::operations::{Form, Operand, Operation};
use crate::types::Scalar::{self, *};
use crate::types::Type;

#[derive(Default)]
struct Table(Vec<Operation>);

impl Table {
    fn call(&mut self, template: impl Into<String>, operands: &[Operand], result: impl Into<Type>) {
        self.0.push(Operation { form: Form::Call(template.into()), operands: operands.into(), result: result.into() });
    }

    /// The first operand is the receiver.
    fn methods(&mut self, names: &str, operands: &[Operand], result: impl Into<Type> + Copy) {
        let arguments = vec!["$"; operands.len() - 1].join(", ");
        names.split(' ').for_each(|name| self.call(format!("$.{name}({arguments})"), operands, result));
    }

    /// The methods `{family}_{name}`, where each family has a result of its own.
    fn families(&mut self, families: &str, names: &str, operands: &[Operand], scalar: Scalar) {
        for family in families.split(' ') {
            let result = match family {
                "checked" => Type::Optional(scalar),
                "overflowing" => Type::Pair(scalar, Bool),
                _ => scalar.into(),
            };
            names.split(' ').for_each(|name| self.methods(&format!("{family}_{name}"), operands, result));
        }
    }
}

const EVERY_FAMILY: &str = "wrapping checked saturating overflowing";

fn value(ty: impl Into<Type>) -> Operand {
    Operand::Value(ty.into())
}

pub fn all() -> Vec<Operation> {
    let mut table = Table::default();
    Scalar::INTEGERS.into_iter().for_each(|scalar| integer(&mut table, scalar));
    Scalar::SIGNED.into_iter().for_each(|scalar| signed(&mut table, scalar));
    Scalar::UNSIGNED.into_iter().for_each(|scalar| unsigned(&mut table, scalar));
    Scalar::FLOATS.into_iter().for_each(|scalar| float(&mut table, scalar));
    compound(&mut table);
    table.0
}

fn integer(table: &mut Table, scalar: Scalar) {
    let (same, count) = (value(scalar), Operand::Count(U32));
    table.methods("reverse_bits swap_bytes isqrt", &[same], scalar);
    table.methods("min max midpoint rem_euclid div_euclid", &[same, same], scalar);
    table.methods("clamp", &[same, same, same], scalar);
    table.methods("pow rotate_left rotate_right unbounded_shl unbounded_shr", &[same, count], scalar);
    table.methods("count_ones count_zeros leading_zeros trailing_zeros leading_ones trailing_ones", &[same], U32);
    table.methods("ilog2 ilog10", &[same], U32);
    table.methods("ilog", &[same, same], U32);
    table.methods("checked_ilog2 checked_ilog10", &[same], Type::Optional(U32));
    table.methods("checked_ilog", &[same, same], Type::Optional(U32));
    table.methods("abs_diff", &[same, same], scalar.unsigned());
    table.call("$.cmp(&$)", &[same, Operand::Pure(scalar.into())], Type::Ordering);
    table.families(EVERY_FAMILY, "add sub mul div", &[same, same], scalar);
    table.families(EVERY_FAMILY, "pow", &[same, count], scalar);
    table.families("wrapping checked overflowing", "rem", &[same, same], scalar);
    table.families("wrapping checked overflowing", "neg", &[same], scalar);
    table.families("wrapping checked overflowing", "shl shr", &[same, count], scalar);
    table.families("wrapping checked", "div_euclid rem_euclid", &[same, same], scalar);
}

fn signed(table: &mut Table, scalar: Scalar) {
    let same = value(scalar);
    table.methods("abs signum saturating_neg", &[same], scalar);
    table.methods("unsigned_abs cast_unsigned", &[same], scalar.unsigned());
    table.methods("is_negative is_positive", &[same], Bool);
    table.families("checked", "isqrt", &[same], scalar);
    table.families(EVERY_FAMILY, "abs", &[same], scalar);
    table.families(EVERY_FAMILY, "add_unsigned sub_unsigned", &[same, value(scalar.unsigned())], scalar);
}

fn unsigned(table: &mut Table, scalar: Scalar) {
    let same = value(scalar);
    table.methods("next_power_of_two", &[same], scalar);
    table.methods("div_ceil next_multiple_of", &[same, same], scalar);
    table.methods("cast_signed", &[same], scalar.signed());
    table.methods("is_power_of_two", &[same], Bool);
    table.methods("is_multiple_of", &[same, same], Bool);
    table.families("checked", "next_power_of_two", &[same], scalar);
    table.families("checked", "next_multiple_of", &[same, same], scalar);
    table.families(EVERY_FAMILY, "add_signed", &[same, value(scalar.signed())], scalar);
}

fn float(table: &mut Table, scalar: Scalar) {
    let (same, pure) = (value(scalar), Operand::Pure(scalar.into()));
    table.methods("abs signum floor ceil round round_ties_even trunc fract recip sqrt", &[same], scalar);
    table.methods("to_degrees to_radians next_up next_down", &[same], scalar);
    table.methods("rem_euclid div_euclid midpoint", &[same, same], scalar);
    table.methods("mul_add clamp", &[same, same, same], scalar);
    table.methods("is_nan is_finite is_infinite is_normal is_subnormal", &[same], Bool);
    table.call("$.partial_cmp(&$).unwrap_or(Ordering::Less)", &[same, pure], Type::Ordering);

    // Either zero may come of `min` and `max`, and adding zero hides which.
    table.call("($.min($) + 0.0)", &[same, same], scalar);
    table.call("($.max($) + 0.0)", &[same, same], scalar);

    // These would tell one NaN from another.
    table.call("number($).is_sign_negative()", &[same], Bool);
    table.call("number($).is_sign_positive()", &[same], Bool);
    table.call("number($).to_bits()", &[same], scalar.unsigned());
    table.call("number($).total_cmp(&number($))", &[same, same], Type::Ordering);
    table.call("$.copysign(number($))", &[same, same], scalar);
    table.call(format!("number({scalar}::from_bits($))"), &[value(scalar.unsigned())], scalar);
}

fn compound(table: &mut Table) {
    let ordering = value(Type::Ordering);
    table.methods("is_eq is_ne is_lt is_le is_gt is_ge", &[ordering], Bool);
    table.methods("reverse", &[ordering], Type::Ordering);
    table.methods("then", &[ordering, ordering], Type::Ordering);
    for scalar in Scalar::ALL {
        table.methods("unwrap_or", &[value(Type::Optional(scalar)), value(scalar)], scalar);
    }
    for scalar in [U8, I64, F32] {
        let option = Type::Optional(scalar);
        table.methods("is_some is_none", &[value(option)], Bool);
        table.methods("unwrap unwrap_or_default", &[value(option)], scalar);
        table.methods("or and xor", &[value(option), value(option)], option);
        table.call("$.zip($).unwrap().1", &[value(option), value(option)], scalar);
        table.call("$.contains(&$)", &[value(Type::Array(scalar)), Operand::Pure(scalar.into())], Bool);
    }
}
