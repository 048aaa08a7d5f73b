//! Packing, zeroing, cyclic order and residuals.

use crate::dense::{Dense, is_in};
use crate::held::{FORMS, Held, view_of};
use crate::{TRIANGLES, pairs, policies};
use dualview::linalg::{self, Diagonal};
use dualview::prelude::*;

#[test]
fn a_block_is_packed_row_by_row() {
    for ((exec, form), shape) in pairs(pairs(policies(), FORMS), [[4, 7], [3, 0]]) {
        let (matrix, mut packed) =
            (Dense::random(shape, 1), DualView::<f64, 1>::zeros("packed", [shape[0] * shape[1]]).unwrap());
        Held::new(&matrix, form).lend(|a| linalg::pack(&exec, a, &mut packed)).unwrap();
        assert_eq!(packed.to_vec().unwrap(), matrix.cells);
        assert_eq!(Held::new(&Dense::random(shape, 2), form).after(|a| linalg::unpack(&exec, &packed, a)), matrix);
    }
}

#[test]
fn a_triangle_is_packed_row_by_row() {
    for ((exec, form), (triangle, order)) in pairs(pairs(policies(), FORMS), pairs(TRIANGLES, [0, 9])) {
        let (matrix, old) = (Dense::random([order; 2], 1), Dense::random([order; 2], 2));
        let mut expected = matrix.stored(triangle, Diagonal::NonUnit, f64::NAN).cells;
        expected.retain(|cell| !cell.is_nan());
        let mut packed = DualView::<f64, 1>::zeros("packed", [expected.len()]).unwrap();
        Held::new(&matrix, form).lend(|a| linalg::pack_triangle(&exec, triangle, a, &mut packed)).unwrap();
        assert_eq!(packed.to_vec().unwrap(), expected);
        let found = Held::new(&old, form).after(|a| linalg::unpack_triangle(&exec, triangle, &packed, a));
        assert_eq!(found, old.map(|cell, value| if is_in(triangle, cell) { matrix[cell] } else { value }));
    }
}

#[test]
fn zeroing_a_triangle_keeps_the_diagonal() {
    for ((exec, form), triangle) in pairs(pairs(policies(), FORMS), TRIANGLES) {
        let with = |filler| {
            Dense::random([4, 6], 1).map(|[i, j], value| if i != j && is_in(triangle, [i, j]) { filler } else { value })
        };
        assert_eq!(
            Held::<f64>::new(&with(f64::NAN), form).after(|a| linalg::zero_triangle(&exec, triangle, a)),
            with(0.0)
        );
    }
}

#[test]
fn blocks_interleave_even_if_uneven_or_empty() {
    let dealt = |extent: usize, ranks| Vec::from_iter((0..ranks).flat_map(|rank| (rank..extent).step_by(ranks)));
    for ((exec, form), grid) in pairs(pairs(policies(), FORMS), [[1, 1], [2, 7], [4, 3], [9, 2]]) {
        let (cyclic, rows, columns) = (Dense::random([6, 7], 1), dealt(6, grid[0]), dealt(7, grid[1]));
        let (blocks, old) = (cyclic.map(|[i, j], _| cyclic[[rows[i], columns[j]]]), Dense::random([6, 7], 2));
        let found =
            Held::new(&old, form).after(|to| linalg::cyclic_to_block(&exec, &view_of("from", &cyclic), to, grid));
        assert_eq!(found, blocks, "{grid:?}");
        let found =
            Held::new(&old, form).after(|to| linalg::block_to_cyclic(&exec, &view_of("from", &blocks), to, grid));
        assert_eq!(found, cyclic, "{grid:?}");
    }
}

#[test]
fn residuals_are_frobenius_norms() {
    let norm = |matrix: Dense| matrix.cells.iter().map(|cell| cell * cell).sum::<f64>().sqrt();
    for ((exec, form), shape) in pairs(pairs(policies(), FORMS), [[5, 8], [0, 3]]) {
        let (a, b) = (Dense::random(shape, 1), Dense::random(shape, 2));
        let found = Held::new(&a, form).lend(|a| linalg::distance(&exec, a, &view_of("b", &b))).unwrap();
        assert!((found - norm(a.map(|cell, value| value - b[cell]))).abs() < 1e-14);
        let found = Held::<f64>::new(&a, form).lend(|a| linalg::distance_from_identity(&exec, a)).unwrap();
        assert!((found - norm(a.map(|[i, j], value| value - f64::from(i == j)))).abs() < 1e-14);
    }
}

#[test]
fn residuals_neither_overflow_nor_underflow_nor_hide_nan() {
    for (exec, scale) in pairs(policies(), [0.0, 2_f64.powi(-900), 2_f64.powi(900), f64::INFINITY, f64::NAN]) {
        let a = DualView::from_vec("a", [2, 2], vec![3.0 * scale, 0.0, 0.0, -4.0 * scale]).unwrap();
        let found = linalg::distance(&exec, &a, &DualView::zeros("b", [2, 2]).unwrap()).unwrap();
        assert!(found == 5.0 * scale || found.is_nan() && scale.is_nan(), "{found} for {scale}");
    }
}
