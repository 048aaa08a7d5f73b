//! Reading ordinary files only, and replacing files only with whole ones.

use crate::error::{Error, ErrorKind, Result};
use crate::view::host_is_full;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

pub(super) fn cannot(verb: &str, path: &Path, cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot {verb} {}: {cause}", path.display()))
}

/// The bytes in an ordinary file. Others are refused before they are opened, since opening a pipe can block for ever.
pub(super) fn length(path: &Path) -> Result<usize> {
    let measure = || match fs::metadata(path)? {
        found if found.is_file() => usize::try_from(found.len()).map_err(io::Error::other),
        _ => Err(io::Error::other("it is not an ordinary file")),
    };
    measure().map_err(|cause| cannot("read", path, cause))
}

/// The first bytes of a file, of which [`length`] has found at least so many.
pub(super) fn read_front(path: &Path, length: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length).map_err(|_| host_is_full(length).about(path.display()))?;
    match File::open(path).and_then(|file| file.take(length as u64).read_to_end(&mut bytes)) {
        Ok(read) if read == length => Ok(bytes),
        Ok(_) => Err(cannot("read", path, io::ErrorKind::UnexpectedEof.into())),
        Err(cause) => Err(cannot("read", path, cause)),
    }
}

/// Parses a UTF-8 file, less any byte-order mark.
pub(super) fn parse<T>(path: &Path, parser: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let bytes = read_front(path, length(path)?)?;
    let text = str::from_utf8(&bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
        Error::bad_data(format!("line {line} is not UTF-8 text"))
    });
    text.and_then(|text| parser(text.trim_start_matches('\u{feff}'))).map_err(|error| error.about(path.display()))
}

pub(super) type Output = BufWriter<File>;

/// Whole files under temporary names, beside their destinations. Dropping it removes them.
#[derive(Default)]
pub(super) struct Staged(Vec<(TempPath, PathBuf)>);

impl Staged {
    pub(super) fn write(&mut self, path: &Path, content: impl FnOnce(&mut Output) -> io::Result<()>) -> Result<()> {
        // A link stays, and the file that it leads to is replaced.
        let path = &*if path.is_symlink() { fs::canonicalize(path).unwrap_or(path.into()) } else { path.into() };
        let stage = || {
            let older = fs::metadata(path).ok();
            if older.as_ref().is_some_and(|older| !older.is_file()) {
                return Err(io::Error::other("it is not an ordinary file"));
            }
            // Opening the file here gives it ordinary permissions, where `tempfile` would make it private.
            let folder = path.parent().unwrap_or(path);
            let partial = tempfile::Builder::new().suffix(".partial").make_in(folder, |name| File::create_new(name))?;
            let (file, partial) = partial.into_parts();
            if let Some(older) = older {
                file.set_permissions(older.permissions())?;
            }
            let mut output = BufWriter::with_capacity(1 << 16, file);
            content(&mut output)?;
            output.flush()?;
            Ok(partial)
        };
        self.0.push((stage().map_err(|cause| cannot("write", path, cause))?, path.into()));
        Ok(())
    }

    /// Renames the files, in the order in which they were written.
    pub(super) fn commit(self) -> Result<()> {
        let rename = |(partial, path): (TempPath, PathBuf)| {
            partial.persist(&path).map_err(|failure| cannot("write", &path, failure.error))
        };
        self.0.into_iter().try_for_each(rename)
    }
}
