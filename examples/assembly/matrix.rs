//! A sparse matrix in compressed rows (CSR).

use crate::mesh::Mesh;
use crate::pattern::{Rows, couplings};
use dualview::Result;
use dualview::prelude::*;

/// A value for each node.
pub type Vector = DualView<f64, 1>;

pub struct Matrix {
    pub offsets: DualView<usize, 1>,
    pub columns: DualView<u32, 1>,
    pub values: DualView<f64, 1>,
}

impl Matrix {
    /// Zeros, with an entry for each two nodes that share a cell.
    pub fn new(exec: &Exec, mesh: &Mesh) -> Result<Self> {
        let Rows { offsets, items: columns } = couplings(exec, mesh)?;
        Ok(Self { values: DualView::zeros("values", columns.shape())?, offsets, columns })
    }

    /// Sets y = A·x, and returns y·z and y·y, which a Krylov method wants next.
    pub fn multiply(&self, exec: &Exec, x: &Vector, y: &mut Vector, z: &Vector) -> Result<(f64, f64)> {
        let Self { offsets, columns, values } = self;
        let rows = 0..y.len();
        parallel_reduce!(
            exec,
            rows,
            (Sum, Sum),
            name("multiply"),
            read(offsets, columns, values, x, z),
            write(y),
            |i| {
                let mut sum = 0.0;
                for k in offsets[i]..offsets[i + 1] {
                    sum += values[k] * x[columns[k]];
                }
                y[i] = sum;
                (sum * z[i], sum * sum)
            }
        )
    }

    /// Divides each equation of A·x = b by its diagonal entry, which is Jacobi's preconditioner on the left.
    pub fn scale_rows(&mut self, exec: &Exec, b: &mut Vector) -> Result<()> {
        let Self { offsets, columns, values } = self;
        parallel_for!(exec, 0..b.len(), name("scale rows"), read(offsets, columns), write(b), atomic(values), |i| {
            let diagonal = values[entry(offsets, columns, i as u32, i as u32)];
            b[i] /= diagonal;
            for k in offsets[i]..offsets[i + 1] {
                values[k] /= diagonal;
            }
        })
    }

    pub fn transfers(&self) -> Transfers {
        self.offsets.transfers() + self.columns.transfers() + self.values.transfers()
    }
}

/// Where entry (`row`, `column`) is stored, by bisection.
#[kernel]
pub fn entry(offsets: View<usize, 1>, columns: View<u32, 1>, row: u32, column: u32) -> usize {
    let (mut low, mut high) = (offsets[row], offsets[row + 1]);
    while high - low > 1 {
        let middle = (low + high) / 2;
        if columns[middle] <= column { low = middle } else { high = middle }
    }
    assert!(columns[low] == column, "the pattern has no entry ({row}, {column})");
    low
}
