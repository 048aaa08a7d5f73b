//! Whole results for meshes that are small enough to work out from the rules.

use crate::meshes::*;
use crate::*;
use dualview::blueprint::{self, DType, Shape};

#[test]
fn edges_are_numbered_and_directed_as_they_first_occur() -> Result<()> {
    let lines = blueprint::generate_lines(&exec(), &topology_of(&two_quads())?)?;
    assert_eq!(connectivity(&lines.topology), [0, 1, 1, 4, 4, 3, 3, 0, 1, 2, 2, 5, 5, 4]);
    assert_eq!(rows(&lines.s2dmap, "values"), [[0, 1, 2, 3], [4, 5, 6, 1]]);
    assert_eq!(rows(&lines.d2smap, "values"), [&[0][..], &[0, 1], &[0], &[0], &[1], &[1], &[1]]);
    Ok(())
}

#[test]
fn each_solid_lists_its_points_edges_and_faces_in_conduits_order() -> Result<()> {
    let digits = |words: &str| Vec::from_iter(words.chars().filter_map(|digit| digit.to_digit(10)).map(i64::from));
    for (shape, points, edges, faces) in [
        ("tet", "0213", "02 21 10 13 30 32", "021 013 032 123"),
        ("hex", "03215467", "03 32 21 10 15 54 40 26 65 37 76 47", "0321 0154 1265 2376 3047 4567"),
        ("wedge", "012345", "01 12 20 13 30 34 41 24 45 52 05 53", "012 013 134 124 245 205 053 345"),
        ("pyramid", "01234", "01 12 20 32 03 14 40 24 34", "012 320 014 124 234 304"),
    ] {
        let solid = topology_of(&unstructured(&HOUSE, fixed(shape, &Vec::from_iter(0..points.len() as i32))))?;
        for source in [&solid, &blueprint::to_polytopal(&exec(), &solid)?] {
            assert_eq!(ids(&blueprint::generate_points(&exec(), source)?.s2dmap, "values"), digits(points));
            assert_eq!(connectivity(&blueprint::generate_lines(&exec(), source)?.topology), digits(edges));
            assert_eq!(connectivity(&blueprint::generate_faces(&exec(), source)?.topology), digits(faces));
        }
    }
    Ok(())
}

#[test]
fn faces_of_polyhedra_keep_their_ids_only_if_all_are_triangles_or_all_are_quads() -> Result<()> {
    let triangles = vec![vec![0, 2, 1], vec![0, 1, 3], vec![0, 3, 2], vec![1, 2, 3]];
    let faces = |spare: Vec<i32>| {
        let subelements = ragged("polygonal", &[triangles.clone(), vec![spare]].concat());
        let mesh = tree! { unstructured(&HOUSE, ragged("polyhedral", &[vec![3, 1, 2, 0]])); "topologies/mesh/subelements": subelements };
        let faces = blueprint::generate_faces(&exec(), &topology_of(&mesh)?)?;
        Ok((faces.topology.elements().unwrap().shape(), ids(&faces.s2dmap, "values"), ids(&faces.d2smap, "sizes")))
    };
    assert_eq!(faces(vec![4, 5, 6])?, (Shape::Tri, vec![3, 1, 2, 0], vec![1, 1, 1, 1, 0]));
    assert_eq!(faces(vec![4, 5, 6, 7])?, (Shape::Polygonal, vec![0, 1, 2, 3], vec![1; 4]));
    Ok(())
}

#[test]
fn a_centroid_counts_a_repeated_point_once_and_multiplies_by_the_reciprocal() -> Result<()> {
    let mesh = unstructured(&[&[0.0, 1.0, 4.0], &[0.0; 3]], fixed("quad", &[0, 1, 2, 2]));
    let centroids = tree_of(&blueprint::generate_centroids(&exec(), &topology_of(&mesh)?)?);
    assert_ne!(5.0 * (1.0 / 3.0), 5.0 / 3.0);
    assert_eq!(reals(&centroids, "mesh/coordsets/coords/values/x"), [5.0 * (1.0 / 3.0)]);
    assert_eq!([ids(&centroids, "s2dmap"), ids(&centroids, "d2smap")], [[1, 0]; 2]);
    Ok(())
}

#[test]
fn the_sides_and_corners_of_a_triangle_go_round_it() -> Result<()> {
    let triangle = topology_of(&unstructured(&[&[0.0, 6.0, 0.0], &[0.0, 0.0, 3.0]], fixed("tri", &[0, 1, 2])))?;
    assert_eq!(connectivity(&blueprint::generate_sides(&exec(), &triangle)?.topology), [0, 1, 3, 1, 2, 3, 2, 0, 3]);
    let corners = blueprint::generate_corners(&exec(), &triangle)?;
    assert_eq!(connectivity(&corners.topology), [0, 3, 6, 5, 1, 4, 6, 3, 2, 5, 6, 4]);
    assert_eq!(corners.topology.coordset().values()[0].to_vec::<f64>()?, [0.0, 6.0, 0.0, 3.0, 3.0, 0.0, 2.0]);
    assert_eq!(
        ["sizes", "offsets"].map(|name| corners.s2dmap.leaf(name).unwrap().dtype()),
        [DType::Int32, DType::Int64]
    );
    Ok(())
}

#[test]
fn a_corner_of_a_solid_lists_its_face_quads_and_then_its_inner_quads() -> Result<()> {
    let tet = topology_of(&unstructured(&[&[0.0; 4][..]; 3], fixed("tet", &[0, 1, 2, 3])))?;
    let corners = blueprint::generate_corners(&exec(), &tet)?.topology.to_node("coords");
    // Midpoints are 4 to 9, face centroids 10 to 13, and the centroid 14.
    let first = [[0, 4, 10, 6], [0, 6, 11, 8], [0, 8, 12, 4], [4, 12, 14, 10], [6, 10, 14, 11], [8, 11, 14, 12]];
    assert_eq!(rows(corners.get("subelements").unwrap(), "connectivity")[..6], first);
    assert_eq!(rows(corners.get("elements").unwrap(), "connectivity")[..2], [[0, 1, 2, 3, 4, 5], [6, 7, 8, 3, 9, 10]]);
    Ok(())
}

#[test]
fn a_transform_that_cannot_take_a_topology_says_why() -> Result<()> {
    let (exec, lines) = (exec(), topology_of(&unstructured(&STRIP, fixed("line", &[0, 1])))?);
    assert_refused(
        blueprint::generate_faces(&exec, &lines),
        "topologies/mesh has dimension 1, and this needs at least 2",
    );
    assert_refused(blueprint::generate_offsets(&exec, &topology_of(&uniform(&[2]))?), "is of type uniform");
    let on_grid = tree! { uniform(&[3, 2]); "topologies": two_quads().remove("topologies").unwrap() };
    assert_refused(blueprint::generate_lines(&exec, &topology_of(&on_grid)?), "needs an explicit coordset");
    let open = tree! { polyhedral_house(); "topologies/mesh/elements": ragged("polyhedral", &[vec![6, 14, 15, 16], vec![0, 1, 2]]) };
    assert_refused(blueprint::generate_corners(&exec, &topology_of(&open)?), "an edge in element 1 that does not join");
    let flat = tree! { mixed_house(); "topologies/mesh/elements/shape_map/quad": 9, "topologies/mesh/elements/shapes": [12, 14, 13, 9] };
    assert_refused(blueprint::to_polytopal(&exec, &topology_of(&flat)?), "mixes solids with quad elements");
    Ok(())
}
