//! Whole meshes, of one domain or many.

use crate::meshes::*;
use crate::*;
use dualview::blueprint::{self, ConvertOptions, Target};

fn furnished_grid() -> Node<'static> {
    let on_cloud = |part: Node<'static>| tree! { part; "topology": "cloud" };
    let matset = tree! { "topology": "mesh", "volume_fractions/steel": [1.0, 0.5] };
    tree! {
        uniform(&[3, 2]); "state/cycle": 7, "topologies/cloud": tree! { "type": "points", "coordset": "coords" },
        "fields/f": field("element", [1, 2]), "fields/elsewhere": on_cloud(field("vertex", [0; 6])),
        "fields/by_material": tree! { "matset": "m", "matset_values/steel": [3.0, 4.0] },
        "matsets/m": matset.clone(), "matsets/elsewhere": on_cloud(matset),
        "adjsets/a": tree! { "topology": "mesh", "association": "vertex", "groups/g/neighbors": 1, "groups/g/values": [2, 5] },
        "specsets/s": tree! { "matset": "m", "matset_values/steel/iron": [1.0, 1.0] },
    }
}

#[test]
fn targets_that_keep_the_elements_carry_over_what_lies_on_that_topology() -> Result<()> {
    let mut wanted = furnished_grid();
    for path in ["topologies/cloud", "fields/elsewhere", "matsets/elsewhere"] {
        wanted.remove(path);
    }
    assert_same(&blueprint::convert(&exec(), &furnished_grid(), Target::Uniform)?.mesh, &wanted);
    for target in ["rectilinear", "structured", "unstructured", "polytopal"] {
        let converted = blueprint::convert(&exec(), &furnished_grid(), target.parse::<Target>()?)?;
        blueprint::verify(&exec(), &converted.mesh)?.into_result()?;
        assert_eq!(converted.mesh.text("topologies/mesh/type")?, target.replace("polytopal", "unstructured"));
        for group in ["state", "fields", "matsets", "specsets", "adjsets"] {
            assert_same(converted.mesh.get(group).unwrap(), wanted.get(group).unwrap());
        }
    }
    Ok(())
}

#[test]
fn targets_that_generate_give_lists_of_meshes_and_maps_for_several_domains() -> Result<()> {
    let domains = tree! { "b": tree! { uniform(&[3, 2]); "state/cycle": 7 }, "a": polyhedral_house() };
    let targets = [Target::Points, Target::Lines, Target::Faces, Target::Centroids, Target::Sides, Target::Corners];
    for (target, generate) in targets.into_iter().zip(GENERATORS) {
        let [quads, house] = [two_quads(), polyhedral_house()]
            .map(|mesh| tree_of(&generate(&exec(), &topology_of(&mesh).unwrap()).unwrap()));
        let mut maps = Node::List(vec![tree! { quads; "mesh/state/cycle": 7 }, house]);
        let meshes = Node::List(vec![maps.remove("0/mesh").unwrap(), maps.remove("1/mesh").unwrap()]);
        let converted = blueprint::convert(&exec(), &domains, target)?;
        assert_same(&converted.mesh, &meshes);
        assert_same(&converted.maps, &maps);
    }
    Ok(())
}

#[test]
fn each_part_is_carried_over_if_it_still_holds_and_is_otherwise_reported() -> Result<()> {
    let window = tree! { "domain_id": 1, "domain_type": "child", "ratio/i": 2, "ratio/j": 2 };
    let mut mesh = tree! {
        furnished_grid(); "fields/v": field("vertex", [0; 6]), "notes": "by hand",
        "nestsets/n": tree! { "topology": "mesh", "association": "element", "windows/w": window },
    };
    _ = (mesh.remove("fields/elsewhere"), mesh.remove("matsets/elsewhere"));
    let of_elements = "fields/f fields/by_material matsets/m specsets/s nestsets/n";
    for (target, lost) in [
        (Target::Structured, String::new()),
        (Target::Unstructured, "nestsets/n".into()),
        (Target::Lines, of_elements.into()),
        (Target::Centroids, "fields/v adjsets/a nestsets/n".into()),
        (Target::Sides, format!("{of_elements} fields/v adjsets/a")),
    ] {
        let converted = blueprint::convert(&exec(), &mesh, target)?;
        blueprint::verify(&exec(), &converted.mesh)?.into_result()?;
        let expected = std::collections::BTreeSet::from_iter(
            lost.split_whitespace().chain(["topologies/cloud", "notes"]).map(String::from),
        );
        assert_eq!(expected, converted.dropped.iter().map(|part| part.path()).collect(), "{target}");
    }
    Ok(())
}

#[test]
fn a_grid_that_cannot_fit_is_refused_by_its_dims() {
    for target in [Target::Structured, Target::Unstructured, Target::Corners] {
        let refused = blueprint::convert(&exec(), &uniform(&[100_000; 3]), target);
        assert_refused(refused, "coordsets/coords: [100000, 100000, 100000] points need at least");
    }
    assert_refused(blueprint::flatten(&exec(), &uniform(&[100_000; 3]), Default::default()), "points need at least");
    assert_refused(blueprint::partition(&exec(), &uniform(&[100_000; 3]), Default::default()), "points need at least");
}

#[test]
fn older_and_looser_forms_of_topology_are_understood() -> Result<()> {
    let axes: [&[f64]; 2] = [&[0.0, 1.0, 1.0, 0.0, 2.0], &[0.0, 0.0, 1.0, 1.0, 0.5]];
    let stream = tree! {
        "element_types/four": tree! { "stream_id": 7, "shape": "quad" }, "element_types/three": tree! { "stream_id": 1, "shape": "tri" },
        "element_index/stream_ids": [7, 1], "stream": [0, 1, 2, 3, 1, 4, 2],
    };
    for elements in
        [tree! { stream; "element_index/element_counts": [1, 1] }, tree! { stream; "element_index/offsets": [0, 4] }]
    {
        let polygons = blueprint::convert(&exec(), &unstructured(&axes, elements), Target::Polytopal)?.mesh;
        assert_eq!(
            rows(polygons.get("topologies/mesh/elements").unwrap(), "connectivity"),
            [&[0, 1, 2, 3][..], &[1, 4, 2]]
        );
    }
    assert_refused(
        topology_of(&unstructured(&axes, tree! { stream; "element_index/element_counts": [1, 2] })),
        "its elements take 10",
    );

    let structured = tree! { uniform(&[3, 2]); "topologies/mesh/type": "structured", "topologies/mesh/elements/dims": tree! { "i": 2, "j": 1 } };
    assert_eq!(
        connectivity(&blueprint::to_unstructured(&exec(), &topology_of(&structured)?)?),
        [0, 1, 4, 3, 1, 2, 5, 4]
    );

    let faces = [vec![0, 2, 1], vec![], vec![0, 1, 3], vec![1, 2, 3], vec![2, 0, 3]];
    let corners: [&[f64]; 3] = [&[0.0, 1.0, 0.0, 0.0], &[0.0, 0.0, 1.0, 0.0], &[0.0, 0.0, 0.0, 1.0]];
    let tet = |listed| tree! { unstructured(&corners, ragged("polyhedral", &[listed])); "topologies/mesh/subelements": ragged("polygonal", &faces) };
    for (generate, count) in GENERATORS.into_iter().zip([4, 6, 4, 1, 12, 4]) {
        assert_eq!(generate(&exec(), &topology_of(&tet(vec![0, 2, 3, 4]))?)?.topology.len(), count);
    }
    assert_eq!(degraded(&tet(vec![0, 2, 3, 4]))?.text("topologies/mesh/elements/shape")?, "tet");
    assert_refused(topology_of(&tet(vec![0, 1, 3, 4])), "connectivity: entry 1 is 1, but that face is empty");
    Ok(())
}

#[test]
fn a_conversion_that_cannot_be_made_names_the_domain() {
    let convert = |options: ConvertOptions| {
        blueprint::convert(&exec(), &tree! { "b": furnished_grid(), "a": two_quads() }, options)
    };
    assert_refused(convert(Target::Structured.into()), "a: to_structured: topologies/mesh is of type unstructured");
    assert_refused(
        convert(ConvertOptions::default().with_topology("cloud")),
        "b: to_unstructured: topologies/cloud is of type points",
    );
}

fn degraded<'a>(mesh: &Node<'a>) -> Result<Node<'a>> {
    Ok(blueprint::convert(&exec(), mesh, ConvertOptions::default().with_degraded_polytopes(true))?.mesh)
}

#[test]
fn polytopes_of_one_shape_degrade_to_it_the_right_way_out() -> Result<()> {
    for shape in ["tri", "quad", "hex"] {
        let mesh = block([2, 2, 2], shape, 101);
        let polytopes = blueprint::convert(&exec(), &mesh, Target::Polytopal)?.mesh;
        assert_same(&untyped(&degraded(&polytopes)?), &untyped(&mesh));
    }
    let house =
        |cells: &[Vec<i32>]| tree! { polyhedral_house(); "topologies/mesh/elements": ragged("polyhedral", cells) };
    for (faces, shape, points) in [
        (vec![9, 8, 5, 7, 6], "pyramid", &[4, 5, 6, 7, 8][..]),
        (vec![2, 13, 12, 11, 10], "wedge", &[5, 6, 10, 1, 2, 9]),
        (vec![6, 14, 15, 16], "tet", &[4, 5, 8, 11]),
    ] {
        assert_same(&degraded(&house(&[faces]))?, &unstructured(&HOUSE, fixed(shape, points)));
    }
    for kept in [polyhedral_house(), house(&[vec![0, 1, 2, 3, 4, 11]]), house(&[vec![6, 6, 15, 16]])] {
        assert_same(&degraded(&kept)?, &kept);
    }
    Ok(())
}

#[test]
fn names_parse_in_any_case_and_print_as_conduit_spells_them() -> Result<()> {
    use blueprint::{Association, CoordsetKind, Protocol};
    assert_eq!(("Generate_Faces".parse()?, "Conduit_Bin".parse()?), (Target::Faces, Protocol::ConduitBin));
    assert_refused("adios".parse::<Protocol>(), "\"adios\" is not one of json, yaml");
    assert_eq!(format!("{:9}|{}", CoordsetKind::Explicit, Association::Vertex), "explicit |vertex");
    Ok(())
}
