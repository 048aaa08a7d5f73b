//! The solver against exact solutions, finite differences and conservation.

use super::*;
use crate::field::zeros;
use case::{Boundary, Initial, Values};
use matrix::Matrix;
use richards::Richards;
use std::f64::consts::PI;

fn both_soils() -> [String; 2] {
    [CASE.to_owned(), edit(CASE, "\"van_genuchten\"\nn = 2.5", "\"gardner\"")]
}

#[test]
fn a_hydrostatic_state_is_an_equilibrium_in_any_soil() -> Result<()> {
    let (closed, level) = (Boundary::Flux(0.0), Boundary::Pressure { at_bottom: 0.6, gradient: -1.0 });
    for text in both_soils() {
        for side in [closed, level] {
            let case = Case { boundaries: [[side; 2]; 3], source: Values::Uniform(0.0), ..heterogeneous(&text)? };
            let solver = solved(&Case { initial: Initial::WaterTable(0.6), ..case })?;
            assert_eq!(solver.totals.newton_iterations, 0);
            assert!(solver.model.residual.to_vec()?.iter().all(|f| f.abs() < 1e-15));
        }
    }
    Ok(())
}

// Infiltration into a column of Gardner soil: Srivastava and Yeh, Water Resources Research, 1991.
const ALPHA: f64 = 2.0;

fn column(cells: usize, rain: f64, step: f64, steps: usize) -> Result<Case> {
    let dz = 1.0 / cells as f64;
    parse(&format!(
        "name = 'column'
         grid = {{ cells = [1, 1, {cells}], spacing = [1, 1, {dz}] }}
         medium = {{ permeability = 1, porosity = 0.4 }}
         soil = {{ model = 'gardner', alpha = {ALPHA}, residual_saturation = 0.15, full_saturation = 1 }}
         initial = {{ water_table = 0 }}
         boundary = {{ z_low = {{ pressure = 0 }}, z_high = {{ flux = -{rain} }} }}
         time = {{ step = {step}, steps = {steps} }}"
    ))
}

fn steady(rain: f64, z: f64) -> f64 {
    (rain + (1.0 - rain) * (-ALPHA * z).exp()).ln() / ALPHA
}

/// The pressure at time `t` after the rain has jumped from `before` to `after`.
fn transient(before: f64, after: f64, t: f64, z: f64) -> f64 {
    let (height, length, time) = (ALPHA * z, ALPHA, ALPHA * t / (0.4 * 0.85));
    let terms = (1..20).map(|k| {
        // The k-th root of tan(λL) + 2λ = 0, by a contraction.
        let root = (0..60).fold(1.0, |root: f64, _| (f64::from(k) * PI - (2.0 * root).atan()) / length);
        let decay = (-root * root * time).exp();
        (root * height).sin() * (root * length).sin() * decay / (1.0 + length / 2.0 + 2.0 * root * root * length)
    });
    let wave = 4.0 * (after - before) * ((length - height) / 2.0 - time / 4.0).exp() * terms.sum::<f64>();
    ((ALPHA * steady(after, z)).exp() - wave).ln() / ALPHA
}

fn centres(cells: usize) -> impl Iterator<Item = f64> {
    (0..cells).map(move |k| (k as f64 + 0.5) / cells as f64)
}

fn largest_error(case: &Case, exact: impl Fn(f64) -> f64) -> Result<f64> {
    let pressure = solved(case)?.model.pressure.to_vec()?;
    Ok(centres(pressure.len()).zip(pressure).map(|(z, p)| (p - exact(z)).abs()).fold(0.0, f64::max))
}

fn steady_error(cells: usize) -> Result<f64> {
    largest_error(&column(cells, 0.1, 10.0, 8)?, |z| steady(0.1, z))
}

fn transient_error(cells: usize) -> Result<f64> {
    let start = Values::PerCell(centres(cells).map(|z| steady(0.1, z)).collect());
    let case = Case { initial: Initial::Pressure(start), ..column(cells, 0.9, 0.1 / cells as f64, cells)? };
    largest_error(&case, |z| transient(0.1, 0.9, 0.1, z))
}

/// Each error must be within 1% of an independent implementation's, and half the one before.
fn assert_first_order(error: fn(usize) -> Result<f64>, expected: &[(usize, f64)]) -> Result<()> {
    let errors = expected.iter().map(|&(cells, _)| error(cells)).collect::<Result<Vec<_>>>()?;
    assert!(errors.iter().zip(expected).all(|(found, (_, want))| (found / want - 1.0).abs() < 0.01), "{errors:?}");
    assert!(errors.windows(2).all(|pair| (1.9..2.1).contains(&(pair[0] / pair[1]))), "{errors:?}");
    Ok(())
}

#[test]
fn the_exact_solutions_have_their_tabulated_values() {
    let found = [steady(0.1, 0.5), steady(0.1, 1.0), transient(0.1, 0.9, 0.1, 0.5), transient(0.1, 0.9, 0.1, 1.0)];
    let expected = [-0.42071746, -0.75298565, -0.23081827, -0.16967472];
    assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-8), "{found:?}");
}

#[test]
fn the_error_of_steady_infiltration_halves_with_the_cell_size() -> Result<()> {
    assert_first_order(steady_error, &[(50, 2.67e-3), (100, 1.35e-3), (200, 6.76e-4)])
}

#[test]
fn the_error_of_transient_infiltration_halves_with_the_cell_size() -> Result<()> {
    assert_first_order(transient_error, &[(50, 2.01e-3), (100, 1.01e-3)])
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow in debug builds")]
fn the_error_of_transient_infiltration_halves_again() -> Result<()> {
    assert_first_order(transient_error, &[(100, 1.01e-3), (200, 5.07e-4)])
}

#[test]
fn the_jacobian_agrees_with_finite_differences() -> Result<()> {
    const H: f64 = 1e-7;
    let exec = Exec::from_env()?;
    let cells = || pfb::cells_in_order(GRID.cells);
    for text in both_soils() {
        let case = heterogeneous(&text)?;
        let moved_by = |distance: f64| -> Result<Richards> {
            let mut model = Richards::new(&exec, &case)?;
            for cell in cells() {
                model.pressure.host_mut()?[cell] += distance * noise(cell, 9);
            }
            model.evaluate(&exec)?;
            Ok(model)
        };
        let mut matrix = Matrix::zeros(GRID.cells)?;
        moved_by(0.0)?.jacobian(&exec, &mut matrix)?;
        let (mut scaled, mut product) = (zeros("scaled", GRID.cells)?, zeros("product", GRID.cells)?);
        for cell in cells() {
            scaled.host_mut()?[cell] = matrix.diagonal.host()?[cell] * noise(cell, 9);
        }
        matrix.multiply(&exec, &scaled, &mut product, &scaled)?;

        let (ahead, behind) = (moved_by(H)?.residual, moved_by(-H)?.residual);
        for cell in cells() {
            let (exact, slope) = (product.host()?[cell], (ahead.host()?[cell] - behind.host()?[cell]) / (2.0 * H));
            assert!((exact - slope).abs() < 1e-8, "{exact} against {slope} in {cell:?}");
        }
    }
    Ok(())
}

#[test]
fn water_is_conserved_with_sources_barriers_and_a_heterogeneous_medium() -> Result<()> {
    for text in both_soils() {
        let solver = solved(&heterogeneous(&text)?)?;
        let (gain, inflow) = (solver.gain()?, solver.totals.inflow);
        assert!(gain > 0.01 && (gain - inflow).abs() < 1e-8, "{gain} against {inflow}");
    }
    Ok(())
}

#[test]
fn a_closed_box_gains_what_its_source_gives() -> Result<()> {
    let solver = solved(&Case { boundaries: [[Boundary::Flux(0.0); 2]; 3], ..parse(CASE)? })?;
    let (volume, rate, time) = (2.5 * 1.6 * 1.5, 0.01, 0.1);
    assert!((solver.gain()? - volume * rate * time).abs() < 1e-8);
    Ok(())
}

#[test]
fn layers_and_a_barrier_resist_in_series_along_every_axis() -> Result<()> {
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        let mut cells = [1; 3];
        cells[axis] = 4;
        let case = parse(&format!(
            "name = 'series'
             grid = {{ cells = {cells:?}, spacing = [1, 1, 1] }}
             medium = {{ permeability = 1, porosity = 0.4 }}
             soil = {{ model = 'gardner', alpha = 1, residual_saturation = 0, full_saturation = 1 }}
             initial = {{ water_table = 20 }}
             boundary = {{ {name}_low = {{ water_table = 22 }}, {name}_high = {{ water_table = 20 }} }}
             barrier = [{{ axis = '{name}', face = 1, factor = 0.1 }}]
             time = {{ step = 1, steps = 1 }}"
        ))?;
        let solver = solved(&Case { permeability: Values::PerCell(vec![1.0, 1.0, 4.0, 4.0]), ..case })?;
        let resistance = 0.5 + 1.0 / 0.1 + 0.5 + 2.0 / 4.0;
        let fluxes = solver.model.faces[axis].q.to_vec()?;
        assert!(fluxes.iter().all(|q| (q - 2.0 / resistance).abs() < 1e-9), "{fluxes:?} along {name}");
    }
    Ok(())
}

#[test]
fn cells_so_large_that_rounding_exceeds_the_tolerance_converge() -> Result<()> {
    let solver = solved(&parse(&edit(CASE, "[0.5, 0.4, 0.25]", "[1e4, 1e4, 0.25]"))?)?;
    assert!((solver.gain()? / solver.totals.inflow - 1.0).abs() < 1e-10);
    Ok(())
}
