//! The axes of a view or a range.

/// The highest rank of a view or a range.
pub const MAX_RANK: usize = 8;

/// One value for each axis, whatever the rank.
pub type PerAxis<T> = [T; MAX_RANK];

/// A loop's range as a box of positions. The index at a position is `origin + steps * position`.
#[derive(Clone, Copy)]
pub struct Positions<'a> {
    pub start: &'a PerAxis<i128>,
    pub shape: &'a PerAxis<usize>,
    pub origin: &'a PerAxis<i128>,
    pub steps: &'a PerAxis<u64>,
}
