//! Views over borrowed memory.

use super::*;
use dualview::{ErrorKind, Result, algorithms, scope};
use std::panic::{AssertUnwindSafe, catch_unwind};

const GAP: i64 = -1;

/// Arrays of shape [3, 4]: dense and padded in both layouts, and with a step along the fastest axis.
const STRIDES: [[usize; 2]; 6] = [[4, 1], [1, 3], [7, 1], [1, 5], [11, 2], [3, 9]];

fn spread(strides: [usize; 2], value: impl Fn(i64, i64) -> i64) -> Vec<i64> {
    let mut cells = vec![GAP; 2 * strides[0] + 3 * strides[1] + 1];
    (0..12).for_each(|at| cells[at / 4 * strides[0] + at % 4 * strides[1]] = value(at as i64 / 4, at as i64 % 4));
    cells
}

#[test]
fn loops_work_on_arrays_of_any_strides_and_leave_their_gaps_alone() -> Result<()> {
    let exec = Exec::from_env()?;
    for (from, to) in STRIDES.into_iter().flat_map(|from| STRIDES.map(|to| (from, to))) {
        let (x, mut y) = (spread(from, |i, j| 10 * i + j), spread(to, |_, _| 100));
        scope(|scope| {
            let (x, mut y) = (scope.borrow("x", ([3, 4], from), &x)?, scope.borrow_mut("y", ([3, 4], to), &mut y)?);
            parallel_for!(&exec, [0..3, 1..4], read(x), write(y), |[i, j]| y[[i, j]] += x[[i, j]] + x[[i, j - 1]])
        })?;
        assert_eq!(y, spread(to, |i, j| if j == 0 { 100 } else { 99 + 20 * i + 2 * j }), "{from:?} to {to:?}");
    }
    Ok(())
}

#[test]
fn algorithms_slices_and_copies_follow_the_strides() -> Result<()> {
    let exec = Exec::from_env()?;
    for strides in STRIDES {
        let mut cells = spread(strides, |i, j| 10 * i - j);
        scope(|scope| {
            let mut u = scope.borrow_mut("u", ([3, 4], strides), &mut cells)?;
            let mut owned = DualView::zeros("owned", [3, 4])?;
            algorithms::copy(&exec, &u, &mut owned)?;
            assert_eq!([algorithms::sum(&exec, &u, ..)?, owned.host()?[[2, 3]]], [102, 17]);
            algorithms::sort(&exec, &mut *u.index_axis_mut::<1>(0, 1)?, algorithms::Order::Ascending)?;
            algorithms::fill(&exec, &mut *u.slice_mut([2..3, 1..3])?, 5)?;
            u.host_mut()?[[0, 0]] = 77;
            Ok(())
        })?;
        let expected = [[77, -1, -2, -3], [7, 8, 9, 10], [20, 5, 5, 17]];
        assert_eq!(cells, spread(strides, |i, j| expected[i as usize][j as usize]), "{strides:?}");
    }
    Ok(())
}

#[test]
fn the_host_copies_nothing_and_a_device_only_the_needed_cells() -> Result<()> {
    let (x, mut y) = (vec![1.0_f64; 1000], vec![2.0_f64; 1000]);
    for (exec, bytes) in [(Exec::serial(), 0), (some_device()?, 80)] {
        let address = x.as_ptr();
        scope(|scope| {
            let (x, mut y) = (scope.borrow("x", [1000], &x)?, scope.borrow_mut("y", [1000], &mut y)?);
            parallel_for!(&exec, 10..20, read(x), write(y), |i| y[i] = x[i + 5])?;
            y.sync_host()?;
            assert!(std::ptr::eq(&x.host()?[0], address));
            let moved = [x.transfers(), y.transfers()].map(|it| [it.bytes_uploaded, it.bytes_downloaded]);
            assert_eq!(moved, [[bytes, 0], [0, bytes]]);
            Ok(())
        })?;
        assert_eq!(y[9..=20], [[2.0].as_slice(), &[1.0; 10], &[2.0]].concat());
    }
    Ok(())
}

#[test]
fn what_was_written_is_back_after_forget_an_error_or_a_panic() -> Result<()> {
    let plain = Exec::from_env()?.unshared();
    for (exec, ending) in [plain.fused(), plain].iter().flat_map(|exec| [0, 1, 2].map(|ending| (exec, ending))) {
        // They are large enough for a fused host to queue the loop.
        let (x, mut y) = (vec![3_u64; 1 << 17], vec![4_u64; 1 << 17]);
        let ended = catch_unwind(AssertUnwindSafe(|| {
            scope(|scope| {
                let (x, mut y) = (scope.borrow("x", [x.len()], &x)?, scope.borrow_mut("y", [x.len()], &mut y)?);
                parallel_for!(exec, 0..1 << 10, read(x), write(y), |i| y[i] += x[i])?;
                std::mem::forget((x, y));
                match ending {
                    0 => Ok(()),
                    1 => "?".parse::<Exec>().map(drop),
                    _ => std::panic::resume_unwind(Box::new(())),
                }
            })
        }));
        assert_eq!(ended.map(|it| it.is_ok()).ok(), [Some(true), Some(false), None][ending]);
        assert_eq!([y[0], y[1023], y[1024]], [7, 7, 4]);
    }
    Ok(())
}

#[test]
fn a_queued_loop_has_read_its_borrowed_cells_when_the_scope_ends() -> Result<()> {
    let (exec, mut x, mut y) = (Exec::from_env()?.fused(), vec![3_u64; 1 << 17], DualView::zeros("y", [4])?);
    scope(|scope| {
        let x = scope.borrow("x", [x.len()], &x)?;
        parallel_for!(&exec, 0..4, read(x), write(y), |i| y[i] = x[i])
    })?;
    x.fill(0);
    assert_eq!(y.to_vec()?, [3; 4]);
    Ok(())
}

#[test]
fn a_fault_is_the_scopes_error_and_the_other_views_still_come_back() -> Result<()> {
    let (exec, mut bad, mut good) = (Exec::from_env()?.unshared(), [0_usize; 4], [0_usize; 4]);
    let ended = scope(|scope| {
        let (mut bad, mut good) = (scope.borrow_mut("bad", [4], &mut bad)?, scope.borrow_mut("good", [4], &mut good)?);
        parallel_for!(&exec, 0..4, write(good), |i| good[i] = i)?;
        parallel_for!(&exec, 0..4, name("divide"), write(bad), |i| bad[i] = 12 / i)
    });
    assert!(ended.is_err_and(|error| error.kind() == ErrorKind::Fault && error.to_string().contains("divide")));
    assert_eq!(good, [0, 1, 2, 3]);
    Ok(())
}

#[test]
fn a_shape_that_does_not_fit_is_refused_with_its_cause() {
    let refusal = |shape, strides| scope(|scope| scope.borrow("a", (shape, strides), &[0; 24]).map(drop)).unwrap_err();
    for (shape, strides, cause) in [
        ([2, 3, 4], [12, 3, 1], "overlap"),
        ([2, 3, 4], [0, 4, 1], "overlap"),
        ([2, 3, 4], [4, 8, 1], "order"),
        ([2, 3, 4], [13, 4, 1], "spans 25 cells, but 24 were given"),
        ([2, 3, 4], [usize::MAX, 4, 1], "large"),
    ] {
        let (error, text) = (refusal(shape, strides).kind(), refusal(shape, strides).to_string());
        assert!(
            error == ErrorKind::InvalidArgument && text.starts_with("view \"a\"") && text.contains(cause),
            "{text}"
        );
    }
    let dense = scope(|scope| scope.borrow("a", [5, 5], &[0; 24]).map(drop));
    assert_eq!(dense.unwrap_err().to_string(), "view \"a\": the shape [5, 5] has 25 cells, but 24 were given");
}

#[test]
fn an_empty_array_and_an_axis_of_one_cell_take_any_strides() -> Result<()> {
    let (exec, mut cells) = (Exec::from_env()?, [1, 2, 3]);
    scope(|scope| {
        assert_eq!(algorithms::sum(&exec, &*scope.borrow::<i32, 2>("none", ([0, 3], [0, 0]), &[])?, ..)?, 0);
        algorithms::fill(&exec, &mut *scope.borrow_mut("row", ([1, 2, 1], [0, 2, 999]), &mut cells)?, 9)
    })?;
    assert_eq!(cells, [9, 2, 9]);
    Ok(())
}
