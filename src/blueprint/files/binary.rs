//! The raw data of `conduit_bin` and `conduit_base64_json`, which a schema describes.

use super::document::Document;
use super::memory;
use super::schema::{self, Content, LeafSchema};
use crate::blueprint::tree::with_unsigned;
use crate::blueprint::{Leaf, Node};
use crate::error::{Error, Result};
use std::io::{self, Write};

/// Leaves may overlap in the data, but their total size is limited to this multiple of it. A small file then cannot ask
/// for unbounded memory.
const MAX_GROWTH: usize = 4;

/// Where a leaf's entries lie in the data. All of them have been checked to be inside it.
struct LeafBytes {
    offset: usize,
    stride: usize,
    count: usize,
}

/// Works out where each leaf of a schema lies, in depth-first order, and checks that against the data's `length`.
struct LeafLocator {
    length: usize,
    /// Where a leaf that states no offset starts.
    next_offset: usize,
    end: usize,
    leaf_bytes: usize,
}

impl LeafLocator {
    #[inline]
    fn new(length: usize) -> Self {
        Self { length, next_offset: 0, end: 0, leaf_bytes: 0 }
    }

    #[inline]
    fn locate(&mut self, leaf: &LeafSchema) -> Result<LeafBytes, String> {
        let (length, size, count) = (self.length, leaf.content.size(), leaf.count.unwrap_or(1));
        let (offset, stride) = (leaf.offset.unwrap_or(self.next_offset), leaf.stride.unwrap_or(size));
        let Some(last) = count.checked_sub(1) else { return Ok(LeafBytes { offset: 0, stride, count }) };
        if last > 0 && stride < size {
            return Err(format!("a stride of {stride} makes entries of {size} bytes overlap"));
        }
        let end = last.checked_mul(stride).and_then(|span| span.checked_add(size)?.checked_add(offset));
        let end = end.filter(|&end| end <= length).ok_or_else(|| {
            format!("{count} entries from offset {offset} with stride {stride} lie outside the {length} bytes of data")
        })?;
        self.end = self.end.max(end);
        self.next_offset = self.next_offset.saturating_add(end - offset);
        self.leaf_bytes = self.leaf_bytes.saturating_add(count * size);
        if self.leaf_bytes > length.saturating_mul(MAX_GROWTH) {
            return Err(format!(
                "the leaves overlap, and pass the limit of {MAX_GROWTH} times the {length} bytes of data"
            ));
        }
        Ok(LeafBytes { offset, stride, count })
    }
}

/// A schema whose leaves all lie within its data.
pub(super) struct CheckedSchema {
    schema: Document,
    length: usize,
    /// How many bytes of the data the leaves reach.
    pub(super) end: usize,
}

impl CheckedSchema {
    #[inline]
    pub(super) fn new(schema: Document, length: usize) -> Result<Self> {
        let mut locator = LeafLocator::new(length);
        schema::build(schema.clone(), &mut |leaf| locator.locate(&leaf).map(|_| Node::Empty).map_err(Error::bad_data))?;
        Ok(Self { schema, length, end: locator.end })
    }

    /// Copies the leaves out of the data, of which the first `end` bytes are enough.
    #[inline]
    pub(super) fn read(self, data: &[u8]) -> Result<Node<'static>> {
        let mut locator = LeafLocator::new(self.length);
        schema::build(self.schema, &mut |leaf| {
            let LeafBytes { offset, stride, count } = locator.locate(&leaf).map_err(Error::bad_data)?;
            let entries = (0..count).map(|n| &data[offset + n * stride..]);
            match leaf.content {
                Content::Text => {
                    let len = entries.clone().position(|entry| entry[0] == 0).unwrap_or(count);
                    let bytes = memory::collect(entries.take(len).map(|entry| entry[0]))?;
                    String::from_utf8(bytes).map(Node::Text).map_err(|_| Error::bad_data("the text is not UTF-8"))
                }
                Content::Numbers(dtype) => with_unsigned!(dtype, |T| {
                    let entries = entries
                        .map(|entry| *entry.first_chunk().expect("the entry was checked to lie within the data"));
                    let decode =
                        |bytes| if leaf.is_big_endian { T::from_be_bytes(bytes) } else { T::from_le_bytes(bytes) };
                    memory::collect(entries.map(decode)).map(|bits| Leaf::from(bits).retyped(dtype).into())
                }),
            }
        })
    }
}

/// Writes the data that a [`Schema`](schema::Schema) describes.
pub(super) fn write(output: &mut impl Write, node: &Node<'_>) -> io::Result<()> {
    match node {
        Node::Text(text) => write!(output, "{text}\0"),
        Node::Leaf(leaf) => with_unsigned!(leaf.dtype(), |T| {
            let host = leaf.array.get::<T>().host().map_err(io::Error::other)?;
            (0..host.len()).try_for_each(|n| output.write_all(&host[n].to_le_bytes()))
        }),
        _ => node.children().try_for_each(|(_, child)| write(output, child)),
    }
}
