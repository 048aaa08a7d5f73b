//! Running sums.

use crate::cases::{assert_refused, for_all, vector};
use dualview::Result;
use dualview::algorithms::{counts_to_offsets, exclusive_scan, inclusive_scan};
use dualview::prelude::*;

fn running_sums(start: i64, cells: &[i64]) -> Vec<i64> {
    let sums = cells.iter().scan(start, |sum, &cell| {
        *sum = sum.wrapping_add(cell);
        Some(*sum)
    });
    std::iter::once(start).chain(sums).collect()
}

#[test]
fn scans_are_running_sums_that_wrap() -> Result<()> {
    for_all(10, |exec, case| {
        let (cells, start) = (case.integers::<i64>(), case.seed as i64);
        let (from, mut to, expected) = (case.view(&cells)?, case.view(&cells)?, running_sums(start, &cells));
        assert_eq!(inclusive_scan(exec, &from.cells(), &mut to.cells_mut(), start)?, expected[case.len]);
        assert!(to.read() == expected[1..]);
        assert_eq!(exclusive_scan(exec, &from.cells(), &mut to.cells_mut(), start)?, expected[case.len]);
        assert!(to.read() == expected[..case.len]);
        Ok(())
    })
}

#[test]
fn the_start_counts_even_with_no_cells_or_one() -> Result<()> {
    let (exec, mut to) = (Exec::from_env()?, vector(&[0_i64]));
    assert_eq!(exclusive_scan(&exec, &vector(&[]), &mut vector(&[]), 5_i64)?, 5);
    assert_eq!(exclusive_scan(&exec, &vector(&[7]), &mut to, 5)?, 12);
    assert_refused(inclusive_scan(&exec, &vector(&[1, 2]), &mut to, 0), "has shape [2]");
    assert_eq!(to.to_vec()?, [5]);
    Ok(())
}

#[test]
fn a_float_scan_repeats_and_agrees_to_rounding() -> Result<()> {
    let (exec, x) = (Exec::from_env()?, DualView::from_fn("x", [30_000], |[i]| 1.0 / (i + 1) as f64)?);
    let scan = || {
        let mut to = DualView::zeros("to", x.shape())?;
        inclusive_scan(&exec, &x, &mut to, 0.5).and_then(|_| to.to_vec())
    };
    let (found, mut sum) = (scan()?, 0.5);
    for (cell, found) in x.to_vec()?.into_iter().zip(&found) {
        sum += cell;
        assert!((found / sum - 1.0).abs() < 1e-13);
    }
    assert!(scan()? == found);
    Ok(())
}

#[test]
fn offsets_bound_each_count() -> Result<()> {
    for_all(8, |exec, case| {
        let (counts, mut offsets) = (case.integers::<u32>(), case.view(&vec![-1_i64; case.len + 1])?);
        let expected = running_sums(0, &Vec::from_iter(counts.iter().copied().map(i64::from)));
        assert_eq!(
            counts_to_offsets(exec, &case.view(&counts)?.cells(), &mut offsets.cells_mut())?,
            expected[case.len]
        );
        assert!(offsets.read() == expected);
        Ok(())
    })
}

#[test]
fn counts_that_make_no_offsets_are_refused() -> Result<()> {
    let (exec, mut offsets) = (Exec::from_env()?, vector(&[7_u64; 4]));
    assert_refused(counts_to_offsets(&exec, &vector(&[1_i64; 4]), &mut offsets), "4 counts need 5 offsets");
    assert_refused(
        counts_to_offsets(&exec, &vector(&[1_i64, -1, -2]), &mut offsets),
        "cell 1 of view \"x\" is negative",
    );
    assert_refused(
        counts_to_offsets(&exec, &vector(&[i64::MAX, i64::MAX, 2]), &mut offsets),
        "too narrow for 18446744073709551616",
    );
    assert_eq!(offsets.to_vec()?, [7; 4]);
    assert_eq!(counts_to_offsets(&exec, &vector(&[i64::MAX, i64::MAX, 1]), &mut offsets)?, u64::MAX);
    Ok(())
}
