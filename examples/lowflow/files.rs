//! Writing a file so that nobody sees half of it.

use anyhow::{Context, Result};
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

/// Replaces the file at `path` once `write` has succeeded, and leaves it alone otherwise.
pub fn replace(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<()> {
    let partial = path.with_added_extension(format!("{}.partial", std::process::id()));
    let attempt = || -> Result<()> {
        let mut file = BufWriter::with_capacity(1 << 16, File::create(&partial)?);
        write(&mut file)?;
        file.flush()?;
        drop(file);
        Ok(fs::rename(&partial, path)?)
    };
    attempt()
        .inspect_err(|_| drop(fs::remove_file(&partial)))
        .with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_keeps_the_old_file_and_leaves_no_other() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("result");
        replace(&path, |file| Ok(file.write_all(b"old")?))?;
        let failed = replace(&path, |file| {
            file.write_all(b"new")?;
            anyhow::bail!("disk full")
        });
        assert!(failed.is_err());
        assert_eq!(fs::read(&path)?, b"old");
        assert_eq!(fs::read_dir(folder.path())?.count(), 1);
        Ok(())
    }
}
