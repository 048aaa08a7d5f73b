//! A mesh as two tables, with a row for each point and for each element.

use super::domain::{Domain, check_units, dropped, is_chosen};
use super::points::float_leaf;
use crate::blueprint::backend::{AnyBackend, on_tree};
use crate::blueprint::rows::{IdError, IdResult, concatenated, index_leaf, joined, repeated, sequence, zeros};
use crate::blueprint::{
    self, Association, Coordset, CoordsetKind, Field, Leaf, Node, Object, Problem, Topology, TopologyKind,
};
use crate::error::Result;
use crate::prelude::*;
use crate::trace::traced;
use indexmap::IndexMap;

/// The options of [`flatten`].
///
/// ```
/// let options = dualview::blueprint::FlattenOptions::default().with_fields(["pressure"]).with_positions(false);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct FlattenOptions {
    topology: Option<String>,
    fields: Option<Vec<String>>,
    fill_value: f64,
    has_positions: bool,
    has_ids: bool,
}

impl Default for FlattenOptions {
    #[inline]
    fn default() -> Self {
        Self { topology: None, fields: None, fill_value: 0.0, has_positions: true, has_ids: true }
    }
}

impl FlattenOptions {
    /// Takes the topology of this name, instead of the first.
    pub fn with_topology(self, name: impl Into<String>) -> Self {
        Self { topology: Some(name.into()), ..self }
    }

    /// Takes only these fields, instead of all on the topology.
    pub fn with_fields(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { fields: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// What a column holds in the rows of a domain that lacks it, which is 0 by default. A column of integers that cannot hold it becomes float64.
    #[inline]
    pub fn with_fill_value(self, fill_value: f64) -> Self {
        Self { fill_value, ..self }
    }

    /// Whether the tables have the points' coordinates and the `element_centers`. By default they do.
    #[inline]
    pub fn with_positions(self, has_positions: bool) -> Self {
        Self { has_positions, ..self }
    }

    /// Whether the tables have `domain_id`, and `vertex_id` or `element_id`. By default they do.
    #[inline]
    pub fn with_ids(self, has_ids: bool) -> Self {
        Self { has_ids, ..self }
    }
}

/// The result of [`flatten`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Flattened<'a> {
    /// `vertex_data` and `element_data`, each with its columns under `values`. One that has no column is left out.
    pub tables: Node<'a>,
    /// Each field or matset of the source that the tables lack, and why.
    pub dropped: Vec<Problem>,
}

/// Lists the points and the elements of all domains as two tables, with a column for each field. [`save`](blueprint::save)
/// writes them as CSV.
///
/// ```
#[doc = crate::blueprint::example_setup!(grid)]
/// mesh.set("fields/depth", Node::from_iter([("topology", "mesh"), ("association", "element")]))?;
/// mesh.set("fields/depth/values", [0.5, 1.5])?;
/// let tables = blueprint::flatten(&exec, &mesh, Default::default())?.tables;
/// assert_eq!(tables.leaf("element_data/values/depth")?.to_vec::<f64>()?, [0.5, 1.5]);
/// assert_eq!(tables.leaf("vertex_data/values/vertex_id")?.len(), 6);
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// - `InvalidData` if the topology, its coordset or one of its fields is not valid.
/// - `InvalidArgument` if no domain has the topology or a field that is named, if domains differ in their units, or if centres
///   are asked of solids mixed with elements of a lower dimension.
#[doc = crate::error::common_errors!(launch)]
#[traced]
pub fn flatten<'a>(exec: &impl Executor, mesh: &Node<'a>, options: FlattenOptions) -> Result<Flattened<'a>> {
    on_tree(exec, mesh, |exec| tables(exec, mesh, &options).map_err(IdError::into_error))
}

#[inline]
fn tables<'a>(exec: &AnyBackend<'_>, mesh: &Node<'a>, options: &FlattenOptions) -> IdResult<Flattened<'a>> {
    let (mut domains, mut tables) =
        (Domain::all(exec, mesh, options.topology.as_deref(), options.fields.as_deref())?, Object::default());
    let coordset = domains[0].topology.coordset().name().to_owned();
    let is_added = |field: &Field<'_>| {
        let [positions, ids] = if field.association() == Some(Association::Vertex) {
            [&*coordset, "vertex_id"]
        } else {
            ["element_centers", "element_id"]
        };
        (options.has_positions && field.name() == positions)
            || (options.has_ids && ["domain_id", ids].contains(&field.name()))
    };
    domains.iter_mut().for_each(|domain| domain.fields.retain(|field| !is_added(field)));
    check_units(&domains)?;
    for (name, association) in [("vertex_data", Association::Vertex), ("element_data", Association::Element)] {
        let columns = table(exec, &domains, association, options)?;
        if !columns.is_empty() {
            tables.insert(name, Node::from_iter([("values", columns)]));
        }
    }
    let dropped_from = |domain: &Domain<'_, 'a>| {
        let fields = Node::from_iter(domain.fields.iter().map(|field| (field.name(), Node::Empty)));
        let named = |name: &str| Node::from_iter([(name, Node::Empty)]);
        let kept = [
            ("coordsets", named(domain.topology.coordset().name())),
            ("topologies", named(domain.topology.name())),
            ("fields", fields),
            ("state", Node::Empty),
        ];
        let mut problems = dropped(&domain.at, &kept.into_iter().collect(), &|group, part| {
            let is_wanted = group != "fields" || is_chosen(options.fields.as_deref(), part.name());
            let is_plain = group == "fields" && part.optional("values").and(part.optional("association")).is_some();
            is_wanted.then_some(if is_plain {
                "a column that is added has its name"
            } else {
                "it has no single value for each point or element"
            })
        });
        let taken = domain.fields.iter().filter_map(|field| domain.at.optional("fields")?.optional(field.name()));
        let by_material = taken.filter_map(|field| field.optional("matset_values"));
        problems.extend(by_material.map(|values| values.problem("it has no single value for each point or element")));
        problems
    };
    Ok(Flattened { tables: tables.into(), dropped: domains.iter().flat_map(dropped_from).collect() })
}

#[inline]
fn table<'a>(
    exec: &AnyBackend<'_>,
    domains: &[Domain<'_, 'a>],
    association: Association,
    options: &FlattenOptions,
) -> IdResult<Object<'a>> {
    let is_vertex = association == Association::Vertex;
    let lengths =
        domains.iter().map(|domain| if is_vertex { domain.topology.coordset().len() } else { domain.topology.len() });
    // By column and component, each domain's array.
    let mut columns = IndexMap::<String, IndexMap<String, Vec<Option<Leaf<'a>>>>>::new();
    for (number, domain) in domains.iter().enumerate() {
        let mut own = IndexMap::new();
        if options.has_positions {
            let points = if is_vertex {
                blueprint::coordset_to_explicit(exec, domain.topology.coordset())?
            } else {
                centres(exec, &domain.topology)?
            };
            let name = if is_vertex { domains[0].topology.coordset().name() } else { "element_centers" };
            own.insert(name, Node::from_iter(points.axes().iter().copied().zip(points.values().iter().cloned())));
        }
        for field in domain.fields.iter().filter(|field| field.association() == Some(association)) {
            own.insert(field.name(), field.to_node().remove("values").unwrap_or_default());
        }
        for (name, values) in own {
            let whole = values.children().next().is_none().then(|| ("".into(), &values));
            for (component, array) in values.children().chain(whole) {
                let parts = columns
                    .entry(name.into())
                    .or_default()
                    .entry(component.into())
                    .or_insert_with(|| vec![None; domains.len()]);
                parts[number] = Some(array.leaf("")?.clone());
            }
        }
    }
    let mut table = Object::default();
    for (name, components) in columns {
        let join = |(component, parts): (String, Vec<Option<Leaf<'a>>>)| {
            let dtype = parts.iter().flatten().next().expect("some domain has it").dtype();
            let mut sample = zeros(dtype, 1)?;
            sample.fill(&Serial, options.fill_value)?;
            let is_lost = dtype.is_integer() && sample.scalar::<f64>()? != options.fill_value;
            let dtype = if is_lost { blueprint::DType::Float64 } else { dtype };
            let filler =
                |len| zeros(dtype, len).and_then(|mut leaf| leaf.fill(exec, options.fill_value).map(|()| leaf));
            let parts = parts.into_iter().zip(lengths.clone()).map(|(part, len)| part.map_or_else(|| filler(len), Ok));
            Ok((component, concatenated(exec, &parts.collect::<Result<Vec<_>>>()?)?))
        };
        let mut joined: Vec<_> = components.into_iter().map(join).collect::<Result<_>>()?;
        let is_scalar = joined.len() == 1 && joined[0].0.is_empty();
        table.insert(name, if is_scalar { joined.remove(0).1.into() } else { Node::from_iter(joined) });
    }
    if options.has_ids {
        let owners = repeated(exec, domains.iter().map(|domain| domain.id as u64).zip(lengths.clone()))?;
        let ids = joined(exec, lengths.map(|len| sequence(exec, "ids", len, [0, 1])).collect::<IdResult<Vec<_>>>()?)?;
        for (name, column) in [("domain_id", owners), (if is_vertex { "vertex_id" } else { "element_id" }, ids)] {
            table.insert(name, index_leaf(column));
        }
    }
    Ok(table)
}

/// The mean of each element's points.
#[inline]
fn centres<'a>(exec: &AnyBackend<'_>, topology: &Topology<'a>) -> Result<Coordset<'a>> {
    let midpoints = |ticks: &Leaf<'_>| {
        let (ticks, mut between) =
            (ticks.accessor::<f64>(exec)?, DualView::zeros("centres", [ticks.len().saturating_sub(1)])?);
        parallel_for!(exec, 0..between.len(), name("midpoints"), read(ticks), write(between), |n| between[n] =
            0.5 * (ticks[n] + ticks[n + 1]))?;
        float_leaf(exec, between, topology.coordset().float_type())
    };
    match topology.kind() {
        TopologyKind::Points => blueprint::coordset_to_explicit(exec, topology.coordset()),
        TopologyKind::Uniform | TopologyKind::Rectilinear => {
            let grid = blueprint::coordset_to_rectilinear(exec, topology.coordset())?;
            let axes = grid.values().iter().map(midpoints).collect::<Result<_>>()?;
            blueprint::coordset_to_explicit(exec, &grid.with_values(CoordsetKind::Rectilinear, axes))
        }
        _ => Ok(blueprint::generate_centroids(exec, &blueprint::to_unstructured(exec, topology)?)?
            .topology
            .coordset()
            .clone()),
    }
}
