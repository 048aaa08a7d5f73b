//! The files that a run leaves: ParFlow's, Blueprint's and a picture.

use super::case::{Case, Quantity};
use super::richards::Richards;
use crate::field::{self, Field, Ranks};
use crate::pfb::{self, Grid};
use crate::picture;
use anyhow::Result;
use dualview::blueprint::{Node, Protocol, RootOptions, save_root};
use std::iter::zip;
use std::path::Path;

/// A quantity's name, its values, and the axis whose faces hold them if the cells do not.
fn source(quantity: Quantity, model: &Richards) -> (&'static str, &Field, Option<usize>) {
    match quantity {
        Quantity::Press => ("press", &model.pressure, None),
        Quantity::Satur => ("satur", &model.saturation, None),
        Quantity::Velx => ("velx", &model.faces[0].q, Some(0)),
        Quantity::Vely => ("vely", &model.faces[1].q, Some(1)),
        Quantity::Velz => ("velz", &model.faces[2].q, Some(2)),
    }
}

pub fn write_fields(ranks: &Ranks, folder: &Path, case: &Case, model: &Richards, step: usize) -> Result<()> {
    for &quantity in &case.outputs {
        let (name, field, _) = source(quantity, model);
        let path = folder.join(format!("{}.out.{name}.{step:05}.pfb", case.name));
        let (start, block) = field::block(field)?;
        let (grid, values) = (Grid { cells: field.shape(), ..case.grid }, block.host()?);
        pfb::write_subgrid(ranks, &path, &grid, [start, block.shape()], |cell| values[cell])?;
    }
    Ok(())
}

/// Writes the same fields as a Blueprint root set. It has one domain, which rank 0 writes.
pub fn write_root_set(ranks: &Ranks, folder: &Path, case: &Case, model: &Richards, step: usize) -> Result<()> {
    let mut mesh = Node::default();
    mesh.set("state/cycle", step)?;
    mesh.set("state/time", step as f64 * case.time.step)?;
    add_grid(&mut mesh, "cells", case.grid)?;
    for &quantity in &case.outputs {
        let (name, field, face_axis) = source(quantity, model);
        let Some(values) = field::node(field)? else { continue };
        let topology = face_axis.map_or("cells", |axis| ["x_faces", "y_faces", "z_faces"][axis]);
        // Blueprint has no fields on faces, so a flux gets a grid whose cells are centred on them.
        if let Some(axis) = face_axis {
            let mut staggered = Grid { cells: field.shape(), ..case.grid };
            staggered.origin[axis] -= staggered.spacing[axis] / 2.0;
            add_grid(&mut mesh, topology, staggered)?;
        }
        let entries = [("association", "element".into()), ("topology", topology.into()), ("values", values)];
        mesh.set(&format!("fields/{name}"), Node::from_iter(entries))?;
    }
    if ranks.rank() == 0 {
        save_root(&mesh, folder.join(&case.name), RootOptions::default().with_protocol(Protocol::ConduitBin))?;
    }
    Ok(())
}

/// Adds a uniform coordset and its topology, under one name.
fn add_grid(mesh: &mut Node, name: &str, grid: Grid) -> dualview::Result<()> {
    let coordset = [
        ("type", Node::from("uniform")),
        ("dims", zip(["i", "j", "k"], grid.cells.map(|cells| cells + 1)).collect()),
        ("origin", zip(["x", "y", "z"], grid.origin).collect()),
        ("spacing", zip(["dx", "dy", "dz"], grid.spacing).collect()),
    ];
    mesh.set(&format!("coordsets/{name}"), Node::from_iter(coordset))?;
    mesh.set(&format!("topologies/{name}"), Node::from_iter([("type", "uniform"), ("coordset", name)]))
}

/// Draws the x–z plane through the middle, and gives rank 0 a caption. Only that plane needs to reach the host.
pub fn draw_pressure(folder: &Path, case: &Case, model: &Richards) -> Result<Option<String>> {
    let Grid { cells: [nx, ny, nz], spacing: [dx, _, dz], .. } = case.grid;
    let path = folder.join(format!("{}.out.press.png", case.name));
    let Some(plane) = field::gather(&model.pressure, [0..nx, ny / 2..ny / 2 + 1, 0..nz])? else { return Ok(None) };
    let pressure = plane.host()?;
    let [low, high] = picture::draw(&path, [nx, nz], [dx, dz], |[x, z]| pressure[[x, 0, z]])?;
    Ok(Some(format!("{} (pressure from {low:.3} to {high:.3}; brown is dry, blue is saturated)", path.display())))
}
