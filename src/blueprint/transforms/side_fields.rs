//! Mapping fields from a topology to its sides.

use super::context::{Generated, TransformContext, TransformSpec, integer_leaf};
use super::packed::rows_of;
use super::points::{Mean, NewPoints};
use super::strided::in_plain_order;
use crate::blueprint::rows::gathered;
use crate::blueprint::rows::{Id, IdResult, Ids, Partition, Rows, with_ids};
use crate::blueprint::{Association, DType, Field, Leaf, Node, Object, Shape, Topology};
use crate::error::{Error, Result};
use crate::prelude::*;
use crate::trace::traced;
use std::cell::OnceCell;

const NAME: &str = "map_fields_to_sides";

/// Maps fields of `source` to the sides that [`generate_sides`](super::generate_sides) made of it. The result is the
/// `fields` of a domain.
///
/// | field | on the sides |
/// |---|---|
/// | by element | the element's value, in its type |
/// | by element, volume dependent | the side's share by volume, and the field `volume` is added |
/// | by vertex | at a new point, the mean over the source points that share a side with it |
///
/// Each component is mapped on its own. `original_element_ids` and `original_vertex_ids` are always added, unless a
/// field has such a name. Every name gets the `prefix`, and every field's `topology` is the source's name.
///
/// ```
#[doc = crate::blueprint::example_setup!(quads)]
/// let mass = [("topology", "mesh"), ("association", "element"), ("volume_dependent", "true")];
/// mesh.set("fields/mass", Node::from_iter(mass))?;
/// mesh.set("fields/mass/values", [4.0, 8.0])?;
/// let sides = blueprint::generate_sides(&exec, &quads)?;
/// let fields = blueprint::map_fields_to_sides(&exec, &quads, &sides, &Field::all(&mesh, &quads)?, "")?;
/// assert_eq!(fields.leaf("mass/values")?.to_vec::<f64>()?, [1.0, 1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 2.0]);
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// - `InvalidArgument` if `sides` are not the sides of `source`.
/// - `InvalidArgument` if a field has a basis, is both by vertex and volume dependent, or has another length than
///   `source` needs.
/// - `InvalidArgument` if a field is volume dependent, and the coordset has too few axes to give volumes.
#[doc = crate::error::common_errors!(launch)]
#[traced]
pub fn map_fields_to_sides<'a>(
    exec: &impl Executor,
    source: &Topology<'_>,
    sides: &Generated<'a>,
    fields: &[Field<'a>],
    prefix: &str,
) -> Result<Node<'a>> {
    let counts = SourceCounts { points: source.coordset().len(), elements: source.len() };
    let spec = TransformSpec { name: NAME, generates: true, dimension: 2, passes: 64 };
    spec.run(exec, &sides.topology, |context| steps(context, counts, sides, fields, prefix))
}

/// The size of the topology that the sides were made from.
#[derive(Clone, Copy)]
struct SourceCounts {
    points: usize,
    elements: usize,
}

#[inline]
fn steps<'a>(
    context: TransformContext<'_, 'a>,
    old: SourceCounts,
    sides: &Generated<'a>,
    fields: &[Field<'a>],
    prefix: &str,
) -> Result<Node<'a>> {
    with_ids!(context.fits_u32(), |I| FieldMapper::<I>::new(context, old, sides)
        .and_then(|mapper| mapper.map_all(fields, prefix)))
}

/// What is needed to map any number of fields. The sides are the `source` of its context.
struct FieldMapper<'j, 'a, I> {
    context: TransformContext<'j, 'a>,
    old: SourceCounts,
    sides: Rows<'a, I>,
    /// The source element of each side.
    owners: Ids<'a, I>,
    /// The sides of each source element.
    parts: Partition<'a, I>,
    // These two are computed for the first field that needs them.
    neighbours: OnceCell<IdResult<NewPoints<'a, I>>>,
    volumes: OnceCell<Result<Leaf<'a>>>,
}

impl<'j, 'a, I: Id> FieldMapper<'j, 'a, I> {
    fn new(context: TransformContext<'j, 'a>, old: SourceCounts, generated: &Generated<'a>) -> IdResult<Self> {
        let (elements, sizes) = (context.source_elements(), generated.s2dmap.leaf("sizes").ok());
        let parts = sizes.map(|sizes| Partition::of_sizes(context.exec, &sizes.accessor(context.exec)?)).transpose()?;
        let are_sides = |parts: &Partition<'_, I>| {
            (parts.len(), parts.total()) == (old.elements, elements.len())
                && matches!(elements.shape(), Shape::Tri | Shape::Tet)
                && context.points() >= old.points + old.elements
        };
        let parts = parts
            .filter(are_sides)
            .ok_or_else(|| context.source.unsupported(NAME, "is not the sides of this source"))?;
        let (sides, owners) = (rows_of(context.exec, elements)?, Ids::of_bits(parts.owners(context.exec)?));
        Ok(Self { context, old, sides, owners, parts, neighbours: OnceCell::new(), volumes: OnceCell::new() })
    }

    fn map_all(&self, fields: &[Field<'a>], prefix: &str) -> IdResult<Node<'a>> {
        let own = |name: &str, association, is_volume_dependent: bool, values: Leaf<'a>| {
            let texts = [self.context.source.name(), association, &is_volume_dependent.to_string()].map(Node::from);
            let children = ["topology", "association", "volume_dependent"].into_iter().zip(texts);
            (format!("{prefix}{name}"), Node::from_iter(children.chain([("values", values.into())])))
        };
        let element_ids = integer_leaf(self.context.exec, self.owners.clone(), DType::Int32)?;
        let mut mapped = Object::from_iter([
            own("original_element_ids", "element", false, element_ids),
            own("original_vertex_ids", "vertex", false, self.vertex_ids()?),
        ]);
        for field in fields {
            mapped.insert(format!("{prefix}{}", field.name()), self.map(field)?.to_node());
        }
        if let Some(Ok(volumes)) = self.volumes.get() {
            let (name, field) = own("volume", "element", true, volumes.clone());
            if mapped.get(&name).is_none() {
                mapped.insert(name, field);
            }
        }
        Ok(mapped.into())
    }

    fn map(&self, field: &Field<'a>) -> IdResult<Field<'a>> {
        let (exec, field) = (self.context.exec, in_plain_order(self.context.exec, field)?);
        let refuse = |reason: String| Err(Error::invalid(format!("{NAME}: fields/{} {reason}", field.name())).into());
        let (found, is_amount) = (field.components()[0].len(), field.is_volume_dependent());
        match field.association() {
            None => refuse("has a basis instead of an association".into()),
            Some(Association::Vertex) if is_amount => refuse("is by vertex, so it cannot be volume dependent".into()),
            Some(Association::Vertex) if found == self.old.points => {
                let neighbours =
                    self.neighbours.get_or_init(|| self.find_neighbours()).as_ref().map_err(Clone::clone)?;
                field.map(|values| Ok(neighbours.values(exec, values, Mean::Divided)?.into()))
            }
            Some(Association::Element) if found == self.old.elements => Ok(field
                .map(|values| if is_amount { self.shares(values) } else { gathered(exec, values, &self.owners) })?),
            _ => refuse(format!("has {found} values, so it is not on the source of these sides")),
        }
    }

    /// Returns `original_vertex_ids`: a source point's own id, and −1 for a new point.
    fn vertex_ids(&self) -> Result<Leaf<'a>> {
        fn ids<'a, J: Id>(context: TransformContext<'_, 'a>, old: usize) -> IdResult<Leaf<'a>> {
            let mut ids = DualView::zeros("original_vertex_ids", [context.points()])?;
            parallel_for!(context.exec, 0..ids.len(), name("original vertex ids"), write(ids), |point| {
                ids[point] = J::of(if point < old { point } else { usize::MAX });
            })?;
            Ok(Leaf::from(ids).retyped(if size_of::<J>() == 4 { DType::Int32 } else { DType::Int64 }))
        }
        with_ids!(u32::holds(self.old.points), |J| ids::<J>(self.context, self.old.points))
    }

    /// For each new point, the source points that share a side with it, ascending.
    fn find_neighbours(&self) -> IdResult<NewPoints<'a, I>> {
        let (exec, sides, old) = (self.context.exec, &self.sides.values, self.old.points);
        let (width, len) = (self.sides.parts.summary.longest, self.sides.len());
        // Every point of a face starts one side, so pairing the first point of each side with the centroids finds them
        // all.
        let mut pairs = I::array("neighbours", 2 * (width - 2) * len)?;
        let per_side = 2 * (width - 2);
        parallel_for!(exec, 0..len, name("pair new points"), read(sides), write(pairs), |side| {
            for k in 0..per_side {
                pairs[per_side * side + k] = sides[width * side + if k % 2 == 0 { 0 } else { 2 + k / 2 }];
            }
        })?;
        let pairs = Rows::<I>::uniform(Ids::of_bits(pairs), 2);
        let representatives = pairs.number(exec, old)?.representatives;
        let (pairs, len) = (&pairs.values, representatives.len());
        let (mut sources, mut new) = (I::array("sources", len)?, I::array("new points", len)?);
        parallel_for!(exec, 0..len, name("split pairs"), read(pairs, representatives), write(sources, new), |n| {
            sources[n] = pairs[2 * representatives[n].index()];
            new[n] = I::of(pairs[2 * representatives[n].index() + 1].index() - old);
        })?;
        let by_source = Rows::grouped(exec, sources, new, old)?;
        Ok(NewPoints { keeps_old: true, groups: vec![by_source.transposed(exec, self.context.points() - old)?] })
    }

    /// Returns the volume of each side. As in Conduit, areas in 2D are signed and volumes in 3D are not.
    fn find_volumes(&self) -> Result<Leaf<'a>> {
        let (exec, sides, width) = (self.context.exec, &self.sides.values, self.sides.parts.summary.longest);
        let axes = self.context.source.coordset().values();
        if axes.len() < width - 1 {
            return Err(self
                .context
                .source
                .unsupported(NAME, format_args!("has no volumes, with only {} axes", axes.len())));
        }
        let (x, y) = (axes[0].accessor::<f64>(exec)?, axes[1].accessor::<f64>(exec)?);
        let z = if width == 4 { axes[2].accessor::<f64>(exec)? } else { y.clone() };
        let mut volumes = DualView::zeros("volume", [self.sides.len()])?;
        parallel_for!(exec, 0..volumes.len(), name("side volumes"), read(sides, x, y, z), write(volumes), |side| {
            let (a, b, c) = (sides[width * side], sides[width * side + 1], sides[width * side + 2]);
            volumes[side] = if width == 3 {
                0.5 * (x[a] * (y[b] - y[c]) + x[b] * (y[c] - y[a]) + x[c] * (y[a] - y[b]))
            } else {
                triple_product(x, y, z, [a, b, c, sides[width * side + 3]]).abs() / 6.0
            };
        })?;
        Ok(volumes.into())
    }

    /// Divides each source element's amount among its sides, in proportion to their volumes.
    fn shares(&self, amounts: &Leaf<'a>) -> Result<Leaf<'a>> {
        let (exec, Partition { summary, offsets }) = (self.context.exec, &self.parts);
        let volumes = self.volumes.get_or_init(|| self.find_volumes()).as_ref().map_err(Clone::clone)?.view::<f64>()?;
        let (amounts, mut shares) =
            (amounts.accessor::<f64>(exec)?, DualView::zeros(amounts.label(), volumes.shape())?);
        parallel_for!(
            exec,
            0..summary.rows,
            name("shares"),
            read(amounts, volumes, offsets),
            atomic(shares),
            |cell| {
                let ((start, end), mut whole) = (summary.range_of(offsets, cell), 0.0);
                for side in start..end {
                    whole += volumes[side];
                }
                for side in start..end {
                    shares[side] = amounts[cell] * (volumes[side] / whole);
                }
            }
        )?;
        Ok(shares.into())
    }
}

/// (a − d) · ((b − d) × (c − d)), which is six times the volume, and negative if a, b and c go anticlockwise seen from d.
#[kernel]
pub(super) fn triple_product<I: crate::Integer>(
    x: View<f64, 1>,
    y: View<f64, 1>,
    z: View<f64, 1>,
    points: [I; 4],
) -> f64 {
    let [a, b, c, d] = points;
    let [ax, ay, az] = [x[a] - x[d], y[a] - y[d], z[a] - z[d]];
    let [bx, by, bz] = [x[b] - x[d], y[b] - y[d], z[b] - z[d]];
    let [cx, cy, cz] = [x[c] - x[d], y[c] - y[d], z[c] - z[d]];
    ax * (by * cz - bz * cy) + ay * (bz * cx - bx * cz) + az * (bx * cy - by * cx)
}
