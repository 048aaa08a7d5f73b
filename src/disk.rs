//! Reading ordinary files only, and replacing files only with whole ones.

use crate::error::{Error, ErrorKind, Result};
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

pub(crate) fn cannot(verb: &str, path: &Path, cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot {verb} {}: {cause}", path.display()))
}

/// The bytes in an ordinary file. Others are refused before they are opened, since opening a pipe can block for ever.
#[cfg(any(feature = "blueprint", feature = "npy"))]
pub(crate) fn length(path: &Path) -> Result<usize> {
    let measure = || match fs::metadata(path)? {
        found if found.is_file() => usize::try_from(found.len()).map_err(io::Error::other),
        _ => Err(io::Error::other("it is not an ordinary file")),
    };
    measure().map_err(|cause| cannot("read", path, cause))
}

/// What is at `path` now. Anything but an ordinary file is refused.
pub(crate) fn file_to_replace(path: &Path) -> io::Result<Option<fs::Metadata>> {
    match fs::metadata(path).ok() {
        Some(older) if !older.is_file() => Err(io::Error::other("it is not an ordinary file")),
        older => Ok(older),
    }
}

pub(crate) type Output = BufWriter<File>;

/// Whole files under temporary names, beside their destinations. Dropping it removes them.
#[derive(Default)]
pub(crate) struct Staged(Vec<(TempPath, PathBuf)>);

impl Staged {
    pub(crate) fn write(&mut self, path: &Path, content: impl FnOnce(&mut Output) -> io::Result<()>) -> Result<()> {
        // A link stays, and the file that it leads to is replaced.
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
            content(&mut output)?;
            // A network file system may report a full disk only now, and a crash must not leave the name without the bytes.
            output.into_inner()?.sync_all()?;
            Ok(partial)
        };
        self.0.push((stage().map_err(|cause| cannot("write", path, cause))?, path.into()));
        Ok(())
    }

    /// Renames the files, in the order in which they were written.
    pub(crate) fn commit(self) -> Result<()> {
        let rename = |(partial, path): (TempPath, PathBuf)| {
            partial.persist(&path).map_err(|failure| cannot("write", &path, failure.error))
        };
        self.0.into_iter().try_for_each(rename)
    }
}

/// Replaces one file, once it is whole.
pub(crate) fn replace(path: &Path, content: impl FnOnce(&mut Output) -> io::Result<()>) -> Result<()> {
    let mut staged = Staged::default();
    staged.write(path, content)?;
    staged.commit()
}
