//! `parallel_scan!`.

use super::{fault_of, on_device};
use dualview::prelude::*;
use dualview::{ErrorKind, Result};

fn scrambled(i: usize) -> u32 {
    (i as u32).wrapping_mul(2_654_435_761) >> 9
}

fn running<T: Copy>(values: impl IntoIterator<Item = T>, start: T, combine: impl Fn(T, T) -> T) -> Vec<T> {
    let totals = values.into_iter().scan(start, |total, value| {
        *total = combine(*total, value);
        Some(*total)
    });
    [start].into_iter().chain(totals).collect()
}

// The sizes lie around a wave, a tile, and the first three levels of the tree of tiles. The last has long tiles.
#[test]
fn both_kinds_agree_with_a_plain_loop_at_every_size() -> Result<()> {
    let exec = Exec::from_env()?;
    for n in [0, 1, 2, 31, 32, 33, 255, 256, 257, 8191, 8192, 8193, 33 * 8192 + 1, (1 << 20) + 77] {
        let x = DualView::from_fn("x", [n], |[i]| scrambled(i))?;
        let expected = running((0..n).map(scrambled), 0, u32::wrapping_add);
        let mut out = DualView::zeros("out", [n])?;
        assert_eq!(parallel_scan!(&exec, 0..n, Sum, read(x), exclusive(out), |i| x[i])?, expected[n]);
        assert!(out.to_vec()? == expected[..n], "exclusive, {n} cells");
        assert_eq!(parallel_scan!(&exec, x.range(), Sum, inclusive(out), read(x), |cell| x[cell])?, expected[n]);
        assert!(out.to_vec()? == expected[1..], "inclusive, {n} cells");
    }
    Ok(())
}

/// Composes the maps `x ↦ a x + b`, which do not commute.
#[derive(Clone, Copy, Element)]
struct Compose;

#[kernel]
impl Reducer for Compose {
    type Value = [u64; 2];

    fn identity(&self) -> [u64; 2] {
        [1, 0]
    }

    fn combine(&self, [a, b]: [u64; 2], [c, d]: [u64; 2]) -> [u64; 2] {
        [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
    }
}

#[test]
fn values_are_combined_in_order() -> Result<()> {
    let (exec, n) = (Exec::from_env()?, 300_000);
    let map = |i: usize| [u64::from(scrambled(i)) | 1, i as u64];
    let mut maps = DualView::from_fn("maps", [n], |[i]| map(i))?;
    let total = parallel_scan!(&exec, 0..n, Compose, inclusive(maps), |i| maps[i])?;
    let expected = running((0..n).map(map), [1, 0], |a, b| Compose.combine(a, b));
    assert_eq!(total, expected[n]);
    assert!(maps.to_vec()? == expected[1..]);
    Ok(())
}

#[test]
fn float_totals_repeat_bit_for_bit_and_end_with_the_last_cell() -> Result<()> {
    let (exec, n) = (Exec::from_env()?, 70_001);
    let x = DualView::from_fn("x", [n], |[i]| f64::from(scrambled(i)).sqrt())?;
    let scan = |exec: &Exec| -> Result<(f64, Vec<f64>)> {
        let mut out = DualView::zeros("out", [n])?;
        Ok((parallel_scan!(exec, 0..n, Sum, read(x), inclusive(out), |i| x[i])?, out.to_vec()?))
    };
    let (total, cells) = scan(&exec)?;
    assert!(scan(&exec)? == (total, cells.clone()));
    assert_eq!(total, cells[n - 1]);
    let plain = running(x.to_vec()?, 0.0, |a, b| a + b);
    assert!(cells.iter().zip(&plain[1..]).all(|(cell, plain)| (cell - plain).abs() <= 1e-13 * plain));
    assert!(scan(&Exec::serial())? == scan(&"threads:3".parse()?)?);
    Ok(())
}

#[test]
fn tuples_narrow_cells_and_large_values_scan() -> Result<()> {
    let (exec, n) = (Exec::from_env()?, 1000);
    let mut pairs = DualView::zeros("pairs", [n])?;
    parallel_scan!(&exec, 0..n, (Sum, Max), exclusive(pairs), |i| (i as u8, (i % 300) as f32))?;
    let values = (0..n).map(|i| (i as u8, (i % 300) as f32));
    let expected = running(values, (0, f32::NEG_INFINITY), |a, b| (a.0.wrapping_add(b.0), a.1.max(b.1)));
    assert_eq!(pairs.to_vec()?, expected[..n]);

    let mut rows = DualView::zeros("rows", [n])?;
    assert_eq!(parallel_scan!(&exec, 0..n, Sum, inclusive(rows), |_| [1.0; 16])?, [n as f64; 16]);
    assert_eq!(rows.to_vec()?, Vec::from_iter((1..=n).map(|count| [count as f64; 16])));
    Ok(())
}

#[test]
fn the_body_runs_once_for_each_index_and_may_write_views() -> Result<()> {
    let (exec, n) = (Exec::from_env()?, 20_000);
    let (mut runs, mut places) = (DualView::<u32, 1>::zeros("runs", [n])?, DualView::zeros("places", [n])?);
    let kept = parallel_scan!(&exec, 0..n, Sum, write(runs), exclusive(places), |i| {
        runs[i] += 1;
        if i % 3 != 0 {
            return 0;
        }
        1
    })?;
    assert_eq!(kept, n.div_ceil(3));
    assert!(runs.to_vec()?.iter().all(|&runs| runs == 1));
    assert!(places.to_vec()?.into_iter().eq((0..n).map(|i| i.div_ceil(3))));
    Ok(())
}

#[test]
fn only_the_range_is_written_and_its_old_cells_do_not_move() -> Result<()> {
    let exec = Exec::from_env()?.unshared();
    let (mut out, mut total) = (DualView::from_vec("out", [6], vec![9; 6])?, DualView::zeros("total", [])?);
    parallel_scan!(&exec, 2..5_i8, Sum, inclusive(out), into(total), |i| i32::from(i))?;
    assert_eq!((out.to_vec()?, total.to_vec()?), (vec![9, 9, 2, 5, 9, 9], vec![9]));
    assert_eq!((out.transfers().uploads, out.transfers().bytes_downloaded), (0, on_device(&exec, 12)));

    let (mut table, output) = (DualView::from_fn("table", [3, 2], |_| 7)?, 2);
    parallel_scan!(&exec, 0..3, Product, inclusive(table.index_axis_mut(1, 1)?), |i| i + output)?;
    assert_eq!(table.to_vec()?, [7, 2, 7, 6, 7, 24]);
    Ok(())
}

#[test]
fn a_range_past_the_output_is_refused_and_changes_nothing() -> Result<()> {
    let exec = Exec::from_env()?;
    let mut out = DualView::from_vec("out", [3], vec![5; 3])?;
    for range in [0..4, -1..2] {
        let error = parallel_scan!(&exec, range.clone(), Sum, inclusive(out), name("offsets"), |_| 1).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        let expected = format!(r#"loop "offsets": the range {range:?} does not fit view "out" of shape [3]"#);
        assert_eq!(error.to_string(), expected);
    }
    assert_eq!(out.to_vec()?, [5; 3]);
    Ok(())
}

#[test]
fn a_fault_ends_the_scan_and_the_next_one_works() -> Result<()> {
    let (exec, n) = (Exec::from_env()?, 20_000);
    let mut out = DualView::zeros("out", [n])?;
    let mut scan = |bad: usize| {
        parallel_scan!(&exec, 0..n, Sum, inclusive(out), |i| {
            assert!(i != bad, "cell {i} is bad");
            1
        })
    };
    assert!(fault_of(&exec, scan(300).map(drop)).ends_with("cell 300 is bad"));
    assert_eq!(scan(n)?, n);
    Ok(())
}

#[test]
fn every_total_starts_from_the_initial_value() -> Result<()> {
    let exec = Exec::from_env()?;
    for len in [0, 1, 5000] {
        let mut totals = DualView::<usize, 1>::zeros("totals", [len])?;
        let total = parallel_scan!(&exec, 0..len, Sum, initial(5), exclusive(totals), |_| 7)?;
        assert_eq!((total, totals.to_vec()?), (5 + 7 * len, Vec::from_iter((0..len).map(|i| 5 + 7 * i))));
        let total = parallel_scan!(&exec, 0..len, Max, initial(9), inclusive(totals), |i| i)?;
        assert_eq!((total, totals.to_vec()?), (len.max(10) - 1, Vec::from_iter((0..len).map(|i| i.max(9)))));
    }
    Ok(())
}
