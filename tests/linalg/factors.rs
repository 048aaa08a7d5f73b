//! potrf and trtri.

use crate::dense::Dense;
use crate::held::{FORMS, Form, Held, LAYOUTS, view_of};
use crate::{DIAGONALS, TRIANGLES, pairs, policies};
use dualview::ErrorKind;
use dualview::linalg::{self, Diagonal, Float, Offload, Transpose, Triangle};

/// A factor, and the matrix that it is the factor of.
pub fn factored(order: usize, triangle: Triangle) -> (Dense, Dense) {
    let factor = Dense::triangular(order, triangle, Diagonal::NonUnit);
    let lower = if triangle == Triangle::Lower { factor.clone() } else { factor.op(Transpose::Yes) };
    (factor, lower.times(&lower.op(Transpose::Yes)))
}

pub fn potrf<T: Float>(exec: &Offload, order: usize, triangle: Triangle, form: Form) {
    let (factor, matrix) = factored(order, triangle);
    let [factor, matrix] = [factor, matrix].map(|matrix| matrix.stored(triangle, Diagonal::NonUnit, f64::NAN));
    let found = Held::<T>::new(&matrix, form).after(|a| linalg::potrf(exec, triangle, a));
    found.assert_close::<T>(&factor, (exec, triangle, form));
}

pub fn trtri<T: Float>(exec: &Offload, order: usize, (triangle, diagonal): (Triangle, Diagonal), form: Form) {
    let (matrix, case) = (Dense::triangular(order, triangle, diagonal), (exec, triangle, diagonal, form));
    let stored = matrix.stored(triangle, diagonal, f64::NAN);
    let found = Held::<T>::new(&stored, form).after(|a| linalg::trtri(exec, triangle, diagonal, a));
    assert!(found.cells.iter().zip(&stored.cells).all(|(new, old)| new.is_nan() == old.is_nan()), "{case:?}");
    let inverse = found.map(|cell, value| if value.is_nan() { matrix[cell] } else { value });
    inverse.times(&matrix).assert_close::<T>(&Dense::identity(order), case);
}

#[test]
fn factors_take_every_form_and_option() {
    for ((exec, form), (triangle, order)) in pairs(pairs(policies(), FORMS), pairs(TRIANGLES, [0, 1, 6])) {
        potrf::<f64>(&exec, order, triangle, form);
        DIAGONALS.into_iter().for_each(|diagonal| trtri::<f64>(&exec, order, (triangle, diagonal), form));
    }
}

#[test]
fn factors_span_several_uneven_blocks() {
    for (exec, options) in
        pairs(&policies()[..2], [(Triangle::Lower, Diagonal::NonUnit), (Triangle::Upper, Diagonal::Unit)])
    {
        potrf::<f64>(exec, 101, options.0, LAYOUTS[0]);
        trtri::<f64>(exec, 135, options, LAYOUTS[0]);
    }
}

#[test]
fn factors_work_in_single_precision() {
    for exec in policies() {
        potrf::<f32>(&exec, 35, Triangle::Lower, LAYOUTS[0]);
        trtri::<f32>(&exec, 35, (Triangle::Upper, Diagonal::NonUnit), LAYOUTS[0]);
    }
}

#[test]
fn the_first_bad_pivot_is_named_and_nothing_changes() {
    let flaws = [
        ([0, 0], 0.0),
        ([5, 5], -1.0),
        ([37, 37], f64::NAN),
        ([35, 2], f64::NAN),
        ([33, 8], 50.0),
        ([9, 9], f64::INFINITY),
    ];
    for ((exec, triangle), ([row, column], flaw)) in pairs(pairs(policies(), TRIANGLES), flaws) {
        let is_flawed = |cell| cell == [row, column] || cell == [column, row];
        let matrix = factored(40, triangle).1.map(|cell, value| if is_flawed(cell) { flaw } else { value });
        let mut a = view_of("gram", &matrix);
        let error = linalg::potrf(&exec, triangle, &mut a).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::BadPivot);
        assert_eq!(
            error.to_string(),
            format!("potrf: view \"gram\" is not positive definite at pivot {row}"),
            "{exec:?}"
        );
        Dense { cells: a.to_vec().unwrap(), ..matrix }.assert_close::<f64>(&matrix, &exec);
    }
}

#[test]
fn a_singular_triangle_is_refused_unless_its_diagonal_is_unit() {
    for (exec, triangle) in pairs(policies(), TRIANGLES) {
        let matrix = Dense::triangular(6, triangle, Diagonal::NonUnit);
        let matrix = matrix.map(|cell, value| if cell == [2, 2] || cell == [4, 4] { 0.0 } else { value });
        let mut a = view_of("r", &matrix);
        let error = linalg::trtri(&exec, triangle, Diagonal::NonUnit, &mut a).unwrap_err();
        assert_eq!(
            (error.kind(), &*error.to_string()),
            (ErrorKind::BadPivot, "trtri: view \"r\" is singular at pivot 2")
        );
        assert_eq!(a.to_vec().unwrap(), matrix.cells);
        linalg::trtri(&exec, triangle, Diagonal::Unit, &mut a).unwrap();
    }
}
