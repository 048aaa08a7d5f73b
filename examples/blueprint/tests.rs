//! The command, on files of its own.

use super::*;

const GRID: &str = r#"{
    "coordsets": {"coords": {"type": "uniform", "dims": {"i": 3, "j": 2}}},
    "topologies": {"mesh": {"type": "uniform", "coordset": "coords"}},
    "fields": {"mass": {"topology": "mesh", "association": "element", "volume_dependent": "true", "values": [4, 8.0]}}
}"#;

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(mesh: &str) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("in.json"), mesh)?;
        Ok(Self(folder))
    }

    /// Words with a dot are files in the folder.
    fn run(&self, line: &str) -> Result<()> {
        let word = |word: &str| if word.contains('.') { self.0.path().join(word) } else { word.into() };
        run(&Exec::from_env()?, Command::try_parse_from(["blueprint"].into_iter().chain(line.split(' ')).map(word))?)
    }

    fn load(&self, name: &str) -> Result<Node<'static>> {
        Ok(blueprint::load(self.0.path().join(name))?)
    }
}

#[test]
fn convert_without_a_target_changes_only_the_protocol() -> Result<()> {
    let folder = Folder::with(r#"{"not": {"a_mesh": [1, 2.5]}}"#)?;
    folder.run("convert in.json out.conduit_bin")?;
    assert_eq!(folder.load("out.conduit_bin")?.diff(&folder.load("in.json")?)?, None);
    Ok(())
}

#[test]
fn a_grid_is_converted_and_then_cut_into_sides_with_its_fields() -> Result<()> {
    let folder = Folder::with(GRID)?;
    folder.run("convert in.json quads.yaml --target unstructured")?;
    folder.run("verify quads.yaml")?;
    for (options, name) in [("--fields mass", "mass"), ("--fields", "mass"), ("--prefix s_", "s_mass")] {
        folder.run(&format!("transform generate_sides quads.yaml out.json {options}"))?;
        let masses = folder.load("out.json")?.leaf(&format!("fields/{name}/values"))?.to_vec::<f64>()?;
        assert_eq!(masses, [1.0, 1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 2.0]);
    }
    Ok(())
}

#[test]
fn a_refusal_names_its_cause_and_writes_nothing() -> Result<()> {
    let (good, bad) = (Folder::with(GRID)?, Folder::with(&GRID.replace("[4, 8.0]", "[4]"))?);
    for (folder, line, cause) in [
        (&bad, "verify in.json", "fields/mass/values: has 1 values for 2 elements"),
        (&bad, "transform to_unstructured in.json out.json", "fields/mass/values"),
        (&good, "transform generate_faces in.json out.json", "topologies/mesh is of type uniform"),
        (&good, "transform to_structured in.json out.json --fields mass", "only generate_sides"),
        (&good, "convert in.json out.json --target polytopal --topology other", "topologies/other: is missing"),
        (&good, "convert in.json out.json --target curved", "\"curved\" is not one of uniform"),
    ] {
        let message = format!("{:#}", folder.run(line).unwrap_err());
        assert!(message.contains(cause), "{line}: {message}");
        assert!(folder.load("out.json").is_err());
    }
    Ok(())
}

#[test]
fn a_mesh_with_materials_is_split_converted_combined_and_listed() -> Result<()> {
    let matsets = r#""matsets": {"soil": {"topology": "mesh", "volume_fractions": {"sand": [1, 0.25], "clay": [0, 0.75]}}}, "fields""#;
    let folder = Folder::with(&GRID.replace("\"fields\"", matsets))?;
    folder.run("partition in.json halves.root --target 2 --protocol conduit_bin --files 1")?;
    folder.run("matsets halves.root sparse.yaml --form sparse_by_element")?;
    folder.run("partition sparse.yaml whole.json --target 1 --no-mapping")?;
    folder.run("silo whole.json silo.json --matset soil")?;
    assert_eq!(folder.load("silo.json")?.leaf("matlist")?.to_vec::<i32>()?, [0, -1]);
    folder.run("flatten halves.root tables.csv --subtree domain_000001 --fields mass --no-positions")?;
    assert_eq!(
        std::fs::read_to_string(folder.0.path().join("tables.csv/element_data.csv"))?,
        "mass,domain_id,element_id\n8.0,1,0\n"
    );
    folder.run("partition in.json picked.json --elements 1,0")?;
    assert_eq!(folder.load("picked.json")?.leaf("fields/mass/values")?.to_vec::<f64>()?, [8.0, 4.0]);
    Ok(())
}
