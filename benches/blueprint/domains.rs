//! Matsets, `partition` and `flatten`, beside Conduit's and on ten times the cells.

use crate::conduit::Conduit;
use crate::cube::cube;
use crate::{Args, heading, seconds, verdict};
use anyhow::{Result, ensure};
use dualview::blueprint::{self, MatsetForm, Node, PartitionOptions};
use dualview::prelude::*;

const MATERIALS: usize = 4;

/// Each case's title, and Conduit's name for it.
const CASES: [(&str, &str); 7] = [
    ("full to sparse by element", "sparse_by_element"),
    ("full to sparse by material", "sparse_by_material"),
    ("sparse by element to full", "full"),
    ("full to Silo", "silo"),
    ("split into 8", "split"),
    ("combine 8", "combine"),
    ("flatten", "flatten"),
];

/// A cube with a field on its points, and one on its cells and materials. A quarter of the cells are mixed.
fn source(exec: &Exec, points: usize, name: &str) -> Result<Node<'static>> {
    let (mut mesh, cells) = (cube(exec, points)?, (points - 1).pow(3));
    let fraction = |material: usize, cell: usize| match (cell % 4, (cell / 1000 + material) % MATERIALS) {
        (0, 0 | 1) => 0.5,
        (_, 0) => 1.0,
        _ => 0.0,
    };
    let per_material =
        || {
            Node::from_iter((0..MATERIALS).map(|material| {
                (format!("m{material}"), Vec::from_iter((0..cells).map(|cell| fraction(material, cell))))
            }))
        };
    for (field, association, len) in [("heat", "element", cells), ("depth", "vertex", points.pow(3))] {
        let values = Vec::from_iter((0..len).map(|n| n as f64)).into();
        mesh.set(
            &format!("fields/{field}"),
            Node::from_iter([
                ("topology", Node::from("mesh")),
                ("association", association.into()),
                ("values", values),
            ]),
        )?;
    }
    if name == "combine" {
        return Ok(
            blueprint::partition(exec, &mesh, PartitionOptions::default().with_target(8).with_mapping(false))?.mesh
        );
    }
    if name != "split" && name != "flatten" {
        mesh.set("matsets/soil", Node::from_iter([("topology", "mesh".into()), ("volume_fractions", per_material())]))?;
        mesh.set("fields/heat/matset", "soil")?;
        mesh.set("fields/heat/matset_values", per_material())?;
    }
    Ok(if name == "full" { blueprint::convert_matsets(exec, &mesh, MatsetForm::SparseByElement)? } else { mesh })
}

fn time(exec: &Exec, name: &str, mesh: &Node<'static>) -> Result<f64> {
    let into = |domains| {
        blueprint::partition(exec, mesh, PartitionOptions::default().with_target(domains)).map(|result| result.mesh)
    };
    let (time, result) = seconds(|| {
        let result = match name {
            "silo" => blueprint::matset_to_silo(exec, mesh, "soil", Some("heat")),
            "split" => into(8),
            "combine" => into(1),
            "flatten" => blueprint::flatten(exec, mesh, Default::default()).map(|result| result.tables),
            form => blueprint::convert_matsets(exec, mesh, form.parse()?),
        };
        Ok(exec.fence().and(result)?)
    })?;
    ensure!(!result.leaves().is_empty(), "{name} gave nothing");
    Ok(time)
}

pub fn run(args: &Args, exec: &Exec, conduit: Option<&Conduit>) -> Result<()> {
    let (points, more) = (usize::from(args.points), (f64::from(args.points - 1) * 10_f64.cbrt()).round() as usize + 1);
    heading(
        &format!("{points}³ and {more}³ points on {exec}, against Conduit on one core"),
        &["transform", "ms", "Conduit, ms", "speed, ≥ 5×", "10× the cells, ≤ 13×"],
    );
    for (title, name) in CASES {
        let [small, large] = [source(exec, points, name)?, source(exec, more, name)?];
        let [ours, longer] = args.medians(|| Ok([time(exec, name, &small)?, time(exec, name, &large)?]))?;
        let growth = longer / ours * 10.0 * ((points - 1) as f64 / (more - 1) as f64).powi(3);
        let theirs = conduit.map(|conduit| conduit.time(args, name, &small)).transpose()?;
        let theirs = theirs.map_or(" | ".into(), |theirs| {
            format!("{:.0} | {:.1}×{}", 1e3 * theirs, theirs / ours, verdict(theirs >= 5.0 * ours))
        });
        println!("| {title} | {:.1} | {theirs} | {growth:.1}×{} |", 1e3 * ours, verdict(growth <= 13.0));
    }
    Ok(())
}
