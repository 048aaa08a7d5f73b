//! Views in other libraries' forms, on the back end that `DUALVIEW_EXEC` names.

#[cfg(feature = "ndarray")]
mod arrays;
mod iterators;
mod non_finite;
#[cfg(feature = "npy")]
mod npy_files;
#[cfg(feature = "npy")]
mod npy_refusals;
#[cfg(all(feature = "npy", feature = "num-complex"))]
mod numpy;
mod serialised;
#[cfg(feature = "dlpack")]
mod tensors;

use dualview::Result;
use dualview::prelude::*;

const LAYOUTS: [Layout; 2] = [Layout::RowMajor, Layout::ColumnMajor];

fn digits([i, j, k]: [usize; 3]) -> i32 {
    (100 * i + 10 * j + k) as i32
}

/// A view of shape [3, 4, 5] that holds [`digits`], and is newest where `exec` runs.
fn written_by_a_loop(exec: &Exec, layout: Layout) -> Result<DualView<i32, 3>> {
    let mut u = DualView::zeros("u", ([3, 4, 5], layout))?;
    parallel_for!(exec, u.range(), write(u), |[i, j, k]| u[[i, j, k]] = (100 * i + 10 * j + k) as i32)?;
    Ok(u)
}

/// Boxes of that view: whole, with and without gaps in either layout, one cell thick, and empty.
fn boxes() -> Vec<[std::ops::Range<usize>; 3]> {
    let choices = |extent: usize| [0..extent, 1..extent, 1..2, 2..2];
    let planes = choices(3).into_iter().flat_map(|i| choices(4).map(|j| (i.clone(), j)));
    planes.flat_map(|(i, j)| choices(5).map(|k| [i.clone(), j.clone(), k])).collect()
}

/// A view whose loop fails. On a device the fault waits for the next access.
fn spoiled() -> Result<DualView<i32, 1>> {
    let (exec, mut u) = (Exec::emulated().unshared(), DualView::zeros("u", [4])?);
    parallel_for!(&exec, 0..4, name("spoil"), write(u), |i| u[i] = 12 / i)?;
    Ok(u)
}
