//! The files that a run leaves, under ParFlow's names.

use super::case::{Case, Quantity};
use super::richards::Richards;
use crate::pfb::{self, Grid};
use crate::picture;
use anyhow::Result;
use std::path::Path;

pub fn write_fields(folder: &Path, case: &Case, model: &Richards, step: usize) -> Result<()> {
    for quantity in &case.outputs {
        let (name, field) = match quantity {
            Quantity::Press => ("press", &model.pressure),
            Quantity::Satur => ("satur", &model.saturation),
            Quantity::Velx => ("velx", &model.faces[0].q),
            Quantity::Vely => ("vely", &model.faces[1].q),
            Quantity::Velz => ("velz", &model.faces[2].q),
        };
        let path = folder.join(format!("{}.out.{name}.{step:05}.pfb", case.name));
        let values = field.host()?;
        pfb::write(&path, &Grid { cells: field.shape(), ..case.grid }, |cell| values[cell])?;
    }
    Ok(())
}

/// Draws the x–z plane through the middle, and returns a caption. Only that plane needs to reach the host.
pub fn draw_pressure(folder: &Path, case: &Case, model: &Richards) -> Result<String> {
    let Grid { cells: [nx, ny, nz], spacing: [dx, _, dz], .. } = case.grid;
    let path = folder.join(format!("{}.out.press.png", case.name));
    let plane = model.pressure.slice([0..nx, ny / 2..ny / 2 + 1, 0..nz])?;
    let pressure = plane.host()?;
    let [low, high] = picture::draw(&path, [nx, nz], [dx, dz], |[x, z]| pressure[[x, 0, z]])?;
    Ok(format!("{} (pressure from {low:.3} to {high:.3}; brown is dry, blue is saturated)", path.display()))
}
