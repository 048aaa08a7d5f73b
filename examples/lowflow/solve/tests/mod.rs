//! One body for every back end: `DUALVIEW_EXEC` chooses.

mod case_files;
mod convergence;
mod physics;
mod runs;
mod soils;

use super::*;
use crate::pfb::{self, Grid};
use dualview::prelude::*;

const GRID: Grid = Grid { origin: [0.0; 3], cells: [5, 4, 6], spacing: [0.5, 0.4, 0.25] };

/// Every kind of boundary, a source and barriers. Tests edit it by replacing text.
const CASE: &str = r#"name = "test"
[grid]
cells = [5, 4, 6]
origin = [0.0, 0.0, 0.0]
spacing = [0.5, 0.4, 0.25]
[medium]
permeability = 0.5
porosity = 0.4
specific_storage = 1e-3
source = 0.01
[soil]
model = "van_genuchten"
n = 2.5
alpha = 2.0
residual_saturation = 0.1
full_saturation = 0.95
[initial]
water_table = 0.6
[boundary]
x_low = { water_table = 1.0 }
x_high = { pressure = -0.3 }
y_low = { flux = 0.02 }
z_low = { pressure = 0.7 }
z_high = { flux = -0.1 }
[[barrier]]
axis = "z"
face = 3
factor = 0.1
[[barrier]]
axis = "x"
face = 5
factor = 0.5
[time]
step = 0.02
steps = 5
output_every = 2
"#;

fn edit(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "the case has no `{from}`");
    text.replacen(from, to, 1)
}

fn parse(text: &str) -> Result<Case> {
    case_file::parse(text, Path::new("case.toml"))
}

/// A value in [−1, 1] with no pattern along any axis.
fn noise([x, y, z]: [usize; 3], seed: usize) -> f64 {
    ((seed + 7 * x + 31 * y + 101 * z).pow(2) as f64).sin()
}

/// `CASE` with the medium and the initial pressure read from five .pfb files, and one cell impermeable.
fn heterogeneous(text: &str) -> Result<Case> {
    let folder = tempfile::tempdir()?;
    let mut text = edit(text, "water_table = 0.6", "pressure = -0.2");
    let entries = [("permeability", 0.5, 0.4), ("porosity", 0.4, 0.1), ("specific_storage", 1e-3, 5e-4)];
    let entries = entries.into_iter().chain([("source", 0.01, 0.02), ("pressure", -0.2, 0.4)]);
    for (seed, (key, mean, spread)) in entries.enumerate() {
        let value = |cell| if seed == 0 && cell == [2, 2, 2] { 0.0 } else { mean + spread * noise(cell, seed) };
        pfb::write(&folder.path().join(format!("{key}.pfb")), &GRID, value)?;
        text = edit(&text, &format!("\n{key} = "), &format!("\n{key} = '{key}.pfb' # "));
    }
    case_file::parse(&text, &folder.path().join("case.toml"))
}

fn solved(case: &Case) -> Result<Solver> {
    let mut solver = Solver::new(&Exec::from_env()?, case)?;
    for _ in 0..case.time.steps {
        solver.step()?;
    }
    Ok(solver)
}
