//! Every atomic on every width. Neighbouring narrow cells share a word, so each update contends with the others.

use crate::{exec, view};
use dualview::prelude::*;

macro_rules! integers {
    ($($name:ident: $type:ident),*) => {$(
        #[test]
        fn $name() -> dualview::Result<()> {
            let operands = Vec::from_iter((1..=999_u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) as $type));
            let (x, mut d) = (view(operands.clone()), view::<$type>(vec![5; 13]));
            parallel_for!(&exec(), 0..x.len(), read(x), atomic(d), |i| {
                d[0] += x[i];
                d.fetch_sub(1, x[i]);
                d.fetch_min(2, x[i]);
                d.fetch_max(3, x[i]);
                d.fetch_and(4, x[i] | 4);
                d.fetch_or(5, x[i] & 0x70);
                d.fetch_xor(6, x[i]);
                d[7] ^= x[i];
                // Whatever is swapped out is added elsewhere, so the two cells sum to the same in any order.
                d[9] += d.swap(8, x[i]);
                let mut seen = d[10];
                loop {
                    let found = d.compare_and_swap(10, seen, seen.wrapping_add(x[i]));
                    if found == seen {
                        break;
                    }
                    seen = found;
                }
                d[11] = 42;
            })?;
            let fold = |step: fn($type, $type) -> $type| operands.iter().copied().fold(5, step);
            let (d, sum, xor) = (d.to_vec()?, fold($type::wrapping_add), fold(|a, b| a ^ b));
            assert_eq!(d[..4], [sum, fold($type::wrapping_sub), fold($type::min), fold($type::max)]);
            assert_eq!(d[4..8], [fold(|a, b| a & (b | 4)), fold(|a, b| a | b & 0x70), xor, xor]);
            assert_eq!(d[8].wrapping_add(d[9]), sum.wrapping_add(5));
            assert_eq!(d[10..], [sum, 42, 5]);
            Ok(())
        }
    )*};
}

integers!(on_i8: i8, on_u8: u8, on_i16: i16, on_u16: u16, on_i32: i32, on_u32: u32, on_i64: i64, on_u64: u64);
integers!(on_isize: isize, on_usize: usize);

/// Enough for the host to use every thread.
const CONTENDERS: usize = 1 << 16;

macro_rules! between_neighbours {
    ($($name:ident: $type:ident),*) => {$(
        /// Every third cell is updated, so a narrow one takes each position in its word.
        #[test]
        fn $name() -> dualview::Result<()> {
            const NEIGHBOUR: $type = 0x5a;
            let with_neighbours = |cells: [$type; 12]| cells.map(|cell| [NEIGHBOUR, cell, NEIGHBOUR]).concat();
            let mut d = view(with_neighbours([0, 0, !0, 0, 1, 100, 100, 1, 64, 9, 9, 9]));
            parallel_for!(&exec(), 0..CONTENDERS + 1, atomic(d), |i| {
                let is_rare = i % (CONTENDERS / 4) == 1;
                d[1] += 3;
                d[4] -= 1;
                d[7] &= !(1 << (i % 4));
                d[10] |= 1 << (i % 5);
                d[13] *= if is_rare { 3 } else { 1 };
                d[16] /= if is_rare { 2 } else { 1 };
                d[19] %= if is_rare { 7 } else { 101 };
                d[22] <<= u32::from(is_rare);
                d[25] >>= u8::from(is_rare);
                d.swap(28, !0);
                d.compare_and_swap(31, 9, !1);
                d.fetch_max(34, if is_rare { $type::MAX } else { $type::MIN });
            })?;
            let (sum, difference) = ((3 * (CONTENDERS + 1)) as $type, !CONTENDERS as $type);
            assert_eq!(d.to_vec()?, with_neighbours([sum, difference, !15, 31, 81, 6, 2, 16, 4, !0, !1, $type::MAX]));
            Ok(())
        }
    )*};
}

between_neighbours!(i8_spares_its_neighbours: i8, u8_spares_its_neighbours: u8, i16_spares_its_neighbours: i16);
between_neighbours!(u16_spares_its_neighbours: u16, i32_spares_its_neighbours: i32, u64_spares_its_neighbours: u64);

macro_rules! floats {
    ($($name:ident: $type:ident),*) => {$(
        /// The values are whole numbers, so no order of the additions rounds.
        #[test]
        fn $name() -> dualview::Result<()> {
            let (mut d, mut tickets) = (view::<$type>(vec![0.0; 7]), view::<$type>(vec![0.0; CONTENDERS]));
            parallel_for!(&exec(), 0..CONTENDERS, atomic(d), write(tickets), |i| {
                let x = (i % 64) as $type;
                tickets[i] = d.fetch_add(0, 1.0);
                d.fetch_sub(1, x);
                d.fetch_min(2, -x);
                d.fetch_max(3, x);
                d[5] += d.swap(4, x);
                let mut seen = d[6];
                loop {
                    let found = d.compare_and_swap(6, seen, seen + x);
                    if found == seen {
                        break;
                    }
                    seen = found;
                }
            })?;
            let (d, mut tickets, sum) = (d.to_vec()?, tickets.to_vec()?, 31.5 * CONTENDERS as $type);
            assert_eq!(d[..4], [CONTENDERS as $type, -sum, -63.0, 63.0]);
            assert_eq!([d[4] + d[5], d[6]], [sum; 2]);
            tickets.sort_by($type::total_cmp);
            assert!(tickets.into_iter().eq((0..CONTENDERS).map(|ticket| ticket as $type)), "an old value came twice");
            Ok(())
        }
    )*};
}

floats!(on_f32: f32, on_f64: f64);

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Tally {
    count: u16,
    force: [f32; 2],
    mass: f64,
}

#[test]
fn on_floats_and_fields() -> dualview::Result<()> {
    let (mut tallies, mut seen) = (DualView::<Tally, 1>::zeros("tallies", [2])?, view(vec![false; 3]));
    let (mut single, mut double) = (view(vec![0.0_f32, 0.0, 1.0]), view(vec![0.0, -0.0, 1.0, 1.0]));
    parallel_for!(&exec(), 0..64_usize, atomic(tallies, seen, single, double), |i| {
        tallies[0].count += 1;
        tallies[0].force[i % 2] -= 0.5;
        tallies[0].mass = 3.0;
        tallies.fetch_add(1, Tally { count: 2, force: [1.0, -1.0], mass: i as f64 });
        seen[i % 2] |= i == 7;
        single[0] += f32::from_bits(1);
        single.fetch_max(1, i as f32);
        single[2] *= 2.0;
        double.fetch_min(0, -0.0);
        double.fetch_max(1, 0.0);
        double.fetch_min(2, if i == 9 { f64::NAN } else { 0.5 });
        double[3] /= 2.0;
    })?;
    let wanted =
        [Tally { count: 64, force: [-16.0; 2], mass: 3.0 }, Tally { count: 128, force: [64.0, -64.0], mass: 2016.0 }];
    assert_eq!(tallies.to_vec()?, wanted);
    assert_eq!(seen.to_vec()?, [false, true, false]);
    assert_eq!(single.to_vec()?, [f32::from_bits(64), 63.0, (1_u128 << 64) as f32]);
    assert_eq!(format!("{:?}", double.to_vec()?), format!("{:?}", [-0.0, 0.0, f64::NAN, 1.0 / (1_u128 << 64) as f64]));
    Ok(())
}
