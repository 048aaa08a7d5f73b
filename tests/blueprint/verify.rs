//! What is a mesh, and what is said of one that is not.

use crate::meshes::*;
use crate::*;
use dualview::ErrorKind;
use dualview::blueprint::{self, Target};

fn polygons() -> Node<'static> {
    unstructured(&STRIP, tree! { ragged("polygonal", &[vec![0, 1, 4, 3], vec![1, 2, 5]]); "offsets": [0, 4] })
}

fn structured() -> Node<'static> {
    tree! { two_quads(); "topologies/mesh/type": "structured", "topologies/mesh/elements": tree! { "dims/i": 2, "dims/j": 1 } }
}

/// Valid meshes, each with one node set, or with `Empty` removed, and how its first problem then ends.
fn spoiled() -> Vec<(Node<'static>, &'static str, Node<'static>, &'static str)> {
    let (quads, grid, mixed, solids) = (two_quads, || uniform(&[3, 2]), mixed_house, polyhedral_house);
    let with_field = || tree! { quads(); "fields/f": field("element", [1.0, 2.0]) };
    vec![
        (quads(), "coordsets", Node::Empty, "coordsets: is missing"),
        (quads(), "coordsets/coords/type", "curvy".into(), "\"curvy\" is not one of uniform, rectilinear, explicit"),
        (quads(), "coordsets/coords/values/y", [0.0].into(), "values/y: has 1 values, but x has 6"),
        (quads(), "coordsets/coords/values/w", [0.0; 6].into(), "values/w: is not one of the cartesian axes x, y"),
        (grid(), "coordsets/coords/dims/i", 3.0.into(), "dims/i: expected integers, found float64[1]"),
        (grid(), "coordsets/coords/dims/K", 2.into(), "dims/K: is not one of i, j, k"),
        (grid(), "coordsets/coords/dims/i", i64::MAX.into(), "are too many points to number"),
        (grid(), "coordsets/coords/spacing/dy", Node::Empty, "spacing: has the axes x, but dims has 2"),
        (
            grid(),
            "coordsets/coords/origin",
            tree! { "z": 0, "r": 1 },
            "spacing/dx: is not one of the cylindrical axes dz, dr",
        ),
        (quads(), "topologies/mesh/coordset", "other".into(), "coordset: coordsets/other is missing"),
        (quads(), "topologies/mesh/type", "uniform".into(), "coordset: a uniform topology needs a uniform coordset"),
        (
            structured(),
            "topologies/mesh/elements/dims/j",
            2.into(),
            "[2, 2] cells need 9 points, but the coordset has 6",
        ),
        (structured(), "topologies/mesh/elements/dims/k", 0.into(), "dims: has 3 axes, but the coordset has 2"),
        (structured(), "topologies/mesh/elements/dims/strides", [1, 4].into(), "reach entry 6, but there are only 6"),
        (structured(), "topologies/mesh/elements/dims/offsets", [0, -1].into(), "offsets: -1 is negative"),
        (
            quads(),
            "topologies/mesh/elements/connectivity",
            [0, 1, 2].into(),
            "has 3 ids, which is no multiple of the 4 of a quad",
        ),
        (
            quads(),
            "topologies/mesh/elements/connectivity",
            [0, 1, 6, -1].into(),
            "entry 2 is 6, but there are 6 points",
        ),
        (
            quads(),
            "topologies/mesh/elements/connectivity",
            [0, 1, 2, -1].into(),
            "entry 3 is -1, but there are 6 points",
        ),
        (
            quads(),
            "topologies/mesh/elements/connectivity",
            [0, 1, 2, 1_i64 << 32].into(),
            "is 4294967296, but there are 6 points",
        ),
        (quads(), "topologies/mesh/elements/sizes", [4, 3].into(), "sizes: entry 1 is 3, which no quad element has"),
        (
            polygons(),
            "topologies/mesh/elements/sizes",
            [4, 0].into(),
            "sizes: entry 1 is 0, which no polygonal element has",
        ),
        (polygons(), "topologies/mesh/elements/sizes", [4].into(), "offsets: has 2 values, but sizes has 1"),
        (
            polygons(),
            "topologies/mesh/elements/offsets",
            [0, 5].into(),
            "element 1 takes the ids 5..8, but the connectivity has 7",
        ),
        (
            polygons(),
            "topologies/mesh/elements/offsets",
            [-1, 4].into(),
            "element 0 takes the ids -1..3, but the connectivity has 7",
        ),
        (
            solids(),
            "topologies/mesh/elements/sizes",
            [6, 5, 5, 3].into(),
            "sizes: add up to 19, but the connectivity has 20 ids",
        ),
        (
            solids(),
            "topologies/mesh/elements/connectivity",
            [17; 20].into(),
            "entry 0 is 17, but there are 17 subelements",
        ),
        (solids(), "topologies/mesh/subelements/shape", "tri".into(), "\"tri\" is not one of polygonal"),
        (
            mixed(),
            "topologies/mesh/elements/shapes",
            [12, 14, 13, 9].into(),
            "shapes: entry 3 is 9, which is not in shape_map",
        ),
        (
            mixed(),
            "topologies/mesh/elements/shapes",
            [12, 13, 14, 42].into(),
            "sizes: entry 1 is 5, which no wedge has",
        ),
        (mixed(), "topologies/mesh/elements/shape_map/tet", 12.into(), "shape_map/tet: 12 also stands for hex"),
        (mixed(), "topologies/mesh/subelements", Node::Empty, "entry 19 is 0, but there are 0 subelements"),
        (with_field(), "fields/f/association", "vertex".into(), "fields/f/values: has 2 values for 6 points"),
        (with_field(), "fields/f/values", tree! { "u/deep": [1, 2] }, "values/u: expected numbers, found an object"),
        (with_field(), "fields/f/volume_dependent", 1.into(), "volume_dependent: expected text, found int32[1]"),
    ]
}

#[test]
fn verify_and_the_transforms_refuse_a_bad_mesh_and_name_the_path() -> Result<()> {
    for (mut mesh, path, value, ending) in spoiled() {
        blueprint::verify(&exec(), &mesh)?.into_result()?;
        if matches!(value, Node::Empty) {
            _ = mesh.remove(path)
        } else {
            mesh.set(path, value)?
        }
        let problem = blueprint::verify(&exec(), &mesh)?.problems().first().expect(ending).clone();
        assert!(problem.to_string().ends_with(ending), "{problem} does not end in {ending:?}");
        assert_eq!(problem.path().split('/').next(), path.split('/').next());
        let error = blueprint::convert(&exec(), &mesh, Target::Polytopal).expect_err(ending);
        assert!(
            error.kind() == ErrorKind::InvalidData && ending.contains("missing")
                || error.to_string() == problem.to_string(),
            "{error}"
        );
    }
    Ok(())
}

#[test]
fn a_report_has_every_bad_part_of_every_domain_and_makes_conduits_info_tree() -> Result<()> {
    let bad = tree! { two_quads(); "fields/f": field("element", [1.0]), "fields/g": field("element", [1, 2]), "state/cycle": "x" };
    let report = blueprint::verify(&exec(), &Node::List(vec![two_quads(), bad, 3.into()]))?;
    assert_eq!(
        Vec::from_iter(report.problems().iter().map(|problem| problem.path())),
        ["1/fields/f/values", "1/state/cycle", "2"]
    );
    let info = report.to_node();
    let verdicts = ["", "0", "1", "1/topologies", "1/fields/f", "1/fields/g"]
        .map(|path| info.text(&format!("{path}/valid")).unwrap());
    assert_eq!(verdicts, ["false", "true", "false", "true", "false", "true"]);
    assert_eq!(info.text("1/state/cycle/errors/0")?, "expected one integer, found text");
    Ok(())
}

#[test]
fn meshes_that_are_unusual_but_complete_pass() -> Result<()> {
    let high_order = tree! { "topology": "mesh", "basis": "H1_2D_P2", "values": [0.0; 15] };
    let by_material = tree! { "matset": "m", "matset_values/steel": [1.0, 2.0] };
    for mesh in [
        Node::Empty,
        tree! { two_quads(); "fields": Node::Empty },
        tree! { two_quads(); "fields/high": high_order, "fields/by_material": by_material, "matsets/m": tree! { "topology": "mesh", "volume_fractions/steel": [1, 1] } },
        tree! { two_quads(); "coordsets/coords/values": Node::List(vec![[0.0; 6].into(), [0_u8; 6].into()]) },
        tree! { two_quads(); "topologies/mesh/elements/connectivity": [0.0; 0] },
        tree! { uniform(&[3, 2]); "topologies/mesh/type": "points", "fields/f": field("element", [0; 6]) },
    ] {
        blueprint::verify(&exec(), &mesh)?.into_result()?;
    }
    Ok(())
}

#[test]
#[ignore = "needs the reference verdicts, in the file BLUEPRINT_VERIFY_CASES"]
fn the_reference_verdicts_are_followed() -> anyhow::Result<()> {
    #[derive(serde::Deserialize)]
    struct Case {
        name: String,
        usable: bool,
        mesh: serde_json::Value,
    }
    let cases: Vec<Case> = serde_json::from_slice(&std::fs::read(std::env::var("BLUEPRINT_VERIFY_CASES")?)?)?;
    assert!(!cases.is_empty());
    let file = tempfile::NamedTempFile::with_suffix(".json")?;
    for Case { name, usable, mesh } in cases {
        std::fs::write(&file, mesh.to_string())?;
        assert_eq!(blueprint::verify(&exec(), &blueprint::load(&file)?)?.is_valid(), usable, "{name}");
    }
    Ok(())
}
