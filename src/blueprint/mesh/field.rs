//! Fields: values on the points or elements of a topology.

use super::cursor::{Checked, Cursor, reported};
use super::{GridNumbering, Topology, TopologyData};
use crate::blueprint::{Leaf, Node};
use crate::error::{Error, Result};
use crate::trace::traced;

/// What each value of a [`Field`] belongs to. It displays as Conduit's name, such as `vertex`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Association {
    /// A point of the coordset.
    Vertex,
    /// An element of the topology.
    Element,
}

/// In the order of the variants.
pub(super) const ASSOCIATIONS: [(&str, Association); 2] =
    [("vertex", Association::Vertex), ("element", Association::Element)];

impl std::fmt::Display for Association {
    #[inline]
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(ASSOCIATIONS[*self as usize].0)
    }
}

/// A field whose lengths have been checked against its topology. It shares its leaves with the tree that it came from.
///
/// ```
#[doc = crate::blueprint::example_setup!(quads)]
/// mesh.set("fields/depth", Node::from_iter([("topology", "mesh"), ("association", "element")]))?;
/// mesh.set("fields/depth/values", [0.5, 1.5])?;
/// let depth = Field::new(&mesh, "depth", &quads)?;
/// assert_eq!(depth.association(), Some(blueprint::Association::Element));
/// assert_eq!(depth.components()[0].max::<f64>(&exec)?, 1.5);
/// # Ok::<(), dualview::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Field<'a> {
    name: String,
    node: Node<'a>,
    association: Option<Association>,
    is_volume_dependent: bool,
    components: Vec<Leaf<'a>>,
    /// Set if the values are not stored in the order of the points or elements.
    pub(crate) reordering: Option<Reordering>,
}

/// How to move a strided grid's values into an array of `len`, in the order that an unstructured topology needs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reordering {
    pub(crate) from: GridNumbering,
    pub(crate) to: GridNumbering,
    pub(crate) len: usize,
}

impl<'a> Field<'a> {
    /// Checks `fields/<name>` of a domain, and returns it as a `Field`. Its values are not read.
    ///
    /// # Errors
    ///
    /// - `InvalidData` if the field is missing, is not valid, or is on another topology. The message gives the path of
    ///   the first problem.
    #[doc = crate::error::common_errors!(host_access)]
    #[traced("Field::new")]
    #[inline]
    pub fn new(domain: &Node<'a>, name: &str, topology: &Topology<'_>) -> Result<Self> {
        reported(|| Self::check(&Cursor::root(domain).child("fields")?.child(name)?, topology))
    }

    /// Checks and returns every field of a domain that has values on `topology`.
    ///
    /// ```
    #[doc = crate::blueprint::example_setup!(quads)]
    /// mesh.set("fields/depth", Node::from_iter([("topology", "mesh"), ("association", "element")]))?;
    /// mesh.set("fields/depth/values", [0.5, 1.5])?;
    /// assert_eq!(Field::all(&mesh, &quads)?[0].name(), "depth");
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidData` if one of those fields is not valid. The message gives the path of the first problem.
    #[doc = crate::error::common_errors!(host_access)]
    #[traced("Field::all")]
    #[inline]
    pub fn all(domain: &Node<'a>, topology: &Topology<'_>) -> Result<Vec<Self>> {
        let fields = domain.child("fields").into_iter().flat_map(Node::children);
        let is_wanted = |field: &Node<'_>| {
            field.text("topology") == Ok(topology.name())
                && (field.child("values").is_some() || field.child("matset").is_none())
        };
        fields.filter(|(_, field)| is_wanted(field)).map(|(name, _)| Self::new(domain, &name, topology)).collect()
    }

    #[inline]
    pub(super) fn check(at: &Cursor<'_, 'a>, topology: &Topology<'_>) -> Checked<Self> {
        at.child("topology")?.one_of(&[(topology.name(), ())])?;
        let association = match (at.optional("association"), at.optional("basis")) {
            (None, Some(basis)) => basis.text().map(|_| None)?,
            _ => Some(at.child("association")?.one_of(&ASSOCIATIONS)?),
        };
        let flag = at.optional("volume_dependent").map(|flag| flag.one_of(&[("true", true), ("false", false)]));
        let is_volume_dependent = flag.transpose()?.unwrap_or(false);
        let values = at.child("values")?;
        let components = match values.children() {
            none if none.is_empty() => vec![values.numbers()?.clone()],
            components => Cursor::same_length(&components)?,
        };
        let reordering = match association {
            Some(association) => check_length(at, association, components[0].len(), topology)?,
            None => None,
        };
        Ok(Self {
            name: at.name().into(),
            node: at.node.clone(),
            association,
            is_volume_dependent,
            components,
            reordering,
        })
    }

    /// The field's name in its domain.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What each value belongs to. `None` for a high-order field, which has a basis instead.
    #[inline]
    pub fn association(&self) -> Option<Association> {
        self.association
    }

    /// Whether a value is an amount, such as a mass, that the parts of its element share.
    #[inline]
    pub fn is_volume_dependent(&self) -> bool {
        self.is_volume_dependent
    }

    /// The array of each component. A scalar field has one.
    #[inline]
    pub fn components(&self) -> &[Leaf<'a>] {
        &self.components
    }

    /// Returns the tree to store at `fields/<name>`. It shares the leaves.
    #[inline]
    pub fn to_node(&self) -> Node<'a> {
        self.node.clone()
    }

    /// Returns the field with each component replaced by what `map` makes of it. The new components are not strided.
    pub(crate) fn map<E: From<Error>>(&self, map: impl FnMut(&Leaf<'a>) -> Result<Leaf<'a>, E>) -> Result<Self, E> {
        let components: Vec<_> = self.components.iter().map(map).collect::<Result<_, E>>()?;
        let (mut node, leaves) = (self.node.clone(), components.iter().cloned().map(Node::Leaf));
        let values = match self.node.child("values") {
            Some(Node::List(_)) => Node::List(leaves.collect()),
            Some(Node::Object(named)) => named.iter().map(|(name, _)| name).zip(leaves).collect(),
            _ => components[0].clone().into(),
        };
        node.set("values", values)?;
        if self.reordering.is_some() {
            _ = (node.remove("offsets"), node.remove("strides"));
        }
        Ok(Self { name: self.name.clone(), node, components, reordering: None, ..*self })
    }
}

/// Checks that `found` values are enough for the topology, and returns how to reorder them if they are strided.
#[inline]
fn check_length(
    at: &Cursor<'_, '_>,
    association: Association,
    found: usize,
    topology: &Topology<'_>,
) -> Checked<Option<Reordering>> {
    let (len, things) = match association {
        Association::Vertex => (topology.coordset().len(), "points"),
        Association::Element => (topology.len(), "elements"),
    };
    if let TopologyData::Grid { points, rank } = topology.data {
        let (dims, to) = match association {
            Association::Vertex => (points.extent[..rank].to_vec(), points),
            Association::Element => (topology.dims(), GridNumbering::dense(&topology.dims())),
        };
        // On a strided grid, a vertex field may leave out the points that are not in it.
        let only_those_used = (found != len && found == to.len()).then(|| GridNumbering::dense(&dims));
        if let Some(from) = GridNumbering::strided(at, &dims, found)?.or(only_those_used) {
            return Ok(Some(Reordering { from, to, len }));
        }
    }
    if found != len {
        return at.child("values")?.refuse(format_args!("has {found} values for {len} {things}"));
    }
    Ok(None)
}
