//! Blueprint files. `check_conduit.py` holds what is written here against real Conduit.

mod conduit;
mod hdf5;
mod reading;
mod refusals;
mod replacing;
mod roots;
mod round_trips;
mod samples;

use dualview::blueprint::{
    DType, Leaf, Node, Object, Protocol, RootLayout, RootOptions, load, load_root, load_subtree, save, save_root,
};
use dualview::{ErrorKind, Result};
use std::fs;
use std::path::Path;
use tempfile::TempDir;

const PROTOCOLS: [Protocol; 5] =
    [Protocol::Json, Protocol::Yaml, Protocol::ConduitJson, Protocol::ConduitBase64Json, Protocol::ConduitBin];

fn scratch() -> TempDir {
    tempfile::tempdir().unwrap()
}

fn keeps_types(protocol: Protocol) -> bool {
    !matches!(protocol, Protocol::Json | Protocol::Yaml)
}

/// Loads `content` as the file `case.EXTENSION`.
fn load_text(extension: &str, content: impl AsRef<[u8]>) -> Result<Node<'static>> {
    let folder = scratch();
    let path = folder.path().join(format!("case.{extension}"));
    fs::write(&path, content).unwrap();
    load(path)
}

fn load_binary(schema: &str, data: &[u8]) -> Result<Node<'static>> {
    let folder = scratch();
    fs::write(folder.path().join("case.conduit_bin_json"), schema).unwrap();
    fs::write(folder.path().join("case.conduit_bin"), data).unwrap();
    load(folder.path().join("case.conduit_bin"))
}

fn map_leaves(node: &Node<'_>, convert: &impl Fn(&Leaf<'_>) -> Node<'static>) -> Node<'static> {
    match node {
        Node::Empty => Node::Empty,
        Node::Text(text) => text.as_str().into(),
        Node::Leaf(leaf) => convert(leaf),
        Node::List(items) => Node::List(items.iter().map(|item| map_leaves(item, convert)).collect()),
        Node::Object(_) => node.children().map(|(name, child)| (name, map_leaves(child, convert))).collect(),
    }
}

/// The tree as a protocol without types gives it back.
fn widened(node: &Node<'_>) -> Node<'static> {
    map_leaves(node, &|leaf| {
        let signed = leaf.to_vec::<i64>().unwrap();
        if !leaf.dtype().is_integer() && !leaf.is_empty() {
            leaf.to_vec::<f64>().unwrap().into()
        } else if leaf.dtype() == DType::Uint64 && signed.iter().any(|&number| number < 0) {
            leaf.to_vec::<u64>().unwrap().into()
        } else {
            signed.into()
        }
    })
}

fn as_loaded(node: &Node<'static>, protocol: Protocol) -> Node<'static> {
    if keeps_types(protocol) { node.clone() } else { widened(node) }
}

/// Also compares the order of children, which `Debug` shows.
#[track_caller]
fn assert_same(found: &Node<'_>, expected: &Node<'_>) {
    assert_eq!(format!("{found:?}"), format!("{expected:?}"));
    assert_eq!(found.diff(expected).unwrap(), None);
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error} lacks one of {words:?}");
}

/// Everything below a folder, sorted, by its relative path.
fn listing(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            names.extend(listing(&entry.path()).iter().map(|below| format!("{name}/{below}")));
        }
        names.push(name);
    }
    names.sort();
    names
}
