//! Matrices whose rows and columns are dealt out to the ranks in turn.

use dualview::Result;
use dualview::algorithms::Random;
use dualview::distributed::Communicator;
use dualview::linalg::distance;
use dualview::prelude::*;

pub type Matrix = DualView<f64, 2>;

/// Every `step`th index from `first` on.
#[derive(Clone, Copy, Element)]
pub struct Deal {
    pub first: usize,
    pub step: usize,
}

impl Deal {
    pub const ALL: Self = Self { first: 0, step: 1 };

    pub fn among(group: &Communicator) -> Self {
        Self { first: group.rank(), step: group.size() }
    }

    /// How many of them are below `extent`.
    pub fn count(self, extent: usize) -> usize {
        extent.saturating_sub(self.first).div_ceil(self.step)
    }
}

pub fn zeros(label: &str, shape: [usize; 2]) -> Result<Matrix> {
    DualView::zeros(label, (shape, Layout::ColumnMajor))
}

/// Some rows and columns of a random matrix, which is the same however it is dealt.
pub fn random(
    exec: &impl Executor,
    label: &str,
    seed: u64,
    [m, n]: [usize; 2],
    [rows, columns]: [Deal; 2],
) -> Result<Matrix> {
    let (mut part, random) = (zeros(label, [rows.count(m), columns.count(n)])?, Random::new(seed));
    parallel_for!(exec, part.range(), name("random matrix"), write(part), |[i, j]| {
        let at = (rows.first + i * rows.step) * n + columns.first + j * columns.step;
        part[[i, j]] = random.uniform::<f64>(at as u64) - 0.5;
    })?;
    Ok(part)
}

/// ‖found − wanted‖ / ‖wanted‖, over the parts of all ranks.
pub fn relative_distance(world: &Communicator, exec: &impl Executor, found: &Matrix, wanted: &Matrix) -> Result<f64> {
    let squares =
        [distance(exec, found, wanted)?, dualview::algorithms::norm_2(exec, wanted, ..)?].map(|norm| norm * norm);
    let [error, size] = world.all_reduce_value(squares, Sum)?;
    Ok((error / size).sqrt())
}
