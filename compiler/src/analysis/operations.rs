//! What each operation does to the values of its operands. `None` stands for any value of the result's type.
//!
//! A float is followed only while it has one value, which is kept as its bits.

use super::affine::Affine;
use crate::types::Primitive;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    RemEuclid,
    /// Division that rounds down.
    FloorDiv,
    /// How far the left operand is above the right, or else 0.
    Excess,
    Min,
    Max,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Comparison {
    Less,
    AtMost,
    Equal,
    Unequal,
}

/// The result has the left operand's type, unless it is an `Excess`. `wraps` is set for a `wrapping_` method.
pub(super) fn binary(
    operator: Operator,
    [a, b]: [Affine; 2],
    [ty, right_type]: [Primitive; 2],
    wraps: bool,
) -> Option<Affine> {
    if ty.is_float() {
        return float_binary(operator, [to_float(a, ty)?, to_float(b, ty)?], ty);
    }
    let (left, right) = (a.exact_or_any(ty), b.exact_or_any(right_type));
    let power_of_two = || {
        right.single().filter(|bits| (0..8 * ty.size() as i128).contains(bits)).map(|bits| Affine::constant(1 << bits))
    };
    let bitwise =
        |operation: fn(i128, i128) -> i128| Some(Affine::constant(operation(left.single()?, right.single()?)));
    Some(match operator {
        Operator::Add => a.plus(1, &b)?.in_type(ty, wraps),
        Operator::Sub => a.plus(-1, &b)?.in_type(ty, wraps),
        Operator::Mul => {
            let product = a.times(&b)?;
            // A product of two variables says nothing about the cell that was meant.
            product.in_type(ty, wraps || !product.is_linear())
        }
        Operator::Div if right.min > 0 || right.max < 0 => left.corners(&right, i128::checked_div)?.in_type(ty, true),
        Operator::FloorDiv if right.min > 0 => left.corners(&right, i128::checked_div_euclid)?,
        Operator::Div | Operator::FloorDiv => return None,
        Operator::Rem if left.min < 0 => signed_remainder(left, right)?,
        Operator::Rem | Operator::RemEuclid => remainder(left, right)?,
        Operator::Min => left.min(right),
        Operator::Max => max(left, right)?,
        Operator::Excess => max(left.plus(-1, &right)?, Affine::constant(0))?,
        Operator::Shl => a.times(&power_of_two()?)?.in_type(ty, true),
        Operator::Shr => left.corners(&power_of_two()?, i128::checked_div_euclid)?,
        Operator::BitAnd => bitwise(|a, b| a & b).or_else(|| {
            let masks = [left, right].into_iter().filter(|operand| operand.min >= 0);
            masks.map(|mask| mask.max).min().map(|largest| Affine::between(0, largest))
        })?,
        Operator::BitOr => bitwise(|a, b| a | b)?,
        Operator::BitXor => bitwise(|a, b| a ^ b)?,
    })
}

fn max(a: Affine, b: Affine) -> Option<Affine> {
    let negated = |value: Affine| Affine::constant(0).plus(-1, &value);
    negated(negated(a)?.min(negated(b)?))
}

/// One that is never negative. It stays linear unless the dividend passes a multiple of the divisor.
fn remainder(dividend: Affine, divisor: Affine) -> Option<Affine> {
    let largest = (divisor.min > 0).then_some(divisor.max - 1)?;
    let quotient = dividend.corners(&divisor, i128::checked_div_euclid)?;
    let piece = |quotient: i128| Some(dividend.plus(-quotient, &divisor)?.within(0..=largest));
    match quotient.max - quotient.min {
        0 => piece(quotient.min),
        1 => Some(piece(quotient.min)?.without_terms().or(piece(quotient.max)?.without_terms())),
        _ => Some(Affine::between(0, largest)),
    }
}

fn signed_remainder(dividend: Affine, divisor: Affine) -> Option<Affine> {
    if let Some((a, b)) = dividend.single().zip(divisor.single()) {
        return a.checked_rem(b).map(Affine::constant);
    }
    let largest = (divisor.min > 0).then_some(divisor.max - 1)?;
    Some(Affine::between(dividend.min.max(-largest), dividend.max.clamp(0, largest)))
}

/// Takes exact values, and gives the bounds of a truth value.
pub(super) fn compare(comparison: Comparison, a: Affine, b: Affine) -> Option<Affine> {
    let Affine { min, max, .. } = b.plus(-1, &a)?;
    let (always, ever) = match comparison {
        Comparison::Less => (min > 0, max > 0),
        Comparison::AtMost => (min >= 0, max >= 0),
        Comparison::Equal => ((min, max) == (0, 0), min <= 0 && 0 <= max),
        Comparison::Unequal => (min > 0 || max < 0, (min, max) != (0, 0)),
    };
    Some(Affine::between(always.into(), ever.into()))
}

/// Tightens the bounds of `value`, where the exact values `a` and `b` are known to compare in this way.
pub(super) fn given(value: Affine, comparison: Comparison, a: Affine, b: Affine) -> Affine {
    // If `upper - lower - least` is never negative, adding it gives a bound above, and subtracting it one below.
    let tighten = |value: Affine, lower: Affine, upper: Affine, least: i128| {
        let slack = upper.plus(-1, &lower)?.plus(-least, &Affine::constant(1))?;
        Some(value.within(value.plus(-1, &slack)?.min..=value.plus(1, &slack)?.max))
    };
    let excess = b.plus(-1, &a);
    match comparison {
        Comparison::Less => tighten(value, a, b, 1),
        Comparison::AtMost => tighten(value, a, b, 0),
        Comparison::Equal => tighten(value, a, b, 0).and_then(|value| tighten(value, b, a, 0)),
        Comparison::Unequal if excess.is_some_and(|excess| excess.min == 0) => tighten(value, a, b, 1),
        Comparison::Unequal if excess.is_some_and(|excess| excess.max == 0) => tighten(value, b, a, 1),
        Comparison::Unequal => None,
    }
    .unwrap_or(value)
}

pub(super) fn cast(value: Affine, from: Primitive, to: Primitive) -> Option<Affine> {
    match (from.is_float(), to.is_float()) {
        (false, false) => Some(value.in_type(to, true)),
        (true, false) => {
            Some(Affine::constant((to_float(value, from)? as i128).clamp(*to.values().start(), *to.values().end())))
        }
        (true, true) => Some(from_float(to_float(value, from)?, to)),
        (false, true) => {
            let integer = value.exact_or_any(from).single()?;
            // Through `f64` it would be rounded twice.
            Some(from_float(if to == Primitive::F32 { (integer as f32).into() } else { integer as f64 }, to))
        }
    }
}

/// An `f32` result that is computed in `f64` and then rounded is the same as one computed in `f32`.
fn float_binary(operator: Operator, [a, b]: [f64; 2], ty: Primitive) -> Option<Affine> {
    let result = match operator {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mul => a * b,
        Operator::Div => a / b,
        Operator::Rem => a % b,
        // Of zeros with opposite signs, they may give either.
        Operator::Min if a != b || a != 0.0 => a.min(b),
        Operator::Max if a != b || a != 0.0 => a.max(b),
        _ => return None,
    };
    Some(from_float(result, ty))
}

fn to_float(value: Affine, ty: Primitive) -> Option<f64> {
    value
        .single()
        .map(|bits| if ty == Primitive::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) })
}

fn from_float(value: f64, ty: Primitive) -> Affine {
    Affine::constant(if ty == Primitive::F32 { (value as f32).to_bits().into() } else { value.to_bits().into() })
}
