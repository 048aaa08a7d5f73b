//! The older "stream" form of a mixed topology.

use super::cursor::{Checked, Cursor};
use super::{SHAPES, Shape};
use crate::blueprint::Node;
use std::collections::HashMap;

/// Returns the same `elements` in today's mixed form. It shares the stream, as the connectivity.
///
/// `element_types` gives each shape a stream id. `element_index` lists those ids, for runs of `element_counts` elements or
/// for single elements at `offsets`.
#[inline]
pub(super) fn stream_as_mixed<'a>(at: &Cursor<'_, 'a>) -> Checked<Node<'a>> {
    let (stream, index) = (at.child("stream")?.integers()?, at.child("element_index")?);
    let fixed = Vec::from_iter(SHAPES.into_iter().filter(|(_, shape)| shape.points().is_some()));
    let (mut types, mut shape_map) = (HashMap::<i64, Shape>::new(), Node::default());
    for entry in at.child("element_types")?.children() {
        let shape = entry.child("shape")?.one_of(&fixed)?;
        types.insert(entry.child("stream_id")?.integer()?, shape);
        shape_map.set(&shape.to_string(), shape.vtk_code())?;
    }
    let listed = index.child("stream_ids")?;
    let (ids, offsets) = (listed.integers()?.to_vec::<i64>()?, index.optional("offsets"));
    let counts = match index.optional("element_counts") {
        None if offsets.is_some() => vec![1; ids.len()],
        _ => index.child("element_counts")?.counts(ids.len())?,
    };
    if counts.iter().fold(0_usize, |total, &count| total.saturating_add(count)) > stream.len() {
        return index.refuse(format_args!("lists more elements than the stream's {} ids", stream.len()));
    }
    // Conduit's own example also gives the offset of the end.
    let starts =
        offsets.map(|offsets| offsets.counts(offsets.integers()?.len().clamp(ids.len(), ids.len() + 1))).transpose()?;
    let (mut shapes, mut sizes, mut offsets, mut next) = (Vec::new(), Vec::new(), Vec::new(), 0_usize);
    for (run, (id, count)) in ids.into_iter().zip(counts).enumerate() {
        let Some(shape) = types.get(&id) else {
            return listed.refuse(format_args!("entry {run} is {id}, which is not in element_types"));
        };
        let size = shape.points().unwrap_or(0);
        next = starts.as_ref().map_or(next, |starts| starts[run]);
        for _ in 0..count {
            shapes.push(shape.vtk_code());
            sizes.push(size as i64);
            offsets.push(next as i64);
            next = next.saturating_add(size);
        }
    }
    if starts.is_none() && next != stream.len() {
        return at.child("stream")?.refuse(format_args!("has {} ids, but its elements take {next}", stream.len()));
    }
    Ok(Node::from_iter([
        ("shape", "mixed".into()),
        ("shape_map", shape_map),
        ("shapes", shapes.into()),
        ("sizes", sizes.into()),
        ("offsets", offsets.into()),
        ("connectivity", stream.clone().into()),
    ]))
}
