//! Matrices in each of the forms that a view of rank 2 can take.

use crate::dense::Dense;
use dualview::linalg::Float;
use dualview::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Whole(Layout),
    Slice(Layout),
    NoUnitStride,
}

pub const LAYOUTS: [Form; 2] = [Form::Whole(Layout::RowMajor), Form::Whole(Layout::ColumnMajor)];
pub const FORMS: [Form; 5] =
    [LAYOUTS[0], LAYOUTS[1], Form::Slice(Layout::RowMajor), Form::Slice(Layout::ColumnMajor), Form::NoUnitStride];

/// What surrounds a slice.
const MARGIN: f64 = -77.0;

/// A matrix that lies in the first layer of a view of rank 3.
pub struct Held<T> {
    whole: DualView<T, 3>,
    shape: [usize; 2],
    margin: usize,
}

impl<T: Float> Held<T> {
    pub fn new(matrix: &Dense, form: Form) -> Self {
        let (margin, layers, layout) = match form {
            Form::Whole(layout) => (0, 1, layout),
            Form::Slice(layout) => (1, 1, layout),
            Form::NoUnitStride => (0, 2, Layout::RowMajor),
        };
        let [rows, columns] = matrix.shape;
        let whole =
            DualView::from_fn("held", ([rows + 3 * margin, columns + 2 * margin, layers], layout), |[i, j, layer]| {
                let [i, j] = [i, j].map(|index| index.wrapping_sub(margin));
                T::from_f64(if i < rows && j < columns && layer == 0 { matrix[[i, j]] } else { MARGIN })
            });
        Self { whole: whole.unwrap(), shape: matrix.shape, margin }
    }

    fn ranges(&self) -> [std::ops::Range<usize>; 2] {
        self.shape.map(|extent| self.margin..self.margin + extent)
    }

    pub fn lend<R>(&self, work: impl FnOnce(&DualSlice<T, 2>) -> R) -> R {
        work(&self.whole.index_axis::<2>(2, 0).unwrap().slice(self.ranges()).unwrap())
    }

    /// The matrix after `work`, which must succeed and leave all around it alone.
    #[track_caller]
    pub fn after(mut self, work: impl FnOnce(&mut DualSlice<T, 2>) -> dualview::Result<()>) -> Dense {
        let ranges = self.ranges();
        work(&mut self.whole.index_axis_mut::<2>(2, 0).unwrap().slice_mut(ranges).unwrap()).unwrap();
        let cells = self.lend(|matrix| Vec::from_iter(matrix.to_vec().unwrap().into_iter().map(T::to_f64)));
        let margin = self.whole.to_vec().unwrap().into_iter().filter(|cell| cell.to_f64() == MARGIN).count();
        assert_eq!(margin, self.whole.len() - cells.len(), "a cell outside the slice changed");
        Dense { shape: self.shape, cells }
    }
}

pub fn view_of(label: &str, matrix: &Dense) -> DualView<f64, 2> {
    DualView::from_vec(label, matrix.shape, matrix.cells.clone()).unwrap()
}
