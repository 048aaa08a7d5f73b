//! Which elements go to which new domain. Splitting and grouping follow Conduit's rules, so the domains are the same.

use super::options::{PartitionOptions, SelectionKind};
use crate::algorithms;
use crate::blueprint::backend::AnyBackend;
use crate::blueprint::mesh::{Cursor, GridNumbering, TopologyData, reported};
use crate::blueprint::rows::{IdResult, Ids, picked, sequence};
use crate::blueprint::transforms::domain::{Domain, blame};
use crate::blueprint::transforms::strided::in_plain_order;
use crate::blueprint::{Association, Field, Node, Topology};
use crate::error::{Error, ErrorKind};
use crate::prelude::*;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

/// Some elements of a source domain.
#[derive(Clone)]
pub(super) struct Piece<'a> {
    pub(super) domain: usize,
    pub(super) extent: Extent<'a>,
}

#[derive(Clone)]
pub(super) enum Extent<'a> {
    /// A range of cells along each axis of a grid.
    Box(Vec<Range<usize>>),
    /// Consecutive elements.
    Run(Range<usize>),
    /// The elements at these positions of a list.
    Listed(Ids<'a, u64>, Range<usize>),
}

impl Extent<'_> {
    #[inline]
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Box(axes) => axes.iter().map(Range::len).product(),
            Self::Run(range) | Self::Listed(_, range) => range.len(),
        }
    }

    /// Whether it has all elements and points of a topology, as they are numbered there.
    #[inline]
    pub(super) fn is_all_of(&self, topology: &Topology<'_>) -> bool {
        let is_strided = matches!(topology.data, TopologyData::Grid { points, .. } if points.len() != topology.coordset().len() || points != GridNumbering::dense(&points.extent));
        !matches!(self, Self::Listed(..)) && self.len() == topology.len() && !is_strided
    }

    /// Cuts it in two, and returns the upper part. A box is cut across its longest axis.
    #[inline]
    fn split_off(&mut self) -> Self {
        let cut = |range: &mut Range<usize>, lower: usize| {
            range.start + lower..std::mem::replace(&mut range.end, range.start + lower)
        };
        match self {
            Self::Box(axes) => {
                let axis = (0..axes.len()).min_by_key(|&axis| Reverse(axes[axis].len())).expect("a grid has an axis");
                let (mut upper, half) = (axes.clone(), axes[axis].len() / 2);
                upper[axis] = cut(&mut axes[axis], half);
                Self::Box(upper)
            }
            Self::Run(range) => Self::Run(cut(range, (range.len() / 2 + 1).min(range.len() - 1))),
            Self::Listed(ids, range) => Self::Listed(ids.clone(), cut(range, range.len() / 2)),
        }
    }
}

/// Returns the pieces of each new domain, by its id.
#[inline]
pub(super) fn plan<'a>(
    exec: &AnyBackend<'_>,
    domains: &[Domain<'_, 'a>],
    options: &PartitionOptions,
) -> IdResult<BTreeMap<i64, Vec<Piece<'a>>>> {
    if let Some(id) =
        options.selections.iter().filter_map(|it| it.domain).find(|&id| domains.iter().all(|domain| domain.id != id))
    {
        return Err(
            Error::invalid(format!("a selection names domain {id}, and none with the topology has that id")).into()
        );
    }
    let (mut free, mut groups) = (Vec::new(), BTreeMap::<i64, Vec<Piece<'a>>>::new());
    for (number, domain) in domains.iter().enumerate() {
        let mut extents = Vec::from_iter(options.selections.is_empty().then(|| (-1, whole(domain))));
        for selection in options.selections.iter().filter(|it| it.domain.is_none_or(|id| id == domain.id)) {
            extents
                .extend(select(exec, domain, &selection.kind).map_err(|error| blame(&domain.at, error.into_error()))?);
        }
        for (id, extent) in extents.into_iter().filter(|(_, extent)| extent.len() > 0) {
            if id < 0 { &mut free } else { groups.entry(id).or_default() }.push(Piece { domain: number, extent });
        }
    }
    let target = options.target.map_or(free.len(), |target| target.saturating_sub(groups.len()).max(1));
    let free = grouped(split(free, target), target);
    let unused = Vec::from_iter((0..).filter(|id| !groups.contains_key(id)).take(free.len()));
    groups.extend(unused.into_iter().zip(free));
    Ok(groups)
}

#[inline]
fn whole<'a>(domain: &Domain<'_, '_>) -> Extent<'a> {
    match domain.topology.dims() {
        dims if dims.is_empty() => Extent::Run(0..domain.topology.len()),
        dims => Extent::Box(dims.into_iter().map(|cells| 0..cells).collect()),
    }
}

/// Each extent comes with the id of the domain that it must go to, or a negative number.
#[inline]
fn select<'a>(
    exec: &AnyBackend<'_>,
    domain: &Domain<'_, 'a>,
    selection: &SelectionKind,
) -> IdResult<Vec<(i64, Extent<'a>)>> {
    let Domain { at, topology, .. } = domain;
    match selection {
        SelectionKind::Logical(wanted) => {
            let Extent::Box(mut axes) = whole(domain) else {
                return Err(topology.unsupported("partition", "is no grid, so it has no logical box").into());
            };
            let is_outside = wanted.iter().skip(axes.len()).any(|extra| !extra.contains(&0));
            axes.iter_mut().zip(wanted).for_each(|(axis, wanted)| *axis = wanted.start..wanted.end.min(axis.end));
            Ok(Vec::from_iter((!is_outside).then_some((-1, Extent::Box(axes)))))
        }
        SelectionKind::Elements(ids) => {
            let tree = Node::from_iter([("the selected elements", ids.clone())]);
            let ids = reported(|| Cursor::root(&tree).children()[0].ids_below(exec, topology.len(), "elements"));
            let ids = ids.map_err(|error| {
                if error.kind() == ErrorKind::InvalidData { Error::invalid(error.to_string()) } else { error }
            })?;
            Ok(vec![(-1, Extent::Listed(ids.clone(), 0..ids.len()))])
        }
        SelectionKind::Field(name) => {
            let field = in_plain_order(exec, &Field::new(at.node, name, topology)?)?;
            let ([values], Some(Association::Element)) = (field.components(), field.association()) else {
                return Err(
                    Error::invalid(format!("fields/{name} must have one value for each element to select by")).into()
                );
            };
            let (values, len) = (values.accessor::<f64>(exec)?, values.len());
            let (mut keys, mut elements) =
                (DualView::<i32, 1>::zeros("domains", [len])?, DualView::zeros("elements", [len])?);
            let wrong =
                parallel_reduce!(exec, 0..len, Min, name("read domains"), read(values), write(keys, elements), |n| {
                    keys[n] = values[n] as i32;
                    elements[n] = n as u64;
                    if f64::from(values[n] as i32) == values[n] { usize::MAX } else { n }
                })?;
            if wrong != usize::MAX {
                return Err(Error::invalid(format!(
                    "fields/{name}: entry {wrong} is no whole number that int32 holds"
                ))
                .into());
            }
            algorithms::sort_by_key(exec, &mut keys, &mut elements, algorithms::Order::Ascending)?;
            let mut ranks = DualView::<usize, 1>::zeros("ranks", [len])?;
            let count = parallel_scan!(exec, 0..len, Sum, name("count domains"), read(keys), exclusive(ranks), |n| {
                usize::from(n + 1 == len || keys[n] != keys[n + 1])
            })?;
            let mut ends = DualView::<[i64; 2], 1>::zeros("ends", [count])?;
            parallel_for!(exec, 0..len, name("find domains"), read(keys, ranks), atomic(ends), |n| {
                if n + 1 == len || keys[n] != keys[n + 1] {
                    ends[ranks[n]] = [i64::from(keys[n]), n as i64 + 1];
                }
            })?;
            let (elements, mut start) = (Ids::of_bits(elements), 0);
            let extent = |[id, end]: [i64; 2]| {
                (id, Extent::Listed(elements.clone(), std::mem::replace(&mut start, end as usize)..end as usize))
            };
            Ok(ends.to_vec()?.into_iter().map(extent).collect())
        }
    }
}

/// Halves the largest piece, the first among equals, until there are enough.
#[inline]
fn split(pieces: Vec<Piece<'_>>, target: usize) -> Vec<Piece<'_>> {
    // Each is known by the number of elements before it.
    let (mut placed, mut next) = (BTreeMap::new(), 0);
    for piece in pieces {
        let start = next;
        next += piece.extent.len();
        placed.insert(start, piece);
    }
    let mut largest = BinaryHeap::from_iter(placed.iter().map(|(&start, piece)| (piece.extent.len(), Reverse(start))));
    while placed.len() < target
        && let Some((2.., Reverse(start))) = largest.pop()
    {
        let lower = placed.get_mut(&start).expect("it was placed");
        let upper = Piece { extent: lower.extent.split_off(), domain: lower.domain };
        let middle = start + lower.extent.len();
        largest.extend([(middle - start, Reverse(start)), (upper.extent.len(), Reverse(middle))]);
        placed.insert(middle, upper);
    }
    placed.into_values().collect()
}

/// Takes consecutive pieces together until they have their share of the remaining elements, but leaves one for each later group.
#[inline]
fn grouped(pieces: Vec<Piece<'_>>, target: usize) -> Vec<Vec<Piece<'_>>> {
    let (mut remaining, count) = (pieces.iter().map(|piece| piece.extent.len()).sum::<usize>(), pieces.len());
    let (mut groups, mut share, mut filled) = (Vec::<Vec<_>>::new(), 0, 0);
    for (number, piece) in pieces.into_iter().enumerate() {
        if number == 0 || (groups.len() < target && (filled >= share || count - number <= target - groups.len())) {
            remaining -= filled;
            (share, filled) = (remaining / (target - groups.len()).max(1), 0);
            groups.push(Vec::new());
        }
        filled += piece.extent.len();
        groups.last_mut().expect("one was begun").push(piece);
    }
    groups
}

/// The numbers of the elements of a run or a list.
#[inline]
pub(super) fn elements_of<'a>(
    exec: &AnyBackend<'_>,
    list: Option<&Ids<'a, u64>>,
    range: &Range<usize>,
) -> IdResult<Ids<'a, u64>> {
    let positions = sequence(exec, "elements", range.len(), [range.start, 1])?;
    Ok(list.map_or_else(|| Ok(positions.clone()), |list| picked(exec, list, &positions))?)
}
