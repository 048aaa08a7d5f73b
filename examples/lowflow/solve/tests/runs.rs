//! What a whole run writes and moves.

use super::*;

fn files_in(folder: &Path) -> Result<Vec<String>> {
    let names = std::fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

fn run_in(folder: &Path, text: &str) -> Result<()> {
    let case = folder.join("case.toml");
    std::fs::write(&case, text)?;
    run(&Args { case: Some(case), out: Some(folder.join("out")), blueprint: false })
}

#[test]
fn a_run_writes_the_first_the_last_and_every_chosen_step() -> Result<()> {
    let folder = tempfile::tempdir()?;
    run_in(folder.path(), &format!("{CASE}[output]\nfiles = ['velz']"))?;
    let out = folder.path().join("out");
    let expected = ["press.png", "velz.00000.pfb", "velz.00002.pfb", "velz.00004.pfb", "velz.00005.pfb"];
    assert_eq!(files_in(&out)?, expected.map(|end| format!("test.out.{end}")));
    let (grid, fluxes) = pfb::read(&out.join("test.out.velz.00005.pfb"))?;
    assert_eq!(grid, Grid { cells: [5, 4, 7], ..GRID });
    assert_eq!(fluxes[5 * 4 * 6..], [-0.1; 5 * 4]);
    Ok(())
}

#[test]
fn a_step_that_does_not_converge_says_so_and_keeps_the_files() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let error = run_in(folder.path(), &format!("{CASE}[solver]\nnewton_iterations = 1")).unwrap_err();
    assert!(format!("{error:#}").contains("step 1 of 5: did not converge"), "{error:#}");
    assert_eq!(files_in(&folder.path().join("out"))?.len(), 5);
    Ok(())
}

#[test]
fn a_grid_that_outgrows_the_memory_is_refused_by_its_size() -> Result<()> {
    let (exec, cells) = (Exec::from_env()?, [1000, 1000, 1000]);
    let error = check_fits(&exec, cells, exec.memory_bytes() / 900_000_000 + 1, 1).unwrap_err().to_string();
    assert!(error.starts_with("1000 x 1000 x 1000 cells need") && check_fits(&exec, cells, 1, 1000).is_ok(), "{error}");
    Ok(())
}

#[test]
fn rain_on_a_full_and_rigid_box_fails_instead_of_hanging() -> Result<()> {
    let mut case = parse(&edit(&edit(CASE, "water_table = 0.6", "water_table = 9"), "1e-3", "0"))?;
    case.boundaries = [[case::Boundary::Flux(0.0); 2]; 3];
    case.limits.linear_iterations = 50;
    assert!(solved(&case).is_err_and(|error| error.to_string().contains("did not converge")));
    Ok(())
}

#[test]
fn no_field_moves_between_outputs() -> Result<()> {
    let (exec, folder, case) = (Exec::from_env()?.unshared(), tempfile::tempdir()?, heterogeneous(CASE)?);
    let on_a_device = |count: u64| if exec.is_device() { count } else { 0 };
    let mut solver = Solver::new(&exec, &case)?;
    for output in 1..=3 {
        let before = solver.transfers();
        solver.step()?;
        solver.step()?;
        solver.gain()?;
        assert_eq!(solver.transfers(), before);

        output::write_fields(&Ranks, folder.path(), &case, &solver.model, output)?;
        output::draw_pressure(folder.path(), &case, &solver.model)?;
        let moved = solver.transfers() - before;
        assert_eq!((moved.uploads, moved.downloads), (0, on_a_device(5)));
    }
    // The five input files, and the barrier factors of each axis.
    assert_eq!(solver.transfers().uploads, on_a_device(5 + 3));
    Ok(())
}

#[test]
fn root_sets_hold_the_fields_of_the_pfb_files_on_grids_centred_on_them() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (case, out) = (folder.path().join("case.toml"), folder.path().join("out"));
    std::fs::write(&case, CASE)?;
    run(&Args { case: Some(case), out: Some(out.clone()), blueprint: true })?;
    for step in [0, 2, 4, 5] {
        let mesh = dualview::blueprint::load(out.join(format!("test.cycle_{step:06}.root")))?;
        let numbers = |path: &str| -> Result<Vec<f64>> {
            let leaves = mesh.get(&format!("domain_000000/{path}")).context("no such node")?.leaves();
            Ok(leaves.iter().map(|leaf| leaf.to_vec()).collect::<Result<Vec<_>, _>>()?.concat())
        };
        assert_eq!(numbers("state")?, [step as f64, step as f64 * 0.02, 0.0]);
        let fluxes = [("velx", [-0.25, 0.0, 0.0]), ("vely", [0.0, -0.2, 0.0]), ("velz", [0.0, 0.0, -0.125])];
        for (name, origin) in [("press", [0.0; 3]), ("satur", [0.0; 3])].into_iter().chain(fluxes) {
            let (grid, values) = pfb::read(&out.join(format!("test.out.{name}.{step:05}.pfb")))?;
            assert_eq!(numbers(&format!("fields/{name}"))?, values);
            let topology = mesh.text(&format!("domain_000000/fields/{name}/topology"))?;
            let points = grid.cells.map(|cells| cells as f64 + 1.0);
            assert_eq!(numbers(&format!("coordsets/{topology}"))?, [points, origin, GRID.spacing].concat());
        }
    }
    Ok(())
}

#[test]
fn a_root_set_moves_nothing_that_the_pfb_files_have_not() -> Result<()> {
    let (folder, case) = (tempfile::tempdir()?, parse(&edit(CASE, "steps = 5", "steps = 1"))?);
    let solver = solved(&case)?;
    output::write_fields(&Ranks, folder.path(), &case, &solver.model, 1)?;
    let before = solver.transfers();
    output::write_root_set(&Ranks, folder.path(), &case, &solver.model, 1)?;
    assert_eq!(solver.transfers(), before);
    Ok(())
}
