//! What to ask of `partition`.

use crate::blueprint::Leaf;
use std::ops::Range;

/// Some elements of each domain, or of one, for [`partition`](super::partition).
///
/// ```
/// use dualview::blueprint::Selection;
///
/// let corner = Selection::logical([0..8, 0..8]).in_domain(3);
/// let by_rank = Selection::field("owner");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Selection {
    pub(super) kind: SelectionKind,
    pub(super) domain: Option<i64>,
}

#[derive(Clone, Debug)]
pub(super) enum SelectionKind {
    Logical(Vec<Range<usize>>),
    Elements(Leaf<'static>),
    Field(String),
}

impl Selection {
    /// A box of a grid's cells, along i, j and k. It is clipped to the grid, and takes all of any axis that it leaves out.
    pub fn logical(cells: impl IntoIterator<Item = Range<usize>>) -> Self {
        Self { kind: SelectionKind::Logical(cells.into_iter().collect()), domain: None }
    }

    /// The elements with these numbers, in this order. A view that is on a device stays there.
    #[track_caller]
    pub fn elements(ids: impl Into<Leaf<'static>>) -> Self {
        Self { kind: SelectionKind::Elements(ids.into()), domain: None }
    }

    /// All elements, each for the domain whose id an element field of whole numbers gives it. Those of a negative number get a
    /// domain of their own.
    pub fn field(name: impl Into<String>) -> Self {
        Self { kind: SelectionKind::Field(name.into()), domain: None }
    }

    /// Selects only in the domain of this `state/domain_id`, or at this position if it has none.
    #[inline]
    pub fn in_domain(self, id: i64) -> Self {
        Self { domain: Some(id), ..self }
    }
}

/// The options of [`partition`](super::partition).
///
/// ```
/// use dualview::blueprint::{PartitionOptions, Selection};
///
/// let options = PartitionOptions::default().with_selection(Selection::logical([0..8, 0..8])).with_target(4);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PartitionOptions {
    pub(super) selections: Vec<Selection>,
    pub(super) target: Option<usize>,
    pub(super) topology: Option<String>,
    pub(super) fields: Option<Vec<String>>,
    pub(super) lacks_mapping: bool,
    pub(super) merge_tolerance: Option<f64>,
}

impl PartitionOptions {
    /// Adds a selection. Without any, each domain is selected whole.
    #[inline]
    pub fn with_selection(mut self, selection: Selection) -> Self {
        self.selections.push(selection);
        self
    }

    /// Splits or combines the selections to give this many domains, if there are so many elements. Those that a field
    /// names stay as they are. By default each selection gives a domain.
    #[inline]
    pub fn with_target(self, domains: usize) -> Self {
        Self { target: Some(domains), ..self }
    }

    /// Takes the topology of this name, instead of the first.
    pub fn with_topology(self, name: impl Into<String>) -> Self {
        Self { topology: Some(name.into()), ..self }
    }

    /// Takes only these fields, instead of all on the topology.
    pub fn with_fields(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { fields: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Whether the result has the fields `original_vertex_ids` and `original_element_ids`, each of `domains` and `ids`. By
    /// default it does.
    #[inline]
    pub fn with_mapping(self, has_mapping: bool) -> Self {
        Self { lacks_mapping: !has_mapping, ..self }
    }

    /// Merges points of different domains that are at most this far apart. The default is 10⁻¹² of the largest coordinate.
    #[inline]
    pub fn with_merge_tolerance(self, distance: f64) -> Self {
        Self { merge_tolerance: Some(distance), ..self }
    }
}
