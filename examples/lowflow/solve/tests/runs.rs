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
    run(&Exec::from_env()?, &Args { case: Some(case), out: Some(folder.join("out")) })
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

        output::write_fields(folder.path(), &case, &solver.model, output)?;
        output::draw_pressure(folder.path(), &case, &solver.model)?;
        let moved = solver.transfers() - before;
        assert_eq!((moved.uploads, moved.downloads), (0, on_a_device(5)));
    }
    // The five input files, and the barrier factors of each axis.
    assert_eq!(solver.transfers().uploads, on_a_device(5 + 3));
    Ok(())
}
