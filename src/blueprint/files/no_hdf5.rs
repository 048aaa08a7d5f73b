//! What takes the place of `hdf5.rs` without the feature.

use crate::blueprint::Node;
use crate::error::{Error, Result};
use std::path::Path;

const REFUSAL: &str = "HDF5 files need dualview's feature `hdf5`";

pub(super) enum Reader {}

impl Reader {
    pub(super) fn open(path: &Path) -> Result<Self> {
        Err(Error::bad_data(REFUSAL).about(path.display()))
    }

    pub(super) fn top_groups(&self) -> Result<Vec<String>> {
        match *self {}
    }

    pub(super) fn read(&mut self, _path: &str) -> Result<Option<Node<'static>>> {
        match *self {}
    }
}

pub(super) fn write(_node: &Node<'_>, _path: &Path) -> std::io::Result<()> {
    Err(std::io::Error::new(std::io::ErrorKind::Unsupported, REFUSAL))
}
