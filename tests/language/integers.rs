//! Integer operators, methods and casts, at the edges of every width.

use crate::pairs;
use dualview::prelude::*;

/// Truncated, these give each type its extremes and their neighbours.
fn edges() -> Vec<u64> {
    let around = |bits: u32| [(1 << (bits - 1)) - 1, 1 << (bits - 1), u64::MAX >> (64 - bits)];
    [8, 16, 32, 64].into_iter().flat_map(around).chain([0, 1, 2, 7, 33, 65, !6, 0x1234_5678_9abc_def0]).collect()
}

type Results<T> = ([T; 27], [u32; 5], [bool; 6]);

macro_rules! any_integer {
    ($($name:ident: $type:ident),*) => {$(
        #[kernel]
        fn $name(a: $type, b: $type) -> Results<$type> {
            let (by, divides) = (b as u32, a.checked_div(b).is_some());
            let same = [
                a.wrapping_add(b),
                a.wrapping_sub(b),
                a.wrapping_mul(b),
                a.wrapping_neg(),
                a.wrapping_shl(by),
                a.wrapping_shr(by),
                a.wrapping_pow(by),
                a.saturating_add(b),
                a.saturating_sub(b),
                a.saturating_mul(b),
                a.checked_rem(b).unwrap_or(9),
                a.checked_neg().unwrap_or(9),
                a.rotate_left(by) ^ b.rotate_right(3),
                a.reverse_bits() ^ b.swap_bytes(),
                !a >> 1,
                a << (by % $type::BITS) >> 1,
                (a & b | !b ^ a) / 3,
                a.min(b),
                a.max(b),
                a.clamp(2, 100),
                a.abs_diff(b) as $type,
                (a % 4).pow(by % 5),
                a.max(0).isqrt(),
                if divides { a / b } else { 0 },
                if divides { a % b } else { 0 },
                if divides { a.div_euclid(b) } else { 0 },
                if divides { a.rem_euclid(b) } else { 0 },
            ];
            let bits = [a.count_ones(), a.count_zeros(), a.leading_zeros(), a.trailing_zeros(), a.max(1).ilog2()];
            let overflows = (a.overflowing_add(b).1, a.overflowing_sub(b).1, a.overflowing_mul(b).1);
            (same, bits, [a & 1 == b & 1, !a < b, a.cmp(&b) == b.cmp(&a), overflows.0, overflows.1, overflows.2])
        }
    )*};
}

any_integer!(of_i8: i8, of_i16: i16, of_i32: i32, of_i64: i64, of_u8: u8, of_u16: u16, of_u32: u32, of_u64: u64);

#[kernel]
fn signed((a, b): (u64, u64)) -> (Results<i8>, Results<i16>, Results<i32>, Results<i64>) {
    (of_i8(a as _, b as _), of_i16(a as _, b as _), of_i32(a as _, b as _), of_i64(a as _, b as _))
}

#[kernel]
fn unsigned((a, b): (u64, u64)) -> (Results<u8>, Results<u16>, Results<u32>, Results<u64>) {
    (of_u8(a as _, b as _), of_u16(a as _, b as _), of_u32(a as _, b as _), of_u64(a, b))
}

#[test]
fn operators_and_methods_agree_at_every_width() {
    assert_agrees!(signed, pairs(&edges()));
    assert_agrees!(unsigned, pairs(&edges()));
}

#[kernel]
fn signed_or_unsigned_only((a, b): (u64, u64)) -> ([i16; 4], [u8; 6], [bool; 4]) {
    let (s, u, step) = (a as i16, a as u8, (b as u8).max(1));
    (
        [s.signum(), s.wrapping_abs(), s.max(-9).abs(), s.unsigned_abs().cast_signed()],
        [
            u.div_ceil(step),
            (u / 2).next_multiple_of(step / 2 + 1),
            (u / 2).next_power_of_two(),
            u.wrapping_add_signed(b as i8),
            u8::from(a < b),
            u8::default(),
        ],
        [s.is_negative(), s.is_positive(), u.is_power_of_two(), u.is_multiple_of(b as u8)],
    )
}

#[test]
fn methods_of_one_signedness_agree() {
    assert_agrees!(signed_or_unsigned_only, pairs(&edges()));
}

#[kernel]
fn casts(a: u64) -> ([i64; 9], [f32; 3], [f64; 3]) {
    let inferred = 1 << 40;
    (
        [
            a as i8 as i64,
            a as u8 as i64,
            a as i8 as u16 as i64,
            a as i32 as u64 as i64,
            i64::from(a as u32),
            (a as i16).into(),
            (a > 7) as i64 + inferred,
            i64::MIN + (a as u8 == b'A') as i64,
            (-128_i8 as u8 as i64) ^ -9_223_372_036_854_775_808,
        ],
        [a as f32, a as i64 as f32, a as i32 as f32],
        [a as f64, a as i64 as f64, f64::from(a as u32)],
    )
}

#[test]
fn casts_truncate_extend_and_round() {
    assert_agrees!(casts, edges());
}
