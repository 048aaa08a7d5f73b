//! Ragged arrays of ids, stored as in a CSR matrix, and the few parallel operations on them that every transform is
//! built from. Nothing here knows of meshes.

mod id;
mod leaves;
mod numbering;
mod partition;
mod relation;

pub(super) use id::{Id, IdError, IdResult, Ids, KernelId, sequence, with_ids};
pub(super) use leaves::{
    concatenated, gathered, gathered_from_each, index_leaf, joined, picked, repeated, scattered, true_positions, zeros,
};
pub(super) use numbering::{Numbering, mix, sorted_four, sorted_head};
pub(super) use partition::{Partition, RowSummary};
pub(super) use relation::Rows;
