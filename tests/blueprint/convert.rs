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
        "matsets/m": matset.clone(), "matsets/elsewhere": on_cloud(matset), "adjsets/a/topology": "mesh",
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
        for group in ["state", "fields", "matsets", "adjsets"] {
            assert_same(converted.mesh.get(group).unwrap(), wanted.get(group).unwrap());
        }
    }
    Ok(())
}

#[test]
fn targets_that_generate_give_lists_of_meshes_and_maps_for_several_domains() -> Result<()> {
    let domains = tree! { "b": furnished_grid(), "a": polyhedral_house() };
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
    assert_refused("hdf5".parse::<Protocol>(), "\"hdf5\" is not one of json, yaml");
    assert_eq!(format!("{:9}|{}", CoordsetKind::Explicit, Association::Vertex), "explicit |vertex");
    Ok(())
}
