//! The routines on the host, through faer.

use super::call::AnyBackend;
use super::operands::FaerFloat;
use super::operands::{Matrix, Product, Triangular};
use super::parts::{Part, copy_of, scale};
use super::{Diagonal, Side, Transpose, Triangle};
use crate::error::Result;
use crate::exec::HostThreads;
use crate::trace::{Pattern, in_pool};
use crate::view::host_is_full;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{LltError, cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::BlockStructure;
use faer::linalg::{matmul, triangular_solve};
use faer::{Accum, MatMut, MatRef, Par};
use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::collections::BTreeMap;

pub(super) fn multiply<T: FaerFloat>(
    backend: &AnyBackend<'_>,
    product: Product<'_, T>,
    c: &mut Matrix<T>,
) -> Result<()> {
    let Product { alpha, a, b, beta, part } = product;
    let accumulate = if beta == T::from_f64(0.0) { Accum::Replace } else { Accum::Add };
    if accumulate == Accum::Add {
        scale(backend, part, beta, c)?;
    }
    let (a, b, c, full) =
        (shared(backend, a)?, shared(backend, b)?, exclusive(backend, c)?, BlockStructure::Rectangular);
    on_threads(backend, [size(a), size(b), size(c.as_ref())], move |par| match part {
        Part::All => matmul::matmul(c, accumulate, a, b, alpha, par),
        _ => matmul::triangular::matmul(c, structure(part), accumulate, a, full, b, full, alpha, par),
    });
    Ok(())
}

pub(super) fn trmm<T: FaerFloat>(
    backend: &AnyBackend<'_>,
    alpha: T,
    factor: Triangular<'_, T>,
    b: &mut Matrix<T>,
) -> Result<()> {
    let ((transpose, triangle), flips) = (factor.on_the_left(), factor.side == Side::Right);
    let old = copy_of(backend, T::from_f64(1.0), (b, Transpose::No))?;
    let (a, old) = (shared(backend, (factor.a, transpose))?, shared(backend, (&old, Transpose::No.flipped_if(flips)))?);
    let b = if flips { exclusive(backend, b)?.transpose_mut() } else { exclusive(backend, b)? };
    let (shape, full) = (structure(Part::stored(triangle, factor.diagonal)), BlockStructure::Rectangular);
    on_threads(backend, [size(a), size(old), size(b.as_ref())], move |par| {
        matmul::triangular::matmul(b, full, Accum::Replace, a, shape, old, full, alpha, par)
    });
    Ok(())
}

pub(super) fn trsm<T: FaerFloat>(
    backend: &AnyBackend<'_>,
    alpha: T,
    factor: Triangular<'_, T>,
    b: &mut Matrix<T>,
) -> Result<()> {
    let (transpose, triangle) = factor.on_the_left();
    scale(backend, Part::All, alpha, b)?;
    let (a, b, diagonal) = (shared(backend, (factor.a, transpose))?, exclusive(backend, b)?, factor.diagonal);
    let b = if factor.side == Side::Right { b.transpose_mut() } else { b };
    on_threads(backend, [size(a), size(b.as_ref())], move |par| match (triangle, diagonal) {
        (Triangle::Lower, Diagonal::NonUnit) => triangular_solve::solve_lower_triangular_in_place(a, b, par),
        (Triangle::Upper, Diagonal::NonUnit) => triangular_solve::solve_upper_triangular_in_place(a, b, par),
        (Triangle::Lower, Diagonal::Unit) => triangular_solve::solve_unit_lower_triangular_in_place(a, b, par),
        (Triangle::Upper, Diagonal::Unit) => triangular_solve::solve_unit_upper_triangular_in_place(a, b, par),
    });
    Ok(())
}

pub(super) fn potrf<T: FaerFloat>(backend: &AnyBackend<'_>, u: &mut Matrix<T>) -> Result<Option<usize>> {
    let lower = exclusive(backend, u)?.transpose_mut();
    on_threads(backend, [size(lower.as_ref())], move |par| {
        let needed = cholesky_in_place_scratch::<T>(lower.nrows(), par, Default::default());
        let mut scratch = MemBuffer::try_new(needed).map_err(|_| host_is_full(needed.size_bytes()))?;
        let outcome =
            cholesky_in_place(lower, Default::default(), par, MemStack::new(&mut scratch), Default::default());
        Ok(outcome.err().map(|LltError::NonPositivePivot { index }| index))
    })
}

/// How faer names a matrix of which only `part` is stored.
fn structure(part: Part) -> BlockStructure {
    match part {
        Part::All => BlockStructure::Rectangular,
        Part::Lower => BlockStructure::TriangularLower,
        Part::Upper => BlockStructure::TriangularUpper,
        Part::StrictlyLower => BlockStructure::UnitTriangularLower,
        Part::StrictlyUpper => BlockStructure::UnitTriangularUpper,
    }
}

/// faer runs in the executor's pool if it is one, and otherwise in one of the same size. Rayon's global pool would take every core.
fn on_threads<R: Send, const N: usize>(
    backend: &AnyBackend<'_>,
    sizes: [usize; N],
    work: impl FnOnce(Par) -> R + Send,
) -> R {
    let _span = backend.0.span("faer", Pattern::For, || sizes.iter().sum());
    match backend.0.threads() {
        host if host.size() == 1 => work(Par::Seq),
        HostThreads::Rayon(pool) => in_pool(|| pool.install(|| work(Par::rayon(pool.current_num_threads())))),
        HostThreads::Workers(workers) if let Some(pool) = pool_of(workers.size()) => {
            in_pool(|| pool.install(|| work(Par::rayon(workers.size()))))
        }
        host => in_pool(|| work(Par::rayon(host.size()))),
    }
}

/// A pool that lasts as long as the process. There is none if the system refuses the threads.
fn pool_of(threads: usize) -> Option<&'static ThreadPool> {
    static POOLS: Mutex<BTreeMap<usize, Option<&ThreadPool>>> = Mutex::new(BTreeMap::new());
    let build = || ThreadPoolBuilder::new().num_threads(threads).build().ok().map(|pool| &*Box::leak(Box::new(pool)));
    *POOLS.lock().entry(threads).or_insert_with(build)
}

fn size<T>(matrix: MatRef<'_, T>) -> usize {
    matrix.nrows() * matrix.ncols() * size_of::<T>()
}

fn shared<'a, T: FaerFloat>(
    backend: &AnyBackend<'_>,
    (view, transpose): (&'a Matrix<T>, Transpose),
) -> Result<MatRef<'a, T>> {
    let raw = view.lend(backend, |raw| raw)?;
    let ([rows, columns], [down, across]) = (raw.shape, raw.strides.map(usize::cast_signed));
    // SAFETY: `backend` is the host, where these cells are now current. The borrow keeps them there, and writers away.
    let matrix = unsafe { MatRef::from_raw_parts(raw.pointer, rows, columns, down, across) };
    Ok(if transpose.is_yes() { matrix.transpose() } else { matrix })
}

fn exclusive<'a, T: FaerFloat>(backend: &AnyBackend<'_>, view: &'a mut Matrix<T>) -> Result<MatMut<'a, T>> {
    let raw = view.lend_mut(backend, |raw| raw)?;
    let ([rows, columns], [down, across]) = (raw.shape, raw.strides.map(usize::cast_signed));
    // SAFETY: as in `shared`. The borrow is exclusive, and no two indices of a view share a cell.
    Ok(unsafe { MatMut::from_raw_parts_mut(raw.pointer, rows, columns, down, across) })
}
