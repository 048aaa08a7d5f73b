//! Making a domain of one piece of another.

use super::cells::Cells;
use super::options::PartitionOptions;
use super::plan::{Extent, elements_of};
use crate::blueprint::axes::LOGICAL;
use crate::blueprint::backend::{AnyBackend, check_fits};
use crate::blueprint::mesh::{GridNumbering, TopologyData, Zeros};
use crate::blueprint::rows::{IdResult, Ids, gathered, gathered_from_each, index_leaf, repeated, sequence};
use crate::blueprint::transforms::domain::{Domain, group_of};
use crate::blueprint::transforms::grids::numbers_in;
use crate::blueprint::transforms::materials::{Mixture, StoredMatset};
use crate::blueprint::{self, Association, Coordset, CoordsetKind, Leaf, Node, Object, Topology, TopologyKind};
use crate::error::Result;
use crate::prelude::*;
use std::ops::Range;

/// The matsets on a domain's topology.
#[inline]
pub(super) fn mixtures_of<'a>(
    exec: &AnyBackend<'_>,
    domain: &Domain<'_, 'a>,
    fields: Option<&[String]>,
) -> IdResult<Vec<Mixture<'a>>> {
    let matsets = domain
        .at
        .group("matsets")
        .into_iter()
        .filter(|matset| matset.node.text("topology") == Ok(domain.topology.name()));
    let read = |matset| StoredMatset::read(exec, &domain.at, &matset, domain.topology.len(), fields, Zeros::Kept);
    matsets.map(|matset| Mixture::new(exec, read(matset)?)).collect()
}

/// A domain with just a topology like this one, and its state. `children` are the topology's own.
#[inline]
pub(super) fn bare_domain<'a>(
    like: &Domain<'_, 'a>,
    coordset: Node<'a>,
    kind: TopologyKind,
    children: &Object<'a>,
) -> Object<'a> {
    let coordset_name = like.topology.coordset().name();
    let mut topology = Object::from_iter([("type", kind.to_string()), ("coordset", coordset_name.into())]);
    children.iter().for_each(|(name, child)| _ = topology.insert(name, child.clone()));
    let mut domain = Object::from_iter(like.at.node.child("state").map(|state| ("state", state.clone())));
    group_of(&mut domain, "coordsets").insert(coordset_name, coordset);
    group_of(&mut domain, "topologies").insert(like.topology.name(), topology);
    domain
}

/// The explicit coordset of some of these points.
#[inline]
pub(super) fn picked_points<'a>(exec: &AnyBackend<'_>, points: &Coordset<'a>, ids: &Ids<'_, u64>) -> Result<Node<'a>> {
    let values = gathered_from_each(exec, points.values(), ids)?;
    Ok(points.with_values(CoordsetKind::Explicit, values).to_node())
}

/// A uniform coordset of these cells, with the spacing of another. Its origin is float64, so that pieces meet exactly.
#[inline]
pub(super) fn uniform_part<'a>(points: &Coordset<'a>, cells: &[Range<usize>]) -> Node<'a> {
    let axes = || points.axes().iter().zip(&points.uniform_axes).zip(cells);
    [
        ("type", "uniform".into()),
        ("dims", Node::from_iter(LOGICAL.into_iter().zip(cells.iter().map(|cells| cells.len() as i64 + 1)))),
        (
            "origin",
            axes().map(|((&name, axis), cells)| (name, axis.origin + cells.start as f64 * axis.spacing)).collect(),
        ),
        ("spacing", axes().map(|((name, axis), _)| (format!("d{name}"), axis.spacing)).collect()),
    ]
    .into_iter()
    .chain(points.notes())
    .collect()
}

/// The children of a grid's topology. It keeps the place in a larger grid that `source` says it has.
#[inline]
pub(super) fn grid_children(
    kind: TopologyKind,
    source: &Topology<'_>,
    cells: &[Range<usize>],
) -> Result<Object<'static>> {
    let mut elements = Node::default();
    for (axis, cells) in LOGICAL.into_iter().zip(cells) {
        if kind == TopologyKind::Structured {
            elements.set(&format!("dims/{axis}"), cells.len() as i64)?;
        }
        if let Ok(origin) = source.node.leaf(&format!("elements/origin/{axis}0")) {
            elements.set(&format!("origin/{axis}0"), origin.scalar::<i64>()?.saturating_add(cells.start as i64))?;
        }
    }
    Ok(Object::from_iter(Some(("elements", elements)).filter(|(_, elements)| !matches!(elements, Node::Empty))))
}

/// The numbers of a box's points, or with `extra` 0 of its cells.
#[inline]
pub(super) fn box_of<'a>(
    exec: &AnyBackend<'_>,
    all: GridNumbering,
    cells: &[Range<usize>],
    extra: usize,
) -> Result<Ids<'a, u64>> {
    let first = all.first + cells.iter().zip(all.strides).map(|(cells, stride)| cells.start * stride).sum::<usize>();
    let extent = GridNumbering::dense(&Vec::from_iter(cells.iter().map(|cells| cells.len() + extra))).extent;
    numbers_in(exec, GridNumbering { extent, first, ..all }, &[0])
}

/// A source domain, with what all its pieces share.
pub(super) struct Source<'d, 'n, 'a> {
    domain: &'d Domain<'n, 'a>,
    mixtures: Vec<Mixture<'a>>,
    explicit: Option<Coordset<'a>>,
    cells: Option<(Cells<'a>, DualView<u64, 1>)>,
}

impl<'d, 'n, 'a> Source<'d, 'n, 'a> {
    #[inline]
    pub(super) fn new(exec: &AnyBackend<'_>, domain: &'d Domain<'n, 'a>, options: &PartitionOptions) -> IdResult<Self> {
        Ok(Self {
            domain,
            mixtures: mixtures_of(exec, domain, options.fields.as_deref())?,
            explicit: None,
            cells: None,
        })
    }

    #[inline]
    pub(super) fn extract(
        &mut self,
        exec: &AnyBackend<'_>,
        extent: &Extent<'a>,
        options: &PartitionOptions,
    ) -> IdResult<Object<'a>> {
        let Domain { topology, fields, id, .. } = self.domain;
        let is_whole = extent.is_all_of(topology);
        let needs_ids = !(options.lacks_mapping && fields.is_empty() && self.mixtures.is_empty());
        if needs_ids && (is_whole || options.selections.is_empty()) {
            // The mapping has a domain and an id for each point and each element.
            let numbers = if options.lacks_mapping { 1 } else { 4 };
            check_fits(exec, topology.coordset().name(), topology.coordset().dims(), numbers * size_of::<u64>())?;
        }
        let (mut result, [points, elements]) = match extent {
            _ if is_whole => {
                let children = topology
                    .node
                    .children()
                    .filter(|(name, _)| name != "type")
                    .map(|(name, child)| (name, child.clone()))
                    .collect();
                let [points, elements] = [topology.coordset().len(), topology.len()]
                    .map(|len| sequence(exec, "ids", if needs_ids { len } else { 0 }, [0, 1]));
                (
                    bare_domain(self.domain, topology.coordset().to_node(), topology.kind(), &children),
                    [points?, elements?],
                )
            }
            Extent::Box(cells) => {
                self.subgrid(exec, cells, needs_ids || topology.kind() == TopologyKind::Structured)?
            }
            Extent::Run(range) => self.unstructured(exec, elements_of(exec, None, range)?)?,
            Extent::Listed(list, range) => self.unstructured(exec, elements_of(exec, Some(list), range)?)?,
        };
        for field in fields {
            let ids = if field.association() == Some(Association::Vertex) { &points } else { &elements };
            let mut node =
                field.map(|values| if is_whole { Ok(values.clone()) } else { gathered(exec, values, ids) })?.to_node();
            _ = (node.remove("matset"), node.remove("matset_values"));
            group_of(&mut result, "fields").insert(field.name(), node);
        }
        for mixture in &self.mixtures {
            if is_whole { mixture.clone() } else { mixture.select(exec, &elements)? }.write(exec, &mut result)?;
        }
        for (association, ids) in [(Association::Vertex, points), (Association::Element, elements)]
            .into_iter()
            .filter(|_| !options.lacks_mapping)
        {
            let values = [("domains", repeated(exec, [(*id as u64, ids.len())].into_iter())?), ("ids", ids)];
            let values = Node::from_iter(values.map(|(name, ids)| (name, index_leaf(ids))));
            let field = [
                ("association", association.to_string().into()),
                ("topology", topology.name().into()),
                ("values", values),
            ];
            group_of(&mut result, "fields").insert(format!("original_{association}_ids"), Node::from_iter(field));
        }
        Ok(result)
    }

    #[inline]
    fn explicit(&mut self, exec: &AnyBackend<'_>) -> Result<Coordset<'a>> {
        let points = self
            .explicit
            .take()
            .map_or_else(|| blueprint::coordset_to_explicit(exec, self.domain.topology.coordset()), Ok)?;
        Ok(self.explicit.insert(points).clone())
    }

    /// Returns the bare domain, and the old numbers of its points and elements.
    #[inline]
    fn subgrid(
        &mut self,
        exec: &AnyBackend<'_>,
        cells: &[Range<usize>],
        needs_ids: bool,
    ) -> IdResult<(Object<'a>, [Ids<'a, u64>; 2])> {
        let topology = &self.domain.topology;
        let (source, TopologyData::Grid { points, .. }) = (topology.coordset(), &topology.data) else {
            unreachable!("only a grid has boxes")
        };
        let ids = if needs_ids {
            check_fits(
                exec,
                source.name(),
                &Vec::from_iter(cells.iter().map(|cells| cells.len() + 1)),
                size_of::<u64>(),
            )?;
            [box_of(exec, *points, cells, 1)?, box_of(exec, GridNumbering::dense(&topology.dims()), cells, 0)?]
        } else {
            [sequence(exec, "ids", 0, [0, 1])?, sequence(exec, "ids", 0, [0, 1])?]
        };
        let ticks = |(axis, cells): (&Leaf<'a>, &Range<usize>)| {
            Ok(gathered(exec, axis, &sequence::<u64>(exec, "ticks", cells.len() + 1, [cells.start, 1])?)?)
        };
        let coordset = match topology.kind() {
            TopologyKind::Uniform => uniform_part(source, cells),
            TopologyKind::Rectilinear => source
                .with_values(
                    CoordsetKind::Rectilinear,
                    source.values().iter().zip(cells).map(ticks).collect::<IdResult<_>>()?,
                )
                .to_node(),
            _ => picked_points(exec, &self.explicit(exec)?, &ids[0])?,
        };
        Ok((
            bare_domain(self.domain, coordset, topology.kind(), &grid_children(topology.kind(), topology, cells)?),
            ids,
        ))
    }

    /// As [`Self::subgrid`].
    #[inline]
    fn unstructured(
        &mut self,
        exec: &AnyBackend<'_>,
        elements: Ids<'a, u64>,
    ) -> IdResult<(Object<'a>, [Ids<'a, u64>; 2])> {
        if self.cells.is_none() {
            let all = Cells::of(exec, &self.domain.topology)?;
            self.cells = Some((all.clone(), DualView::zeros("scratch", [all.ids()])?));
        }
        let (all, scratch) = self.cells.as_mut().expect("they were made");
        let (cells, points) = all.select(exec, &elements, scratch)?;
        let coordset = picked_points(exec, &self.explicit(exec)?, &points)?;
        Ok((bare_domain(self.domain, coordset, TopologyKind::Unstructured, &cells.to_node(exec)?), [points, elements]))
    }
}
