//! Reading a file into memory.

use super::memory;
use crate::disk::{cannot, length};
use crate::error::{Error, Result};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Reads the first `length` bytes of a file. A shorter file is an error.
#[inline]
pub(super) fn read_front(path: &Path, length: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    memory::reserve(&mut bytes, length).map_err(|error| error.about(path.display()))?;
    match File::open(path).and_then(|file| file.take(length as u64).read_to_end(&mut bytes)) {
        Ok(read) if read == length => Ok(bytes),
        Ok(_) => Err(cannot("read", path, io::ErrorKind::UnexpectedEof.into())),
        Err(cause) => Err(cannot("read", path, cause)),
    }
}

/// Reads a UTF-8 file, and passes its text to `parser` without any byte-order mark.
pub(super) fn parse<T>(path: &Path, parser: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let bytes = read_front(path, length(path)?)?;
    let text = str::from_utf8(&bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
        Error::bad_data(format!("line {line} is not UTF-8 text"))
    });
    text.and_then(|text| parser(text.trim_start_matches('\u{feff}'))).map_err(|error| error.about(path.display()))
}
