//! The shapes of elements, and the local numbering of their faces, edges and points.

use crate::prelude::*;
use std::fmt;

/// The shape of an unstructured topology's elements. It displays as Conduit's name.
///
/// ```
/// use dualview::blueprint::Shape;
///
/// assert_eq!((Shape::Hex.to_string(), Shape::Hex.points()), ("hex".into(), Some(8)));
/// assert_eq!(Shape::Polygonal.points(), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Shape {
    Point,
    Line,
    Tri,
    Quad,
    Polygonal,
    Tet,
    Hex,
    Wedge,
    Pyramid,
    Polyhedral,
    /// Each element has its own shape, which is one of the others.
    Mixed,
}

/// In the order of the variants.
pub(crate) const SHAPES: [(&str, Shape); 11] = [
    ("point", Shape::Point),
    ("line", Shape::Line),
    ("tri", Shape::Tri),
    ("quad", Shape::Quad),
    ("polygonal", Shape::Polygonal),
    ("tet", Shape::Tet),
    ("hex", Shape::Hex),
    ("wedge", Shape::Wedge),
    ("pyramid", Shape::Pyramid),
    ("polyhedral", Shape::Polyhedral),
    ("mixed", Shape::Mixed),
];

/// The points, edges or faces of a fixed shape, as positions in one element's connectivity. The first `len` positions
/// are used, and each `width` of them are one entity.
#[derive(Clone, Copy, Element)]
pub(crate) struct LocalEntities {
    pub(crate) positions: [u8; 24],
    pub(crate) len: usize,
    pub(crate) width: usize,
}

impl LocalEntities {
    /// Parses a table such as `"01 12 20"`, in which each word is an entity and each digit a position.
    #[inline]
    fn of(words: &str) -> Self {
        let mut table = Self { positions: [0; 24], len: 0, width: words.find(' ').unwrap_or(words.len()) };
        for digit in words.bytes().filter(u8::is_ascii_digit) {
            table.positions[table.len] = digit - b'0';
            table.len += 1;
        }
        table
    }
}

/// The faces of a fixed 3D shape, wound outward, as positions in one element's connectivity. Unlike in
/// [`LocalEntities`], faces may differ in size, so quads are not cut into triangles.
#[derive(Clone, Copy, Default, Element)]
pub(crate) struct FaceTable {
    pub(crate) faces: usize,
    pub(crate) sizes: [u8; 6],
    pub(crate) positions: [[u8; 4]; 6],
}

impl Shape {
    /// The number of points of an element, if it is fixed.
    #[inline]
    pub fn points(self) -> Option<usize> {
        match self {
            Self::Point => Some(1),
            Self::Line => Some(2),
            Self::Tri => Some(3),
            Self::Quad | Self::Tet => Some(4),
            Self::Pyramid => Some(5),
            Self::Wedge => Some(6),
            Self::Hex => Some(8),
            Self::Polygonal | Self::Polyhedral | Self::Mixed => None,
        }
    }

    /// VTK's number for the shape, which Conduit's own mixed topologies use. It must not be called on `Mixed`.
    #[inline]
    pub(crate) fn vtk_code(self) -> i32 {
        [1, 3, 5, 9, 7, 10, 12, 13, 14, 42][self as usize]
    }

    /// The dimension of an element. It must not be called on `Mixed`.
    #[inline]
    pub(crate) fn dimension(self) -> usize {
        match self {
            Self::Point => 0,
            Self::Line => 1,
            Self::Tri | Self::Quad | Self::Polygonal => 2,
            _ => 3,
        }
    }

    /// The local points, edges and faces of a fixed 3D shape. Conduit cuts the quads of wedges and pyramids in two.
    #[inline]
    pub(crate) fn local_entities(self) -> Option<[LocalEntities; 3]> {
        let words = match self {
            Self::Tet => ["0 2 1 3", "02 21 10 13 30 32", "021 013 032 123"],
            Self::Hex => ["0 3 2 1 5 4 6 7", "03 32 21 10 15 54 40 26 65 37 76 47", "0321 0154 1265 2376 3047 4567"],
            Self::Wedge => ["0 1 2 3 4 5", "01 12 20 13 30 34 41 24 45 52 05 53", "012 013 134 124 245 205 053 345"],
            Self::Pyramid => ["0 1 2 3 4", "01 12 20 32 03 14 40 24 34", "012 320 014 124 234 304"],
            _ => return None,
        };
        Some(words.map(LocalEntities::of))
    }

    /// The faces of a fixed 3D shape. For any other shape the table is empty.
    #[inline]
    pub(crate) fn face_table(self) -> FaceTable {
        let words = match self {
            Self::Tet => "021 013 032 123",
            Self::Hex => "0321 0154 1265 2376 3047 4567",
            Self::Wedge => "021 0143 1254 2035 345",
            Self::Pyramid => "0321 014 124 234 304",
            _ => "",
        };
        let mut table = FaceTable::default();
        for face in words.split_whitespace().map(LocalEntities::of) {
            table.sizes[table.faces] = face.len as u8;
            table.positions[table.faces].copy_from_slice(&face.positions[..4]);
            table.faces += 1;
        }
        table
    }
}

impl fmt::Display for Shape {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(SHAPES[*self as usize].0)
    }
}
