//! What the case reader takes and refuses.

use super::*;

#[track_caller]
fn assert_refused(text: &str, path: &Path, words: &[&str]) {
    let Err(error) = case_file::parse(text, path) else { panic!("accepted, despite {words:?}") };
    let message = format!("{error:#}");
    assert!(message.contains("case.toml") && !message.contains('\n'), "{message}");
    assert!(words.iter().all(|word| message.contains(word)), "no {words:?} in: {message}");
}

#[test]
fn the_shipped_cases_are_valid() -> Result<()> {
    assert_eq!(parse(BUILT_IN)?.name, "infiltration");
    assert_eq!(parse(include_str!("../../cases/large.toml"))?.grid.cells, [256; 3]);
    Ok(())
}

#[test]
fn integers_for_floats_crlf_and_a_byte_order_mark_are_fine() -> Result<()> {
    let text = edit(&edit(CASE, "alpha = 2.0", "alpha = 3"), "permeability = 0.5", "permeability = 4");
    let case = parse(&format!("\u{feff}{}", text.replace("0.0, ", "0, ").replace('\n', "\r\n")))?;
    assert_eq!((case.grid, case.soil.alpha), (GRID, 3.0));
    assert!(matches!(case.permeability, case::Values::Uniform(4.0)));
    Ok(())
}

#[test]
fn a_bad_value_is_refused_with_its_file_and_key() {
    for (from, to, key) in [
        ("porosity", "porousity", "line 8: medium.porousity: unknown key"),
        ("[time]", "[clock]", "clock"),
        ("steps = 5", "", "missing key `steps`"),
        ("steps = 5", "steps = 5\nsteps = 6", "steps = 6"),
        ("steps = 5", "steps = 2.5", "time.steps"),
        ("steps = 5", "steps = 0", "time.steps"),
        ("step = 0.02", "step = 0,02", "step = 0,02"),
        ("step = 0.02", "step = -1", "time.step"),
        ("step = 0.02", "step = 'short'", "time.step"),
        ("output_every = 2", "output_every = 0", "time.output_every"),
        ("[5, 4, 6]", "[5, 0, 6]", "grid.cells"),
        ("[5, 4, 6]", "[5, -4, 6]", "grid.cells[1]"),
        ("[5, 4, 6]", "[5, 4]", "grid.cells"),
        ("[5, 4, 6]", "[5, 4, 6, 7]", "grid.cells"),
        ("[5, 4, 6]", "[4294967296, 4294967296, 6]", "grid.cells"),
        ("[0.5, 0.4, 0.25]", "[0.5, 0, 0.25]", "grid.spacing"),
        ("[0.5, 0.4, 0.25]", "[1e200, 1e200, 1]", "grid.spacing"),
        ("[0.0, 0.0, 0.0]", "[0, inf, 0]", "grid.origin"),
        ("permeability = 0.5", "permeability = -0.5", "medium.permeability"),
        ("permeability = 0.5", "permeability = true", "medium.permeability"),
        ("porosity = 0.4", "porosity = 40", "medium.porosity"),
        ("source = 0.01", "source = nan", "medium.source"),
        ("van_genuchten", "loam", "soil.model"),
        ("van_genuchten", "gardner", "soil.n"),
        ("n = 2.5", "n = 1", "soil.n"),
        ("n = 2.5", "", "soil.n"),
        ("residual_saturation = 0.1", "residual_saturation = 0.99", "soil.residual_saturation"),
        ("water_table = 0.6", "water_table = 0.6\npressure = 1", "initial"),
        ("{ flux = 0.02 }", "{ flux = 0.02, pressure = 1 }", "boundary.y_low"),
        ("{ flux = 0.02 }", "{ flux = inf }", "boundary.y_low.flux"),
        ("{ flux = 0.02 }", "0.02", "boundary.y_low"),
        ("face = 5", "face = 6", "barrier[1].face"),
        ("axis = \"z\"", "axis = \"w\"", "barrier[0].axis"),
        ("factor = 0.1", "factor = -1", "barrier[0].factor"),
        ("\"test\"", "'../test'", "name:"),
        ("\"test\"", "'/test'", "name:"),
        ("\"test\"", "'a\\b'", "name:"),
        ("\"test\"", "''", "name:"),
    ] {
        assert_refused(&edit(CASE, from, to), Path::new("case.toml"), &[key]);
    }
}

#[test]
fn a_bad_pfb_is_refused_with_both_files_and_the_key() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    pfb::write(&path("turned.pfb"), &Grid { cells: [4, 5, 6], ..GRID }, |_| 1.0)?;
    pfb::write(&path("negative.pfb"), &GRID, |cell| if cell == [1, 2, 3] { -1.0 } else { 1.0 })?;
    std::fs::write(path("short.pfb"), &std::fs::read(path("negative.pfb"))?[..500])?;
    for (file, cause) in [
        ("absent.pfb", "cannot read"),
        ("short.pfb", "truncated"),
        ("turned.pfb", "[4, 5, 6]"),
        ("negative.pfb", "[1, 2, 3]"),
    ] {
        let text = edit(CASE, "permeability = 0.5", &format!("permeability = '{file}'"));
        assert_refused(&text, &path("case.toml"), &["medium.permeability", file, cause]);
    }
    Ok(())
}
