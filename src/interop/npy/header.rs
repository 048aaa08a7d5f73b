//! The header of a `.npy` file. `ndarray_npy` parses and prints it, and this module checks it against the view and the
//! file.

use super::element::Dtype;
use crate::error::{Error, Result};
use crate::range::Layout;
use ndarray_npy::npy::header as format;
use std::io::{self, Write};

/// NumPy's own limit on the text.
const LONGEST_TEXT: usize = 10_000;
/// The text, and the magic, version and length before it.
pub(super) const MOST_BYTES: usize = LONGEST_TEXT + 12;
/// The header of a plain array has two opening brackets. Each level of nesting doubles the parser's time.
const MOST_BRACKETS: usize = 6;

pub(super) struct Header {
    pub(super) shape: Vec<usize>,
    pub(super) layout: Layout,
    pub(super) is_big_endian: bool,
    /// Where the cells start.
    pub(super) bytes: usize,
}

macro_rules! refuse {
    ($($message:tt)*) => {
        return Err(Error::bad_data(format!($($message)*)))
    };
}

impl Header {
    /// Reads the start of a file of `file_bytes`, which must hold just one array of this type and rank.
    pub(super) fn parse(start: &[u8], wanted: Dtype, rank: usize, file_bytes: usize) -> Result<Self> {
        let whole = bounded(start)?;
        let format::Header { type_descriptor, layout, shape } = match format::Header::from_reader(&mut &*whole) {
            Ok(header) => header,
            Err(format::ReadHeaderError::Parse(cause)) => refuse!("its header is invalid: {cause}"),
            Err(cause) => refuse!("its header is invalid: {cause}"),
        };
        let is_big_endian = match type_descriptor.as_string().and_then(|text| Dtype::parse(text)) {
            Some((found, is_big_endian)) if found == wanted => is_big_endian,
            Some((found, _)) => refuse!("its cells are {found}, not {wanted}"),
            None => refuse!("its cells are {type_descriptor}, not {wanted}"),
        };
        if shape.len() != rank {
            refuse!("it has the shape {shape:?}, of rank {}, not {rank}", shape.len());
        }
        let span = shape.iter().try_fold(wanted.bytes, |bytes, &extent| bytes.checked_mul(extent.max(1)));
        let Some(span) = span.filter(|&bytes| isize::try_from(bytes).is_ok()) else {
            refuse!("its shape {shape:?} is too large to address");
        };
        let (needed, found) = (if shape.contains(&0) { 0 } else { span }, file_bytes.saturating_sub(whole.len()));
        if found != needed {
            let problem = if found < needed { "is truncated" } else { "holds more than one array, or is damaged" };
            refuse!(
                "it {problem}: the shape {shape:?} of {wanted} needs {needed} bytes, and {found} follow the header"
            );
        }
        let layout = if layout.is_fortran() { Layout::ColumnMajor } else { Layout::RowMajor };
        Ok(Self { shape, layout, is_big_endian, bytes: whole.len() })
    }
}

/// The header's bytes, once they are known to be safe to parse. The parser allocates whatever length a header claims,
/// and has no limit on its time.
fn bounded(start: &[u8]) -> Result<&[u8]> {
    let (text_bytes, rest) = match start.strip_prefix(b"\x93NUMPY") {
        Some(&[1, 0, a, b, ref rest @ ..]) => (u16::from_le_bytes([a, b]).into(), rest),
        Some(&[2 | 3, 0, a, b, c, d, ref rest @ ..]) => (u32::from_le_bytes([a, b, c, d]) as usize, rest),
        Some([1..=3, 0, ..] | [_] | []) => refuse!("it is truncated within its header"),
        Some([major, minor, ..]) => refuse!("it has version {major}.{minor} of the format, and 1.0 to 3.0 are known"),
        None if start.starts_with(b"PK") => refuse!("it is a zip archive, as .npz files are: unpack its .npy files"),
        None if start.is_empty() => refuse!("it is empty"),
        None => refuse!("it is not a .npy file, which starts with \\x93NUMPY"),
    };
    if text_bytes > LONGEST_TEXT {
        refuse!("its header claims {text_bytes} bytes, and the limit is {LONGEST_TEXT}");
    }
    let Some(text) = rest.get(..text_bytes) else { refuse!("it is truncated within its header") };
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > MOST_BRACKETS {
        refuse!("its header describes records, or is damaged: only arrays of plain numbers can be read");
    }
    if text.windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1] == b'L') {
        refuse!("its shape has Python 2's long integers, such as 1L: load it with NumPy and save it again");
    }
    Ok(&start[..start.len() - rest.len() + text_bytes])
}

pub(super) fn write(output: &mut impl Write, dtype: Dtype, shape: &[usize], layout: Layout) -> io::Result<()> {
    let header = format::Header {
        type_descriptor: format!("'{}'", dtype.description()).parse().map_err(io::Error::other)?,
        layout: if layout == Layout::ColumnMajor { format::Layout::Fortran } else { format::Layout::Standard },
        shape: shape.into(),
    };
    output.write_all(&header.to_bytes().map_err(io::Error::other)?)
}
