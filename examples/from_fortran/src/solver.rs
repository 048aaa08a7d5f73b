//! The ported routine. `diffuse` in `heat.f90` is the original.

use dualview::{Result, Unmanaged, UnmanagedMut, prelude::*};

pub(crate) struct Solver {
    exec: Exec,
    /// The temperature and the conductivity are Fortran's arrays.
    pub(crate) u: UnmanagedMut<f64, 2>,
    k: Unmanaged<f64, 2>,
    /// The fluxes are never seen outside, so on a GPU they have no host mirror.
    fx: DualView<f64, 2>,
    fy: DualView<f64, 2>,
}

impl Solver {
    pub(crate) fn new(exec: Exec, u: UnmanagedMut<f64, 2>, k: Unmanaged<f64, 2>) -> Result<Self> {
        let shape = (u.shape(), u.layout());
        Ok(Self { exec, u, k, fx: DualView::zeros("fx", shape)?, fy: DualView::zeros("fy", shape)? })
    }

    pub(crate) fn diffuse(&mut self, dt: f64) -> Result<()> {
        assert!(dt > 0.0, "the time step is {dt}, and must be positive");
        let Self { exec, u, k, fx, fy } = self;
        let [nx, ny] = u.shape();
        let faces = IndexRange::new([0..nx - 1, 0..ny - 1]).with_layout(Layout::ColumnMajor);
        parallel_for!(exec, faces, name("fluxes"), read(u, k), write(fx, fy), |[i, j]| {
            fx[[i, j]] = 0.5 * (k[[i, j]] + k[[i + 1, j]]) * (u[[i + 1, j]] - u[[i, j]]);
            fy[[i, j]] = 0.5 * (k[[i, j]] + k[[i, j + 1]]) * (u[[i, j + 1]] - u[[i, j]]);
        })?;
        parallel_for!(exec, u.interior(1), name("update"), read(fx, fy), write(u), |[i, j]| {
            u[[i, j]] += dt * ((fx[[i, j]] - fx[[i - 1, j]]) + (fy[[i, j]] - fy[[i, j - 1]]));
        })
    }

    pub(crate) fn bytes_moved(&self) -> u64 {
        let counts = [self.u.transfers(), self.k.transfers(), self.fx.transfers(), self.fy.transfers()];
        counts.iter().map(|moved| moved.bytes_uploaded + moved.bytes_downloaded).sum()
    }
}
