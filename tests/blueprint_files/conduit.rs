//! Files from and for real Conduit.

use super::*;
use std::env;
use std::path::PathBuf;

fn folder_from(variable: &str) -> PathBuf {
    env::var_os(variable).unwrap_or_else(|| panic!("set {variable} to a folder")).into()
}

/// The tree with each float at the 15 digits that Conduit prints. Only float64 loses anything by that.
fn printed(node: &Node<'_>) -> Node<'static> {
    let round = |number: f64| format!("{number:.14e}").parse::<f64>().unwrap();
    map_leaves(&widened(node), &|leaf| match leaf.dtype() {
        DType::Float64 => leaf.to_vec().unwrap().into_iter().map(round).collect::<Vec<_>>().into(),
        _ => widened(&leaf.clone().into()),
    })
}

#[test]
#[ignore = "needs Conduit's own files, in the folder BLUEPRINT_PROTOCOLS"]
fn every_file_that_conduit_wrote_loads_as_expected() -> Result<()> {
    let cases = folder_from("BLUEPRINT_PROTOCOLS");
    let cases: Vec<_> = fs::read_dir(cases).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let (expected, dtypes) = (load(case.join("expected.json"))?, load(case.join("expected_dtypes.json"))?);
        let is_sample =
            |name: &String| name.ends_with(".root") || name.starts_with("mesh.") && !name.ends_with("bin_json");
        let names: Vec<_> = listing(&case).into_iter().filter(is_sample).collect();
        assert!(!names.is_empty(), "{} has nothing to load", case.display());
        for name in names {
            println!("{}", case.join(&name).display());
            let loaded = load(case.join(&name))?;
            match name.as_str() {
                "mesh.json" | "mesh.yaml" => assert_same(&loaded, &printed(&expected)),
                "mesh.conduit_json" => assert_same(&printed(&loaded), &printed(&expected)),
                _ => assert_same(&widened(&loaded), &expected),
            }
            if name != "mesh.json" && name != "mesh.yaml" {
                assert_eq!(loaded.leaves().len(), dtypes.children().count());
                for (path, dtype) in dtypes.children() {
                    assert_eq!(loaded.leaf(&path)?.dtype().to_string(), dtype.text("")?, "{path}");
                }
            }
        }
    }
    Ok(())
}

/// Each case is a folder, in which `expected.conduit_bin` holds what Conduit should get from the other files.
#[test]
#[ignore = "writes the files for check_conduit.py, into the folder BLUEPRINT_SAMPLES"]
fn samples_are_written_for_conduit() -> Result<()> {
    let top = folder_from("BLUEPRINT_SAMPLES");
    let start_case = |name: &str, expected: &Node<'_>| {
        fs::create_dir_all(top.join(name)).unwrap();
        save(expected, top.join(name).join("expected.conduit_bin")).map(|()| top.join(name))
    };
    let list = Node::List(vec![1.into(), "x".into(), Node::from_iter([("k", 0.5)])]);
    let shapes = [
        ("a \"b\": #%{é}", "c \"d\"\n🌊".into()),
        ("backslash", "a \\ b".into()),
        ("empty", Node::Empty),
        ("list", list),
    ];
    let trees = [("numbers", samples::numbers()), ("shapes", Node::from_iter(shapes))];
    for (name, tree) in trees.into_iter().chain([("mesh", samples::domain(0)), ("mesh_domains", samples::domains(2))]) {
        let case = start_case(name, &tree)?;
        for protocol in PROTOCOLS {
            let path = case.join(format!("tree.{protocol}"));
            save(&tree, &path)?;
            assert_same(&load(path)?, &as_loaded(&tree, protocol));
        }
    }
    for (number, (layout, count, protocol)) in samples::root_sets().enumerate() {
        let mesh = samples::domains(count);
        let mut indexed = mesh.clone();
        (0..count).for_each(|id| _ = indexed.remove(&format!("domain_{id:06}/notes")));
        let case = start_case(&format!("mesh_root_{number}_{protocol}"), &indexed)?;
        let options =
            RootOptions::default().with_mesh_name("two triangles").with_layout(layout).with_protocol(protocol);
        assert_same(&load(save_root(&mesh, case.join("50%d {run}"), options)?)?, &as_loaded(&mesh, protocol));
    }
    Ok(())
}
