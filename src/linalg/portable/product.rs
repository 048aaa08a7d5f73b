//! The product. Each thread keeps a block of C in registers, and reads copies of A and B that are packed for it.
//!
//! Every cell adds its terms in the same order whatever the size of the blocks, so the bits do not depend on that.

use crate::error::Result;
use crate::linalg::call::AnyBackend;
use crate::linalg::operands::{Matrix, Product};
use crate::prelude::*;

/// How many terms of each sum are packed at once, which bounds the memory for the copies.
const PANEL: usize = 2048;
/// With fewer cells in C, large blocks would leave much of a card idle.
const MANY_CELLS: usize = 1 << 20;

pub(in crate::linalg) fn multiply<T: Real>(
    backend: &AnyBackend<'_>,
    product: Product<'_, T>,
    c: &mut Matrix<T>,
) -> Result<()> {
    match c.len() >= MANY_CELLS {
        true => multiply_in_blocks::<T, 8, 4>(backend, product, c),
        false => multiply_in_blocks::<T, 1, 1>(backend, product, c),
    }
}

fn multiply_in_blocks<T: Real, const HEIGHT: usize, const WIDTH: usize>(
    backend: &AnyBackend<'_>,
    product: Product<'_, T>,
    c: &mut Matrix<T>,
) -> Result<()> {
    let Product { alpha, a: (a, transpose_a), b: (b, transpose_b), beta, part } = product;
    let ([rows, columns], depth) = (c.shape(), product.depth());
    let blocks = [rows.div_ceil(HEIGHT), columns.div_ceil(WIDTH)];
    let mut left = DualView::zeros("a panel of A", [depth.min(PANEL), HEIGHT, blocks[0]])?;
    let mut right = DualView::zeros("a panel of B", [depth.min(PANEL), WIDTH, blocks[1]])?;
    for start in (0..depth.max(1)).step_by(PANEL) {
        let (terms, beta) = (PANEL.min(depth - start), if start == 0 { beta } else { T::one() });
        pack(backend, (a, !transpose_a.is_yes()), start, terms, &mut left)?;
        pack(backend, (b, transpose_b.is_yes()), start, terms, &mut right)?;
        let range = [0..blocks[0], 0..blocks[1]];
        parallel_for!(backend, range, name("product"), read(left, right), write(c), |[p, q]| {
            let (top, first) = (HEIGHT * p, WIDTH * q);
            if !part.holds(top + HEIGHT - 1, first) && !part.holds(top, first + WIDTH - 1) {
                return;
            }
            let mut sums = [[T::zero(); WIDTH]; HEIGHT];
            for k in 0..terms {
                for r in 0..HEIGHT {
                    for s in 0..WIDTH {
                        sums[r][s] = left[[k, r, p]].mul_add(right[[k, s, q]], sums[r][s]);
                    }
                }
            }
            for r in 0..HEIGHT {
                for s in 0..WIDTH {
                    if top + r < rows && first + s < columns && part.holds(top + r, first + s) {
                        let old = if beta == T::zero() { beta } else { beta * c[[HEIGHT * p + r, WIDTH * q + s]] };
                        c[[HEIGHT * p + r, WIDTH * q + s]] = old + alpha * sums[r][s];
                    }
                }
            }
        })?;
    }
    Ok(())
}

/// Copies `terms` rows of `from`, or of its transpose, so that neighbouring blocks have neighbouring cells. The last
/// block is filled with zeros.
fn pack<T: Real>(
    backend: &AnyBackend<'_>,
    (from, flips): (&Matrix<T>, bool),
    start: usize,
    terms: usize,
    panel: &mut DualView<T, 3>,
) -> Result<()> {
    let ([_, size, blocks], length) = (panel.shape(), from.shape()[usize::from(!flips)]);
    parallel_for!(backend, [0..terms, 0..size, 0..blocks], name("pack"), read(from), write(panel), |[k, r, p]| {
        let line = size * p + r;
        let cell = if flips { [line, start + k] } else { [start + k, line] };
        panel[[k, r, p]] = if line < length { from[cell] } else { T::zero() };
    })
}
