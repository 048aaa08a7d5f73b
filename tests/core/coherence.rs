//! The rules that keep the two mirrors right, under many boxes, other threads and queued work.

use crate::on_device;
use dualview::prelude::*;
use dualview::{ErrorKind, Result};

#[test]
fn a_full_box_list_is_shortened_without_losing_a_write_or_moving_a_cell_twice() -> Result<()> {
    let exec = Exec::from_env()?.unshared();
    let mut v = DualView::<i64, 1>::zeros("v", [1200])?;
    for at in (0..1200).step_by(4) {
        parallel_for!(&exec, at..at + 1, write(v), |i| v[i] = 1)?;
        v.slice_mut([at + 2..at + 3])?.host_mut()?[0] = 2;
    }
    assert_eq!(v.transfers().downloads > 0, exec.is_device());
    assert_eq!(parallel_reduce!(&exec, 0..1200, Sum, read(v), |i| v[i])?, 900);
    assert_eq!(v.to_vec()?, [1, 0, 2, 0].repeat(300));
    let (moved, written) = (v.transfers(), on_device(&exec, 300 * 8));
    assert_eq!((moved.bytes_uploaded, moved.bytes_downloaded), (written, written));
    Ok(())
}

#[test]
fn a_sync_writes_only_stale_cells_while_the_rest_are_borrowed() -> Result<()> {
    let exec = Exec::from_env()?;
    let mut v = DualView::<i64, 2>::zeros("v", [300, 2])?;
    let (mut left, mut right) = v.split_at_mut(1, 1)?;
    let mut held = left.host_mut()?;
    // Enough boxes that the lists are shortened while `held` is live.
    for row in (0..300).step_by(2) {
        held[[row, 0]] = 7;
        parallel_for!(&exec, [row..row + 1, 0..1], write(right), |cell| right[cell] = 5)?;
    }
    right.sync_host()?;
    held[[1, 0]] = 8;
    assert_eq!(parallel_reduce!(&exec, v.range(), Sum, read(v), |cell| v[cell])?, 150 * 12 + 8);
    assert_eq!(v.to_vec()?[..6], [7, 5, 8, 0, 7, 5]);
    Ok(())
}

#[test]
fn host_writes_and_frees_wait_for_the_work_that_is_queued() -> Result<()> {
    let (exec, len) = (Exec::from_env()?, 1 << 14);
    let mut total = DualView::<i64, 1>::zeros("total", [len])?;
    let mut x = DualView::<i64, 1>::zeros("x", [len])?;
    for round in 1..=20 {
        x.host_mut()?[0] = round;
        let temporary = DualView::from_vec("temporary", [len], vec![round; len])?;
        parallel_for!(&exec, 0..len, read(x, temporary), write(total), |i| total[i] += x[0] + temporary[i])?;
    }
    assert_eq!(total.to_vec()?, vec![420; len]);
    Ok(())
}

#[test]
fn more_launches_than_can_be_pending_all_run() -> Result<()> {
    let exec = Exec::from_env()?;
    let (mut count, at) = (DualView::<u32, 1>::zeros("count", [1])?, DualView::from_vec("at", [1], vec![0_u8])?);
    for _ in 0..10_000 {
        parallel_for!(&exec, 0..1, read(at), atomic(count), |i| count[at[i]] += 1)?;
    }
    assert_eq!(count.to_vec()?, [10_000]);
    Ok(())
}

#[test]
fn threads_share_views_in_any_order_and_each_gets_its_own_result() -> Result<()> {
    let exec = Exec::from_env()?.unshared();
    let (a, b) = (DualView::from_vec("a", [999], vec![1_i64; 999])?, DualView::from_vec("b", [999], vec![2_i64; 999])?);
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let (exec, (first, second)) = (&exec, if thread & 1 == 0 { (&a, &b) } else { (&b, &a) });
            scope.spawn(move || {
                for round in 0..25 {
                    let sum = parallel_reduce!(exec, 0..999, Sum, read(first, second), |i| (first[i] + second[i])
                        * thread
                        + round);
                    assert_eq!(sum, Ok(999 * (3 * thread + round)));
                }
            });
        }
    });
    assert_eq!(a.transfers().uploads, on_device(&exec, 1));
    Ok(())
}

fn scaled_sum<T: Real>(exec: &Exec, x: &DualSlice<T, 2>, factor: T) -> Result<T> {
    parallel_reduce!(exec, x.range(), Sum, read(x), |[i, j]| x[[i, j]] * factor * T::from_f64(i as f64))
}

#[test]
fn a_kernel_is_keyed_by_type_layout_and_compiled_in_constants() -> Result<()> {
    let exec = Exec::from_env()?;
    for layout in [Layout::RowMajor, Layout::ColumnMajor] {
        let single = DualView::from_fn("single", ([2, 3], layout), |[_, j]| j as f32)?;
        let double = DualView::from_fn("double", ([2, 3], layout), |[_, j]| j as f64)?;
        assert_eq!((scaled_sum(&exec, &single, 2.0)?, scaled_sum(&exec, &double, 3.0)?), (6.0, 9.0));
        assert_eq!(scaled_sum(&exec, &*double.slice([0..2, 1..2])?, 5.0)?, 5.0);
    }
    #[allow(non_snake_case)]
    for K in [1, 2, 3, 1] {
        assert_eq!(parallel_reduce!(&exec, 0..2, Sum, |_| K)?, 2 * K);
    }
    Ok(())
}

#[test]
fn running_out_of_memory_is_an_error_after_which_the_program_goes_on() -> Result<()> {
    let exec = Exec::from_env()?;
    let mut huge = DualView::<f64, 2>::zeros("huge", [1 << 28, 1 << 28])?;
    let error = parallel_for!(&exec, [0..1, 0..1], write(huge), |cell| huge[cell] = 1.0).unwrap_err();
    assert!(error.kind() == ErrorKind::OutOfMemory && error.to_string().contains("huge"), "{error}");
    let mut small = DualView::from_vec("small", [1], vec![1.0])?;
    parallel_for!(&exec, 0..1, write(small), |i| small[i] += 1.0)?;
    assert_eq!(small.resize([1 << 56]).map_err(|error| error.kind()), Err(ErrorKind::OutOfMemory));
    assert_eq!(small.to_vec()?, [2.0]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU with 5 GiB free"]
fn gpu_a_view_of_more_than_2_to_the_32_cells_uses_wide_indices() -> Result<()> {
    let (exec, shape) = (Exec::from_env()?, [1025, 2048, 2048]);
    let mut v = DualView::<u8, 3>::zeros("v", shape)?;
    parallel_for!(&exec, v.range(), write(v), |[i, j, k]| v[[i, j, k]] = u8::from(i == 1024))?;
    let below = v.range().with_axis(0, 0..1024)?;
    assert_eq!(parallel_reduce!(&exec, below, Sum, read(v), |[i, j, k]| u64::from(v[[i + 1, j, k]]))?, 1 << 22);
    assert_eq!(v.slice([1023..1025, 7..8, 9..10])?.to_vec()?, [0, 1]);
    Ok(())
}
