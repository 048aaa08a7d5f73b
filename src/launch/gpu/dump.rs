//! Writing each kernel's C++ to a folder, for a reader.

use crate::error::{Error, Result};
use dualview_compiler::codegen::Text;
use std::path::Path;
use std::{fs, io};

/// Names a folder that receives the C++ of each loop that runs on a device, the emulated one included.
const DUMP_VARIABLE: &str = "DUALVIEW_DUMP";

pub(super) fn dump_if_asked(text: &Text, loop_name: &str) -> Result<()> {
    let Some(folder) = std::env::var_os(DUMP_VARIABLE).filter(|folder| !folder.is_empty()) else { return Ok(()) };
    dump(text, Path::new(&folder), loop_name)
        .map_err(|error| Error::invalid(format!("{DUMP_VARIABLE}: {error}")).with_source(error))
}

/// Writes the loop's own code to a file named after it, and the headers to `include/` beside that.
fn dump(text: &Text, folder: &Path, loop_name: &str) -> io::Result<()> {
    let include = folder.join("include");
    fs::create_dir_all(&include)?;
    let mut head = text.settings.clone();
    for header in &text.headers {
        fs::write(include.join(header.name), header.text)?;
        head += &format!("#include \"include/{}\"\n", header.name);
    }
    // A path says most at its end.
    let ending = loop_name.chars().skip(loop_name.chars().count().saturating_sub(80));
    let stem = String::from_iter(ending.map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }));
    let hash = xxhash_rust::xxh3::xxh3_64(text.whole().as_bytes()) as u32;
    fs::write(folder.join(format!("{stem}-{hash:08x}.cpp")), head + "\n" + &text.code)
}
