//! A parsed JSON or YAML file, before it is interpreted as a plain tree or as a schema.

use super::memory;
use super::node_path::NodePath;
use super::numbers::{ParsedNumber, ParsedNumbers};
use crate::blueprint::Node;
use crate::error::{Error, Result};
use indexmap::IndexMap;
use std::mem;

/// How deeply sequences and maps may nest. This bounds every recursion over a file's contents.
pub(super) const MAX_NESTING: usize = 100;
/// How many nodes one file's tree may have. A leaf takes over a kilobyte, however few bytes describe it.
const MAX_NODES: usize = 2_000_000;

#[derive(Clone)]
pub(super) enum Document {
    Null,
    Text(String),
    Number(ParsedNumber),
    /// A sequence of nothing but numbers.
    Numbers(ParsedNumbers),
    List(Vec<Document>),
    Map(Map),
}

pub(super) type Map = IndexMap<String, Document>;

/// Returns the depth inside a sequence or map that starts at `depth`, or an error beyond [`MAX_NESTING`].
#[inline]
pub(super) fn descend(depth: usize) -> Result<usize, String> {
    if depth < MAX_NESTING { Ok(depth + 1) } else { Err(format!("nesting passes the limit of {MAX_NESTING} levels")) }
}

#[inline]
pub(super) fn check_node_count(nodes: usize) -> Result<()> {
    if nodes > MAX_NODES {
        return Err(Error::bad_data(format!("{nodes} nodes pass the limit of {MAX_NODES} in one file")));
    }
    Ok(())
}

#[inline]
pub(super) fn check_new_key(map: &Map, key: &str) -> Result<(), String> {
    if map.contains_key(key) { Err(format!("duplicate key {key:?}")) } else { Ok(()) }
}

impl Document {
    #[inline]
    fn as_number(&self) -> Option<ParsedNumber> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Text(word) => ParsedNumber::non_finite(word),
            _ => None,
        }
    }

    /// Returns the numbers, if the document is a number or a sequence of numbers.
    #[inline]
    pub(super) fn into_numbers(self) -> Option<ParsedNumbers> {
        match self {
            Self::Numbers(numbers) => Some(numbers),
            other => other.as_number().map(ParsedNumbers::from),
        }
    }

    /// Counts the nodes that the tree would have. A map for which `is_leaf` holds counts as one.
    #[inline]
    pub(super) fn count_nodes(&self, is_leaf: fn(&Map) -> bool) -> usize {
        1 + match self {
            Self::List(items) => items.iter().map(|item| item.count_nodes(is_leaf)).sum(),
            Self::Map(map) if !is_leaf(map) => map.values().map(|child| child.count_nodes(is_leaf)).sum(),
            _ => 0,
        }
    }

    /// Interprets the document as a plain tree, as the protocols `json` and `yaml` do.
    #[inline]
    pub(super) fn into_tree(self) -> Result<Node<'static>> {
        check_node_count(self.count_nodes(|_| false))?;
        self.into_node(NodePath::Root)
    }

    #[inline]
    fn into_node(self, path: NodePath<'_>) -> Result<Node<'static>> {
        match self {
            Self::Null => Ok(Node::Empty),
            Self::Text(text) if ParsedNumber::non_finite(&text).is_none() => Ok(Node::Text(text)),
            Self::List(_) | Self::Map(_) => self.map_children(path, Self::into_node),
            Self::Text(_) | Self::Number(_) | Self::Numbers(_) => {
                let numbers = self.into_numbers().unwrap_or_default();
                let dtype = numbers.natural_type();
                numbers.into_leaf(dtype).map(Node::Leaf).map_err(|error| error.about(path))
            }
        }
    }

    /// Applies `convert` to each child. A map becomes an object, and anything else a list.
    #[inline]
    pub(super) fn map_children(
        self,
        path: NodePath<'_>,
        mut convert: impl FnMut(Self, NodePath<'_>) -> Result<Node<'static>>,
    ) -> Result<Node<'static>> {
        let items = match self {
            Self::Map(map) => {
                let named = |(name, child)| convert(child, path.child(&name)).map(|child| (name, child));
                return map.into_iter().map(named).collect();
            }
            Self::List(items) => items,
            _ => Vec::new(),
        };
        let mut children = Vec::new();
        memory::reserve(&mut children, items.len())?;
        for (number, item) in items.into_iter().enumerate() {
            children.push(convert(item, path.child(&number))?);
        }
        Ok(Node::List(children))
    }
}

/// A sequence that is being read. It stays one compact array for as long as its items are numbers.
#[derive(Default)]
pub(super) struct Sequence {
    numbers: ParsedNumbers,
    items: Vec<Document>,
}

impl Sequence {
    #[inline]
    pub(super) fn push(&mut self, item: Document) -> Result<()> {
        match item.as_number() {
            Some(number) if self.items.is_empty() => self.numbers.push(number),
            _ => {
                memory::reserve(&mut self.items, self.numbers.len() + 1)?;
                self.items.extend(mem::take(&mut self.numbers).iter().map(Document::Number));
                self.items.push(item);
                Ok(())
            }
        }
    }

    #[inline]
    pub(super) fn finish(self) -> Document {
        if self.items.is_empty() { Document::Numbers(self.numbers) } else { Document::List(self.items) }
    }
}
