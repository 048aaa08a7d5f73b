//! Views and ndarray's arrays.

use super::*;
use ndarray::{Array, Array3, ArrayView0, ArrayView3, ArrayViewD, ArrayViewMut3, ArrayViewMutD, ShapeBuilder, s};

fn array(layout: Layout) -> Array3<i32> {
    Array::from_shape_fn((3, 4, 5).set_f(layout == Layout::ColumnMajor), |(i, j, k)| digits([i, j, k]))
}

#[test]
fn any_slice_is_lent_as_an_array_over_the_same_memory() -> Result<()> {
    for layout in LAYOUTS {
        let (mut u, whole) = (written_by_a_loop(&Exec::from_env()?, layout)?, array(layout));
        for ranges in boxes() {
            let ([i, j, k], mut part) = (ranges.clone(), u.slice_mut(ranges)?);
            let (expected, host) = (whole.slice(s![i, j, k]), part.host()?);
            let lent = ArrayView3::from(host);
            assert_eq!(lent, expected);
            assert!(lent.iter().zip(host).all(|(theirs, ours)| std::ptr::eq(theirs, ours)));
            assert_eq!(ArrayViewMut3::from(part.host_mut()?), expected);
        }
    }
    Ok(())
}

#[test]
fn what_ndarray_writes_reaches_the_next_loop() -> Result<()> {
    let exec = Exec::from_env()?;
    for layout in LAYOUTS {
        let (mut u, mut expected) = (written_by_a_loop(&exec, layout)?, array(layout));
        ArrayViewMut3::from(u.slice_mut([0..2, 1..3, 0..5])?.host_mut()?).fill(-1);
        parallel_for!(&exec, u.range(), write(u), |cell| u[cell] *= 2)?;
        expected.slice_mut(s![0..2, 1..3, ..]).fill(-1);
        assert_eq!(ArrayView3::from(u.host()?), expected * 2);
    }
    Ok(())
}

#[test]
fn ranks_0_and_8_and_views_without_memory_are_lent_too() -> Result<()> {
    assert_eq!(ArrayView0::from(DualView::from_vec("one", [], vec![7])?.host()?).into_scalar(), &7);
    let mut deep = DualView::from_fn("deep", [2; 8], |index| index.iter().sum::<usize>())?;
    ArrayViewMutD::from(deep.host_mut()?)[&[1; 8][..]] = 100;
    assert_eq!(ArrayViewD::from(deep.host()?).sum(), 256 * 4 - 8 + 100);
    let empty = DualView::<f64, 3>::from_vec("empty", [5, 0, 2], Vec::new())?;
    assert_eq!(ArrayView3::from(empty.host()?).dim(), (5, 0, 2));
    assert_eq!(DualView::from_ndarray("again", empty.into_ndarray()?)?.shape(), [5, 0, 2]);
    Ok(())
}

#[test]
fn an_owned_array_goes_through_a_loop_and_comes_back_in_its_own_memory() -> Result<()> {
    let exec = Exec::from_env()?;
    for layout in LAYOUTS {
        let given = array(layout);
        let (address, strides) = (given.as_ptr(), given.strides().to_vec());
        let mut u = DualView::from_ndarray("u", given)?;
        assert_eq!((u.label(), u.shape(), u.layout()), ("u", [3, 4, 5], layout));
        parallel_for!(&exec, u.range(), write(u), |[i, j, k]| u[[i, j, k]] += i as i32)?;
        let back = u.into_ndarray()?;
        assert_eq!((back.as_ptr(), back.strides()), (address, &strides[..]));
        assert!(back.indexed_iter().all(|((i, j, k), &cell)| cell == digits([i, j, k]) + i as i32));
    }
    Ok(())
}

#[test]
fn an_array_that_was_cut_stepped_reversed_or_permuted_keeps_its_cells() -> Result<()> {
    for layout in LAYOUTS {
        let cuts = [s![1..2, .., ..], s![.., .., 1..4], s![..;2, .., ..], s![.., ..;-1, ..], s![2..2, .., ..]];
        let cut = cuts.into_iter().map(|cut| array(layout).slice_move(cut));
        for given in cut.chain([array(layout).permuted_axes([1, 0, 2])]) {
            let expected = given.clone();
            let u = DualView::from_ndarray("u", given)?;
            assert!(u.host()?.iter().eq(&expected));
            assert_eq!(u.into_ndarray()?, expected);
        }
    }
    Ok(())
}

#[test]
fn a_view_with_memory_of_its_own_or_none_becomes_a_copy_in_its_layout() -> Result<()> {
    for layout in LAYOUTS {
        let copy = written_by_a_loop(&Exec::from_env()?, layout)?.into_ndarray()?;
        assert_eq!((&copy, copy.strides()), (&array(layout), array(layout).strides()));
    }
    assert_eq!(DualView::<u8, 1>::zeros("untouched", [3])?.into_ndarray()?.to_vec(), [0; 3]);
    assert_eq!(spoiled()?.into_ndarray().unwrap_err().kind(), dualview::ErrorKind::Fault);
    Ok(())
}

#[test]
fn any_part_of_an_array_is_borrowed_in_place() -> Result<()> {
    let exec = Exec::from_env()?;
    for (layout, step) in LAYOUTS.into_iter().flat_map(|layout| [(layout, 1), (layout, 2)]) {
        for [i, j, k] in boxes() {
            let (part, from) = (s![i;step, j, k;step], array(layout));
            let (mut to, mut expected) = (array(layout), array(layout));
            dualview::scope(|scope| {
                let (x, mut y) =
                    (scope.borrow_ndarray("x", from.slice(part))?, scope.borrow_ndarray_mut("y", to.slice_mut(part))?);
                parallel_for!(&exec, y.range(), read(x), write(y), |at| y[at] += 2 * x[at])
            })?;
            expected.slice_mut(part).mapv_inplace(|cell| 3 * cell);
            assert_eq!(to, expected);
        }
    }
    let whole = array(Layout::RowMajor);
    for refused in [whole.slice(s![..;-1, .., ..]), whole.view().permuted_axes([1, 0, 2])] {
        assert!(dualview::scope(|scope| scope.borrow_ndarray("x", refused).map(drop)).is_err());
    }
    Ok(())
}
