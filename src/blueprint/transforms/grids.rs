//! Converting a grid to a more explicit form: uniform, rectilinear, structured, unstructured. Points and cells keep
//! their numbers.

use super::context::{ExtraArrays, TransformContext, widest_integer};
use super::points::float_leaf;
use crate::algorithms::Scalar;
use crate::blueprint::axes::LOGICAL;
use crate::blueprint::backend::{AnyBackend, check_fits, on_one_side};
use crate::blueprint::mesh::{GridNumbering, TopologyData, UniformAxis};
use crate::blueprint::rows::{Id, Ids, Rows, with_ids};
use crate::blueprint::tree::with_type;
use crate::blueprint::{Accessor, Coordset, CoordsetKind, DType, Leaf, Node, Shape, Topology, TopologyKind};
use crate::error::{Error, Result};
use crate::prelude::*;
use crate::trace::traced;

/// Converts a uniform coordset to one with an array for each axis. A rectilinear coordset is returned as it is.
///
/// ```
#[doc = crate::blueprint::example_setup!(grid)]
/// let coordset = blueprint::coordset_to_rectilinear(&exec, &Coordset::new(&mesh, "coords")?)?;
/// assert_eq!(coordset.values()[0].to_vec::<f64>()?, [0.0, 1.0, 2.0]);
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// - `InvalidArgument` if the coordset is explicit.
#[doc = crate::error::common_errors!(launch)]
#[traced]
pub fn coordset_to_rectilinear<'a>(exec: &impl Executor, coordset: &Coordset<'a>) -> Result<Coordset<'a>> {
    on_one_side(exec, &[], (coordset.dims().iter().sum(), 1), |exec| rectilinear(exec, coordset))
}

/// Converts a coordset to one that lists every point, with i varying fastest. An explicit coordset is returned as it
/// is.
///
/// ```
#[doc = crate::blueprint::example_setup!(grid)]
/// let coordset = blueprint::coordset_to_explicit(&exec, &Coordset::new(&mesh, "coords")?)?;
/// assert_eq!(coordset.values()[0].to_vec::<f64>()?, [0.0, 1.0, 2.0, 0.0, 1.0, 2.0]);
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// - `InvalidArgument` if there are too many points to address.
#[doc = crate::error::common_errors!(launch)]
#[traced]
pub fn coordset_to_explicit<'a>(exec: &impl Executor, coordset: &Coordset<'a>) -> Result<Coordset<'a>> {
    on_one_side(exec, &[], (coordset.len(), 3), |exec| explicit(exec, coordset))
}

/// Converts a uniform topology and its coordset to rectilinear ones. A rectilinear topology is returned as it is.
///
/// ```
#[doc = crate::blueprint::example_setup!(grid)]
/// let grid = blueprint::to_rectilinear(&exec, &Topology::new(&exec, &mesh, "mesh")?)?;
/// assert_eq!(grid.coordset().values()[1].to_vec::<f64>()?, [0.0, 1.0]);
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// - `InvalidArgument` if the topology is neither uniform nor rectilinear.
#[doc = crate::error::common_errors!(launch)]
#[traced]
pub fn to_rectilinear<'a>(exec: &impl Executor, topology: &Topology<'a>) -> Result<Topology<'a>> {
    check_order(topology, TopologyKind::Rectilinear)?;
    let coordset = coordset_to_rectilinear(exec, topology.coordset())?;
    Ok(topology.derive(TopologyKind::Rectilinear, coordset, topology.data.clone(), &topology.node))
}

/// Converts a uniform or rectilinear topology to a structured one, on an explicit coordset. A structured topology
/// keeps its dims.
///
/// ```
#[doc = crate::blueprint::example_setup!(grid)]
/// let grid = blueprint::to_structured(&exec, &Topology::new(&exec, &mesh, "mesh")?)?;
/// assert_eq!(grid.dims(), [2, 1]);
/// assert_eq!(grid.coordset().values()[1].to_vec::<f64>()?, [0.0, 0.0, 0.0, 1.0, 1.0, 1.0]);
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// - `InvalidArgument` if the topology is unstructured or of type `points`, or if an axis has no points.
#[doc = crate::error::common_errors!(launch)]
#[traced]
pub fn to_structured<'a>(exec: &impl Executor, topology: &Topology<'a>) -> Result<Topology<'a>> {
    check_order(topology, TopologyKind::Structured)?;
    if topology.kind() == TopologyKind::Structured {
        let coordset = coordset_to_explicit(exec, topology.coordset())?;
        return Ok(topology.derive(TopologyKind::Structured, coordset, topology.data.clone(), &topology.node));
    }
    if topology.coordset().is_empty() {
        return Err(
            topology.unsupported("to_structured", "has an axis of no points, which no count of cells stands for")
        );
    }
    let count = |cells: usize| {
        let dtype = widest_integer(&[&topology.node]);
        with_type!(dtype, |T| match cells.cast::<T>() {
            narrow if narrow.cast::<usize>() == cells => Leaf::from(narrow),
            _ => Leaf::from(cells as i64),
        })
    };
    let mut node = Node::default();
    node.set("elements/dims", Node::from_iter(LOGICAL.into_iter().zip(topology.dims().into_iter().map(count))))?;
    Ok(topology.derive(
        TopologyKind::Structured,
        coordset_to_explicit(exec, topology.coordset())?,
        topology.data.clone(),
        &node,
    ))
}

/// Converts the cells of a grid to lines, quads or hexes, on an explicit coordset. An unstructured topology keeps its
/// elements.
///
/// ```
#[doc = crate::blueprint::example_setup!(grid)]
/// let quads = blueprint::to_unstructured(&exec, &Topology::new(&exec, &mesh, "mesh")?)?;
/// let connectivity = quads.elements().unwrap().connectivity();
/// assert_eq!(connectivity.to_vec::<i32>()?, [0, 1, 4, 3, 1, 2, 5, 4]);
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// - `InvalidArgument` if the topology is of type `points`.
#[doc = crate::error::common_errors!(launch)]
#[traced]
pub fn to_unstructured<'a>(exec: &impl Executor, topology: &Topology<'a>) -> Result<Topology<'a>> {
    check_order(topology, TopologyKind::Unstructured)?;
    on_one_side(exec, &[], (topology.coordset().len(), 8), |exec| unstructured(exec, topology))
}

/// Refuses a conversion to a less explicit form.
fn check_order(topology: &Topology<'_>, target: TopologyKind) -> Result<()> {
    let kind = topology.kind();
    if kind == TopologyKind::Points || kind as u8 > target as u8 {
        return Err(topology
            .unsupported(&format!("to_{target}"), format_args!("is of type {kind}, which cannot become {target}")));
    }
    Ok(())
}

#[inline]
fn rectilinear<'a>(exec: &AnyBackend<'_>, coordset: &Coordset<'a>) -> Result<Coordset<'a>> {
    let axis = |(&UniformAxis { origin, spacing }, (&len, label)): (&UniformAxis, (&usize, &&str))| {
        check_fits(exec, coordset.name(), &[len], size_of::<f64>())?;
        let mut values = DualView::zeros(label, [len])?;
        parallel_for!(exec, 0..len, name("ticks"), write(values), |n| values[n] = origin + n as f64 * spacing)?;
        float_leaf(exec, values, coordset.float_type())
    };
    match coordset.kind() {
        CoordsetKind::Uniform => {
            let axes = coordset.uniform_axes.iter().zip(coordset.dims().iter().zip(coordset.axes())).map(axis);
            Ok(coordset.with_values(CoordsetKind::Rectilinear, axes.collect::<Result<_>>()?))
        }
        CoordsetKind::Rectilinear => Ok(coordset.clone()),
        CoordsetKind::Explicit => Err(Error::invalid(format!(
            "coordset_to_rectilinear: coordsets/{} is explicit, which cannot become rectilinear",
            coordset.name()
        ))),
    }
}

#[inline]
fn explicit<'a>(exec: &AnyBackend<'_>, coordset: &Coordset<'a>) -> Result<Coordset<'a>> {
    fn expand_axis<'a, T: Id>(
        exec: &AnyBackend<'_>,
        along_axis: Leaf<'_>,
        points: GridNumbering,
        axis: usize,
    ) -> Result<Leaf<'a>> {
        let ([ni, nj, nk], along_axis) = (points.extent, Accessor::<T>::of_bits(along_axis));
        let mut values = DualView::zeros(along_axis.label(), [nk, nj, ni])?;
        parallel_for!(exec, values.range(), name("spread ticks"), read(along_axis), write(values), |[k, j, i]| {
            values[[k, j, i]] = along_axis[if axis == 0 {
                i
            } else if axis == 1 {
                j
            } else {
                k
            }];
        })?;
        Ok(values.into())
    }
    if coordset.kind() == CoordsetKind::Explicit {
        return Ok(coordset.clone());
    }
    let (points, dtype) = (GridNumbering::dense(coordset.dims()), coordset.float_type());
    check_fits(exec, coordset.name(), coordset.dims(), coordset.dims().len() * dtype.size())?;
    let axis = |(axis, along_axis): (usize, &Leaf<'a>)| {
        let expand_axis = if dtype == DType::Float32 { expand_axis::<u32> } else { expand_axis::<u64> };
        Ok(expand_axis(exec, float_leaf(exec, along_axis.clone(), dtype)?, points, axis)?.retyped(dtype))
    };
    let values = rectilinear(exec, coordset)?.values().iter().enumerate().map(axis).collect::<Result<_>>()?;
    Ok(coordset.with_values(CoordsetKind::Explicit, values))
}

#[inline]
fn unstructured<'a>(exec: &AnyBackend<'_>, source: &Topology<'a>) -> Result<Topology<'a>> {
    check_cells_fit(exec, source, 1)?;
    let coordset = explicit(exec, source.coordset())?;
    let TopologyData::Grid { points, rank } = source.data else {
        return Ok(source.derive(TopologyKind::Unstructured, coordset, source.data.clone(), &source.node));
    };
    let context = TransformContext { exec, name: "to_unstructured", source, integer: widest_integer(&[&source.node]) };
    let ([i, j, k], cells) =
        (points.strides, GridNumbering { extent: GridNumbering::dense(&source.dims()).extent, ..points });
    // The strides of a grid with no cells were never checked against a length, so their sums could overflow.
    let steps = if cells.len() == 0 { [0; 8] } else { [0, i, i + j, j, k, i + k, i + j + k, j + k] };
    let (shape, steps) = ([Shape::Line, Shape::Quad, Shape::Hex][rank - 1], &steps[..1 << rank]);
    let elements = with_ids!(context.fits_u32(), |I| match numbers_in::<I>(exec, cells, steps) {
        Ok(ids) => context.elements(shape, Rows::uniform(ids, steps.len()), ExtraArrays::None),
        Err(error) => Err(error.into()),
    })?;
    Ok(source.derive_unstructured(coordset, elements, None))
}

/// Refuses a grid if its points, and `copies` arrays of the size of its connectivity, cannot fit in memory.
pub(super) fn check_cells_fit(exec: &impl Executor, grid: &Topology<'_>, copies: usize) -> Result<()> {
    let (coordset, rank) = (grid.coordset(), grid.dims().len());
    let ids = (grid.len() as f64 / coordset.len().max(1) as f64 * (copies << rank) as f64) as usize;
    let bytes = rank * coordset.float_type().size() + ids * size_of::<u32>();
    check_fits(exec, coordset.name(), coordset.dims(), if rank == 0 { 0 } else { bytes })
}

/// For each entry of a grid, with i varying fastest, lists the entry's number plus each of `steps`, of which there are
/// at most eight. With the steps from a cell's first point to all its points, that is the connectivity.
pub(super) fn numbers_in<'a, I: Id>(
    exec: &AnyBackend<'_>,
    numbering: GridNumbering,
    steps: &[usize],
) -> Result<Ids<'a, I>> {
    let (GridNumbering { extent: [ni, nj, nk], first, strides }, width) = (numbering, steps.len());
    let steps: [usize; 8] = std::array::from_fn(|n| steps.get(n).copied().unwrap_or(0));
    let mut ids = DualView::zeros("connectivity", [nk, nj, ni, width])?;
    parallel_for!(exec, [0..nk, 0..nj, 0..ni], name("grid cells"), write(ids), |[k, j, i]| {
        for n in 0..width {
            ids[[k, j, i, n]] = I::of(first + i * strides[0] + j * strides[1] + k * strides[2] + steps[n]);
        }
    })?;
    Ok(Ids::<I>::of_bits(ids))
}
