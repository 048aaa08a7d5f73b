//! One body for every back end: `DUALVIEW_EXEC` chooses.

use super::*;
use crate::cells::Cells;
use crate::forces::VOIGT;
use crate::vector::Vector;

fn parse(flags: &str) -> Result<Args> {
    Ok(Args::try_parse_from(format!("molecules {flags}").split(' '))?)
}

fn simulated(exec: &Exec, args: &Args) -> Result<System> {
    let mut system = System::new(exec, args)?;
    for _ in 0..args.steps {
        system.step(exec, args.dt)?;
    }
    Ok(system)
}

/// Each pair once with its separation, in plain Rust that shares nothing with the loops.
fn all_pairs(system: &System) -> Result<impl Iterator<Item = (usize, usize, [f64; 3])>> {
    let (x, side) = (system.position.to_vec()?, system.space.side);
    let pairs = (0..x.len()).flat_map(|i| (0..i).map(move |j| (i, j)));
    Ok(pairs.map(move |(i, j)| {
        let gap = [0, 1, 2].map(|axis| x[i].0[axis] - x[j].0[axis]);
        (i, j, gap.map(|gap| gap - side * (gap / side).round()))
    }))
}

/// The energy of a pair, and the force along its separation divided by that separation's length.
fn textbook([x, y, z]: [f64; 3], cutoff: f64) -> (f64, f64) {
    let u = |r: f64| 4.0 * (r.powi(-12) - r.powi(-6));
    let du = |r: f64| 24.0 * r.powi(-7) - 48.0 * r.powi(-13);
    let r = (x * x + y * y + z * z).sqrt();
    if r < cutoff { (u(r) - u(cutoff) - (r - cutoff) * du(cutoff), (du(cutoff) - du(r)) / r) } else { (0.0, 0.0) }
}

#[track_caller]
fn assert_close(found: &[f64], wanted: &[f64], tolerance: f64) {
    let scale = wanted.iter().fold(0.0, |scale, value| value.abs().max(scale));
    assert!(found.len() == wanted.len() && scale > 0.0);
    for (k, (found, wanted)) in found.iter().zip(wanted).enumerate() {
        assert!((found - wanted).abs() <= tolerance * scale, "item {k}: {found} against {wanted}");
    }
}

fn assert_agrees_with_all_pairs(system: &System, cutoff: f64) -> Result<()> {
    let (mut force, mut energy, mut virial) = (vec![[0.0; 3]; system.position.len()], 0.0, [0.0; 6]);
    for (i, j, d) in all_pairs(system)? {
        let (u, push) = textbook(d, cutoff);
        energy += u;
        for (axis, gap) in d.into_iter().enumerate() {
            force[i][axis] += push * gap;
            force[j][axis] -= push * gap;
        }
        for (term, (a, b)) in VOIGT.into_iter().enumerate() {
            virial[term] += push * d[a] * d[b];
        }
    }
    let found: Vec<f64> = system.force.to_vec()?.into_iter().flat_map(|f| f.0).collect();
    assert_close(&found, force.as_flattened(), 1e-11);
    assert_close(&[system.interactions.energy], &[energy], 1e-11);
    assert_close(&system.interactions.virial, &virial, 1e-11);
    Ok(())
}

#[test]
fn forces_energy_and_virial_agree_with_all_pairs_on_any_grid() -> Result<()> {
    let exec = Exec::from_env()?;
    // These have 1, 2, 3 and 4 cells along a side. Only the last has cells that a stencil leaves out.
    for flags in ["--size 3", "--size 4", "--size 4 --cutoff 1.8", "--size 5 --cutoff 1.7"] {
        let args = parse(&format!("{flags} --temperature 5 --steps 12"))?;
        let system = simulated(&exec, &args)?;
        assert!(system.neighbours.builds > 1, "{flags}");
        assert_agrees_with_all_pairs(&system, args.cutoff)?;
    }
    Ok(())
}

#[test]
fn the_skin_saves_builds_and_never_loses_a_pair() -> Result<()> {
    let (exec, args) = (Exec::from_env()?, parse("--size 3 --cutoff 1.5 --skin 0.2 --temperature 5")?);
    let mut system = System::new(&exec, &args)?;
    for _ in 0..80 {
        system.step(&exec, args.dt)?;
        assert_agrees_with_all_pairs(&system, args.cutoff)?;
    }
    assert!((5..40).contains(&system.neighbours.builds), "{} builds", system.neighbours.builds);
    Ok(())
}

#[test]
fn the_virial_is_the_energys_derivative_under_strain() -> Result<()> {
    let args = parse("--size 3 --steps 30")?;
    let (system, h) = (simulated(&Exec::from_env()?, &args)?, 1e-6);
    let separations: Vec<_> = all_pairs(&system)?.map(|(_, _, d)| d).collect();
    let energy = |(a, b): (usize, usize), strain: f64| -> f64 {
        let strained = separations.iter().map(|&(mut d)| {
            d[a] += strain * d[b];
            textbook(d, args.cutoff).0
        });
        strained.sum()
    };
    let slopes = VOIGT.map(|axes| -(energy(axes, h) - energy(axes, -h)) / (2.0 * h));
    assert_close(&system.interactions.virial, &slopes, 1e-6);
    Ok(())
}

#[test]
fn energy_is_conserved_with_an_error_that_falls_as_dt_squared() -> Result<()> {
    let (exec, args) = (Exec::from_env()?, parse("--size 3")?);
    let worst_error = |steps: u32| -> Result<f64> {
        let mut system = System::new(&exec, &args)?;
        let (first, mut worst) = (system.thermo(&exec)?.total_energy, 0.0);
        for _ in 0..steps {
            system.step(&exec, 0.4 / f64::from(steps))?;
            worst = (system.thermo(&exec)?.total_energy - first).abs().max(worst);
        }
        assert!(system.neighbours.builds > 3);
        Ok(worst / first.abs())
    };
    let (coarse, fine) = (worst_error(100)?, worst_error(200)?);
    assert!(fine < 1e-4 && ((coarse / fine).log2() - 2.0).abs() < 0.1, "errors {coarse} and {fine}");
    Ok(())
}

#[test]
fn momentum_is_conserved() -> Result<()> {
    let (exec, args) = (Exec::from_env()?, parse("--size 3")?);
    let mut system = System::new(&exec, &args)?;
    // The rest have none between them.
    let kick = Vector([1.0, -2.0, 3.0]);
    system.velocity.host_mut()?[0] += kick;
    for _ in 0..60 {
        system.step(&exec, args.dt)?;
    }
    assert_close(&system.thermo(&exec)?.momentum.0, &kick.0, 1e-12);
    Ok(())
}

#[test]
fn each_cell_lists_its_atoms_in_rising_order() -> Result<()> {
    let exec = Exec::from_env()?;
    let system = System::new(&exec, &parse("--size 3")?)?;
    let mut cells = Cells::new(system.space, 1.5, system.position.len())?;
    cells.build(&exec, &system.position)?;

    let (offsets, members) = (cells.members.offsets.to_vec()?, cells.members.items.to_vec()?);
    let homes: Vec<usize> = system.position.to_vec()?.into_iter().map(|x| cells.grid.cell_of(x)).collect();
    assert_eq!((offsets.len(), offsets.last()), (27 + 1, Some(&homes.len())));
    for (cell, ends) in offsets.windows(2).enumerate() {
        let expected: Vec<u32> = (0..homes.len() as u32).filter(|&atom| homes[atom as usize] == cell).collect();
        assert_eq!(members[ends[0]..ends[1]], expected, "cell {cell}");
    }
    Ok(())
}

#[test]
fn the_trajectory_is_the_serial_one_to_the_last_bit() -> Result<()> {
    let args = parse("--size 4 --cutoff 1.8 --steps 25")?;
    let (here, serial) = (simulated(&Exec::from_env()?, &args)?, simulated(&Exec::serial(), &args)?);
    assert!(here.neighbours.builds > 1);
    assert_eq!(here.neighbours.lists.items.to_vec()?, serial.neighbours.lists.items.to_vec()?);
    assert_eq!(here.position.to_vec()?, serial.position.to_vec()?);
    Ok(())
}

#[test]
fn only_scalars_move_after_the_first_upload() -> Result<()> {
    // This crystal's second shell lies just out of reach, so the lists must grow as it melts.
    let (exec, args) = (Exec::from_env()?.unshared(), parse("--size 3 --cutoff 1.4 --skin 0.25")?);
    let mut system = System::new(&exec, &args)?;
    let room = system.neighbours.lists.items.len();
    for _ in 0..40 {
        system.step(&exec, args.dt)?;
        system.thermo(&exec)?;
    }
    assert!(system.neighbours.lists.items.len() > room);

    let (moved, uploads) = (system.transfers(), if exec.is_device() { 2 } else { 0 });
    let bytes = uploads * (system.position.len() * size_of::<Vector>()) as u64;
    assert_eq!((moved.uploads, moved.bytes_uploaded, moved.downloads), (uploads, bytes, 0));
    Ok(())
}

#[test]
fn a_step_too_long_is_an_error() -> Result<()> {
    let outcome = simulated(&Exec::from_env()?, &parse("--size 3 --dt 0.1 --steps 50")?);
    assert!(outcome.is_err_and(|error| error.to_string().contains("lower --dt")));
    Ok(())
}

#[test]
fn bad_flags_are_refused_by_name() {
    let flags = ["--size", "--density", "--cutoff", "--dt", "--steps", "--temperature", "--skin"];
    let anywhere = flags.iter().flat_map(|flag| ["-1", "NaN", "inf", "99999999999"].map(|value| (flag, value)));
    let zeros = flags[..5].iter().map(|flag| (flag, "0"));
    for (flag, value) in anywhere.chain(zeros).chain([(&"--size", "2")]) {
        let outcome = parse(&format!("{flag} {value}")).and_then(|args| args.space());
        assert!(outcome.is_err_and(|error| error.to_string().contains(flag)), "{flag} {value}");
    }
}
