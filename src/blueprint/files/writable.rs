//! Checking that a protocol can hold a tree, before anything is written.

use super::Protocol;
use super::document::{MAX_NESTING, check_node_count};
use super::node_path::NodePath;
use super::numbers::ParsedNumber;
use super::root::is_step;
use crate::blueprint::Node;
use crate::blueprint::tree::with_unsigned;
use crate::error::Result;

/// A protocol adds up to two levels of its own, and a saved file must stay within the limit for loading.
const MAX_DEPTH: usize = MAX_NESTING - 2;

/// Refuses a tree that would load as a different tree. It also copies each leaf to the host, so that afterwards only
/// the disk can fail.
#[inline]
pub(super) fn prepare(node: &Node<'_>, protocol: Protocol) -> Result<()> {
    prepare_node(node, protocol, NodePath::Root, 0)?;
    check_node_count(count_nodes(node))
}

#[inline]
fn count_nodes(node: &Node<'_>) -> usize {
    1 + node.children().map(|(_, child)| count_nodes(child)).sum::<usize>()
}

#[inline]
fn prepare_node(node: &Node<'_>, protocol: Protocol, path: NodePath<'_>, depth: usize) -> Result<()> {
    let (is_untyped, is_hdf5) = (matches!(protocol, Protocol::Json | Protocol::Yaml), protocol == Protocol::Hdf5);
    match node {
        _ if depth > MAX_DEPTH => Err(path.refuse(format_args!("nesting passes the limit of {MAX_DEPTH} levels"))),
        Node::Empty | Node::Text(_) | Node::Leaf(_) if is_hdf5 && depth == 0 => {
            Err(path.refuse("hdf5 needs an object or a list here"))
        }
        Node::Object(children)
            if is_hdf5
                && let Some((name, _)) = children.iter().find(|(name, _)| !is_step(name) || name.contains('\0')) =>
        {
            Err(path.refuse(format_args!("hdf5 cannot hold a child named {name:?}; use another protocol")))
        }
        Node::Leaf(leaf) => with_unsigned!(leaf.dtype(), |T| leaf.array.get::<T>().host().map(drop)),
        Node::Text(text) if is_untyped && ParsedNumber::non_finite(text).is_some() => {
            Err(path
                .refuse(format_args!("{protocol} would load the text {text:?} as a number; use a conduit_ protocol")))
        }
        Node::Text(text) if !is_untyped && text.contains('\0') => {
            Err(path.refuse(format_args!("{protocol} cannot hold text with a NUL in it; use json or yaml")))
        }
        Node::Object(children) if !is_untyped && !is_hdf5 && children.get("dtype").is_some() => {
            Err(path.refuse(format_args!("{protocol} cannot hold a child named \"dtype\"; use json or yaml")))
        }
        _ => node.children().try_for_each(|(name, child)| prepare_node(child, protocol, path.child(&name), depth + 1)),
    }
}
