//! Reading ordinary files only, and replacing files only with whole ones.

use crate::error::{Error, ErrorKind, Result};
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// The error for a failed file operation, as in "cannot read PATH: CAUSE". It keeps `cause` as its source.
pub(crate) fn cannot(verb: &str, path: &Path, cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot {verb} {}: {cause}", path.display())).with_source(cause)
}

/// The length of an ordinary file in bytes. Anything else is refused without being opened, since opening a pipe can
/// block for ever.
pub(crate) fn length(path: &Path) -> Result<usize> {
    let measure = || match fs::metadata(path)? {
        found if found.is_file() => usize::try_from(found.len()).map_err(io::Error::other),
        _ => Err(io::Error::other("it is not an ordinary file")),
    };
    measure().map_err(|cause| cannot("read", path, cause))
}

/// The metadata of the file at `path`, if there is one. Anything but an ordinary file is refused.
pub(crate) fn file_to_replace(path: &Path) -> io::Result<Option<fs::Metadata>> {
    match fs::metadata(path).ok() {
        Some(older) if !older.is_file() => Err(io::Error::other("it is not an ordinary file")),
        older => Ok(older),
    }
}

pub(crate) type Output = BufWriter<File>;

/// Files that have been written in full under temporary names, beside their destinations. [`Staged::commit`] renames
/// them into place, and dropping removes them.
#[derive(Default)]
pub(crate) struct Staged(Vec<(TempPath, PathBuf)>);

impl Staged {
    pub(crate) fn write(&mut self, path: &Path, content: impl FnOnce(&mut Output) -> io::Result<()>) -> Result<()> {
        self.write_named(path, |output, _| content(output))
    }

    /// [`Self::write`] for a library that opens the file itself, by its temporary name.
    pub(crate) fn write_named(
        &mut self,
        path: &Path,
        content: impl FnOnce(&mut Output, &Path) -> io::Result<()>,
    ) -> Result<()> {
        // A symbolic link is kept, and its target is replaced.
        let path = &*if path.is_symlink() { fs::canonicalize(path).unwrap_or(path.into()) } else { path.into() };
        let stage = || {
            let older = file_to_replace(path)?;
            // Opening the file here gives it ordinary permissions, where `tempfile` would make it private.
            let folder = path.parent().unwrap_or(path);
            let partial = tempfile::Builder::new().suffix(".partial").make_in(folder, |name| File::create_new(name))?;
            let (file, partial) = partial.into_parts();
            if let Some(older) = older {
                file.set_permissions(older.permissions())?;
            }
            let mut output = BufWriter::with_capacity(1 << 16, file);
            content(&mut output, &partial)?;
            // A network file system may report a full disk only now, and a crash must not leave the name without the bytes.
            output.into_inner()?.sync_all()?;
            Ok(partial)
        };
        self.0.push((stage().map_err(|cause| cannot("write", path, cause))?, path.into()));
        Ok(())
    }

    /// Renames the files into place, in the order in which they were written. If a rename fails, the older files are
    /// put back.
    ///
    /// In a set of files, the last is the root that a reader opens first. The older root is moved aside before any
    /// other file changes, so not even a crash lets a reader see a set that is part old and part new.
    pub(crate) fn commit(self) -> Result<()> {
        let (mut older, mut placed) = (Vec::new(), Vec::new());
        let replace_all = || {
            for (_, path) in self.0.iter().rev().filter(|(_, path)| self.0.len() > 1 && path.exists()) {
                older.push((set_aside(path).map_err(|cause| cannot("replace", path, cause))?, path.clone()));
            }
            self.0.into_iter().try_for_each(|(partial, path)| {
                partial.persist(&path).map_err(|failure| cannot("write", &path, failure.error))?;
                placed.push(path);
                Ok(())
            })
        };
        replace_all().inspect_err(|_| {
            placed.iter().for_each(|path| _ = fs::remove_file(path));
            for (mut aside, path) in older.into_iter().rev() {
                // If this rename fails too, the older file stays under its backup name.
                aside.disable_cleanup(true);
                _ = aside.persist(path);
            }
        })
    }
}

/// Calls `write` once a folder exists. A folder that is new is removed again if that fails.
#[cfg(feature = "blueprint")]
pub(crate) fn in_folder(folder: &Path, write: impl FnOnce() -> Result<()>) -> Result<()> {
    let is_new = !folder.is_dir();
    if is_new {
        fs::create_dir(folder).map_err(|cause| cannot("create", folder, cause))?;
    }
    write().inspect_err(|_| _ = is_new.then(|| fs::remove_dir(folder)))
}

/// Renames a file to `NAME.XXXXXX.old`, which is removed when the result is dropped.
fn set_aside(path: &Path) -> io::Result<TempPath> {
    // The name is truncated, so that even the longest file name leaves room for the suffix.
    let name = String::from_iter(path.file_name().unwrap_or_default().to_string_lossy().chars().take(60)) + ".";
    let aside = tempfile::Builder::new()
        .prefix(&name)
        .suffix(".old")
        .tempfile_in(path.parent().unwrap_or(path))?
        .into_temp_path();
    fs::rename(path, &aside).map(|()| aside)
}

/// Replaces one file atomically: the older file stays until the new one is complete.
pub(crate) fn replace(path: &Path, content: impl FnOnce(&mut Output) -> io::Result<()>) -> Result<()> {
    let mut staged = Staged::default();
    staged.write(path, content)?;
    staged.commit()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    #[test]
    fn a_set_is_replaced_whole_or_not_at_all() -> Result<()> {
        for lost in [Some(0), Some(1), Some(2), None] {
            let (folder, mut staged) = (tempfile::tempdir().unwrap(), Staged::default());
            let paths = ["first", "added", "root"].map(|name| folder.path().join(name));
            [&paths[0], &paths[2]].into_iter().for_each(|path| fs::write(path, "old").unwrap());
            paths.iter().try_for_each(|path| staged.write(path, |output| output.write_all(b"new")))?;
            lost.into_iter().for_each(|file: usize| fs::remove_file(&staged.0[file].0).unwrap());
            assert_eq!(staged.commit().is_err(), lost.is_some());
            let expected = if lost.is_some() { ["old", "", "old"] } else { ["new"; 3] };
            assert_eq!(paths.map(|path| fs::read_to_string(path).unwrap_or_default()), expected);
            assert_eq!(fs::read_dir(&folder).unwrap().count(), if lost.is_some() { 2 } else { 3 });
        }
        Ok(())
    }
}
