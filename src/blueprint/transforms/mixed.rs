//! Turning a mixed topology of solids into polyhedra.

use super::context::TransformContext;
use super::packed::Entities;
use crate::blueprint::Shape;
use crate::blueprint::mesh::SHAPES;
use crate::blueprint::rows::{Id, IdResult, Partition, Rows};
use crate::prelude::*;

const POLYHEDRAL: usize = Shape::Polyhedral as usize;

/// Returns the distinct faces of the solids. Quads are not cut into triangles, so that a wedge and a hex can share one.
/// Subelements are merged with equal faces like any others.
pub(super) fn faces_of_solids<'a, I: Id>(
    context: TransformContext<'_, 'a>,
    rows: &Rows<'a, I>,
    subelements: Option<Rows<'a, I>>,
) -> IdResult<Entities<'a, I>> {
    let (exec, elements) = (context.exec, context.source_elements());
    if let Some(flat) = elements.shapes().into_iter().find(|shape| shape.dimension() < 3 && !elements.is_empty()) {
        let reason = format_args!("mixes solids with {flat} elements, which no polyhedron is");
        return Err(context.source.unsupported(context.name, reason).into());
    }
    let (codes, shape_map) = elements.shape_map.as_ref().expect("the shape is mixed");
    let (codes, tables) = (codes.accessor::<u64>(exec)?, SHAPES.map(|(_, shape)| shape.face_table()));
    let Rows { values, parts: Partition { summary, offsets } } = rows;
    let Rows { values: face_values, parts: Partition { summary: face_summary, offsets: face_offsets } } =
        &subelements.unwrap_or_else(|| Rows::uniform(I::none(), 1));

    let mut counts = I::array("sizes", rows.len())?;
    parallel_for!(exec, 0..rows.len(), name("count mixed faces"), read(codes, offsets), write(counts), |cell| {
        let (shape, (start, end)) = (shape_map.shape_of(codes[cell]).unwrap(), summary.range_of(offsets, cell));
        counts[cell] = I::of(if shape == POLYHEDRAL { end - start } else { tables[shape].faces });
    })?;
    let listings = Partition::of_sizes(exec, &counts)?;
    let (Partition { summary: listed, offsets: listed_offsets }, owners) = (&listings, listings.owners(exec)?);

    // One loop runs twice: first to find the length of each ring, and then to fill in the rings' points.
    let list_rings = |rings: &Partition<'a, I>, sizes: &mut DualSlice<I, 1>, points: &mut DualSlice<I, 1>| {
        let (Partition { summary: ring_summary, offsets: ring_offsets }, fills) = (rings, !points.is_empty());
        parallel_for!(
            exec,
            0..owners.len(),
            name("mixed faces"),
            read(owners, codes, values, offsets, listed_offsets, face_values, face_offsets, ring_offsets),
            write(sizes),
            atomic(points),
            |listing| {
                let cell = owners[listing].index();
                let (shape, first) = (shape_map.shape_of(codes[cell]).unwrap(), summary.start(offsets, cell));
                let face = listing - listed.start(listed_offsets, cell);
                let (start, end) = if shape == POLYHEDRAL {
                    face_summary.range_of(face_offsets, values[first + face].index())
                } else {
                    (0, usize::from(tables[shape].sizes[face]))
                };
                sizes[listing] = I::of(end - start);
                for at in start..if fills { end } else { start } {
                    points[ring_summary.start(ring_offsets, listing) + (at - start)] = if shape == POLYHEDRAL {
                        face_values[at]
                    } else {
                        values[first + usize::from(tables[shape].positions[face][at])]
                    };
                }
            }
        )
    };
    let mut sizes = I::array("sizes", owners.len())?;
    list_rings(&Partition::uniform(0, 0), &mut sizes, &mut I::array("none", 0)?)?;
    let parts = Partition::of_sizes(exec, &sizes)?;
    let mut points = I::array("connectivity", parts.total())?;
    list_rings(&parts, &mut sizes, &mut points)?;

    let rings = Rows::new(points, parts);
    let keys = if rings.parts.summary.longest > 4 { rings.sorted(exec, context.points())? } else { rings.clone() };
    let numbering = keys.number(exec, context.points())?;
    let points = rings.select(exec, &numbering.representatives)?;
    Ok(Entities { points, listed: Rows { values: numbering.ids, parts: listings.clone() } })
}
