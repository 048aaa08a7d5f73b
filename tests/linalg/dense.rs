//! The naive matrices that results are checked against.

use dualview::algorithms::Random;
use dualview::linalg::{Diagonal, Float, Transpose, Triangle};

#[derive(Clone, Debug, PartialEq)]
pub struct Dense {
    pub shape: [usize; 2],
    pub cells: Vec<f64>,
}

pub fn is_in(triangle: Triangle, [i, j]: [usize; 2]) -> bool {
    if triangle == Triangle::Lower { i >= j } else { i <= j }
}

impl std::ops::Index<[usize; 2]> for Dense {
    type Output = f64;

    fn index(&self, [i, j]: [usize; 2]) -> &f64 {
        &self.cells[i * self.shape[1] + j]
    }
}

impl Dense {
    pub fn new(shape: [usize; 2], cell: impl Fn([usize; 2]) -> f64) -> Self {
        Self { shape, cells: (0..shape[0] * shape[1]).map(|at| cell([at / shape[1], at % shape[1]])).collect() }
    }

    /// Values within ±½ that `f32` holds exactly.
    pub fn random(shape: [usize; 2], seed: u64) -> Self {
        Self::new(shape, |[i, j]| f64::from(Random::new(seed).uniform::<f32>((i * shape[1] + j) as u64) - 0.5))
    }

    pub fn identity(order: usize) -> Self {
        Self::new([order; 2], |[i, j]| f64::from(i == j))
    }

    /// Well conditioned, with either kind of diagonal.
    pub fn triangular(order: usize, triangle: Triangle, diagonal: Diagonal) -> Self {
        let spread = order.next_power_of_two() as f64;
        Self::random([order; 2], 7).map(|[i, j], value| match diagonal {
            Diagonal::Unit if i == j => 1.0,
            Diagonal::NonUnit if i == j => 2.0 + value,
            _ if is_in(triangle, [i, j]) => value / spread,
            _ => 0.0,
        })
    }

    pub fn map(&self, change: impl Fn([usize; 2], f64) -> f64) -> Self {
        Self::new(self.shape, |cell| change(cell, self[cell]))
    }

    /// With `filler` in the cells that a routine must neither use nor change.
    pub fn stored(&self, triangle: Triangle, diagonal: Diagonal, filler: f64) -> Self {
        let is_used = |[i, j]: [usize; 2]| is_in(triangle, [i, j]) && (i != j || diagonal == Diagonal::NonUnit);
        self.map(|cell, value| if is_used(cell) { value } else { filler })
    }

    pub fn op(&self, transpose: Transpose) -> Self {
        match transpose {
            Transpose::No => self.clone(),
            Transpose::Yes => Self::new([self.shape[1], self.shape[0]], |[i, j]| self[[j, i]]),
        }
    }

    pub fn times(&self, other: &Self) -> Self {
        Self::new([self.shape[0], other.shape[1]], |[i, j]| {
            (0..self.shape[1]).map(|k| self[[i, k]] * other[[k, j]]).sum()
        })
    }

    /// Equal but for the rounding of `T`, and NaN in the same cells.
    #[track_caller]
    pub fn assert_close<T: Float>(&self, expected: &Self, case: impl std::fmt::Debug) {
        let tolerance = if size_of::<T>() == 4 { 2e-5 } else { 1e-13 };
        assert_eq!(self.shape, expected.shape, "{case:?}");
        for (at, (found, expected)) in self.cells.iter().zip(&expected.cells).enumerate() {
            let is_close = (found - expected).abs() <= tolerance * expected.abs().max(1.0);
            let is_same = found == expected || found.is_nan() && expected.is_nan();
            assert!(is_close || is_same, "cell {at} of {:?} is {found}, not {expected}: {case:?}", self.shape);
        }
    }
}
