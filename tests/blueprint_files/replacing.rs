//! A file is replaced only by a whole one.

use super::*;

#[test]
fn the_schema_stays_when_its_data_cannot_be_written() {
    let folder = scratch();
    fs::write(folder.path().join("a.conduit_bin_json"), "old").unwrap();
    fs::create_dir(folder.path().join("a.conduit_bin")).unwrap();
    assert_refused(save(&1.into(), folder.path().join("a.conduit_bin")), ErrorKind::Io, &["a.conduit_bin"]);
    assert_eq!(fs::read(folder.path().join("a.conduit_bin_json")).unwrap(), b"old");
    assert_eq!(listing(folder.path()), ["a.conduit_bin", "a.conduit_bin_json"]);
}

#[test]
fn a_root_set_whose_last_domain_fails_changes_nothing() -> Result<()> {
    let folder = scratch();
    let path = folder.path().join("run.root");
    let mut bad = samples::domains(3);
    bad.set("domain_000000/notes", "newer")?;
    bad.set("domain_000002/notes", "nan")?;
    assert_refused(save(&bad, &path), ErrorKind::InvalidData, &["domain_000002.json: mesh/notes"]);
    assert!(listing(folder.path()).is_empty());

    save(&samples::domains(2), &path)?;
    let before = listing(folder.path());
    assert!(save(&bad, &path).is_err());
    assert_eq!(listing(folder.path()), before);
    assert_same(&load(&path)?, &widened(&samples::domains(2)));
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_new_file_has_ordinary_permissions_and_a_replaced_one_keeps_its_own() -> Result<()> {
    use std::os::unix::fs::PermissionsExt;

    let folder = scratch();
    let [ordinary, path] = ["ordinary", "a.json"].map(|name| folder.path().join(name));
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&ordinary, "").unwrap();
    save(&1.into(), &path)?;
    assert_eq!(mode(&path), mode(&ordinary));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    save(&2.into(), &path)?;
    assert_eq!(mode(&path), 0o640);
    assert_same(&load(&path)?, &2_i64.into());
    Ok(())
}

#[test]
#[cfg(unix)]
fn saving_through_a_link_replaces_the_file_that_it_leads_to() -> Result<()> {
    let folder = scratch();
    let [file, link] = ["file.json", "link.json"].map(|name| folder.path().join(name));
    save(&1.into(), &file)?;
    std::os::unix::fs::symlink("file.json", &link).unwrap();
    save(&2.into(), &link)?;
    assert!(link.is_symlink());
    assert_same(&load(&file)?, &2_i64.into());
    Ok(())
}
