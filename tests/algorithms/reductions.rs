//! Reductions, with each kind of selection.

use crate::cases::{assert_faults, assert_refused, for_all, vector};
use dualview::Result;
use dualview::algorithms::*;
use dualview::prelude::*;
use std::cmp::Reverse;

fn check(exec: &Exec, [x, y]: [&DualSlice<i32, 1>; 2], cells: impl Selection<1>, selected: &[usize]) -> Result<()> {
    let (a, b) = (x.to_vec()?, y.to_vec()?);
    let (values, wanted) = (selected.iter().map(|&at| (a[at], [at])), a.get(a.len() / 2).copied().unwrap_or(0));
    assert_eq!(sum(exec, x, cells)?, values.clone().fold(0_i32, |sum, (value, _)| sum.wrapping_add(value)));
    assert_eq!(
        dot(exec, x, y, cells)?,
        selected.iter().fold(0_i32, |sum, &at| sum.wrapping_add(a[at].wrapping_mul(b[at])))
    );
    let (least, greatest) = (values.clone().min(), values.clone().min_by_key(|&(value, at)| (Reverse(value), at)));
    assert_eq!((min_loc(exec, x, cells)?, max_loc(exec, x, cells)?), (least, greatest));
    assert_eq!(min(exec, x, cells)?, least.map_or(i32::MAX, |(value, _)| value));
    assert_eq!(max(exec, x, cells)?, greatest.map_or(i32::MIN, |(value, _)| value));
    let matches = values.filter(|&(value, _)| value == wanted).map(|(_, at)| at);
    assert_eq!(
        (count(exec, x, wanted, cells)?, find(exec, x, wanted, cells)?),
        (matches.clone().count(), matches.min())
    );
    Ok(())
}

#[test]
fn reductions_agree_with_iterators_over_all_cells_a_mask_and_a_list() -> Result<()> {
    for_all(10, |exec, case| {
        let (x, y, mask) = (case.view(&case.integers())?, case.view(&case.other().integers())?, case.mask());
        let (views, list) =
            ([&*x.cells(), &*y.cells()], Vec::from_iter(case.words().step_by(2).map(|word| word as usize % case.len)));
        check(exec, views, .., &Vec::from_iter(0..case.len))?;
        check(exec, views, Mask(&case.view(&mask)?.cells()), &Vec::from_iter((0..case.len).filter(|&at| mask[at])))?;
        check(exec, views, Indices(&vector(&list)), &list)
    })
}

#[test]
fn the_first_of_equal_cells_is_the_first_in_row_major_order() -> Result<()> {
    let exec = Exec::from_env()?;
    let x =
        DualView::from_fn("x", ([3, 4], Layout::ColumnMajor), |at| f64::from([[0, 3], [1, 0], [2, 2]].contains(&at)))?;
    assert_eq!((max_loc(&exec, &x, ..)?, find(&exec, &x, 1.0, ..)?), (Some((1.0, [0, 3])), Some([0, 3])));
    assert_eq!(find(&exec, &x, 1.0, Indices(&vector(&[[2_u8, 2], [0, 0], [1, 0]])))?, Some([1, 0]));
    assert_eq!(
        (find(&exec, &x, 2.0, ..)?, find(&exec, &DualView::<f64, 2>::zeros("none", [3, 0])?, 0.0, ..)?),
        (None, None)
    );
    Ok(())
}

#[test]
fn count_and_find_take_any_cell_with_equality() -> Result<()> {
    #[derive(Clone, Copy, PartialEq, Element)]
    enum Rock {
        Sand,
        Clay,
    }
    let exec = Exec::from_env()?;
    assert_eq!(count(&exec, &vector(&[Rock::Clay, Rock::Sand, Rock::Clay]), Rock::Clay, ..)?, 2);
    assert_eq!(find(&exec, &vector(&[[1, 2], [2, 1]]), [2, 1], ..)?, Some([1]));
    assert_eq!(count(&exec, &vector(&[0.0, -0.0, f64::NAN]), 0.0, ..)?, 2);
    Ok(())
}

#[test]
fn norms_neither_overflow_nor_underflow_and_nan_wins() -> Result<()> {
    let exec = Exec::from_env()?;
    let norms = |cells: &[f64]| [norm_1, norm_2, norm_max].map(|norm| norm(&exec, &vector(cells), ..).unwrap());
    for scale in [1.0, 2_f64.powi(600), 2_f64.powi(-530), 2_f64.powi(-600), 5e-324, 0.0] {
        assert_eq!(norms(&[3.0 * scale, 0.0, -4.0 * scale]), [7.0, 5.0, 4.0].map(|norm| norm * scale));
    }
    assert_eq!((norms(&[]), norms(&[1.0, f64::NEG_INFINITY])), ([0.0; 3], [f64::INFINITY; 3]));
    let spoilt = [f64::INFINITY, f64::NAN, 1.0];
    assert!(norms(&spoilt).into_iter().chain([min(&exec, &vector(&spoilt), ..)?]).all(f64::is_nan));
    assert_eq!(norm_2(&exec, &vector(&[3.0, f64::NAN, 4.0]), Mask(&vector(&[true, false, true])))?, 5.0);
    assert_eq!(norm_2(&exec, &vector(&[3.0, 4.0].map(|x| x * 2_f32.powi(100))), ..)?, 5.0 * 2_f32.powi(100));
    Ok(())
}

#[test]
fn a_mismatch_is_refused_and_a_bad_index_is_a_fault() -> Result<()> {
    let (exec, x) = (Exec::from_env()?, vector(&[1, 2]));
    assert_refused(dot(&exec, &x, &vector(&[1]), ..), "dot: view \"x\" has shape [2]");
    assert_refused(sum(&exec, &x, Mask(&vector(&[true]))), "sum: view \"x\" has shape [2]");
    assert_faults(&exec, sum(&exec, &x, Indices(&vector(&[0_usize, 2]))), "loop \"sum\": index [2] is out of bounds");
    Ok(())
}
