//! The equation −∇·((1 + u²) ∇u) = f, with f and the boundary values manufactured from a known solution.

use crate::dual::Scalar;
use crate::hexahedron::{Basis, GAUSS_2, Point, dot};
use dualview::prelude::*;

/// The weak form on one cell: ∫ (1 + u²) ∇u·∇φ − f φ for each corner's basis function φ.
///
/// This is the only copy of the physics. With dual numbers for `T` it also gives the cell's Jacobian.
#[kernel]
pub fn cell_residual<T: Scalar>(corners: &[Point; 8], nodal: &[T; 8]) -> [T; 8] {
    let mut residual = [T::zero(); 8];
    for q in 0..8 {
        let basis = Basis::at(corners, GAUSS_2, q);
        let (u, grad_u) = basis.interpolate(nodal);
        let (conductivity, f) = (T::one() + u * u, source(basis.x));
        for (a, integral) in residual.iter_mut().enumerate() {
            let integrand = conductivity * dot(grad_u, basis.grad_phi[a]) - T::from_f64(f * basis.phi[a]);
            *integral += integrand.times(basis.dx);
        }
    }
    residual
}

/// The solution u = sin 2x · cos y · exp z / 2, and its gradient.
#[kernel]
pub fn exact([x, y, z]: Point) -> (f64, Point) {
    let ((sin_2x, cos_2x), (sin_y, cos_y), height) = ((2.0 * x).sin_cos(), y.sin_cos(), 0.5 * z.exp());
    let u = sin_2x * cos_y * height;
    (u, [2.0 * cos_2x * cos_y * height, -sin_2x * sin_y * height, u])
}

#[kernel]
fn source(x: Point) -> f64 {
    let (u, grad_u) = exact(x);
    let laplacian = -4.0 * u;
    -(1.0 + u * u) * laplacian - 2.0 * u * dot(grad_u, grad_u)
}
