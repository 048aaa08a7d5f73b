//! Conduit's trees in HDF5: an object is a group, a list is a marked group of numbered children, and the rest are datasets.

use super::document::{check_node_count, descend};
use super::node_path::NodePath;
use crate::blueprint::tree::with_type;
use crate::blueprint::{DType, Node};
use crate::disk;
use crate::error::{Error, Result};
use crate::pool::{host_memory_bytes, unwind};
use crate::view::host_is_full;
use rust_hdf5::{DatatypeMessage, H5Dataset, H5File, H5Group, Hdf5Error, LibverBound, LinkClass, StorageLayout};
use std::path::Path;

const LIST_MARK: &str = "__conduit_list";
/// Deflate shrinks data by at most 1,032 times, so a small file cannot ask for unbounded memory.
const MAX_GROWTH: usize = 1100;
/// As in Conduit, small arrays lie in their headers, and large ones are compressed in chunks.
const COMPACT_BYTES: usize = 1024;
const CHUNK_BYTES: usize = 1_000_000;
const DEFLATE_LEVEL: u32 = 5;

/// An open file, from which subtrees are read one by one. The limits hold for all of them together.
pub(super) struct Reader {
    file: H5File,
    length: usize,
    nodes: usize,
    bytes: usize,
}

#[inline]
fn damaged(error: Hdf5Error) -> Error {
    Error::bad_data(format!("bad HDF5: {error}"))
}

/// A damaged file must not end the program, even where the HDF5 crate does not expect it.
fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    unwind::catch(read).unwrap_or_else(|cause| Err(Error::bad_data(format!("bad HDF5: {cause}"))))
}

impl Reader {
    #[inline]
    pub(super) fn open(path: &Path) -> Result<Self> {
        let length = disk::length(path)?;
        // Parallel file systems often have no locks.
        let open = || match H5File::options().no_locking().open(path).map_err(damaged)? {
            file if file.root_group().group(".silo").is_ok() => Err(super::refuse_silo()),
            file => Ok(Self { file, length, nodes: 0, bytes: 0 }),
        };
        guarded(open).map_err(|error| error.about(path.display()))
    }

    /// The names of the groups at the top.
    #[inline]
    pub(super) fn top_groups(&self) -> Result<Vec<String>> {
        guarded(|| self.file.root_group().group_names().map_err(damaged))
    }

    /// Reads the subtree at a path, if there is one.
    #[inline]
    pub(super) fn read(&mut self, path: &str) -> Result<Option<Node<'static>>> {
        guarded(|| {
            let (mut group, steps) =
                (self.file.root_group(), Vec::from_iter(path.split('/').filter(|step| !step.is_empty())));
            let Some((last, above)) = steps.split_last() else {
                return self.group(&group, NodePath::Root, 0).map(Some);
            };
            for step in above {
                let Some(below) = has_link(&group, step)?.then(|| group.group(step).ok()).flatten() else {
                    return Ok(None);
                };
                group = below;
            }
            has_link(&group, last)?.then(|| self.child(&group, last, NodePath::Root.child(&path), 0)).transpose()
        })
    }

    #[inline]
    fn child(&mut self, parent: &H5Group, name: &str, path: NodePath<'_>, depth: usize) -> Result<Node<'static>> {
        // Groups that are linked twice could otherwise expand exponentially.
        self.nodes += 1;
        check_node_count(self.nodes)?;
        if self.nodes > self.length {
            return Err(path.refuse("the file's links lead to more nodes than it has bytes"));
        }
        match parent.group(name) {
            Ok(group) => self.group(&group, path, descend(depth).map_err(|reason| path.refuse(reason))?),
            Err(_) => {
                let dataset = self.file.dataset(&format!("{}/{name}", parent.name().trim_end_matches('/')));
                dataset.map_err(damaged).and_then(|dataset| self.dataset(&dataset)).map_err(|error| error.about(path))
            }
        }
    }

    #[inline]
    fn group(&mut self, group: &H5Group, path: NodePath<'_>, depth: usize) -> Result<Node<'static>> {
        let in_group = |error| damaged(error).about(path);
        let mut children = Vec::new();
        for name in group.link_names().map_err(in_group)? {
            has_link(group, &name).map_err(|error| error.about(path))?;
            let child = self.child(group, &name, path.child(&name), depth)?;
            children.push((name, child));
        }
        if !group.attr_names().map_err(in_group)?.iter().any(|name| name == LIST_MARK) {
            return Ok(Node::from_iter(children));
        }
        // Without the order of creation, names come as 0, 1, 10, 2.
        children.sort_by_cached_key(|(name, _)| name.parse::<usize>().ok());
        Ok(Node::List(children.into_iter().map(|(_, child)| child).collect()))
    }

    #[inline]
    fn dataset(&mut self, dataset: &H5Dataset) -> Result<Node<'static>> {
        if dataset.is_null() {
            return Ok(Node::Empty);
        }
        if dataset.storage_layout().map_err(damaged)? == StorageLayout::Virtual
            || !dataset.external_files().map_err(damaged)?.is_empty()
        {
            return Err(Error::bad_data("its data lies in other files, which are not followed"));
        }
        let bytes_of = |dims: Vec<u64>| {
            dims.into_iter().fold(dataset.element_size(), |bytes, along| bytes.saturating_mul(along as usize))
        };
        let bytes = bytes_of(dataset.shape().map_err(damaged)?);
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes.max(dataset.chunk_dims().map_or(0, bytes_of)) > self.length.saturating_mul(MAX_GROWTH) {
            return Err(Error::bad_data(format!(
                "the datasets pass the limit of {MAX_GROWTH} times the file's {} bytes",
                self.length
            )));
        }
        if self.bytes > host_memory_bytes() {
            return Err(host_is_full(self.bytes));
        }
        let dtype = match dataset.datatype().map_err(damaged)? {
            DatatypeMessage::FixedPoint { size, signed, .. } if let Some(dtype) = integer_type(size, signed) => dtype,
            DatatypeMessage::FloatingPoint { size: 4, .. } => DType::Float32,
            DatatypeMessage::FloatingPoint { size: 8, .. } => DType::Float64,
            // Conduit stores each letter as a string of its own.
            DatatypeMessage::FixedString { size, .. } if size == 1 || size as usize == bytes => {
                let mut letters = dataset.read_raw_bytes().map_err(damaged)?;
                letters.truncate(letters.iter().position(|&letter| letter == 0).unwrap_or(bytes));
                return String::from_utf8(letters)
                    .map(Node::Text)
                    .map_err(|_| Error::bad_data("the text is not UTF-8"));
            }
            _ if dataset.total_elements().is_ok_and(|len| len == 1)
                && let Ok(texts) = dataset.read_strings() =>
            {
                return Ok(texts.concat().into());
            }
            _ => return Err(Error::bad_data("it holds neither one text nor numbers of a type that Conduit has")),
        };
        with_type!(dtype, |T| dataset.read_numeric_as::<T>().map(Node::from)).map_err(damaged)
    }
}

#[inline]
fn integer_type(bytes: u32, is_signed: bool) -> Option<DType> {
    use DType::*;
    let types = if is_signed { [Int8, Int16, Int32, Int64] } else { [Uint8, Uint16, Uint32, Uint64] };
    types.into_iter().find(|dtype| dtype.size() == bytes as usize)
}

/// Refuses a link that could lead to another file.
#[inline]
fn has_link(group: &H5Group, name: &str) -> Result<bool> {
    match group.link_class(name) {
        Ok(LinkClass::Hard) => Ok(true),
        Ok(_) => Err(Error::bad_data(format!("{name:?} is a soft or external link, which is not followed"))),
        Err(Hdf5Error::NotFound(_)) => Ok(false),
        Err(error) => Err(damaged(error)),
    }
}

/// The tree has been [prepared](super::writable::prepare).
#[inline]
pub(super) fn write(node: &Node<'_>, path: &Path) -> std::io::Result<()> {
    let write = || {
        let file = H5File::options().no_locking().track_order(true).libver(LibverBound::V18).create(path)?;
        write_group(&file.root_group(), node)?;
        file.close_no_sync()
    };
    write().map_err(std::io::Error::other)
}

#[inline]
fn write_group(group: &H5Group, node: &Node<'_>) -> rust_hdf5::Result<()> {
    if let Node::List(_) = node {
        group.set_attr_numeric(LIST_MARK, &1_i32)?;
    }
    node.children().try_for_each(|(name, child)| match child {
        Node::Object(_) | Node::List(_) => write_group(&group.create_group(&name)?, child),
        Node::Empty => {
            let opaque = DatatypeMessage::Opaque { size: 1, tag: String::new() };
            group.new_dataset::<u8>().datatype(opaque).null().create(&name).map(drop)
        }
        Node::Text(text) => {
            let letters =
                group.new_dataset::<u8>().datatype(DatatypeMessage::fixed_string(1)).shape([text.len() as u64 + 1]);
            let letters = if text.len() < COMPACT_BYTES { letters.compact() } else { letters };
            letters.create(&name)?.write_raw_bytes(format!("{text}\0").as_bytes())
        }
        Node::Leaf(leaf) => with_type!(leaf.dtype(), |T| {
            let dataset = group.new_dataset::<T>().shape([leaf.len() as u64]);
            let dataset = match leaf.len() * size_of::<T>() {
                1..=COMPACT_BYTES => dataset.compact(),
                bytes if bytes <= 2 * CHUNK_BYTES => dataset,
                _ => dataset.chunk(&[(CHUNK_BYTES / size_of::<T>()) as u64]).shuffle_deflate(DEFLATE_LEVEL),
            };
            let numbers = leaf.to_vec::<T>().map_err(|error| Hdf5Error::Io(std::io::Error::other(error)))?;
            dataset.create(&name)?.write_raw(&numbers)
        }),
    })
}
