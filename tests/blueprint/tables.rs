//! Meshes as tables, and those as CSV.

use crate::meshes::*;
use crate::*;
use dualview::blueprint::{self, FlattenOptions, Target};

#[test]
fn domains_are_listed_in_turn_and_a_missing_field_is_filled() -> Result<()> {
    let first = tree! { two_quads(); "state/domain_id": 4, "fields/flow": field("element", tree! { "u": [1, 2], "v": [3, 4] }) };
    let second = tree! { two_quads(); "fields/flow": field("element", tree! { "u": [0.5, 1.5] }), "matsets/m": tree! { "topology": "mesh", "volume_fractions/air": [1, 1] } };
    let result =
        blueprint::flatten(&exec(), &Node::List(vec![first, second]), FlattenOptions::default().with_fill_value(-1.0))?;
    let expected = tree! {
        "element_centers": tree! { "x": [0.5, 1.5, 0.5, 1.5], "y": [0.5; 4] }, "flow": tree! { "u": [1.0, 2.0, 0.5, 1.5], "v": [3, 4, -1, -1] },
        "domain_id": [4_i64, 4, 1, 1], "element_id": [0_i64, 1, 0, 1],
    };
    assert_same(result.tables.get("element_data/values").unwrap(), &expected);
    assert_eq!(Vec::from_iter(result.dropped.iter().map(|part| part.path())), ["1/matsets/m"]);
    let clash = blueprint::flatten(
        &exec(),
        &tree! { two_quads(); "fields/domain_id": field("element", [1, 2]) },
        Default::default(),
    )?;
    assert_eq!(clash.dropped[0].to_string(), "fields/domain_id: a column that is added has its name");
    Ok(())
}

#[test]
fn a_grid_gives_the_tables_of_its_unstructured_form() -> Result<()> {
    let tables = |target| {
        Ok(blueprint::flatten(
            &exec(),
            &blueprint::convert(&exec(), &uniform(&[4, 3, 2]), target)?.mesh,
            Default::default(),
        )?
        .tables)
    };
    let all: Vec<_> = [Target::Uniform, Target::Rectilinear, Target::Structured, Target::Unstructured]
        .into_iter()
        .map(tables)
        .collect::<Result<_>>()?;
    all.iter().for_each(|tables| assert_same(tables, &all[0]));
    Ok(())
}

#[test]
fn in_csv_numbers_are_exact_and_names_stay_text() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.csv");
    let columns = Node::from_iter([
        ("=1+1", Node::from([0.1, 1e300])),
        ("a,\"b\"", [u64::MAX, 0].into()),
        ("-x", tree! { "u": [0.1_f32, f32::NAN] }),
    ]);
    blueprint::save(&tree! { "values": columns }, &path)?;
    let text = "'=1+1,\"a,\"\"b\"\"\",'-x/u\n0.1,18446744073709551615,0.1\n1e300,0,NaN\n";
    assert_refused(
        blueprint::save(&tree! { "values/a": [1], "values/b": [1, 2] }, &path),
        "values/b: has 2 rows, not 1",
    );
    assert_eq!(std::fs::read_to_string(&path).unwrap(), text);
    assert_refused(blueprint::save(&two_quads(), folder.path().join("mesh.csv")), "flatten a mesh first");
    assert_refused(
        blueprint::save(&Node::from_iter([("../t", tree! { "values/a": [1] })]), folder.path().join("mesh.csv")),
        "cannot name a file",
    );
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
    Ok(())
}
