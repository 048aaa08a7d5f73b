//! The mesh that is transformed.

use anyhow::{Result, ensure};
use dualview::blueprint::{self, Converted, Node, Target};
use dualview::prelude::*;

/// Hexahedra with int32 ids and float64 coordinates, made where `exec` runs.
pub fn cube(exec: &Exec, points: usize) -> Result<Node<'static>> {
    let mut grid = Node::default();
    grid.set("coordsets/coords/type", "uniform")?;
    for (index, axis, spacing) in [("i", "x", 0.1), ("j", "y", 0.7), ("k", "z", 1.3)] {
        grid.set(&format!("coordsets/coords/dims/{index}"), points)?;
        grid.set(&format!("coordsets/coords/spacing/d{axis}"), spacing)?;
    }
    grid.set("topologies/mesh", Node::from_iter([("type", "uniform"), ("coordset", "coords")]))?;
    Ok(blueprint::convert(exec, &grid, Target::Unstructured)?.mesh)
}

/// Transforms a cube, waits, and checks the number of elements.
pub fn transform<'a>(exec: &Exec, cube: &Node<'a>, target: Target) -> Result<Converted<'a>> {
    let converted = blueprint::convert(exec, cube, target)?;
    exec.fence()?;
    let points = (cube.leaf("coordsets/coords/values/x")?.len() as f64).cbrt().round() as usize;
    let cells = points - 1;
    let ids = match target {
        Target::Centroids => cells.pow(3),
        Target::Points => points.pow(3),
        Target::Lines => 2 * 3 * cells * points.pow(2),
        Target::Faces => 4 * 3 * cells.pow(2) * points,
        Target::Sides => 4 * 24 * cells.pow(3),
        _ => 6 * 8 * cells.pow(3),
    };
    let found = converted.mesh.leaf("topologies/mesh/elements/connectivity")?.len();
    ensure!(found == ids, "{target} gave {found} ids, not {ids}");
    Ok(converted)
}

/// What the transform made, without the coordset if that is the source's.
pub fn results<'a>(converted: Converted<'a>, target: Target) -> Result<Node<'a>> {
    let Converted { mut mesh, mut maps, .. } = converted;
    maps.set("topology", mesh.remove("topologies/mesh").unwrap_or_default())?;
    if matches!(target, Target::Centroids | Target::Sides | Target::Corners) {
        maps.set("coords", mesh.remove("coordsets/coords").unwrap_or_default())?;
    }
    Ok(maps)
}

pub fn bytes(tree: &Node<'_>) -> usize {
    tree.leaves().iter().map(|leaf| leaf.len() * leaf.dtype().size()).sum()
}
