//! Conduit's six file formats for one tree.

use super::binary::{self, CheckedSchema};
use super::document::Document;
use super::input;
use super::json::{self, Untyped};
use super::memory;
use super::schema::{self, LeafSchema, Schema};
use super::tree_file::TreeFile;
use super::{hdf5, writable, yaml};
use crate::blueprint::Node;
use crate::disk::{self, Output, Staged};
use crate::error::{Error, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use base64::write::EncoderWriter;
use std::cell::Cell;
use std::fmt;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// A file format for a tree. It parses from, and displays as, Conduit's name for it, which is also its extension.
///
/// Every protocol keeps each number's value exactly.
///
/// ```
/// use dualview::blueprint::Protocol;
///
/// assert_eq!("conduit_bin".parse::<Protocol>()?, Protocol::ConduitBin);
/// assert_eq!(format!("mesh.{}", Protocol::Yaml), "mesh.yaml");
/// # Ok::<(), dualview::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Protocol {
    /// `json`: the tree without types. Numbers load as 64-bit types.
    #[default]
    Json,
    /// `yaml`, or the extension `yml`: the tree without types. Numbers load as 64-bit types.
    Yaml,
    /// `conduit_json`: each leaf's type, and its values as text.
    ConduitJson,
    /// `conduit_base64_json`: a schema, and the data in base64.
    ConduitBase64Json,
    /// `conduit_bin`: the raw data, with the schema in a second file whose name adds `_json`.
    ConduitBin,
    /// `hdf5`, or the extension `h5`: Conduit's default. It needs the feature `hdf5`.
    Hdf5,
}

impl fmt::Display for Protocol {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Json => "json",
            Self::Yaml => "yaml",
            Self::ConduitJson => "conduit_json",
            Self::ConduitBase64Json => "conduit_base64_json",
            Self::ConduitBin => "conduit_bin",
            Self::Hdf5 => "hdf5",
        })
    }
}

impl FromStr for Protocol {
    type Err = Error;

    #[inline]
    fn from_str(name: &str) -> Result<Self> {
        let known = "json, yaml, conduit_json, conduit_base64_json, conduit_bin, hdf5";
        Self::named(name).ok_or_else(|| Error::invalid(format!("{name:?} is not one of {known}")))
    }
}

impl Protocol {
    #[inline]
    pub(super) fn named(name: &str) -> Option<Self> {
        let all = [Self::Json, Self::Yaml, Self::ConduitJson, Self::ConduitBase64Json, Self::ConduitBin, Self::Hdf5];
        match &*name.to_ascii_lowercase() {
            "yml" => Some(Self::Yaml),
            "h5" => Some(Self::Hdf5),
            name => all.into_iter().find(|protocol| protocol.to_string() == name),
        }
    }

    #[inline]
    pub(super) fn of(path: &Path) -> Result<Self> {
        let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or("");
        let unknown = || match &*extension.to_ascii_lowercase() {
            "silo" | "conduit_silo" => super::refuse_silo(),
            _ => Error::invalid(
                "the extension must be json, yaml, yml, conduit_json, conduit_base64_json, conduit_bin, hdf5, h5 or root",
            ),
        };
        Self::named(extension).ok_or_else(|| unknown().about(path.display()))
    }

    #[inline]
    pub(super) fn open(self, path: &Path) -> Result<TreeFile> {
        let tree = match self {
            Self::Hdf5 => return TreeFile::hdf5(path),
            Self::Json => input::parse(path, json::parse)?.into_tree(),
            Self::Yaml => input::parse(path, yaml::parse)?.into_tree(),
            Self::ConduitJson => schema::build(input::parse(path, json::parse)?, &mut LeafSchema::inline_value),
            Self::ConduitBase64Json => read_base64(input::parse(path, json::parse)?),
            Self::ConduitBin => {
                let length = disk::length(path)?;
                let schema = input::parse(&schema_path(path), |text| CheckedSchema::new(json::parse(text)?, length))?;
                let data = input::read_front(path, schema.end)?;
                schema.read(&data)
            }
        };
        tree.map(TreeFile::Parsed).map_err(|error| error.about(path.display()))
    }

    #[inline]
    pub(super) fn write(self, node: &Node<'_>, path: &Path, staged: &mut Staged) -> Result<()> {
        writable::prepare(node, self).map_err(|error| error.about(path.display()))?;
        let schema = Schema { node, has_values: self == Self::ConduitJson, next_offset: &Cell::new(0) };
        if self == Self::ConduitBin {
            staged.write(&schema_path(path), |output| json::write(output, &schema))?;
        }
        staged.write_named(path, |output, partial| match self {
            Self::Hdf5 => hdf5::write(node, partial),
            Self::Json => json::write(output, &Untyped(node)),
            Self::Yaml => yaml::write(output, node),
            Self::ConduitJson => json::write(output, &schema),
            Self::ConduitBase64Json => write_base64(output, schema),
            Self::ConduitBin => binary::write(output, node),
        })
    }
}

#[inline]
fn schema_path(data: &Path) -> PathBuf {
    let mut path = data.as_os_str().to_owned();
    path.push("_json");
    path.into()
}

#[inline]
fn read_base64(mut file: Document) -> Result<Node<'static>> {
    let take = |parent: &mut Document, key| match parent {
        Document::Map(map) => map.swap_remove(key),
        _ => None,
    };
    let encoded = take(&mut file, "data").and_then(|mut data| take(&mut data, "base64"));
    let (Some(schema), Some(Document::Text(encoded))) = (take(&mut file, "schema"), encoded) else {
        return Err(Error::bad_data("expected a schema, and text at data/base64"));
    };
    let mut data = Vec::new();
    memory::reserve(&mut data, base64::decoded_len_estimate(encoded.len()))?;
    BASE64_STANDARD.decode_vec(encoded, &mut data).map_err(|error| Error::bad_data(format!("data/base64: {error}")))?;
    CheckedSchema::new(schema, data.len())?.read(&data)
}

#[inline]
fn write_base64(output: &mut Output, schema: Schema<'_>) -> io::Result<()> {
    output.write_all(br#"{"schema": "#)?;
    json::write(output, &schema)?;
    output.write_all(br#", "data": {"base64": ""#)?;
    let mut encoder = BufWriter::new(EncoderWriter::new(output, &BASE64_STANDARD));
    binary::write(&mut encoder, schema.node)?;
    encoder.into_inner()?.finish()?.write_all(b"\"}}\n")
}
