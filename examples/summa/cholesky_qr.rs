//! A = QR for a tall A whose rows are dealt out to the ranks. One pass loses orthogonality as the square of A's condition
//! number, and a second wins it back.

use super::cyclic::{Deal, Matrix, random, relative_distance, zeros};
use dualview::Result;
use dualview::algorithms::copy;
use dualview::distributed::Communicator;
use dualview::linalg::{
    self,
    Diagonal::NonUnit,
    Side, Transpose,
    Triangle::{Lower, Upper},
};
use dualview::prelude::*;

pub struct CholeskyQr {
    world: Communicator,
    a: Matrix,
    q: Matrix,
    /// Every rank has all of these.
    r: Matrix,
    gram: Matrix,
    packed: DualView<f64, 1>,
}

impl CholeskyQr {
    /// The columns are close to parallel, so that one pass would not do.
    pub fn new(world: &Communicator, exec: &impl Executor, [m, n]: [usize; 2]) -> Result<Self> {
        let deal = Deal::among(world);
        let (mut a, common) =
            (random(exec, "A", 3, [m, n], [deal, Deal::ALL])?, random(exec, "common", 4, [m, 1], [deal, Deal::ALL])?);
        parallel_for!(exec, a.range(), name("align"), read(common), write(a), |[i, j]| a[[i, j]] =
            common[[i, 0]] + 1e-3 * a[[i, j]])?;
        let (r, gram, packed) =
            (zeros("R", [n, n])?, zeros("Gram", [n, n])?, DualView::zeros("packed", [n * (n + 1) / 2])?);
        Ok(Self { world: world.clone(), q: zeros("Q", a.shape())?, a, r, gram, packed })
    }

    pub fn factor(&mut self, exec: &impl Executor) -> Result<()> {
        copy(exec, &self.a, &mut self.q)?;
        self.orthogonalise(exec)?;
        copy(exec, &self.gram, &mut self.r)?;
        linalg::zero_triangle(exec, Lower, &mut self.r)?;
        self.orthogonalise(exec)?;
        linalg::trmm(exec, Side::Left, Upper, Transpose::No, NonUnit, 1.0, &self.gram, &mut self.r)
    }

    /// Replaces Q by Q U⁻¹, where UᵀU = QᵀQ, and leaves U in `gram`. Only a triangle is sent.
    fn orthogonalise(&mut self, exec: &impl Executor) -> Result<()> {
        let Self { world, q, gram, packed, .. } = self;
        linalg::syrk(exec, Upper, Transpose::Yes, 1.0, q, 0.0, gram)?;
        linalg::pack_triangle(exec, Upper, gram, packed)?;
        world.all_reduce(exec, packed, Sum)?;
        linalg::unpack_triangle(exec, Upper, packed, gram)?;
        linalg::potrf(exec, Upper, gram)?;
        linalg::trsm(exec, Side::Right, Upper, Transpose::No, NonUnit, 1.0, gram, q)
    }

    /// ‖QR − A‖ / ‖A‖ and ‖QᵀQ − I‖ / ‖I‖, over all rows.
    pub fn residuals(&self, exec: &impl Executor) -> Result<[f64; 2]> {
        let Self { world, a, q, r, .. } = self;
        let (mut product, mut gram) = (zeros("QR", a.shape())?, zeros("QᵀQ", r.shape())?);
        linalg::gemm(exec, Transpose::No, Transpose::No, 1.0, q, r, 0.0, &mut product)?;
        linalg::gemm(exec, Transpose::Yes, Transpose::No, 1.0, q, q, 0.0, &mut gram)?;
        world.all_reduce(exec, &mut gram, Sum)?;
        let skew = linalg::distance_from_identity(exec, &gram)? / (r.shape()[0] as f64).sqrt();
        Ok([relative_distance(world, exec, &product, a)?, skew])
    }

    pub fn transfers(&self) -> Transfers {
        [&self.a, &self.q, &self.r, &self.gram].into_iter().map(|matrix| matrix.transfers()).sum::<Transfers>()
            + self.packed.transfers()
    }
}
