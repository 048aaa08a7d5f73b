//! Ponded infiltration into the standard soils.

use super::*;

/// The twelve classes of Carsel and Parrish (1988), from sand to clay: the residual and the full water content, alpha in 1/m, n,
/// and the saturated conductivity in m/h.
const SOILS: [[f64; 5]; 12] = [
    [0.045, 0.43, 14.5, 2.68, 0.297],
    [0.057, 0.41, 12.4, 2.28, 0.1459],
    [0.065, 0.41, 7.5, 1.89, 0.0442],
    [0.078, 0.43, 3.6, 1.56, 0.0104],
    [0.034, 0.46, 1.6, 1.37, 0.0025],
    [0.067, 0.45, 2.0, 1.41, 0.0045],
    [0.1, 0.39, 5.9, 1.48, 0.0131],
    [0.095, 0.41, 1.9, 1.31, 0.0026],
    [0.089, 0.43, 1.0, 1.23, 0.0007],
    [0.1, 0.38, 2.7, 1.23, 0.0012],
    [0.07, 0.36, 0.5, 1.09, 0.0002],
    [0.068, 0.38, 0.8, 1.09, 0.002],
];

/// Two centimetres of water stand on a metre of soil. The mass balance must close.
fn ponded(
    [residual, porosity, alpha, n, permeability]: [f64; 5],
    initial: &str,
    step: f64,
    hours: f64,
) -> Result<Solver> {
    let (residual, steps) = (residual / porosity, (hours / step).round());
    let solver = solved(&parse(&format!(
        "name = 'column'
        grid = {{ cells = [1, 1, 20], spacing = [1, 1, 0.05] }}
        medium = {{ permeability = {permeability}, porosity = {porosity}, specific_storage = 1e-4 }}
        soil = {{ model = 'van_genuchten', alpha = {alpha}, n = {n}, residual_saturation = {residual}, full_saturation = 1 }}
        initial = {{ {initial} }}
        boundary = {{ z_high = {{ pressure = 0.02 }}, z_low = {{ pressure = 0 }} }}
        time = {{ step = {step}, steps = {steps} }}"
    ))?)
    .with_context(|| format!("n = {n}, alpha = {alpha}, {initial}, step = {step}"))?;
    let (gain, inflow) = (solver.gain()?, solver.totals.inflow);
    assert!(
        gain > 0.0 && (gain - inflow).abs() < 1e-6 * gain,
        "n = {n}, {initial}: stored {gain}, but {inflow} flowed in"
    );
    Ok(solver)
}

#[test]
fn water_soaks_into_clay() -> Result<()> {
    let [long, short] =
        [ponded(SOILS[11], "water_table = 0", 0.1, 1.0)?, ponded(SOILS[11], "water_table = 0", 0.05, 1.0)?];
    assert!((long.gain()? / short.gain()? - 1.0).abs() < 0.1);
    Ok(())
}

#[test]
fn a_step_that_fails_is_taken_in_halves() -> Result<()> {
    let limited =
        |step: &str| parse(&format!("{}[solver]\nnewton_iterations = 4", edit(CASE, "step = 0.02\nsteps = 5", step)));
    let solver = solved(&limited("step = 0.1\nsteps = 1")?)?;
    let (gain, expected) = (solver.gain()?, solved(&parse(CASE)?)?.gain()?);
    assert!(
        solver.totals.cuts > 0
            && (gain / solver.totals.inflow - 1.0).abs() < 1e-7
            && (gain / expected - 1.0).abs() < 0.1
    );
    Ok(())
}

#[test]
#[ignore = "it takes 63,000 time steps, so CI runs it in a release build"]
fn water_soaks_into_every_standard_soil() -> Result<()> {
    for soil in SOILS {
        for initial in ["water_table = 0", "pressure = -150"] {
            let [long, short] = [ponded(soil, initial, 0.1, 24.0)?.gain()?, ponded(soil, initial, 0.01, 24.0)?.gain()?];
            assert!((long / short - 1.0).abs() < 0.02, "{soil:?}, {initial}: {long} and {short}");
        }
    }
    Ok(())
}
