//! Blueprint trees, checks and transforms, on the back end that `DUALVIEW_EXEC` names.

mod convert;
mod defects;
mod fields;
mod grids;
mod materials;
mod meshes;
mod numbering;
mod oracle;
mod partition;
mod properties;
mod tables;
mod transfers;
mod tree;
mod verify;

use dualview::Result;
use dualview::blueprint::{Generated, Node, Topology};
use dualview::prelude::*;

fn exec() -> Exec {
    Exec::from_env().unwrap()
}

fn topology_of<'a>(domain: &Node<'a>) -> Result<Topology<'a>> {
    Topology::new(&exec(), domain, "mesh")
}

/// A domain with just this topology and its coordset.
fn domain_of<'a>(topology: &Topology<'a>) -> Node<'a> {
    let coordsets = Node::from_iter([("coords", topology.coordset().to_node())]);
    Node::from_iter([("coordsets", coordsets), ("topologies", Node::from_iter([("mesh", topology.to_node("coords"))]))])
}

fn tree_of<'a>(generated: &Generated<'a>) -> Node<'a> {
    let Generated { topology, s2dmap, d2smap, .. } = generated;
    Node::from_iter([("mesh", domain_of(topology)), ("s2dmap", s2dmap.clone()), ("d2smap", d2smap.clone())])
}

fn ids(node: &Node<'_>, path: &str) -> Vec<i64> {
    node.leaf(path).unwrap().to_vec().unwrap()
}

fn reals(node: &Node<'_>, path: &str) -> Vec<f64> {
    node.leaf(path).unwrap().to_vec().unwrap()
}

/// The rows of a map, or of elements that have sizes and offsets.
fn rows(relation: &Node<'_>, values: &str) -> Vec<Vec<i64>> {
    let (values, sizes) = (ids(relation, values), ids(relation, "sizes"));
    let row = |(start, size): (i64, i64)| values[start as usize..][..size as usize].to_vec();
    ids(relation, "offsets").into_iter().zip(sizes).map(row).collect()
}

fn connectivity(topology: &Topology<'_>) -> Vec<i64> {
    topology.elements().unwrap().connectivity().to_vec().unwrap()
}

/// The tree with every number as a float64, for comparing values whatever their types.
fn untyped(node: &Node<'_>) -> Node<'static> {
    match node {
        Node::Leaf(leaf) => leaf.to_vec::<f64>().unwrap().into(),
        Node::Text(text) => text.as_str().into(),
        _ => node.children().map(|(name, child)| (name, untyped(child))).collect(),
    }
}

#[track_caller]
fn assert_same(ours: &Node<'_>, theirs: &Node<'_>) {
    assert_eq!(ours.diff(theirs).unwrap(), None, "{ours:?} and {theirs:?}");
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, cause: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} does not say {cause:?}");
}
