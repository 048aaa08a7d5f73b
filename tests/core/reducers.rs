//! The standard reducers.

use crate::on_device;
use dualview::Result;
use dualview::prelude::*;

#[test]
fn an_empty_range_gives_each_identity() -> Result<()> {
    let (exec, all) = (Exec::from_env()?, (Sum, Product, Min, Max, Min, All, Any, MinLoc));
    let identities = parallel_reduce!(&exec, 0..0, all, |i| (i, i, 1.0_f64, 1.0_f32, 1_u8, false, true, i))?;
    assert_eq!(identities, (0, 1, f64::INFINITY, f32::NEG_INFINITY, u8::MAX, true, false, None));
    Ok(())
}

#[test]
fn reducers_apply_to_arrays_item_by_item() -> Result<()> {
    let exec = Exec::from_env()?;
    let found = parallel_reduce!(&exec, 1..=1000, (Sum, Max, All, Any, MinLoc), |i| {
        ([i, 1, -i, 0, 2, 3, 4, 5, 6], [[i, -i]], [i > 0, i > 1], [i == 999, false], [i, -i])
    })?;
    let sums = [500_500, 1000, -500_500, 0, 2000, 3000, 4000, 5000, 6000];
    assert_eq!(found, (sums, [[1000, -1]], [true, false], [true, false], [Some((1, 1)), Some((-1000, 1000))]));
    Ok(())
}

#[test]
fn nan_wins_zeros_are_ordered_and_integers_wrap() -> Result<()> {
    let (exec, x) = (Exec::from_env()?, DualView::from_vec("x", [5], vec![0.0, -0.0, 0.0, f64::NAN, f64::NAN])?);
    let extremes =
        |end| parallel_reduce!(&exec, 0..end, (Min, Max, MinLoc, MaxLoc), read(x), |i| (x[i], x[i], x[i], x[i]));
    assert_eq!(format!("{:?}", extremes(3)?), "(-0.0, 0.0, Some((-0.0, 1)), Some((0.0, 0)))");
    assert_eq!(format!("{:?}", extremes(5)?), "(NaN, NaN, Some((NaN, 3)), Some((NaN, 3)))");
    assert_eq!(parallel_reduce!(&exec, 0..300, (Sum, Product), |_| (1_i8, 2_u8))?, (44, 0));
    Ok(())
}

#[test]
fn a_tie_goes_to_the_first_index_in_row_major_order_whatever_the_layout() -> Result<()> {
    let (exec, range) = (Exec::from_env()?, IndexRange::new([-50..50, 0..100]).with_layout(Layout::ColumnMajor));
    assert_eq!(parallel_reduce!(&exec, range, MaxLoc, |[i, j]| i32::from(i + j == 49))?, Some((1, [-50, 99])));
    Ok(())
}

#[test]
fn a_float_sum_repeats_bit_for_bit() -> Result<()> {
    let exec = Exec::from_env()?;
    let sum = || parallel_reduce!(&exec, [1..300, 1..300], Sum, |[i, j]| 1.0 / (i * j) as f32);
    let (first, harmonic) = (sum()?, (1..300).map(|i| 1.0 / f64::from(i)).sum::<f64>());
    assert!((f64::from(first) / harmonic.powi(2) - 1.0).abs() < 1e-4);
    (0..10).try_for_each(|_| sum().map(|again| assert_eq!(again.to_bits(), first.to_bits())))
}

#[test]
fn a_result_can_stay_on_the_device_for_the_next_loop() -> Result<()> {
    let exec = Exec::from_env()?.unshared();
    let (mut x, mut total) =
        (DualView::from_vec("x", [3], vec![1.0, 3.0, 4.0])?, DualView::from_vec("total", [], vec![9.0])?);
    parallel_reduce!(&exec, 0..3, Sum, read(x), into(total), |i| x[i])?;
    parallel_for!(&exec, 0..3, read(total), write(x), |i| x[i] /= total[[]])?;
    assert_eq!((x.to_vec()?, total.transfers()), (vec![0.125, 0.375, 0.5], Transfers::default()));
    parallel_reduce!(&exec, 0..0, Product, read(x), into(total), |i| x[i])?;
    assert_eq!((total.to_vec()?, total.transfers().downloads), (vec![1.0], on_device(&exec, 1)));
    Ok(())
}

#[test]
fn the_largest_state_is_reduced() -> Result<()> {
    let bins = parallel_reduce!(&Exec::from_env()?, 0..4, Sum, |i| {
        let mut bins = [0_u64; 512];
        bins[i] = 1;
        bins
    })?;
    assert_eq!((&bins[..5], bins.iter().sum::<u64>()), (&[1, 1, 1, 1, 0][..], 4));
    Ok(())
}
