//! Topologies: how the points of a coordset form elements.

use super::cursor::{Checked, Cursor, reported};
use super::element_checks::IdLimits;
use super::grid_numbering::logical_dims;
use super::stream::stream_as_mixed;
use super::{Coordset, CoordsetKind, Elements, GridNumbering, Shape};
use crate::blueprint::{Node, Object};
use crate::error::{Error, Result};
use crate::exec::Executor;
use crate::trace::traced;

/// How a [`Topology`] gives its elements. It displays as Conduit's name, such as `uniform`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TopologyKind {
    /// One element for each point.
    Points,
    /// The cells of a uniform coordset.
    Uniform,
    /// The cells of a rectilinear coordset.
    Rectilinear,
    /// The cells of a grid whose points may lie anywhere.
    Structured,
    /// By the points of every element.
    Unstructured,
}

const KINDS: [(&str, TopologyKind); 5] = [
    ("points", TopologyKind::Points),
    ("uniform", TopologyKind::Uniform),
    ("rectilinear", TopologyKind::Rectilinear),
    ("structured", TopologyKind::Structured),
    ("unstructured", TopologyKind::Unstructured),
];

impl std::fmt::Display for TopologyKind {
    #[inline]
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(KINDS[*self as usize].0)
    }
}

/// What a transform reads of each kind of topology. The three kinds of grid differ only in their coordsets.
#[derive(Clone, Debug)]
pub(crate) enum TopologyData<'a> {
    Points,
    Grid { points: GridNumbering, rank: usize },
    Unstructured { elements: Box<Elements<'a>>, subelements: Option<Box<Elements<'a>>> },
}

/// A topology and its coordset, both of which have been checked. Transforms take and return this type.
///
/// It shares its leaves with the tree that it came from. Writing to that tree afterwards copies the leaves first, so
/// the topology does not change.
///
/// ```
#[doc = crate::blueprint::example_setup!(grid)]
/// let grid = Topology::new(&exec, &mesh, "mesh")?;
/// assert_eq!(grid.kind(), blueprint::TopologyKind::Uniform);
/// assert_eq!((grid.dims(), grid.len(), grid.dimension()), (vec![2, 1], 2, 2));
/// # Ok::<(), dualview::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Topology<'a> {
    name: String,
    pub(crate) node: Node<'a>,
    kind: TopologyKind,
    coordset: Coordset<'a>,
    pub(crate) data: TopologyData<'a>,
}

impl<'a> Topology<'a> {
    /// Checks `topologies/<name>` of a domain and its coordset, and returns them as a `Topology`. The arrays are
    /// checked on the CPU or GPU that `exec` names.
    ///
    /// # Errors
    ///
    /// - `InvalidData` if the topology or its coordset is missing or not valid. The message gives the path of the first
    ///   problem.
    #[doc = crate::error::common_errors!(launch)]
    #[traced("Topology::new")]
    pub fn new(exec: &impl Executor, domain: &Node<'a>, name: &str) -> Result<Self> {
        reported(|| {
            let domain = Cursor::root(domain);
            let at = domain.child("topologies")?.child(name)?;
            let coordset = Coordset::check(&domain.child("coordsets")?.child(at.child("coordset")?.text()?)?)?;
            Self::check(exec, &at, coordset)
        })
    }

    pub(super) fn check(exec: &impl Executor, at: &Cursor<'_, 'a>, coordset: Coordset<'a>) -> Checked<Self> {
        let kind = at.child("type")?.one_of(&KINDS)?;
        if let Some(stream) = at.optional("elements").filter(|elements| elements.optional("element_types").is_some()) {
            let mut node = at.node.clone();
            node.set("elements", stream_as_mixed(&stream)?)?;
            return Self::check(exec, &Cursor { node: &node, steps: at.steps.clone() }, coordset);
        }
        let needs = |wanted, name| match coordset.kind() == wanted {
            true => Ok(()),
            false => at.child("coordset")?.refuse(format_args!("a {kind} topology needs {name} coordset")),
        };
        match kind {
            TopologyKind::Uniform => needs(CoordsetKind::Uniform, "a uniform")?,
            TopologyKind::Rectilinear => needs(CoordsetKind::Rectilinear, "a rectilinear")?,
            TopologyKind::Points | TopologyKind::Structured | TopologyKind::Unstructured => {}
        }
        if let Some(origin) = at.optional("elements").and_then(|elements| elements.optional("origin")) {
            origin.members()?.iter().try_for_each(|entry| entry.integer().map(drop))?;
        }
        let data = match kind {
            TopologyKind::Points => TopologyData::Points,
            TopologyKind::Structured => check_structured(&at.child("elements")?.child("dims")?, &coordset)?,
            TopologyKind::Unstructured => check_unstructured(exec, at, coordset.len())?,
            _ => TopologyData::Grid { points: GridNumbering::dense(coordset.dims()), rank: coordset.dims().len() },
        };
        Ok(Self { name: at.name().into(), node: at.node.clone(), kind, coordset, data })
    }

    /// Builds a transform's result, which keeps this topology's name. `node` holds every child but `type` and
    /// `coordset`.
    #[inline]
    pub(crate) fn derive(
        &self,
        kind: TopologyKind,
        coordset: Coordset<'a>,
        data: TopologyData<'a>,
        node: &Node<'a>,
    ) -> Self {
        let head = [("type", kind.to_string().into()), ("coordset", coordset.name().into())];
        let rest = node.children().filter(|(name, _)| name != "type" && name != "coordset");
        let node = head
            .into_iter()
            .map(|(name, text)| (name.into(), text))
            .chain(rest.map(|(name, child)| (name, child.clone())));
        Self { name: self.name.clone(), node: node.collect(), kind, coordset, data }
    }

    #[inline]
    pub(crate) fn derive_unstructured(
        &self,
        coordset: Coordset<'a>,
        elements: Elements<'a>,
        subelements: Option<Elements<'a>>,
    ) -> Self {
        let mut node = Object::from_iter([("elements", elements.to_node())]);
        subelements.iter().for_each(|faces| _ = node.insert("subelements", faces.to_node()));
        let data = TopologyData::Unstructured { elements: elements.into(), subelements: subelements.map(Box::new) };
        self.derive(TopologyKind::Unstructured, coordset, data, &node.into())
    }

    /// The topology's name in its domain. A transform's result has the name of its source.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the topology is a kind of grid, unstructured, or a set of points.
    #[inline]
    pub fn kind(&self) -> TopologyKind {
        self.kind
    }

    /// The points that the elements are made of.
    #[inline]
    pub fn coordset(&self) -> &Coordset<'a> {
        &self.coordset
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        match &self.data {
            TopologyData::Points => self.coordset.len(),
            TopologyData::Grid { .. } => self.dims().iter().product(),
            TopologyData::Unstructured { elements, .. } => elements.len(),
        }
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of cells along each axis of a grid. It is empty for any other topology.
    #[inline]
    pub fn dims(&self) -> Vec<usize> {
        let TopologyData::Grid { points, rank } = self.data else { return Vec::new() };
        points.extent[..rank].iter().map(|points| points.saturating_sub(1)).collect()
    }

    /// The highest dimension of an element, from 0 for points to 3.
    #[inline]
    pub fn dimension(&self) -> usize {
        match &self.data {
            TopologyData::Points => 0,
            TopologyData::Grid { rank, .. } => *rank,
            TopologyData::Unstructured { elements, .. } => {
                elements.shapes().into_iter().map(Shape::dimension).max().unwrap_or(0)
            }
        }
    }

    /// The elements of an unstructured topology. `None` for any other.
    #[inline]
    pub fn elements(&self) -> Option<&Elements<'a>> {
        if let TopologyData::Unstructured { elements, .. } = &self.data { Some(elements) } else { None }
    }

    /// The faces that polyhedral elements refer to. `None` if the topology has none.
    #[inline]
    pub fn subelements(&self) -> Option<&Elements<'a>> {
        if let TopologyData::Unstructured { subelements, .. } = &self.data { subelements.as_deref() } else { None }
    }

    /// Returns the tree to store at `topologies/<name>`, in a domain where the coordset is stored under the name
    /// `coordset`. It shares the leaves.
    ///
    /// ```
    #[doc = crate::blueprint::example_setup!(quads)]
    /// mesh.set("coordsets/points", quads.coordset().to_node())?;
    /// mesh.set("topologies/quads", quads.to_node("points"))?;
    /// assert!(blueprint::verify(&exec, &mesh)?.is_valid());
    /// # Ok::<(), dualview::Error>(())
    /// ```
    #[inline]
    pub fn to_node(&self, coordset: &str) -> Node<'a> {
        let mut node = self.node.clone();
        node.set("coordset", coordset).expect("a topology is an object");
        node
    }

    /// The error of a transform that cannot take this topology.
    pub(crate) fn unsupported(&self, transform: &str, reason: impl std::fmt::Display) -> Error {
        Error::invalid(format!("{transform}: topologies/{} {reason}", self.name))
    }
}

#[inline]
fn check_structured<'a>(at: &Cursor<'_, 'a>, coordset: &Coordset<'a>) -> Checked<TopologyData<'a>> {
    let (cells, axes, len) = (logical_dims(at)?, coordset.axes().len(), coordset.len());
    let (dims, rank) = (Vec::from_iter(cells.iter().map(|cells| cells + 1)), cells.len());
    if rank > axes {
        return at.refuse(format_args!("has {rank} axes, but the coordset has {axes}"));
    }
    let needed = dims.iter().fold(1_usize, |points, &along| points.saturating_mul(along));
    let strided = if needed <= len { GridNumbering::strided(at, &dims, len)? } else { None };
    if strided.is_none() && needed != len {
        return at.refuse(format_args!("{cells:?} cells need {needed} points, but the coordset has {len}"));
    }
    Ok(TopologyData::Grid { points: strided.unwrap_or_else(|| GridNumbering::dense(&dims)), rank })
}

fn check_unstructured<'a>(exec: &impl Executor, at: &Cursor<'_, 'a>, points: usize) -> Checked<TopologyData<'a>> {
    let cells = at.child("elements")?;
    let faces = match cells.child("shape")?.text()? {
        "polyhedral" => Some(at.child("subelements")?),
        "mixed" => at.optional("subelements"),
        _ => None,
    };
    let check_faces = |faces: Cursor<'_, 'a>| {
        let shape = faces.child("shape")?;
        let allowed: &[_] =
            if cells.child("shape")?.text()? == "mixed" { &["polygonal", "mixed"] } else { &["polygonal"] };
        shape.one_of(&Vec::from_iter(allowed.iter().map(|&name| (name, ()))))?;
        let checked = Elements::check(exec, &faces, IdLimits { points, faces: None, may_be_empty: true })?;
        match checked.shapes().into_iter().find(|shape| shape.dimension() != 2) {
            Some(odd) => faces.child("shape_map")?.refuse(format_args!("a {odd} element cannot be a face")),
            None => Ok(Box::new(checked)),
        }
    };
    let subelements = faces.map(check_faces).transpose()?;
    let limits = IdLimits { points, faces: subelements.as_deref(), may_be_empty: false };
    let elements = Elements::check(exec, &cells, limits)?.into();
    Ok(TopologyData::Unstructured { elements, subelements })
}
