//! Meshes on which Conduit 0.9.5 fails.

use crate::meshes::*;
use crate::*;
use dualview::blueprint::{self, Target};

fn assert_same_results(ours: &Node<'_>, theirs: &Node<'_>) -> Result<()> {
    let (ours, theirs) = (topology_of(ours)?, topology_of(theirs)?);
    for generate in GENERATORS {
        assert_same(&tree_of(&generate(&exec(), &ours)?), &tree_of(&generate(&exec(), &theirs)?));
    }
    Ok(())
}

#[test]
fn a_strided_grid_follows_its_offsets_and_strides_and_so_do_its_fields() -> Result<()> {
    let counting = Vec::from_iter((0..42).map(f64::from));
    let strided = |association| tree! { field(association, counting.clone()); "offsets": [2, 2], "strides": [1, 7] };
    let mesh = tree! {
        unstructured(&[&counting, &counting], tree! { "dims": tree! { "i": 3, "j": 2, "offsets": [2, 2], "strides": [1, 7] } });
        "topologies/mesh/type": "structured", "fields/cells": strided("element"), "fields/points": strided("vertex"),
        "fields/used": field("vertex", counting[..12].to_vec()),
    };
    let quads = blueprint::convert(&exec(), &mesh, Target::Unstructured)?.mesh;
    blueprint::verify(&exec(), &quads)?.into_result()?;
    assert_eq!(ids(&quads, "topologies/mesh/elements/connectivity")[..8], [16, 17, 24, 23, 17, 18, 25, 24]);
    assert_same(quads.get("fields/cells").unwrap(), &field("element", [16.0, 17.0, 18.0, 23.0, 24.0, 25.0]));
    assert_same(quads.get("fields/points").unwrap(), &field("vertex", counting));
    assert_eq!(ids(&quads, "fields/used/values")[17..25], [1, 2, 3, 0, 0, 0, 4, 5]);
    Ok(())
}

#[test]
fn polygons_need_sizes_but_not_offsets() -> Result<()> {
    let mut mesh = unstructured(&STRIP, ragged("polygonal", &[vec![0, 1, 4, 3], vec![1, 2, 5, 4]]));
    let with_offsets = blueprint::generate_offsets(&exec(), &topology_of(&mesh)?)?;
    assert_same(&domain_of(&with_offsets), &tree! { mesh; "topologies/mesh/elements/offsets": [0, 4] });
    mesh.remove("topologies/mesh/elements/sizes");
    assert_refused(topology_of(&mesh), "topologies/mesh/elements/sizes: is missing");
    Ok(())
}

#[test]
fn a_mixed_mesh_gives_what_the_same_cells_give_as_polygons_or_polyhedra() -> Result<()> {
    let cells = [vec![0, 1, 4, 3], vec![1, 2, 5], vec![1, 5, 4]];
    let mixed = tree! { ragged("mixed", &cells); "shape_map": tree! { "tri": 5, "quad": 9 }, "shapes": [9, 5, 5] };
    for (mixed, polytopes) in [
        (unstructured(&STRIP, mixed), unstructured(&STRIP, ragged("polygonal", &cells))),
        (mixed_house(), polyhedral_house()),
    ] {
        assert_same_results(&mixed, &polytopes)?;
        let with_offsets = blueprint::generate_offsets(&exec(), &topology_of(&polytopes)?)?;
        assert_same(&domain_of(&blueprint::to_polytopal(&exec(), &topology_of(&mixed)?)?), &domain_of(&with_offsets));
    }
    Ok(())
}

#[test]
fn mixed_prisms_share_a_face_of_many_points_that_each_lists_for_itself() -> Result<()> {
    let ring = |level: i32| Vec::from_iter(5 * level..5 * level + 5);
    let prism = |level: i32| {
        let wall = move |n: i32| [n, (n + 1) % 5, (n + 1) % 5 + 5, n + 5].map(|point| point + 5 * level).to_vec();
        [ring(level).into_iter().rev().collect(), ring(level + 1)].into_iter().chain((0..5).map(wall))
    };
    let cells = tree! { ragged("mixed", &[(0..7).collect(), (7..14).collect()]); "shape_map/polyhedral": 42, "shapes": [42; 2] };
    let faces = ragged("polygonal", &Vec::from_iter(prism(0).chain(prism(1))));
    let mesh = tree! { unstructured(&[&[0.0; 15][..]; 3], cells); "topologies/mesh/subelements": faces };
    let faces = blueprint::generate_faces(&exec(), &topology_of(&mesh)?)?;
    assert_eq!((faces.topology.len(), &rows(&faces.d2smap, "values")[1][..]), (13, &[0, 1][..]));
    Ok(())
}

#[test]
fn a_polygon_may_have_any_number_of_sides() -> Result<()> {
    for sides in [40, 3000] {
        let x = Vec::from_iter((0..sides).map(f64::from));
        let polygon = topology_of(&unstructured(&[&x, &x], ragged("polygonal", &[(0..sides).collect()])))?;
        assert_eq!(blueprint::generate_lines(&exec(), &polygon)?.topology.len(), sides as usize);
        let twice_round =
            unstructured(&[&x, &x], ragged("polygonal", &[vec![1, 2], (0..sides).chain(0..sides / 2).collect()]));
        let centroids = blueprint::generate_centroids(&exec(), &topology_of(&twice_round)?)?.topology;
        assert_eq!(
            centroids.coordset().values()[0].to_vec::<f64>()?,
            [1.5, x.iter().sum::<f64>() * (1.0 / f64::from(sides))]
        );
    }
    Ok(())
}

#[test]
fn a_fan_of_many_triangles_round_one_point_has_each_edge_once() -> Result<()> {
    let count = 5000;
    let fan = Vec::from_iter((0..count).flat_map(|n| [0, 1 + n, 1 + (n + 1) % count]));
    let mesh = unstructured(&[&vec![0.0; count as usize + 1][..]; 2], fixed("tri", &fan));
    assert_eq!(blueprint::generate_lines(&exec(), &topology_of(&mesh)?)?.topology.len(), 2 * count as usize);
    Ok(())
}

#[test]
fn a_topology_on_a_small_part_of_its_coordset_has_each_edge_once() -> Result<()> {
    let mesh = tree! { block([150, 150, 0], "quad", 1); "coordsets/coords/values": tree! { "x": vec![0.0; 200_000] } };
    assert_eq!(blueprint::generate_lines(&exec(), &topology_of(&mesh)?)?.topology.len(), 2 * 150 * 151);
    Ok(())
}

#[test]
fn a_mix_of_only_lines_is_lines() -> Result<()> {
    let lines = tree! { ragged("mixed", &[vec![0, 1], vec![1, 2]]); "shape_map/line": 3, "shapes": [3, 3] };
    let lines = topology_of(&unstructured(&STRIP, lines))?;
    assert_eq!(ids(&blueprint::generate_lines(&exec(), &lines)?.s2dmap, "values"), [0, 1]);
    assert_refused(blueprint::generate_faces(&exec(), &lines), "has dimension 1");
    Ok(())
}

#[test]
fn a_root_set_gets_the_offsets_that_visit_needs() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    blueprint::save(&polyhedral_house(), folder.path().join("house.root"))?;
    let loaded = blueprint::load(folder.path().join("house.root"))?;
    assert_eq!(ids(&loaded, "domain_000000/topologies/mesh/elements/offsets"), [0, 6, 11, 16]);
    assert_eq!(ids(&loaded, "domain_000000/topologies/mesh/subelements/offsets")[6..8], [24, 27]);
    Ok(())
}

#[test]
fn offsets_with_gaps_give_what_packed_ones_give() -> Result<()> {
    let gapped = |shape, connectivity: &[i32], sizes: [i32; 2]| {
        unstructured(&STRIP, tree! { fixed(shape, connectivity); "sizes": sizes, "offsets": [6, 1] })
    };
    let packed = unstructured(&STRIP, ragged("polygonal", &[vec![0, 1, 4, 3], vec![1, 2, 5]]));
    assert_same_results(&gapped("polygonal", &[-1, 1, 2, 5, 99, 99, 0, 1, 4, 3, -1], [4, 3]), &packed)?;
    let packed = tree! { two_quads(); "topologies/mesh/elements/sizes": [4, 4] };
    assert_same_results(&gapped("quad", &[-1, 1, 2, 5, 4, 99, 0, 1, 4, 3], [4, 4]), &packed)
}
