//! The routines through a vendor's BLAS and solver.
//!
//! Those know only column-major matrices, and see a row-major one as its transpose. A row-major operand therefore flips
//! its own options, and a row-major result transposes the whole equation. Nothing is copied.

use super::call::AnyBackend;
use super::libraries::{Blas, Options, Solver};
use super::operands::{Matrix, Product, Triangular};
use super::parts::Part;
use super::{Diagonal, Side, Transpose, Triangle};
use crate::device::gpu::{GpuStream, Temporary};
use crate::error::Result;
use crate::exec::Backend;
use crate::trace::Pattern;
use crate::{DualView, Real};
use std::ffi::{c_int, c_void};

/// A matrix as the libraries see it: column-major, with a leading dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct BlasMatrix {
    is_transposed: bool,
    rows: c_int,
    columns: c_int,
    leading: c_int,
}

impl BlasMatrix {
    /// `None` if neither axis has unit stride, or a size does not fit.
    fn new(shape: [usize; 2], strides: [usize; 2]) -> Option<Self> {
        [(0, 1), (1, 0)].into_iter().find_map(|(fast, slow)| {
            let (rows, columns) = (shape[fast], shape[slow]);
            // The stride of an axis with one cell means nothing, but the libraries check it.
            let leading = if columns == 1 { rows } else { strides[slow] };
            let [rows, columns, leading] = [rows, columns, leading].map(|size| c_int::try_from(size).ok());
            let stored = Self { is_transposed: fast == 1, rows: rows?, columns: columns?, leading: leading? };
            ((strides[fast] == 1 || stored.rows == 1) && stored.leading >= stored.rows).then_some(stored)
        })
    }

    fn of<T: Real>(view: &Matrix<T>) -> Self {
        Self::new(view.shape(), view.strides()).expect("`VendorBlas::for_views` has accepted the view")
    }

    /// The option that gives op of the view.
    fn operation(self, options: &Options, transpose: Transpose) -> c_int {
        options.transposed[usize::from(transpose.flipped_if(self.is_transposed).is_yes())]
    }

    /// The option that names a triangle of the view.
    fn fill(self, options: &Options, triangle: Triangle) -> c_int {
        options.upper[usize::from(triangle.flipped_if(self.is_transposed) == Triangle::Upper)]
    }
}

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Multiply,
    Solve,
}

/// The BLAS on one stream. Its methods take `f32` or `f64` views that [`Self::for_views`] has accepted, whose shapes agree.
#[derive(Clone, Copy)]
pub(super) struct VendorBlas(&'static GpuStream, &'static Blas);

impl VendorBlas {
    pub(super) fn at(backend: Backend<'_>) -> Option<Self> {
        let gpu = backend.device().filter(|_| !backend.offload.is_portable)?.gpu()?;
        Some(Self(gpu, Blas::of(gpu)?))
    }

    /// The vendor's library, if it is installed and can address all these views.
    pub(super) fn for_views<T: Real>(backend: &AnyBackend<'_>, views: &[&Matrix<T>]) -> Option<Self> {
        Self::at(backend.0).filter(|_| views.iter().all(|view| BlasMatrix::new(view.shape(), view.strides()).is_some()))
    }

    pub(super) fn solver(self) -> Option<VendorSolver> {
        Some(VendorSolver(self.0, self.1.solver()?, self.1.options))
    }

    pub(super) fn multiply<T: Real>(
        self,
        backend: &AnyBackend<'_>,
        product: Product<'_, T>,
        c: &mut Matrix<T>,
    ) -> Result<()> {
        let (to, depth) = (BlasMatrix::of(c), product.depth() as c_int);
        let (alpha, beta) = ((&raw const product.alpha).cast(), (&raw const product.beta).cast());
        // Cᵀ = op(B)ᵀ op(A)ᵀ.
        let factors = if to.is_transposed { [product.b, product.a] } else { [product.a, product.b] };
        let [(first, op_a, lda), (second, op_b, ldb)] = factors.map(|(view, transpose)| {
            let stored = BlasMatrix::of(view);
            (view, stored.operation(self.1.options, transpose.flipped_if(to.is_transposed)), stored.leading)
        });
        let BlasMatrix { rows, columns, leading: ldc, .. } = to;
        let fill = to.fill(self.1.options, if product.part == Part::Lower { Triangle::Lower } else { Triangle::Upper });
        let name = if product.part == Part::All { "gemm" } else { "syrk" };
        lend(backend, first, second, c, |a, b, c| {
            // SAFETY: the views are lent on this stream, and the sizes are theirs. The scalars are read at once.
            self.1.level_3.call::<T>(self.0, name, |blas, handle| unsafe {
                match product.part {
                    Part::All => {
                        (blas.gemm)(handle, op_a, op_b, rows, columns, depth, alpha, a, lda, b, ldb, beta, c, ldc)
                    }
                    _ => (blas.syrk)(handle, fill, op_a, rows, depth, alpha, a, lda, beta, c, ldc),
                }
            })
        })
    }

    pub(super) fn in_place<T: Real>(
        self,
        backend: &AnyBackend<'_>,
        operation: Operation,
        alpha: T,
        factor: Triangular<'_, T>,
        b: &mut Matrix<T>,
    ) -> Result<()> {
        let (from, BlasMatrix { is_transposed, rows: m, columns: n, leading: ldb }) =
            (BlasMatrix::of(factor.a), BlasMatrix::of(b));
        // (op(A) B)ᵀ = Bᵀ op(A)ᵀ.
        let options = self.1.options;
        let side = options.right[usize::from((factor.side == Side::Right) != is_transposed)];
        let (fill, op) =
            (from.fill(options, factor.triangle), from.operation(options, factor.transpose.flipped_if(is_transposed)));
        let (unit, alpha, lda) =
            (options.unit[usize::from(factor.diagonal == Diagonal::Unit)], (&raw const alpha).cast(), from.leading);
        let name = if matches!(operation, Operation::Multiply) { "trmm" } else { "trsm" };
        lend(backend, factor.a, factor.a, b, |a, _, b| {
            // SAFETY: as in `multiply`. Both vendors' trmm works in place when its result is B itself.
            self.1.level_3.call::<T>(self.0, name, |blas, handle| unsafe {
                match operation {
                    Operation::Multiply => {
                        (blas.trmm)(handle, side, fill, op, unit, m, n, alpha, a, lda, b, ldb, b, ldb)
                    }
                    Operation::Solve => (blas.trsm)(handle, side, fill, op, unit, m, n, alpha, a, lda, b, ldb),
                }
            })
        })
    }
}

fn lend<T: Real>(
    backend: &AnyBackend<'_>,
    a: &Matrix<T>,
    b: &Matrix<T>,
    c: &mut Matrix<T>,
    call: impl FnOnce(*const c_void, *const c_void, *mut c_void) -> Result<()>,
) -> Result<()> {
    let bytes = (a.len() + if std::ptr::eq(a, b) { 0 } else { b.len() } + c.len()) * size_of::<T>();
    let call = |a, b, c| {
        let _span = backend.0.span("BLAS", Pattern::For, || bytes);
        call(a, b, c)
    };
    a.lend(backend, |a| {
        b.lend(backend, |b| c.lend_mut(backend, |c| call(a.pointer.cast(), b.pointer.cast(), c.pointer.cast()))?)?
    })?
}

/// The solver on one stream.
pub(super) struct VendorSolver(&'static GpuStream, &'static Solver, &'static Options);

impl VendorSolver {
    /// Factors the upper triangle, and gives the pivot at which that failed.
    pub(super) fn potrf<T: Real>(self, backend: &AnyBackend<'_>, u: &mut Matrix<T>) -> Result<Option<usize>> {
        let (Self(gpu, solver, options), stored, bytes) = (self, BlasMatrix::of(u), u.len() * size_of::<T>());
        let (fill, order, lda) = (stored.fill(options, Triangle::Upper), stored.rows, stored.leading);
        let mut status = DualView::<c_int, 1>::zeros("potrf's verdict", [1])?;
        let factor = |a: *mut c_void, info: *mut c_int| {
            let _span = backend.0.span("potrf", Pattern::For, || bytes);
            match solver {
                Solver::Nvidia(library) => {
                    let mut cells = 0;
                    // SAFETY: the view is lent on this stream, the sizes are its own, and the output is a local.
                    library.call::<T>(gpu, "potrf", |solver, handle| unsafe {
                        (solver.workspace)(handle, fill, order, a, lda, &mut cells)
                    })?;
                    let workspace = Temporary::uninitialised(gpu, cells.max(1) as usize * size_of::<T>())?;
                    // SAFETY: so is `status`. The workspace has the size that was asked for, and is freed in stream order.
                    library.call::<T>(gpu, "potrf", |solver, handle| unsafe {
                        (solver.potrf)(handle, fill, order, a, lda, workspace.address.0 as *mut c_void, cells, info)
                    })
                }
                // SAFETY: both views are lent on this stream, and the sizes are theirs.
                Solver::Amd(library) => library.call::<T>(gpu, "potrf", |solver, handle| unsafe {
                    (solver.potrf)(handle, fill, order, a, lda, info)
                }),
            }
        };
        u.lend_mut(backend, |u| status.lend_mut(backend, |info| factor(u.pointer.cast(), info.pointer))?)??;
        // It is the order of the first leading minor that is not positive definite, or 0.
        Ok(usize::try_from(status.host()?[0] - 1).ok())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(shape: [usize; 2], strides: [usize; 2]) -> Option<(bool, [c_int; 3])> {
        BlasMatrix::new(shape, strides)
            .map(|stored| (stored.is_transposed, [stored.rows, stored.columns, stored.leading]))
    }

    #[test]
    fn a_matrix_is_seen_along_its_unit_stride() {
        assert_eq!(seen([3, 5], [1, 4]), Some((false, [3, 5, 4])));
        assert_eq!(seen([3, 5], [7, 1]), Some((true, [5, 3, 7])));
        assert_eq!(seen([3, 1], [1, 1]), Some((false, [3, 1, 3])));
        assert_eq!(seen([3, 1], [14, 2]), Some((true, [1, 3, 14])));
    }

    #[test]
    fn no_unit_stride_and_sizes_past_int_are_refused() {
        assert_eq!(seen([3, 5], [10, 2]), None);
        assert_eq!(seen([2, 2], [1 << 31, 1]), None);
        assert_eq!(seen([1 << 31, 1], [1, 1]), None);
    }
}
