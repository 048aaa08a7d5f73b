//! Applying any transform to every domain of a mesh.

use super::domain::{blame, dropped, group_of};
use super::grids::check_cells_fit;
use super::strided::in_plain_order;
use super::{Generated, Target, degrade::degrade};
use crate::blueprint::backend::on_one_side;
use crate::blueprint::mesh::{Cursor, domains_of, reported};
use crate::blueprint::{self, Field, Node, Object, Problem, Topology, TopologyKind};
use crate::error::{Error, Result};
use crate::exec::Executor;
use crate::trace::traced;

/// The options of [`convert`]. Start from a [`Target`], which `convert` also takes by itself.
///
/// ```
#[doc = crate::blueprint::example_setup!(grid)]
/// use dualview::blueprint::{ConvertOptions, Target};
///
/// let polygons = blueprint::convert(&exec, &mesh, Target::Polytopal)?.mesh;
/// let options = ConvertOptions::from(Target::Unstructured).with_topology("mesh").with_degraded_polytopes(true);
/// let quads = blueprint::convert(&exec, &polygons, options)?.mesh;
/// assert_eq!(quads.text("topologies/mesh/elements/shape")?, "quad");
/// # Ok::<(), dualview::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct ConvertOptions {
    target: Target,
    topology: Option<String>,
    degrades: bool,
}

impl From<Target> for ConvertOptions {
    fn from(target: Target) -> Self {
        Self { target, ..Self::default() }
    }
}

impl ConvertOptions {
    /// Takes the topology of this name in each domain, instead of the first.
    pub fn with_topology(self, name: impl Into<String>) -> Self {
        Self { topology: Some(name.into()), ..self }
    }

    /// With [`Target::Unstructured`], turns polygons or polyhedra into a fixed shape if they all have it.
    pub fn with_degraded_polytopes(self, degrades: bool) -> Self {
        Self { degrades, ..self }
    }
}

/// The result of [`convert`]. If the mesh has several domains, both trees are lists with an item for each.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Converted<'a> {
    /// The topology and its coordset under their source names, `state`, and those of its fields and sets that still hold.
    pub mesh: Node<'a>,
    /// `s2dmap` and `d2smap`, for the targets that generate elements.
    pub maps: Node<'a>,
    /// Each part of the source that `mesh` lacks, and why.
    pub dropped: Vec<Problem>,
}

/// Transforms one topology of each domain of a mesh. For a target beyond `unstructured`, a grid is made unstructured
/// first.
///
/// Arrays that do not change are shared with the source. [`Node::detach`] copies those that are borrowed, as Conduit's
/// option `copy` does.
///
/// ```
#[doc = crate::blueprint::example_setup!(grid)]
/// let converted = blueprint::convert(&exec, &mesh, blueprint::Target::Sides)?;
/// assert_eq!(converted.mesh.text("topologies/mesh/elements/shape")?, "tri");
/// assert_eq!(converted.maps.leaf("s2dmap/sizes")?.to_vec::<i32>()?, [4, 4]);
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// - `InvalidData` if the topology is missing, or if it, its coordset or a field that is carried over is not valid.
/// - `InvalidArgument` if the target is less explicit than the source, as `uniform` is than `structured`, or the source
///   is of type `points`.
/// - `OutOfMemory`, before any work, if the dims of a grid show that the result cannot fit.
/// - `InvalidArgument` if the elements do not suit the target: their dimension is too low, solids are mixed with
///   elements of a lower dimension, or corners are asked of a solid that is not closed.
#[doc = crate::error::common_errors!(launch)]
#[traced]
pub fn convert<'a>(exec: &impl Executor, mesh: &Node<'a>, options: impl Into<ConvertOptions>) -> Result<Converted<'a>> {
    let (options, domains) = (options.into(), reported(|| domains_of(mesh))?);
    let convert = |domain| convert_domain(exec, domain, &options).map_err(|error| blame(domain, error));
    let mut all: Vec<_> = domains.iter().map(convert).collect::<Result<_>>()?;
    if all.len() == 1 {
        return Ok(all.remove(0));
    }
    let dropped = all.iter_mut().flat_map(|domain| std::mem::take(&mut domain.dropped)).collect();
    let (meshes, maps) = all.into_iter().map(|domain| (domain.mesh, domain.maps)).unzip();
    Ok(Converted { mesh: Node::List(meshes), maps: Node::List(maps), dropped })
}

fn convert_domain<'a>(exec: &impl Executor, at: &Cursor<'_, 'a>, options: &ConvertOptions) -> Result<Converted<'a>> {
    let domain = at.node;
    let first = || Some(domain.child("topologies")?.children().next()?.0.into_owned());
    let name =
        options.topology.clone().or_else(first).ok_or_else(|| Error::bad_data("topologies: is missing or empty"))?;
    let source = Topology::new(exec, domain, &name)?;
    match options.target {
        Target::Polytopal | Target::Points | Target::Lines | Target::Faces => check_cells_fit(exec, &source, 3)?,
        Target::Sides | Target::Corners => check_cells_fit(exec, &source, 4 * source.dimension())?,
        _ => {}
    }
    let unstructured = || blueprint::to_unstructured(exec, &source);
    let generated =
        |Generated { topology, s2dmap, d2smap }| (topology, Node::from_iter([("s2dmap", s2dmap), ("d2smap", d2smap)]));
    let (topology, maps) = match options.target {
        Target::Uniform if source.kind() == TopologyKind::Uniform => (source.clone(), Node::Empty),
        Target::Uniform => {
            return Err(source
                .unsupported("convert", format_args!("is of type {}, which cannot become uniform", source.kind())));
        }
        Target::Rectilinear => (blueprint::to_rectilinear(exec, &source)?, Node::Empty),
        Target::Structured => (blueprint::to_structured(exec, &source)?, Node::Empty),
        Target::Unstructured if options.degrades => (degrade(exec, &unstructured()?)?, Node::Empty),
        Target::Unstructured => (unstructured()?, Node::Empty),
        Target::Polytopal => (blueprint::to_polytopal(exec, &unstructured()?)?, Node::Empty),
        Target::Points => generated(blueprint::generate_points(exec, &unstructured()?)?),
        Target::Lines => generated(blueprint::generate_lines(exec, &unstructured()?)?),
        Target::Faces => generated(blueprint::generate_faces(exec, &unstructured()?)?),
        Target::Centroids => generated(blueprint::generate_centroids(exec, &unstructured()?)?),
        Target::Sides => generated(blueprint::generate_sides(exec, &unstructured()?)?),
        Target::Corners => generated(blueprint::generate_corners(exec, &unstructured()?)?),
    };
    let coordset = topology.coordset();
    let mut mesh = Object::from_iter(domain.child("state").map(|state| ("state", state.clone())));
    mesh.insert("coordsets", Node::from_iter([(coordset.name(), coordset.to_node())]));
    mesh.insert("topologies", Node::from_iter([(name, topology.to_node(coordset.name()))]));
    let keeps_points = !matches!(options.target, Target::Centroids | Target::Sides | Target::Corners);
    let keeps_elements = matches!(maps, Node::Empty) || options.target == Target::Centroids;
    carry_over(exec, domain, [&source, &topology], [keeps_points, keeps_elements], &mut mesh)?;
    let mesh = mesh.into();
    let dropped = dropped(at, &mesh, &|_, part| {
        Some(if has_windows(part.node) {
            "its windows need a grid"
        } else {
            "the points or elements that it describes are gone"
        })
    });
    Ok(Converted { mesh, maps, dropped })
}

/// Whether an adjset or a nestset gives boxes of a grid.
#[inline]
fn has_windows(set: &Node<'_>) -> bool {
    let groups = set.child("groups").into_iter().flat_map(Node::children);
    groups.map(|(_, group)| group).chain([set]).any(|it| it.child("windows").is_some() && it.child("values").is_none())
}

/// Adds to `mesh` the fields and sets of the source topology that hold for the result too.
fn carry_over<'a>(
    exec: &impl Executor,
    domain: &Node<'a>,
    [source, result]: [&Topology<'a>; 2],
    [keeps_points, keeps_elements]: [bool; 2],
    mesh: &mut Object<'a>,
) -> Result<()> {
    let is_grid = result.kind() != TopologyKind::Unstructured;
    for group in ["matsets", "specsets", "fields", "adjsets", "nestsets"] {
        for (name, part) in domain.child(group).into_iter().flat_map(Node::children) {
            let on_matset =
                part.text("matset").is_ok_and(|name| mesh.get("matsets").and_then(|all| all.child(name)).is_some());
            let holds = match part.text("association") {
                Ok("vertex") => keeps_points,
                _ => keeps_elements && (keeps_points || part.child("basis").is_none()),
            };
            if (on_matset || part.text("topology") == Ok(source.name())) && holds && (is_grid || !has_windows(part)) {
                group_of(mesh, group).insert(name, part.clone());
            }
        }
    }
    let is_carried = |field: &Field<'_>| mesh.get("fields").and_then(|all| all.child(field.name())).is_some();
    let fields = if mesh.get("fields").is_some() { Field::all(domain, source)? } else { Vec::new() };
    for field in
        Vec::from_iter(fields.into_iter().filter(|field| field.reordering.is_some() && !is_grid && is_carried(field)))
    {
        let cost = (field.components()[0].len(), 3);
        let plain = on_one_side(exec, &[&field.to_node()], cost, |exec| in_plain_order(exec, &field))?;
        group_of(mesh, "fields").insert(field.name(), plain.to_node());
    }
    Ok(())
}
