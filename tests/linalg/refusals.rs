//! Arguments that make no sense.

use crate::dense::Dense;
use crate::held::view_of;
use crate::policies;
use dualview::ErrorKind;
use dualview::linalg::Transpose::{No, Yes};
use dualview::linalg::{self, Diagonal::Unit, Side, Triangle::Lower};
use dualview::prelude::*;

#[test]
fn a_shape_mismatch_names_the_view_and_changes_nothing() {
    for exec in &policies() {
        let (old, square) = (Dense::random([2, 3], 1), view_of("square", &Dense::identity(2)));
        let (mut wide, mut line) = (view_of("wide", &old), DualView::from_vec("line", [4], vec![1.0; 4]).unwrap());
        let outcomes = [
            (
                "gemm: view \"wide\" has shape [2, 3], but [2, 2] is needed",
                linalg::gemm(exec, No, No, 1.0, &square, &square, 0.0, &mut wide),
            ),
            ("gemm: view \"b\"", linalg::gemm(exec, No, Yes, 1.0, &square, &view_of("b", &old), 0.0, &mut wide)),
            ("syrk: view \"wide\"", linalg::syrk(exec, Lower, No, 1.0, &square, 0.0, &mut wide)),
            ("trmm: view \"square\"", linalg::trmm(exec, Side::Right, Lower, No, Unit, 0.0, &square, &mut wide)),
            ("trsm: view \"square\"", linalg::trsm(exec, Side::Right, Lower, No, Unit, 1.0, &square, &mut wide)),
            ("potrf: view \"wide\" has shape [2, 3], which is not square", linalg::potrf(exec, Lower, &mut wide)),
            ("trtri: view \"wide\"", linalg::trtri(exec, Lower, Unit, &mut wide)),
            ("pack: view \"line\"", linalg::pack(exec, &wide, &mut line)),
            ("unpack: view \"line\"", linalg::unpack(exec, &line, &mut wide)),
            ("pack_triangle: view \"line\"", linalg::pack_triangle(exec, Lower, &square, &mut line)),
            ("unpack_triangle: view \"wide\"", linalg::unpack_triangle(exec, Lower, &line, &mut wide)),
            ("block_to_cyclic: view \"wide\"", linalg::block_to_cyclic(exec, &square, &mut wide, [1, 1])),
            ("cyclic_to_block: the grid [0, 1]", linalg::cyclic_to_block(exec, &view_of("b", &old), &mut wide, [0, 1])),
            ("distance: view \"wide\"", linalg::distance(exec, &square, &wide).map(drop)),
        ];
        for (start, outcome) in outcomes {
            let error = outcome.unwrap_err();
            assert!(error.kind() == ErrorKind::InvalidArgument && error.to_string().starts_with(start), "{error:?}");
        }
        assert_eq!((wide.to_vec().unwrap(), line.to_vec().unwrap()), (old.cells, vec![1.0; 4]));
        assert_eq!([wide.transfers(), square.transfers(), line.transfers()], [Transfers::default(); 3]);
    }
}
