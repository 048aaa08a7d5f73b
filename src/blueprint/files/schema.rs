//! Schemas: trees in which each leaf is described by its type, its length and where its bytes lie.

use super::document::{Document, Map, check_node_count};
use super::json::Values;
use super::node_path::NodePath;
use crate::blueprint::{DType, Node};
use crate::error::{Error, Result};
use serde::ser::{Serialize, SerializeMap, Serializer};
use std::cell::Cell;

#[derive(Clone, Copy)]
pub(super) enum Content {
    Text,
    Numbers(DType),
}

impl Content {
    /// Parses a `dtype`. The names of C types have the sizes that they have on 64-bit Linux.
    #[inline]
    fn named(name: &str) -> Option<Self> {
        Some(Self::Numbers(match name {
            "char8_str" => return Some(Self::Text),
            "int8" | "char" | "signed char" => DType::Int8,
            "int16" | "short" | "signed short" => DType::Int16,
            "int32" | "int" | "signed int" => DType::Int32,
            "int64" | "long" | "signed long" | "long long" | "signed long long" | "index_t" => DType::Int64,
            "uint8" | "unsigned char" => DType::Uint8,
            "uint16" | "unsigned short" => DType::Uint16,
            "uint32" | "unsigned int" => DType::Uint32,
            "uint64" | "unsigned long" | "unsigned long long" => DType::Uint64,
            "float32" | "float" => DType::Float32,
            "float64" | "double" => DType::Float64,
            _ => return None,
        }))
    }

    #[inline]
    pub(super) fn size(self) -> usize {
        match self {
            Self::Text => 1,
            Self::Numbers(dtype) => dtype.size(),
        }
    }
}

/// What a schema says of one leaf.
pub(super) struct LeafSchema {
    pub(super) content: Content,
    pub(super) count: Option<usize>,
    pub(super) offset: Option<usize>,
    pub(super) stride: Option<usize>,
    pub(super) is_big_endian: bool,
    value: Option<Document>,
}

impl LeafSchema {
    #[inline]
    fn read(dtype: &str, mut keys: Map) -> Result<Self, String> {
        let content = Content::named(dtype).ok_or_else(|| format!("unknown dtype {dtype:?}"))?;
        let mut whole_number = |key| match keys.swap_remove(key) {
            None => Ok(None),
            Some(Document::Number(number)) if number.as_count().is_some() => Ok(number.as_count()),
            Some(_) => Err(format!("{key} must be a whole number, 0 or more")),
        };
        let count = whole_number("number_of_elements")?.or(whole_number("length")?);
        let (offset, stride) = (whole_number("offset")?, whole_number("stride")?);
        if let Some(bytes) = whole_number("element_bytes")?.filter(|&bytes| bytes != content.size() && count != Some(0))
        {
            return Err(format!("element_bytes is {bytes}, but {dtype} has {}", content.size()));
        }
        let is_big_endian = match keys.swap_remove("endianness") {
            Some(Document::Text(order)) if order == "big" => true,
            Some(Document::Text(order)) if order == "little" || order == "default" => false,
            None => false,
            Some(_) => return Err(r#"endianness must be "little" or "big""#.into()),
        };
        let value = keys.swap_remove("value");
        match keys.keys().next() {
            Some(key) => Err(format!("unknown key {key:?} beside dtype")),
            None => Ok(Self { content, count, offset, stride, is_big_endian, value }),
        }
    }

    /// Builds a leaf of the protocol `conduit_json`, whose values are in the schema itself.
    #[inline]
    pub(super) fn inline_value(self) -> Result<Node<'static>> {
        match (self.content, self.value) {
            (Content::Text, Some(Document::Text(text))) => Ok(Node::Text(text)),
            (Content::Text, _) => Err(Error::bad_data("a char8_str needs a string as its value")),
            (Content::Numbers(dtype), value) => {
                let numbers = value
                    .and_then(Document::into_numbers)
                    .ok_or_else(|| Error::bad_data("its value must be a number or numbers"))?;
                match self.count {
                    Some(count) if count != numbers.len() => Err(Error::bad_data(format!(
                        "number_of_elements is {count}, but its value has {}",
                        numbers.len()
                    ))),
                    _ => numbers.into_leaf(dtype).map(Node::Leaf),
                }
            }
        }
    }
}

/// Builds the tree that a schema describes. `make` is called for each leaf, depth first.
#[inline]
pub(super) fn build(
    schema: Document,
    make: &mut impl FnMut(LeafSchema) -> Result<Node<'static>>,
) -> Result<Node<'static>> {
    check_node_count(schema.count_nodes(|keys| dtype_of(keys).is_some()))?;
    build_node(schema, NodePath::Root, make)
}

/// Returns the `dtype` of a map that describes a leaf. If `dtype` is not text, it is the name of a child instead.
#[inline]
fn dtype_of(keys: &Map) -> Option<String> {
    if let Document::Text(dtype) = keys.get("dtype")? { Some(dtype.clone()) } else { None }
}

#[inline]
fn build_node(
    schema: Document,
    path: NodePath<'_>,
    make: &mut impl FnMut(LeafSchema) -> Result<Node<'static>>,
) -> Result<Node<'static>> {
    let (dtype, keys) = match schema {
        Document::Null => return Ok(Node::Empty),
        Document::Text(dtype) => (dtype, Map::new()),
        Document::Map(mut keys) if let Some(dtype) = dtype_of(&keys) => {
            keys.swap_remove("dtype");
            (dtype, keys)
        }
        Document::Numbers(ref numbers) if numbers.len() == 0 => return Ok(Node::List(Vec::new())),
        Document::Number(_) | Document::Numbers(_) => return Err(path.refuse("expected a schema, found numbers")),
        Document::Map(_) | Document::List(_) => {
            return schema.map_children(path, |child, path| build_node(child, path, make));
        }
    };
    if dtype == "empty" {
        return Ok(Node::Empty);
    }
    LeafSchema::read(&dtype, keys).map_err(Error::bad_data).and_then(make).map_err(|error| error.about(path))
}

/// Serialises a tree's schema, for little-endian data that is packed in depth-first order.
#[derive(Clone, Copy)]
pub(super) struct Schema<'a> {
    pub(super) node: &'a Node<'a>,
    pub(super) has_values: bool,
    pub(super) next_offset: &'a Cell<usize>,
}

impl Serialize for Schema<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let of = |node| Self { node, ..*self };
        let (dtype, count, size) = match self.node {
            Node::Empty => return serializer.collect_map([("dtype", "empty")]),
            Node::List(items) => return serializer.collect_seq(items.iter().map(of)),
            Node::Object(children) => {
                return serializer.collect_map(children.iter().map(|(name, child)| (name, of(child))));
            }
            Node::Text(text) => ("char8_str".into(), text.len() + 1, 1),
            Node::Leaf(leaf) => (leaf.dtype().to_string(), leaf.len(), leaf.dtype().size()),
        };
        let offset = self.next_offset.replace(self.next_offset.get() + count * size);
        let mut keys = serializer.serialize_map(None)?;
        keys.serialize_entry("dtype", &dtype)?;
        keys.serialize_entry("number_of_elements", &count)?;
        keys.serialize_entry("offset", if self.has_values { &0 } else { &offset })?;
        keys.serialize_entry("stride", &size)?;
        keys.serialize_entry("element_bytes", &size)?;
        keys.serialize_entry("endianness", "little")?;
        match self.node {
            Node::Text(text) if self.has_values => keys.serialize_entry("value", text)?,
            Node::Leaf(leaf) if self.has_values => keys.serialize_entry("value", &Values::of(leaf))?,
            _ => {}
        }
        keys.end()
    }
}
