//! Writing a file so that nobody sees half of it.

use crate::field::Ranks;
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;

/// Replaces the file at `path` once `write` has succeeded, and leaves it alone otherwise.
pub fn replace(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<()> {
    replace_among(0, |number| Ok(vec![number]), path, write)
}

/// The same for a file that every rank writes a part of. They must share a file system.
pub fn replace_together(
    ranks: &Ranks,
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> Result<()>,
) -> Result<()> {
    replace_among(ranks.rank(), |number| ranks.collect(number), path, write)
}

fn replace_among(
    rank: usize,
    collect: impl Fn(u64) -> dualview::Result<Vec<u64>>,
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> Result<()>,
) -> Result<()> {
    let partial = path.with_added_extension(format!("{}.partial", collect(std::process::id().into())?[0]));
    // Each step ends on all ranks before the next starts, and fails on all if it does on one.
    let step = |outcome: Result<()>| {
        let failed = collect(outcome.is_err().into())?.iter().position(|&failed| failed != 0);
        outcome?;
        ensure!(failed.is_none(), "rank {} failed", failed.unwrap_or(0));
        Ok(())
    };
    let fill = || {
        let mut file = BufWriter::with_capacity(1 << 16, File::options().write(true).open(&partial)?);
        write(&mut file)?;
        Ok(file.into_inner()?.sync_all()?)
    };
    let on_first =
        |work: &dyn Fn() -> std::io::Result<()>| step(if rank == 0 { work().map_err(Into::into) } else { Ok(()) });
    on_first(&|| File::create(&partial).map(drop))
        .and_then(|()| step(fill()))
        .and_then(|()| on_first(&|| fs::rename(&partial, path)))
        .inspect_err(|_| drop(fs::remove_file(&partial)))
        .with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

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
