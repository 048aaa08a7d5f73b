//! A Python extension module that runs stencils on NumPy's, PyTorch's and CuPy's arrays, where they are.

mod arrays;

use arrays::{Field, import, import_mut, raise};
use dualview::prelude::*;
use pyo3::prelude::*;

fn laplacian_into(exec: &Exec, u: &DualSlice<f64, 2>, out: &mut DualSlice<f64, 2>) -> dualview::Result<()> {
    parallel_for!(exec, u.interior(1), name("laplacian"), read(u), write(out), |[i, j]| {
        out[[i, j]] = u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]] - 4.0 * u[[i, j]];
    })
}

/// Takes steps of the heat equation on a matrix of float64, in place. Returns the bytes that moved between host and GPU.
#[pyfunction]
fn smooth(py: Python<'_>, array: &Bound<'_, PyAny>, steps: usize) -> PyResult<u64> {
    let (exec, mut u) = import_mut(array)?;
    let work = move || {
        let mut change = DualView::zeros("change", (u.shape(), u.layout()))?;
        for _ in 0..steps {
            laplacian_into(&exec, &u, &mut change)?;
            parallel_for!(&exec, u.interior(1), read(change), write(u), |at| u[at] += 0.125 * change[at])?;
        }
        let moved = [u.transfers(), change.transfers()].map(|moved| moved.bytes_uploaded + moved.bytes_downloaded);
        // It waits for the loops, so Python may use the array on any stream.
        u.finish().map(|()| moved.iter().sum())
    };
    py.detach(work).map_err(raise)
}

/// Returns the Laplacian of a matrix of float64, on the same device. Pass it to any library's `from_dlpack`.
#[pyfunction]
fn laplacian(py: Python<'_>, array: &Bound<'_, PyAny>) -> PyResult<Field> {
    let (exec, u) = import(array)?;
    let work = move || {
        let mut out = DualView::zeros("laplacian", (u.shape(), u.layout()))?;
        laplacian_into(&exec, &u, &mut out)?;
        dualview::dlpack::Export::new(&exec, out).map(Field)
    };
    py.detach(work).map_err(raise)
}

#[pymodule]
mod stencil {
    #[pymodule_export]
    use super::{laplacian, smooth};
}
