//! Coordsets: where the points of a mesh are.

use super::cursor::{Checked, Cursor, reported};
use super::grid_numbering::logical_dims;
use crate::blueprint::axes::axes_of;
use crate::blueprint::{DType, Leaf, Node, System};
use crate::error::Result;
use crate::trace::traced;

/// How a [`Coordset`] gives its points. It displays as Conduit's name, such as `uniform`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CoordsetKind {
    /// By an origin and a spacing.
    Uniform,
    /// By an array for each axis of a grid.
    Rectilinear,
    /// By the coordinates of every point.
    Explicit,
}

/// In the order of the variants.
const KINDS: [(&str, CoordsetKind); 3] = [
    ("uniform", CoordsetKind::Uniform),
    ("rectilinear", CoordsetKind::Rectilinear),
    ("explicit", CoordsetKind::Explicit),
];

impl std::fmt::Display for CoordsetKind {
    #[inline]
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(KINDS[*self as usize].0)
    }
}

/// One axis of a uniform coordset.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UniformAxis {
    pub(crate) origin: f64,
    pub(crate) spacing: f64,
}

/// A set of points that has been checked. It shares its leaves with the tree that it came from.
///
/// ```
#[doc = crate::blueprint::example_setup!(grid)]
/// let coordset = Coordset::new(&mesh, "coords")?;
/// assert_eq!(coordset.kind(), blueprint::CoordsetKind::Uniform);
/// assert_eq!((coordset.dims(), coordset.len()), (&[3, 2][..], 6));
/// # Ok::<(), dualview::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Coordset<'a> {
    name: String,
    pub(crate) node: Node<'a>,
    kind: CoordsetKind,
    system: System,
    axes: Vec<&'static str>,
    dims: Vec<usize>,
    values: Vec<Leaf<'a>>,
    pub(crate) uniform_axes: Vec<UniformAxis>,
}

impl<'a> Coordset<'a> {
    /// Checks `coordsets/<name>` of a domain, and returns it as a `Coordset`.
    ///
    /// # Errors
    ///
    /// - `InvalidData` if the coordset is missing or not valid. The message gives the path of the first problem.
    #[doc = crate::error::common_errors!(host_access)]
    #[traced("Coordset::new")]
    #[inline]
    pub fn new(domain: &Node<'a>, name: &str) -> Result<Self> {
        reported(|| Self::check(&Cursor::root(domain).child("coordsets")?.child(name)?))
    }

    #[inline]
    pub(super) fn check(at: &Cursor<'_, 'a>) -> Checked<Self> {
        let kind = at.child("type")?.one_of(&KINDS)?;
        let source = at.child(if kind == CoordsetKind::Uniform { "dims" } else { "values" })?;
        let mut dims = if kind == CoordsetKind::Uniform { logical_dims(&source)? } else { Vec::new() };
        let Some((system, axes)) = axes_of(at.node) else {
            let unnamed = [at.optional("origin"), at.optional("spacing")].into_iter().flatten().next();
            let unnamed = unnamed.filter(|_| kind == CoordsetKind::Uniform).unwrap_or(source);
            return unnamed.refuse("does not name one to three axes, such as x, y and z");
        };
        let (mut values, mut uniform_axes) = (Vec::new(), Vec::new());
        match kind {
            CoordsetKind::Uniform => uniform_axes = check_uniform_axes(at, (system, &axes), dims.len())?,
            CoordsetKind::Rectilinear => {
                let leaves = by_axis(&source, (system, &axes), "")?.into_iter().map(|at| at.numbers().cloned());
                values = leaves.collect::<Checked<_>>()?;
                dims = values.iter().map(Leaf::len).collect();
            }
            CoordsetKind::Explicit => {
                values = Cursor::same_length(&by_axis(&source, (system, &axes), "")?)?;
                dims = vec![values[0].len()];
            }
        }
        if dims.iter().try_fold(1_i64, |points, &along| points.checked_mul(along.max(1) as i64)).is_none() {
            return source.refuse(format_args!("{dims:?} are too many points to number"));
        }
        Ok(Self { name: at.name().into(), node: at.node.clone(), kind, system, axes, dims, values, uniform_axes })
    }

    /// Returns a rectilinear or explicit coordset with the same name and axes as this one, and new values.
    #[inline]
    pub(crate) fn with_values(&self, kind: CoordsetKind, values: Vec<Leaf<'a>>) -> Self {
        let along = if kind == CoordsetKind::Explicit { &values[..1] } else { &values[..] };
        let named = Node::from_iter(self.axes.iter().copied().zip(values.iter().cloned()));
        let node =
            [("type", KINDS[kind as usize].0.into()), ("values", named)].into_iter().chain(self.notes()).collect();
        let (name, axes, dims) = (self.name.clone(), self.axes.clone(), along.iter().map(Leaf::len).collect());
        Self { name, node, kind, system: self.system, axes, dims, values, uniform_axes: Vec::new() }
    }

    /// The children that describe the axes, and so hold for any points that are made from these.
    #[inline]
    pub(crate) fn notes(&self) -> impl Iterator<Item = (&'static str, Node<'a>)> {
        ["units", "labels"].into_iter().filter_map(|name| Some((name, self.node.child(name)?.clone())))
    }

    /// The coordset's name in its domain. A transform's result has the name of its source.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the coordset is uniform, rectilinear or explicit.
    #[inline]
    pub fn kind(&self) -> CoordsetKind {
        self.kind
    }

    /// The coordinate system, which follows from the names of the axes.
    #[inline]
    pub fn system(&self) -> System {
        self.system
    }

    /// The names of the axes, in the order of i, j and k.
    #[inline]
    pub fn axes(&self) -> &[&'static str] {
        &self.axes
    }

    /// The number of points along each axis of a grid. For an explicit coordset, a single number: that of all points.
    #[inline]
    pub fn dims(&self) -> &[usize] {
        &self.dims
    }

    /// The number of points.
    #[inline]
    pub fn len(&self) -> usize {
        self.dims.iter().product()
    }

    /// Whether there are no points.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The array of each axis. A uniform coordset has none.
    #[inline]
    pub fn values(&self) -> &[Leaf<'a>] {
        &self.values
    }

    /// Returns the tree to store at `coordsets/<name>`. It shares the leaves.
    #[inline]
    pub fn to_node(&self) -> Node<'a> {
        self.node.clone()
    }

    /// The type of the coordinates that transforms make from these.
    #[inline]
    pub(crate) fn float_type(&self) -> DType {
        let is_wide = self.node.leaves().iter().any(|leaf| leaf.dtype() == DType::Float64);
        if is_wide { DType::Float64 } else { DType::Float32 }
    }
}

/// Returns the child for each axis. A child that is not an axis is refused, since it would otherwise be silently
/// ignored.
#[inline]
fn by_axis<'n, 'a>(
    at: &Cursor<'n, 'a>,
    (system, axes): (System, &[&str]),
    prefix: &str,
) -> Checked<Vec<Cursor<'n, 'a>>> {
    let (children, names) = (at.children(), Vec::from_iter(axes.iter().map(|axis| format!("{prefix}{axis}"))));
    if matches!(at.node, Node::List(_)) && children.len() == axes.len() {
        return Ok(children);
    }
    match children.iter().find(|child| !names.iter().any(|name| name == child.name())) {
        Some(odd) => odd.refuse(format_args!("is not one of the {system} axes {}", names.join(", "))),
        None => names.iter().map(|name| at.child(name)).collect(),
    }
}

#[inline]
fn check_uniform_axes(
    at: &Cursor<'_, '_>,
    (system, axes): (System, &[&str]),
    rank: usize,
) -> Checked<Vec<UniformAxis>> {
    let numbers = |name, prefix, default| {
        let is_blank = |at: &Cursor<'_, '_>| at.members().is_ok_and(|members| members.is_empty());
        let Some(at) = at.optional(name).filter(|at| !is_blank(at)) else { return Ok(vec![default; rank]) };
        let numbers: Vec<_> =
            by_axis(&at, (system, axes), prefix)?.iter().map(Cursor::number).collect::<Checked<_>>()?;
        if numbers.len() != rank {
            return at.refuse(format_args!("has the axes {}, but dims has {rank}", axes.join(", ")));
        }
        Ok(numbers)
    };
    let (origin, spacing) = (numbers("origin", "", 0.0)?, numbers("spacing", "d", 1.0)?);
    Ok(origin.into_iter().zip(spacing).map(|(origin, spacing)| UniformAxis { origin, spacing }).collect())
}
