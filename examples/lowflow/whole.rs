//! Fields that one process holds whole: those of `kernel`, and those of `solve` without MPI.

use dualview::Result;
use dualview::prelude::*;

/// A value for each cell or face, indexed `[x, y, z]` with x fastest, as in ParFlow.
pub type Field = DualView<f64, 3>;

/// A larger grid needs over 300 GB, so it is taken for a typing error.
pub const MAX_CELLS: usize = 1 << 30;

pub fn zeros(label: &str, shape: [usize; 3]) -> Result<Field> {
    DualView::zeros(label, (shape, Layout::ColumnMajor))
}

pub fn from_fn(label: &str, shape: [usize; 3], value: impl FnMut([usize; 3]) -> f64) -> Result<Field> {
    DualView::from_fn(label, (shape, Layout::ColumnMajor), value)
}

/// The number of cells in a grid, unless that is over [`MAX_CELLS`].
pub fn count_cells(shape: [usize; 3]) -> Option<usize> {
    shape.into_iter().try_fold(1, usize::checked_mul).filter(|&cells| cells <= MAX_CELLS)
}

/// Refuses a grid whose share on one of these ranks is more than its memory.
pub fn check_fits(exec: &Exec, [nx, ny, nz]: [usize; 3], bytes_per_cell: usize, ranks: usize) -> anyhow::Result<()> {
    let [needed, memory] =
        [nx * ny * nz * bytes_per_cell / ranks, exec.memory_bytes()].map(|bytes| indicatif::DecimalBytes(bytes as u64));
    anyhow::ensure!(needed.0 <= memory.0, "{nx} x {ny} x {nz} cells need {needed} of memory, and {exec} has {memory}");
    Ok(())
}

pub fn fill(exec: &Exec, field: &mut Field, value: f64) -> Result<()> {
    parallel_for!(exec, field.range(), name("fill"), write(field), |cell| field[cell] = value)
}

pub fn sum<const N: usize>(exec: &Exec, values: &DualSlice<f64, N>) -> Result<f64> {
    parallel_reduce!(exec, values.range(), Sum, name("sum"), read(values), |cell| values[cell])
}

pub fn describe(moved: Transfers) -> String {
    let [up, down] = [moved.bytes_uploaded, moved.bytes_downloaded].map(indicatif::DecimalBytes);
    format!("{} up ({up}), {} down ({down})", moved.uploads, moved.downloads)
}
