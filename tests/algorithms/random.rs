//! Random numbers.

use dualview::Result;
use dualview::algorithms::{Random, fill_normal, fill_uniform};
use dualview::prelude::*;

/// The counter, the key and the result of Philox-4×32-10, from Random123's known-answer tests (D. E. Shaw Research).
const KNOWN_ANSWERS: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    ([0; 4], [0; 2], [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
    ([u32::MAX; 4], [u32::MAX; 2], [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]),
    (
        [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
        [0xa4093822, 0x299f31d0],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ),
];

#[test]
fn the_bits_are_philox_on_the_host_and_in_a_body() -> Result<()> {
    let join = |words: &[u32]| u64::from(words[1]) << 32 | u64::from(words[0]);
    for (counter, key, expected) in KNOWN_ANSWERS {
        let (random, n) = (Random::new(join(&key)).with_stream(join(&counter[2..])), join(&counter));
        assert_eq!(
            [random.bits(n), parallel_reduce!(Exec::from_env()?, 0..1, Sum, |_| random.bits(n))?],
            [expected; 2]
        );
    }
    Ok(())
}

#[test]
fn a_fill_has_the_hosts_bits_in_row_major_order() -> Result<()> {
    let (exec, random) = (Exec::from_env()?, Random::new(7).with_stream(3));
    let (mut wide, mut narrow) =
        (DualView::<f64, 2>::zeros("x", ([40, 50], Layout::ColumnMajor))?, DualView::<f32, 1>::zeros("x", [2000])?);
    fill_normal(&exec, &mut wide, random)?;
    fill_uniform(&exec, &mut narrow, random)?;
    assert_eq!(wide.to_vec()?, Vec::from_iter((0..2000).map(|n| random.normal::<f64>(n))));
    assert_eq!(narrow.to_vec()?, Vec::from_iter((0..2000).map(|n| random.uniform::<f32>(n))));
    Ok(())
}

#[test]
fn the_moments_are_those_of_the_distributions() -> Result<()> {
    const DRAWS: u64 = 100_000;
    let random = Random::new(1);
    let sums = parallel_reduce!(Exec::from_env()?, 0..DRAWS, Sum, |n| {
        let (u, z): (f64, f64) = (random.uniform(n), random.with_stream(1).normal(n));
        [u, u * u, z, z * z, z * z * z * z, u * z, f64::from(z.abs() < 1.0)]
    })?;
    let means_and_variances = [
        (0.5, 1.0 / 12.0),
        (1.0 / 3.0, 4.0 / 45.0),
        (0.0, 1.0),
        (1.0, 2.0),
        (3.0, 96.0),
        (0.0, 1.0 / 3.0),
        (0.6827, 0.217),
    ];
    for (sum, (mean, variance)) in sums.into_iter().zip(means_and_variances) {
        assert!((sum / DRAWS as f64 - mean).abs() < 4.0 * (variance / DRAWS as f64).sqrt(), "{sum} against {mean}");
    }
    Ok(())
}

#[test]
fn a_uniform_f32_that_would_round_to_1_stays_below() {
    let (random, n) = (Random::new(0), 80_860_892);
    assert_eq!(random.uniform::<f64>(n) as f32, 1.0);
    assert_eq!(random.uniform::<f32>(n), 1_f32.next_down());
}
