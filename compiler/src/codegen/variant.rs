//! What a kernel may assume.

use super::facts::Answer;
use smallvec::SmallVec;

/// The steps of a sparse row whose loads a thread issues together.
pub const BATCH: usize = 4;

/// What a launch knows that is compiled into its kernel. A loop has one kernel for each variant that it meets.
#[derive(Clone, Debug, PartialEq)]
pub struct Variant {
    /// Whether offsets need more than 31 bits.
    pub wide: bool,
    /// Whether the range's first axis is its fastest, and not its last.
    pub is_column_major: bool,
    pub mapping: ThreadMapping,
    /// In a block.
    pub threads: usize,
    /// The cells that each thread takes from a tile.
    pub unroll: usize,
    pub views: SmallVec<[ViewPlan; 16]>,
    /// One for each question of the loop's analysis.
    pub answers: SmallVec<[Answer; 128]>,
    /// Those for the cells inside the grid's margin, if it has one. The kernel then has a second copy of the body.
    pub answers_inside: SmallVec<[Answer; 128]>,
    /// Whether a loop may go on past a bad index of a read, and report it afterwards.
    pub defers_checks: bool,
    /// Whether each thread loops along a row of its own.
    pub has_own_rows: bool,
    /// Whether neighbouring threads add up what they have for the same cell of an `atomic` view.
    pub combines_sums: bool,
    /// Whether the range has a step or a colour.
    pub has_gaps: bool,
    /// The shapes of the scratch arrays, one after another.
    pub scratch: SmallVec<[usize; 8]>,
}

impl Variant {
    /// Whether any view is added up in shared memory first.
    pub fn has_bins(&self) -> bool {
        self.views.iter().any(|view| view.bins > 0)
    }

    /// The size of `index_t`.
    pub(super) fn index_bytes(&self) -> usize {
        if self.wide { 8 } else { 4 }
    }
}

/// How threads are laid over the range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ThreadMapping {
    /// Consecutive threads take consecutive iterations.
    Flat,
    /// Each block takes a box, so that a stencil finds its neighbours in cache.
    Tiled,
    /// Each iteration is run by a team of threads, and each iteration of an inner loop that holds others by a subteam.
    Teams { threads: usize, subteam: usize, has_sparse_rows: bool },
    /// As `Flat`, with the running totals going to the first view.
    Scan { inclusive: bool },
}

impl ThreadMapping {
    /// The name of its struct in the kernels' headers.
    pub(super) fn cpp_name(self) -> &'static str {
        match self {
            Self::Flat | Self::Scan { .. } => "Flat",
            Self::Tiled => "Tiled",
            Self::Teams { .. } => "Teams",
        }
    }
}

/// What a kernel may assume of one view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ViewPlan {
    /// The first or the last axis, if it has a stride of 1.
    pub unit_axis: Option<usize>,
    /// The first view with the same shape and strides, whose index arithmetic this one shares.
    pub geometry: usize,
    /// Whether the body's indices are those of a larger view.
    pub is_subdomain: bool,
    /// The length of each block's private copy in shared memory, or 0 if the body adds to the view itself.
    pub bins: usize,
}
