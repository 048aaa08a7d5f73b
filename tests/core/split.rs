//! One loop, shared between a host and a device.

use crate::{fault_of, some_device};
use dualview::Result;
use dualview::prelude::*;

const ROWS: usize = 600;

fn split() -> Result<Exec> {
    Exec::split_between(&Exec::with_threads(2)?, &some_device()?)
}

fn relax(exec: &impl Executor, u: &mut DualView<f64, 2>, next: &mut DualView<f64, 2>, steps: usize) -> Result<f64> {
    let mut heat = 0.0;
    for _ in 0..steps {
        parallel_for!(exec, u.interior(1), read(u), write(next), |[i, j]| {
            next[[i, j]] = 0.25 * (u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]]);
        })?;
        // A wall, on one side of the cut or across it.
        parallel_for!(exec, next.range().with_axis(0, 0..1)?, write(next), |at| next[at] = 1.0)?;
        std::mem::swap(u, next);
        heat = parallel_reduce!(exec, u.range(), Sum, read(u), |at| u[at])?;
    }
    Ok(heat)
}

#[test]
fn a_stencil_gives_the_same_bits_and_then_moves_only_the_rows_at_the_cut() -> Result<()> {
    for (shape, layout) in [([ROWS, 8], Layout::RowMajor), ([8, ROWS], Layout::ColumnMajor)] {
        let make = || DualView::from_fn("u", (shape, layout), |[i, j]| ((i * 7 + j * 3) % 11) as f64);
        let (exec, [mut u, mut next, mut expected, mut spare]) = (split()?, [make()?, make()?, make()?, make()?]);
        relax(&exec, &mut u, &mut next, 4)?;
        let before = u.transfers() + next.transfers();
        let heat = relax(&exec, &mut u, &mut next, 10)?;
        let moved = u.transfers() + next.transfers() - before;
        assert_eq!((moved.uploads, moved.downloads), (10, 10));
        assert_eq!((moved.bytes_uploaded, moved.bytes_downloaded), (10 * 6 * 8, 10 * 6 * 8));
        assert!(u.need_sync_host() && u.need_sync_device());
        assert!((heat / relax(&Serial, &mut expected, &mut spare, 14)? - 1.0).abs() < 1e-13);
        assert_eq!(u.to_vec()?, expected.to_vec()?);
    }
    Ok(())
}

#[test]
fn the_parts_of_a_reduction_are_merged_in_order() -> Result<()> {
    let (exec, x) = (split()?, DualView::from_fn("x", [ROWS], |[i]| i % 2)?);
    let found = parallel_reduce!(&exec, 0..ROWS, (Sum, MaxLoc, MinLoc), read(x), |i| (x[i], x[i], ROWS - i))?;
    assert_eq!(found, (ROWS / 2, Some((1, 1)), Some((1, ROWS - 1))));
    let mut total = DualView::<i64, 0>::zeros("total", [])?;
    for end in [-1000, -999, 2000_i64] {
        parallel_reduce!(&exec, -1000..end, Sum, into(total), |i| i)?;
        assert_eq!(total.to_vec()?, [(-1000..end).sum::<i64>()]);
    }
    Ok(())
}

#[test]
fn a_loop_whose_parts_could_meet_runs_whole_on_the_device() -> Result<()> {
    let (exec, mut counts) = (split()?, DualView::<u32, 1>::zeros("counts", [ROWS + 1])?);
    parallel_for!(&exec, 0..ROWS, atomic(counts), |i| counts[i * i % 7] += 1)?;
    parallel_for!(&exec, 0..ROWS, atomic(counts), |i| {
        counts[i] += 1;
        counts[i + 1] += 1;
    })?;
    let mut totals = DualView::<u32, 1>::zeros("totals", [ROWS + 1])?;
    let total = parallel_scan!(&exec, 0..=ROWS, Sum, inclusive(totals), read(counts), |i| counts[i])?;
    assert_eq!((total, counts.transfers(), counts.need_sync_device()), (3 * ROWS as u32, Transfers::default(), false));

    // The rows of this part lie across the memory's.
    let mut x = DualView::<usize, 1>::zeros("x", [2 * ROWS])?;
    let mut rows = x.reshape_mut([2, ROWS])?;
    parallel_for!(&exec, rows.range().with_layout(Layout::ColumnMajor), write(rows), |[i, j]| rows[[i, j]] =
        i * ROWS + j)?;
    assert_eq!(x.to_vec()?, Vec::from_iter(0..2 * ROWS));
    Ok(())
}

#[test]
fn a_fault_in_either_part_or_both_is_reported_once() -> Result<()> {
    let (exec, mut x) = (split()?, DualView::<u8, 1>::zeros("x", [ROWS])?);
    for bad in [[0; 2], [ROWS - 1; 2], [0, ROWS - 1]] {
        let launched = parallel_for!(&exec, 0..ROWS, write(x), |i| {
            assert!(!bad.contains(&i), "a bad cell");
            x[i] = 1;
        });
        assert!(fault_of(&exec, launched).ends_with("a bad cell"));
        exec.fence()?;
    }
    parallel_for!(&exec, 0..ROWS, write(x), |i| x[i] = 2)?;
    assert_eq!(x.to_vec()?, [2; ROWS]);
    Ok(())
}

#[test]
fn loops_over_items_over_components_and_over_a_wall_agree_on_the_cut() -> Result<()> {
    let exec = split()?;
    for layout in [Layout::RowMajor, Layout::ColumnMajor] {
        let mut p = DualView::<usize, 2>::zeros("p", ([ROWS, 3], layout))?;
        for round in 1..4 {
            parallel_for!(&exec, 0..ROWS, write(p), |i| for d in 0..3 {
                p[[i, d]] += 1
            })?;
            parallel_for!(&exec, 0..3, write(p), |d| p[[0, d]] += 1)?;
            assert_eq!(parallel_reduce!(&exec, p.range(), Sum, read(p), |at| p[at])?, round * 3 * (ROWS + 1));
        }
        assert!(p.need_sync_host() && p.need_sync_device() && p.transfers() == Transfers::default());
    }
    Ok(())
}

#[test]
fn a_loop_over_rows_that_cross_the_cut_is_still_shared() -> Result<()> {
    let (exec, mut a) = (split()?, DualView::<u8, 2>::zeros("a", [ROWS, 10 * ROWS])?);
    parallel_for!(&exec, 0..ROWS, write(a), |i| for j in 0..10 * ROWS {
        a[[i, j]] += 1
    })?;
    assert!(a.slice_axis(0, 0..1)?.need_sync_device() && a.slice_axis(0, ROWS - 1..ROWS)?.need_sync_host());
    Ok(())
}
