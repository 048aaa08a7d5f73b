//! The elements of an unstructured topology.

use super::{SHAPES, Shape};
use crate::blueprint::rows::RowSummary;
use crate::blueprint::{Leaf, Node, Object};
use crate::prelude::*;

/// The `elements` or `subelements` of an unstructured [`Topology`](super::Topology).
///
/// ```
#[doc = crate::blueprint::example_setup!(quads)]
/// let elements = quads.elements().unwrap();
/// assert_eq!((elements.shape(), elements.len()), (blueprint::Shape::Quad, 2));
/// assert_eq!(elements.connectivity().to_vec::<i32>()?, [0, 1, 4, 3, 1, 2, 5, 4]);
/// # Ok::<(), dualview::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Elements<'a> {
    pub(crate) shape: Shape,
    pub(crate) connectivity: Leaf<'a>,
    pub(crate) sizes: Option<Leaf<'a>>,
    pub(crate) offsets: Option<Leaf<'a>>,
    pub(crate) summary: RowSummary,
    /// Whether the elements follow each other through the whole connectivity, with no gap.
    pub(crate) is_packed: bool,
    /// For mixed elements: the array `shapes`, and what its codes stand for.
    pub(crate) shape_map: Option<(Leaf<'a>, ShapeMap)>,
}

/// Blueprint's `shape_map`: the code that stands for each [`Shape`] in a mixed topology. `codes` and the bit masks are
/// indexed by `shape as usize`.
#[derive(Clone, Copy, Debug, Default, Element)]
pub(crate) struct ShapeMap {
    pub(super) codes: [u64; 10],
    /// A bit for each shape that is in the map.
    pub(super) named: u32,
    /// A bit for each shape that an element has.
    pub(super) used: u32,
}

#[kernel]
impl ShapeMap {
    pub(crate) fn shape_of(self, code: u64) -> Option<usize> {
        for shape in 0..self.codes.len() {
            if self.named >> shape & 1 != 0 && self.codes[shape] == code {
                return Some(shape);
            }
        }
        None
    }
}

impl<'a> Elements<'a> {
    /// The shape of the elements.
    #[inline]
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.summary.rows
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The points of each element, or the faces of a polyhedron.
    #[inline]
    pub fn connectivity(&self) -> &Leaf<'a> {
        &self.connectivity
    }

    /// The number of entries that each element has in the connectivity. Elements of a fixed shape may lack this array.
    #[inline]
    pub fn sizes(&self) -> Option<&Leaf<'a>> {
        self.sizes.as_ref()
    }

    /// Where each element starts in the connectivity. If the array is missing,
    /// [`generate_offsets`](crate::blueprint::generate_offsets) adds it.
    #[inline]
    pub fn offsets(&self) -> Option<&Leaf<'a>> {
        self.offsets.as_ref()
    }

    /// Returns the shapes that occur. For a mixed topology with no elements, returns those in its shape map.
    #[inline]
    pub(crate) fn shapes(&self) -> Vec<Shape> {
        let Some((_, shape_map)) = self.shape_map else { return vec![self.shape] };
        let bits = if self.is_empty() { shape_map.named } else { shape_map.used };
        SHAPES.iter().map(|named| named.1).filter(|&shape| bits >> shape as u32 & 1 != 0).collect()
    }

    /// Builds the tree of elements that a transform made. Those are never mixed.
    #[inline]
    pub(super) fn to_node(&self) -> Node<'a> {
        let mut node = Object::from_iter([("shape", self.shape.to_string())]);
        let arrays = [("connectivity", Some(&self.connectivity)), ("sizes", self.sizes()), ("offsets", self.offsets())];
        for (name, leaf) in arrays {
            leaf.map(|leaf| node.insert(name, leaf.clone()));
        }
        node.into()
    }
}
