//! An open file, from which subtrees are taken. HDF5 is read only as far as it is needed, and the other protocols whole.

use super::hdf5;
use crate::blueprint::Node;
use crate::error::Result;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub(super) enum TreeFile {
    Parsed(Node<'static>),
    /// `taken` has the paths of the subtrees that have been read.
    Hdf5 {
        reader: Option<hdf5::Reader>,
        path: PathBuf,
        taken: HashSet<String>,
    },
}

impl TreeFile {
    #[inline]
    pub(super) fn hdf5(path: &Path) -> Result<Self> {
        Ok(Self::Hdf5 { reader: Some(hdf5::Reader::open(path)?), path: path.into(), taken: HashSet::new() })
    }

    /// Moves a subtree out. It is not copied, so a small file cannot expand into many domains.
    #[inline]
    pub(super) fn take(&mut self, subtree: &str) -> Result<Option<Node<'static>>> {
        match self {
            Self::Parsed(tree) => Ok(tree.get_mut(subtree).map(std::mem::take)),
            Self::Hdf5 { reader, path, taken } => {
                let subtree = Vec::from_iter(subtree.split('/').filter(|step| !step.is_empty())).join("/");
                if !taken.insert(subtree.clone()) {
                    return Ok(None);
                }
                let open = reader.take().map_or_else(|| hdf5::Reader::open(path), Ok)?;
                reader.insert(open).read(&subtree).map_err(|error| error.about(path.display()))
            }
        }
    }

    /// Lets go of the file until the next subtree is taken.
    #[inline]
    pub(super) fn close(&mut self) {
        if let Self::Hdf5 { reader, .. } = self {
            *reader = None;
        }
    }

    /// The names of the objects at the top.
    #[inline]
    pub(super) fn top_objects(&self) -> Result<Vec<String>> {
        match self {
            Self::Parsed(tree) => Ok(tree
                .children()
                .filter(|(_, child)| matches!(child, Node::Object(_)))
                .map(|(name, _)| name.into())
                .collect()),
            Self::Hdf5 { reader, .. } => reader.as_ref().map_or(Ok(Vec::new()), hdf5::Reader::top_groups),
        }
    }
}
