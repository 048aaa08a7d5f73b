//! One body for every back end: `DUALVIEW_EXEC` chooses.

use super::*;
use crate::fields::{Boundary, GHOSTS};
use crate::gas::Primitive;
use crate::solver::Solver;
use dualview::prelude::*;
use std::f64::consts::TAU;

fn finished_tube(exec: &Exec, axis: usize, length: usize) -> Result<Solver> {
    let mut tube = sod::tube(axis, length, 2)?;
    tube.advance_to(exec, sod::END_TIME)?;
    Ok(tube)
}

#[test]
fn the_exact_solution_has_the_known_plateaus() {
    let plateaus = [
        (0.1, [1.0, 0.0, 1.0]),
        (0.6, [0.42632, 0.92745, 0.30313]),
        (0.8, [0.26557, 0.92745, 0.30313]),
        (0.9, [0.125, 0.0, 0.1]),
    ];
    for (x, expected) in plateaus {
        let found = sod::exact(x, sod::END_TIME);
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{found:?} at {x}");
    }
}

#[test]
fn the_tube_converges_to_the_exact_solution_along_each_axis() -> Result<()> {
    let exec = Exec::from_env()?;
    for axis in 0..2 {
        let errors = |length| -> Result<_> { Ok(sod::errors(&exec, &finished_tube(&exec, axis, length)?, axis)?) };
        let (coarse, fine) = (errors(50)?, errors(100)?);
        for (k, limit) in [5.5e-3, 9e-3, 4e-3].into_iter().enumerate() {
            assert!(fine[k] < limit && fine[k] < 0.55 * coarse[k], "{coarse:?}, then {fine:?}, along axis {axis}");
        }
    }
    Ok(())
}

#[test]
fn both_axes_give_the_same_bits() -> Result<()> {
    let exec = Exec::from_env()?;
    let (along_x, along_y) = (finished_tube(&exec, 0, 20)?, finished_tube(&exec, 1, 20)?);
    let (x, y) = (along_x.state.energy.host()?, along_y.state.energy.host()?);
    assert!((GHOSTS..GHOSTS + 20).all(|i| x[[i, GHOSTS]] == y[[GHOSTS, i]]));
    Ok(())
}

#[test]
fn a_smooth_wave_crosses_a_periodic_box_diagonally_at_second_order() -> Result<()> {
    let exec = Exec::from_env()?;
    let error = |n: usize| -> Result<f64> {
        // After a quarter of a unit of time, the wave has moved half its length.
        let start = |sign: f64| {
            Solver::new([n; 2], 1.0 / n as f64, [Boundary::Periodic; 2], |[x, y]| Primitive {
                density: 1.0 + sign * 0.2 * (TAU * (x + y)).sin(),
                velocity: [1.5, 0.5],
                pressure: 0.1,
            })
        };
        let (mut wave, exact) = (start(1.0)?, start(-1.0)?);
        wave.advance_to(&exec, 0.25)?;
        let sum = parallel_reduce!(&exec, wave.state.interior(), Sum, read(wave.state, exact.state), |cell| {
            (wave.state.density[cell] - exact.state.density[cell]).abs()
        })?;
        Ok(sum / (n * n) as f64)
    };
    let (coarse, fine) = (error(16)?, error(32)?);
    assert!(fine < 1.7e-3 && (coarse / fine).log2() > 1.9, "{coarse}, then {fine}");
    Ok(())
}

#[test]
fn walls_keep_the_mass_and_energy_of_a_blast() -> Result<()> {
    let exec = Exec::from_env()?;
    let blast = |[x, y]: [f64; 2]| {
        let pressure = if (x - 0.3).hypot(y - 0.4) < 0.2 { 10.0 } else { 0.1 };
        Primitive { density: 1.0, velocity: [0.0; 2], pressure }
    };
    let mut solver = Solver::new([12, 10], 0.1, [Boundary::Wall; 2], blast)?;
    let before = solver.totals(&exec)?;
    solver.advance_to(&exec, 0.8)?;
    let after = solver.totals(&exec)?;
    assert!((0..2).all(|k| (after[k] / before[k] - 1.0).abs() < 1e-13), "{before:?}, then {after:?}");
    // The shock has reached the far corner, whose energy was 0.25.
    assert!(solver.state.energy.host()?[[GHOSTS + 11, GHOSTS + 9]] > 1.0);
    Ok(())
}

#[test]
fn the_interior_goes_up_once_and_nothing_else_moves() -> Result<()> {
    let exec = Exec::from_env()?.unshared();
    let moved = finished_tube(&exec, 0, 20)?.transfers();
    let expected = if exec.is_device() { (4, 4 * 20 * 2 * 8) } else { (0, 0) };
    assert_eq!(((moved.uploads, moved.bytes_uploaded), moved.downloads), (expected, 0));
    Ok(())
}

#[test]
fn a_negative_pressure_is_an_error_that_names_its_cell() -> Result<()> {
    let gas = |[x, y]: [f64; 2]| Primitive { density: 1.0, velocity: [0.0; 2], pressure: x + y - 1.5 };
    let mut solver = Solver::new([2, 2], 1.0, [Boundary::Wall; 2], gas)?;
    let message = solver.advance_to(&Exec::from_env()?, 1.0).unwrap_err().to_string();
    assert!(message.contains("cell [2, 2] holds the unphysical state"), "{message}");
    Ok(())
}
