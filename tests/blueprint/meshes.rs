//! Small meshes, each with a topology `mesh` on the coordset `coords`.

use dualview::Result;
use dualview::blueprint::{self, Generated, Node, Topology};
use dualview::prelude::*;

pub type Generator = for<'a> fn(&Exec, &Topology<'a>) -> Result<Generated<'a>>;

pub const GENERATORS: [Generator; 6] = [
    |exec, topology| blueprint::generate_points(exec, topology),
    |exec, topology| blueprint::generate_lines(exec, topology),
    |exec, topology| blueprint::generate_faces(exec, topology),
    |exec, topology| blueprint::generate_centroids(exec, topology),
    |exec, topology| blueprint::generate_sides(exec, topology),
    |exec, topology| blueprint::generate_corners(exec, topology),
];

/// A tree from `path: value` pairs.
macro_rules! tree {
    ($($path:literal: $value:expr),* $(,)?) => {
        crate::meshes::tree!(dualview::blueprint::Node::default(); $($path: $value),*)
    };
    ($base:expr; $($path:literal: $value:expr),* $(,)?) => {{
        let mut tree: dualview::blueprint::Node<'_> = $base.clone();
        $(tree.set($path, $value).unwrap();)*
        tree
    }};
}

pub(crate) use tree;

pub fn uniform(points: &[i32]) -> Node<'static> {
    let dims = Node::from_iter(["i", "j", "k"].into_iter().zip(points.iter().copied()));
    let spacing = Node::from_iter(["dx", "dy", "dz"].into_iter().zip(points.iter().map(|_| 1.0)));
    tree! {
        "coordsets/coords/type": "uniform", "coordsets/coords/dims": dims, "coordsets/coords/spacing": spacing,
        "topologies/mesh/type": "uniform", "topologies/mesh/coordset": "coords",
    }
}

pub fn unstructured(axes: &[&[f64]], elements: Node<'static>) -> Node<'static> {
    let values = Node::from_iter(["x", "y", "z"].into_iter().zip(axes.iter().map(|axis| axis.to_vec())));
    tree! {
        "coordsets/coords/type": "explicit", "coordsets/coords/values": values,
        "topologies/mesh/type": "unstructured", "topologies/mesh/coordset": "coords", "topologies/mesh/elements": elements,
    }
}

pub fn fixed(shape: &str, connectivity: &[i32]) -> Node<'static> {
    tree! { "shape": shape, "connectivity": connectivity.to_vec() }
}

/// Packed, with sizes and no offsets.
pub fn ragged(shape: &str, rows: &[Vec<i32>]) -> Node<'static> {
    tree! { fixed(shape, &rows.concat()); "sizes": Vec::from_iter(rows.iter().map(|row| row.len() as i32)) }
}

/// The points of two unit squares side by side.
pub const STRIP: [&[f64]; 2] = [&[0.0, 1.0, 2.0, 0.0, 1.0, 2.0], &[0.0, 0.0, 0.0, 1.0, 1.0, 1.0]];

pub fn two_quads() -> Node<'static> {
    unstructured(&STRIP, fixed("quad", &[0, 1, 4, 3, 1, 2, 5, 4]))
}

pub fn field(association: &str, values: impl Into<Node<'static>>) -> Node<'static> {
    tree! { "topology": "mesh", "association": association, "values": values.into() }
}

/// A box of unit cubes, each cut into elements of one shape so that neighbours share whole faces. The points are numbered
/// by multiplying by `scramble`, which is a prime above their count.
pub fn block(cells: [usize; 3], shape: &str, scramble: usize) -> Node<'static> {
    let pieces: &[&[usize]] = match shape {
        "tri" => &[&[0, 1, 3], &[0, 3, 2]],
        "quad" => &[&[0, 1, 3, 2]],
        "tet" => &[&[0, 1, 3, 7], &[0, 3, 2, 7], &[0, 2, 6, 7], &[0, 6, 4, 7], &[0, 4, 5, 7], &[0, 5, 1, 7]],
        _ => &[&[0, 1, 3, 2, 4, 5, 7, 6]],
    };
    let rank = if matches!(shape, "tri" | "quad") { 2 } else { 3 };
    let [ni, nj, nk] = [cells[0] + 1, cells[1] + 1, if rank == 2 { 1 } else { cells[2] + 1 }];
    let (count, mut axes, mut ids) = (ni * nj * nk, vec![vec![0.0; ni * nj * nk]; rank], Vec::new());
    for point in 0..count {
        let index = [point % ni, point / ni % nj, point / (ni * nj)];
        axes.iter_mut().zip(index).for_each(|(axis, along)| axis[point * scramble % count] = along as f64);
        if (0..rank).all(|axis| index[axis] < cells[axis]) {
            let corner =
                |bits: usize| (point + (bits & 1) + (bits >> 1 & 1) * ni + (bits >> 2) * ni * nj) * scramble % count;
            ids.extend(pieces.concat().into_iter().map(|bits| corner(bits) as i32));
        }
    }
    unstructured(&Vec::from_iter(axes.iter().map(Vec::as_slice)), fixed(shape, &ids))
}

/// A cube with a pyramid on top, a wedge at its side, and a tet on the pyramid. Their volumes are 1, 1/3, 1/2 and 1/12.
pub const HOUSE: [&[f64]; 3] = [
    &[0.0, 1.0, 1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.5, 2.0, 2.0, 0.5],
    &[0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0, 1.0, 0.5, 0.0, 0.0, 0.0],
    &[0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 2.0, 0.0, 1.0, 2.0],
];

pub fn mixed_house() -> Node<'static> {
    let cells = [vec![0, 1, 2, 3, 4, 5, 6, 7], vec![4, 5, 6, 7, 8], vec![1, 9, 2, 5, 10, 6], vec![0, 1, 2, 3]];
    let faces = [vec![4, 8, 5], vec![4, 5, 11], vec![5, 8, 11], vec![8, 4, 11]];
    let elements = tree! {
        ragged("mixed", &cells); "shapes": [12, 14, 13, 42],
        "shape_map": tree! { "hex": 12, "wedge": 13, "pyramid": 14, "polyhedral": 42 },
    };
    let subelements = tree! { ragged("mixed", &faces); "shapes": [5; 4], "shape_map/tri": 5 };
    tree! { unstructured(&HOUSE, elements); "topologies/mesh/subelements": subelements }
}

/// The same cells as polyhedra.
pub fn polyhedral_house() -> Node<'static> {
    let digits = |words: &str| -> Vec<Vec<i32>> {
        words.split(' ').map(|word| word.chars().map(|digit| digit.to_digit(36).unwrap() as i32).collect()).collect()
    };
    let faces = digits("0321 0154 1265 2376 3047 4567 458 568 678 748 129 19a5 926a 5a6 45b 58b 84b");
    let cells = digits("012345 56789 abc2d 6efg");
    tree! { unstructured(&HOUSE, ragged("polyhedral", &cells)); "topologies/mesh/subelements": ragged("polygonal", &faces) }
}
