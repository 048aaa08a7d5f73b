//! Fills and copies.

use crate::cases::{assert_faults, assert_refused, for_all, vector};
use dualview::Result;
use dualview::algorithms::{Scalar, copy, copy_as, copy_within, fill, fill_n, gather, iota, scatter};
use dualview::prelude::*;

#[test]
fn fills_set_just_their_cells() -> Result<()> {
    for_all(6, |exec, case| {
        let (mut view, count) = (case.view(&case.integers::<u8>())?, case.seed as usize % (case.len + 1));
        iota(exec, &mut view.cells_mut(), 250)?;
        fill_n(exec, &mut view.cells_mut(), count, 3)?;
        assert_refused(fill_n(exec, &mut view.cells_mut(), case.len + 1, 4), "fill_n: ");
        assert!(view.read() == Vec::from_iter((0..case.len).map(|at| if at < count { 3 } else { (250 + at) as u8 })));
        fill(exec, &mut view.cells_mut(), 9)?;
        assert!(view.read() == vec![9; case.len]);
        Ok(())
    })
}

#[test]
fn iota_and_copy_go_by_index_whatever_the_layouts() -> Result<()> {
    let exec = Exec::from_env()?;
    let layouts = [Layout::RowMajor, Layout::ColumnMajor];
    for (first, second) in layouts.into_iter().flat_map(|first| layouts.map(|second| (first, second))) {
        let (mut from, mut to) =
            (DualView::<f32, 3>::zeros("from", ([37, 3, 41], first))?, DualView::zeros("to", ([38, 3, 42], second))?);
        iota(&exec, &mut from, -2.5)?;
        copy(&exec, &from, &mut *to.slice_mut([1..38, 0..3, 0..41])?)?;
        assert_eq!(
            to.slice([1..38, 0..3, 0..41])?.to_vec()?,
            Vec::from_iter((0..from.len()).map(|at| at as f32 - 2.5))
        );
        assert_refused(copy(&exec, &from, &mut to), "copy: view \"from\" has shape [37, 3, 41], but view \"to\"");
        assert_eq!(to.host()?[[0, 0, 0]], 0.0);
    }
    Ok(())
}

#[test]
fn copy_as_converts_as_rust_does() -> Result<()> {
    fn converted<S: Scalar, T: Scalar>(cells: &[S]) -> Result<Vec<T>> {
        let mut to = DualView::zeros("to", [cells.len()])?;
        copy_as(&Exec::from_env()?, &vector(cells), &mut to).and_then(|()| to.to_vec())
    }
    let floats = [-1e30, -129.5, -0.9, 0.0, 255.9, 3e9, f64::NAN, f64::INFINITY];
    assert_eq!(converted::<f64, i8>(&floats)?, floats.map(|x| x as i8));
    assert_eq!(converted::<f32, u32>(&floats.map(|x| x as f32))?, floats.map(|x| x as f32 as u32));
    // The last would be rounded differently by way of `f64`.
    let integers = [i64::MIN, -1, 300, (1 << 60) + (1 << 36) + 1];
    assert_eq!(converted::<i64, f32>(&integers)?, integers.map(|x| x as f32));
    assert_eq!(converted::<i16, u64>(&integers.map(|x| x as i16))?, integers.map(|x| x as i16 as u64));
    assert_eq!(converted::<u64, f64>(&[u64::MAX])?, [u64::MAX as f64]);
    Ok(())
}

#[test]
fn a_target_that_is_newer_on_the_other_side_is_overwritten_without_moving() -> Result<()> {
    let sides = [
        Exec::serial(),
        Exec::from_env().map(|exec| if exec.is_device() { exec.unshared() } else { Exec::emulated() })?,
    ];
    type Overwrite = fn(&Exec, &DualSlice<u32, 1>, &mut DualSlice<u32, 1>) -> Result<()>;
    let overwrites: [Overwrite; 7] = [
        |exec, from, to| copy(exec, from, to),
        |exec, from, to| copy_as(exec, from, to),
        |exec, from, to| gather(exec, from, from, to),
        |exec, _, to| iota(exec, to, 0),
        |exec, from, to| dualview::algorithms::argsort(exec, from, to, Default::default()),
        |exec, from, to| dualview::algorithms::lower_bounds(exec, from, from, to),
        |exec, _, to| dualview::algorithms::exclusive_scan(exec, &vector(&[1; 4]), to, 0).map(drop),
    ];
    for (overwrite, here) in overwrites.into_iter().flat_map(|overwrite| [(overwrite, 0), (overwrite, 1)]) {
        let mut to = DualView::zeros("to", [4])?;
        to.sync_device(&sides[1])?;
        fill(&sides[1 - here], &mut to, 99)?;
        overwrite(&sides[here], &vector(&[0, 1, 2, 3]), &mut to)?;
        assert_eq!(to.transfers(), Transfers::default());
        assert_eq!(to.to_vec()?, [0, 1, 2, 3]);
    }
    Ok(())
}

#[test]
fn copy_within_allows_any_overlap() -> Result<()> {
    for_all(12, |exec, case| {
        let mut cells = case.integers::<u32>();
        let [a, b, to] = [0, 20, 40].map(|shift| (case.seed >> shift) as usize % (case.len + 1));
        let (mut view, from) = (case.view(&cells)?, a.min(b)..a.max(b));
        let outcome = copy_within(exec, &mut view.cells_mut(), [from.clone()], [to]);
        if to + from.len() <= case.len {
            outcome.map(|()| cells.copy_within(from, to))?
        } else {
            assert_refused(outcome, "copy_within: ")
        }
        assert!(view.read() == cells);
        Ok(())
    })?;
    let mut x = DualView::from_fn("x", [3, 3], |[i, j]| 3 * i + j)?;
    copy_within(&Exec::from_env()?, &mut x, [0..2, 0..2], [1, 1])?;
    assert_eq!(x.to_vec()?, [0, 1, 2, 3, 0, 1, 6, 3, 4]);
    Ok(())
}

#[test]
fn gather_and_scatter_are_their_serial_loops_even_with_repeats() -> Result<()> {
    for_all(12, |exec, case| {
        // Both much shorter and much longer than the list.
        let (len, values) =
            (1 + [case.len / 9, 9 * case.len][case.seed as usize % 2], Vec::from_iter(1..=case.len as u32));
        let indices = Vec::from_iter(case.words().map(|word| (word % len as u64) as i32));
        let (list, mut table, mut expected) = (case.view(&indices)?, case.view(&vec![0; len])?, vec![0; len]);
        indices.iter().zip(&values).for_each(|(&index, &value)| expected[index as usize] = value);
        let mut cells = case.view(&values)?;
        scatter(exec, &cells.cells(), &list.cells(), &mut table.cells_mut())?;
        assert!(table.read() == expected);
        gather(exec, &table.cells(), &list.cells(), &mut cells.cells_mut())?;
        assert!(cells.read() == Vec::from_iter(indices.iter().map(|&index| expected[index as usize])));
        Ok(())
    })
}

#[test]
fn a_bad_index_is_a_fault_that_names_the_view() -> Result<()> {
    let (exec, indices, mut cells) = (Exec::from_env()?, vector(&[0, -1]), vector(&[1_u32, 2]));
    for len in [2, 100] {
        let mut table = DualView::zeros("table", [len])?;
        assert_faults(&exec, gather(&exec, &table, &indices, &mut cells), "[-1] is out of bounds for view \"table\"");
        assert_faults(&exec, scatter(&exec, &cells, &indices, &mut table), "[-1] is out of bounds for view \"table\"");
        let mut fresh = DualView::zeros("fresh", [len])?;
        assert!(scatter(&exec, &cells, &indices, &mut fresh).and_then(|()| fresh.to_vec()).is_err());
        exec.fence()?;
        assert_refused(gather(&exec, &cells, &vector(&[0]), &mut table), "has shape [1]");
        assert_refused(scatter(&exec, &cells, &vector(&[0]), &mut table), "has shape [1]");
    }
    Ok(())
}
