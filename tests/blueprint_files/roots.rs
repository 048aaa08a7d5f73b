//! Root sets.

use super::samples::{LAYOUTS, domain, domains, root_sets, tree};
use super::*;
use ErrorKind::{InvalidArgument, InvalidData, Io};
use std::path::PathBuf;

const STATE: &str = "blueprint_index/mesh/state";

fn saved(folder: &TempDir, layout: RootLayout, count: i64) -> Result<PathBuf> {
    save_root(&domains(count), folder.path().join("run"), RootOptions::default().with_layout(layout))
}

fn root_as_tree(root: &Path) -> Result<Node<'static>> {
    load_text("json", fs::read(root).unwrap())
}

/// Changes the root as a bare tree, and leaves it in YAML.
fn edit(root: &Path, change: impl FnOnce(&mut Node<'static>) -> Result<()>) -> Result<()> {
    let mut tree = root_as_tree(root)?;
    change(&mut tree)?;
    save(&tree, root.with_extension("yaml"))?;
    fs::rename(root.with_extension("yaml"), root).unwrap();
    Ok(())
}

#[test]
fn every_layout_and_protocol_round_trips() -> Result<()> {
    for (layout, count, protocol) in root_sets() {
        let (folder, options) = (scratch(), RootOptions::default().with_mesh_name("a %d {b}").with_layout(layout));
        let root =
            save_root(&domains(count), folder.path().join("50%d {domain} \"é\""), options.with_protocol(protocol))?;
        assert_same(&load(root)?, &as_loaded(&domains(count), protocol));
    }
    Ok(())
}

#[test]
fn files_are_named_as_conduit_names_them() -> Result<()> {
    let cases: [(_, _, &[&str]); 4] = [
        (RootLayout::Auto, 1, &[]),
        (RootLayout::Auto, 2, &["domain_000000.json", "domain_000001.json"]),
        (RootLayout::Files(2), 3, &["file_000000.json", "file_000001.json"]),
        (RootLayout::Files(2), 1, &["domain_000000.json"]),
    ];
    for (layout, count, expected) in cases {
        let folder = scratch();
        let root = saved(&folder, layout, count)?;
        assert_eq!(root, folder.path().join("run.cycle_000012.root"));
        let names = listing(folder.path());
        assert_eq!(
            names.iter().filter_map(|name| name.strip_prefix("run.cycle_000012/")).collect::<Vec<_>>(),
            expected
        );
    }
    Ok(())
}

#[test]
fn save_uses_the_exact_name_and_numbers_the_domain() -> Result<()> {
    let (folder, mut mesh) = (scratch(), domain(0));
    mesh.remove("state/domain_id");
    save(&mesh, folder.path().join("a.b.root"))?;
    assert_eq!(listing(folder.path()), ["a.b.root"]);
    assert_same(&load(folder.path().join("a.b.root"))?, &widened(&domains(1)));
    mesh.remove("state");
    assert!(save_root(&mesh, folder.path().join("c.d"), RootOptions::default())?.ends_with("c.d.root"));
    Ok(())
}

#[test]
fn the_index_lists_what_any_domain_has() -> Result<()> {
    let (folder, mut mesh) = (scratch(), domains(2));
    let rings = tree([("type", "rectilinear".into()), ("values/r", [0.0].into()), ("values/z", [0.0].into())]);
    mesh.set("domain_000001/coordsets/rings", rings)?;
    let root = root_as_tree(&save_root(&mesh, folder.path().join("run"), RootOptions::default())?)?;
    let index = root.get("blueprint_index/mesh").unwrap();
    let system = tree([("axes/z", Node::Empty), ("axes/r", Node::Empty), ("type", "cylindrical".into())]);
    assert_same(index.get("coordsets/rings/coord_system").unwrap(), &system);
    assert_same(index.get("matsets/rock/material_map").unwrap(), &Node::from_iter([("sand", 0_i64), ("clay", 1)]));
    assert_eq!(index.leaf("fields/flow rate/number_of_components")?.scalar::<i32>()?, 2);
    assert_eq!(index.text("adjsets/seam/path")?, "mesh/adjsets/seam");
    Ok(())
}

#[test]
fn either_kind_of_pattern_is_enough_and_the_newer_wins() -> Result<()> {
    for (layout, count) in LAYOUTS {
        for keeps_newer in [true, false] {
            let folder = scratch();
            let root =
                save_root(&domains(count), folder.path().join("50%d"), RootOptions::default().with_layout(layout))?;
            edit(&root, |root| match keeps_newer {
                true => root.set("file_pattern", "elsewhere.json"),
                false => root.set(STATE, tree([("number_of_domains", count.into())])),
            })?;
            assert_same(&load(root)?, &widened(&domains(count)));
        }
    }
    Ok(())
}

#[test]
fn a_copy_of_a_root_gives_its_own_domains() -> Result<()> {
    let folder = scratch();
    let copy = folder.path().join("copy.root");
    fs::copy(saved(&folder, RootLayout::RootOnly, 2)?, &copy).unwrap();
    saved(&folder, RootLayout::RootOnly, 1)?;
    assert_same(&load(copy)?, &widened(&domains(2)));
    Ok(())
}

#[test]
fn one_of_several_meshes_is_named_and_found_by_its_paths() -> Result<()> {
    let folder = scratch();
    let root = saved(&folder, RootLayout::RootOnly, 1)?;
    edit(&root, |root| {
        root.set("blueprint_index/probe/coordsets/tip/path", "elsewhere/points")?;
        root.set("elsewhere/points/type", "explicit")
    })?;
    assert_refused(load(&root), InvalidArgument, &[r#"["mesh", "probe"]"#, "load_root"]);
    assert_refused(load_root(&root, "other"), InvalidArgument, &["no mesh \"other\""]);
    assert_same(&load_root(&root, "mesh")?, &widened(&domains(1)));
    assert_same(&load_root(&root, "probe")?, &tree([("domain_000000/coordsets/tip/type", "explicit".into())]));
    Ok(())
}

#[test]
fn a_bad_root_is_refused() -> Result<()> {
    let cases: [(_, Node, _, _); 13] = [
        ("number_of_domains", 1_000_001.into(), InvalidData, "limit of 1000000"),
        ("number_of_domains", (-1).into(), InvalidData, "number_of_domains"),
        ("number_of_domains", 4.into(), InvalidData, "for each of 4 domains"),
        ("partition_map/domain", [0, 0, 0].into(), InvalidData, "an earlier domain's"),
        ("partition_map/domain", [0, 1, 7].into(), Io, "domain_000007.json"),
        ("partition_pattern", "{domain:0999999999d}:/".into(), InvalidData, "cannot expand"),
        ("partition_pattern", "{rank}:/".into(), InvalidData, "cannot expand"),
        ("partition_pattern", "a".repeat(5000).into(), InvalidData, "limit of 4096"),
        ("partition_pattern", "run.cycle_000012:/".into(), Io, "not an ordinary file"),
        ("partition_pattern", "run.cycle_000012/domain_000000.json:/a".into(), InvalidData, "holds no mesh"),
        ("path", "a/".repeat(40_000).into(), InvalidData, "limit of 65536 bytes"),
        ("../fields", Node::from_iter([("a/b", Node::Empty)]), InvalidData, "the name \"a/b\""),
        ("../../../protocol/name", "sidre_hdf5".into(), InvalidData, "\"sidre_hdf5\" is not supported"),
    ];
    for (key, value, kind, reason) in cases {
        let folder = scratch();
        let root = saved(&folder, RootLayout::FilePerDomain, 3)?;
        edit(&root, |root| root.set(&format!("{STATE}/{key}"), value))?;
        assert_refused(load(root), kind, &["run.cycle_000012.root", reason]);
    }
    assert_refused(load_text("root", b"\x89HDF\r\n\x1a\n"), InvalidData, &["HDF5"]);
    assert_refused(load_text("root", "{}"), InvalidData, &["no blueprint_index"]);
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn a_pipe_in_a_set_is_not_opened() -> Result<()> {
    let folder = scratch();
    let root = saved(&folder, RootLayout::FilePerDomain, 1)?;
    let pipe = root.with_extension("").join("domain_000000.json");
    fs::remove_file(&pipe).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    assert_refused(load(root), Io, &["domain_000000.json", "not an ordinary file"]);
    Ok(())
}

#[test]
fn what_a_root_cannot_hold_is_refused_before_anything_is_written() -> Result<()> {
    let (folder, plain) = (scratch(), RootOptions::default);
    let write = |mesh: &Node<'_>, base, options| save_root(mesh, folder.path().join(base), options);
    let mesh = domain(0);
    assert_refused(write(&mesh, "a:b", plain()), InvalidArgument, &["colon"]);
    assert_refused(write(&mesh, "a", plain().with_mesh_name("a/b")), InvalidArgument, &["\"a/b\""]);
    assert_refused(write(&mesh, "a", plain().with_mesh_name("protocol")), InvalidArgument, &["\"protocol\""]);
    assert_refused(write(&mesh, "a", plain().with_layout(RootLayout::Files(0))), InvalidArgument, &["one file"]);
    let yaml_in_root = plain().with_layout(RootLayout::RootOnly).with_protocol(Protocol::Yaml);
    assert_refused(write(&mesh, "a", yaml_in_root), InvalidArgument, &["a root is JSON"]);
    assert_refused(write(&Node::Empty, "a", plain()), InvalidData, &["domains, not 0"]);
    assert_refused(write(&samples::numbers(), "a", plain()), InvalidData, &["no coordsets"]);
    let changes: [(_, Node, _); 4] = [
        ("fields", Node::from_iter([("kg/s", Node::Empty)]), "\"kg/s\""),
        ("topologies", Node::Empty, "with topologies"),
        ("topologies/topo/coordset", 1.into(), "topologies/topo: coordset"),
        ("state/cycle", (-1).into(), "state/cycle"),
    ];
    for (path, value, reason) in changes {
        let mut mesh = domain(0);
        mesh.set(path, value)?;
        assert_refused(write(&mesh, "a", plain()), InvalidData, &[reason]);
    }
    assert!(listing(folder.path()).is_empty());
    Ok(())
}

#[test]
fn a_root_opens_with_the_long_extension_with_comments_and_with_backslashes() -> Result<()> {
    let mesh = load_text(
        "yaml",
        "{coordsets: {c: {type: uniform, dims: {i: 3}}}, topologies: {t: {type: uniform, coordset: c}}}",
    )?;
    for base in ["run", "a\\b"] {
        let folder = scratch();
        let root =
            save_root(&mesh, folder.path().join(base), RootOptions::default().with_layout(RootLayout::FilePerDomain))?;
        let (text, renamed) =
            (fs::read_to_string(&root).unwrap().replace("run/", "run\\\\"), root.with_extension("blueprint_root"));
        fs::write(&renamed, format!("// from Windows\n{text}")).unwrap();
        assert_same(&load(renamed)?, &load(&root)?);
        assert_eq!(load_subtree(root, "domain_000000/topologies/t")?.text("type")?, "uniform");
    }
    Ok(())
}
