//! A matrix of seven bands, stored with its diagonal preconditioner applied.

use crate::field::{Field, zeros};
use dualview::Result;
use dualview::prelude::*;

/// J = A·D, where D is J's diagonal. So A has a diagonal of ones, and a product reads only six bands.
pub struct Matrix {
    pub diagonal: Field,
    /// For each axis, A's entries for the neighbour on the low and on the high side.
    pub bands: [[Field; 2]; 3],
}

impl Matrix {
    pub fn zeros(shape: [usize; 3]) -> Result<Self> {
        let pair = |low, high| -> Result<_> { Ok([zeros(low, shape)?, zeros(high, shape)?]) };
        let bands = [pair("west", "east")?, pair("south", "north")?, pair("down", "up")?];
        Ok(Self { diagonal: zeros("diagonal", shape)?, bands })
    }

    /// Sets v = A·u, and returns v·w and v·v from the same pass.
    pub fn multiply(&self, exec: &Exec, u: &Field, v: &mut Field, w: &Field) -> Result<(f64, f64)> {
        let [[west, east], [south, north], [down, up]] = &self.bands;
        let [nx, ny, nz] = u.shape();
        parallel_reduce!(
            exec,
            u.range(),
            (Sum, Sum),
            name("matrix product"),
            read(u, w, west, east, south, north, down, up),
            write(v),
            |[x, y, z]| {
                let row = u[[x, y, z]]
                    + west[[x, y, z]] * (if x > 0 { u[[x - 1, y, z]] } else { 0.0 })
                    + east[[x, y, z]] * (if x + 1 < nx { u[[x + 1, y, z]] } else { 0.0 })
                    + south[[x, y, z]] * (if y > 0 { u[[x, y - 1, z]] } else { 0.0 })
                    + north[[x, y, z]] * (if y + 1 < ny { u[[x, y + 1, z]] } else { 0.0 })
                    + down[[x, y, z]] * (if z > 0 { u[[x, y, z - 1]] } else { 0.0 })
                    + up[[x, y, z]] * (if z + 1 < nz { u[[x, y, z + 1]] } else { 0.0 });
                v[[x, y, z]] = row;
                (row * w[[x, y, z]], row * row)
            }
        )
    }

    pub fn transfers(&self) -> Transfers {
        self.bands.iter().flatten().chain([&self.diagonal]).map(|band| band.transfers()).sum()
    }
}
