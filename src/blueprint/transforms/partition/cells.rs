//! The elements of any topology as rows of ids, from which some can be picked, and several sets joined.

use crate::algorithms::{self, Order};
use crate::blueprint::backend::AnyBackend;
use crate::blueprint::mesh::SHAPES;
use crate::blueprint::rows::{
    IdResult, Ids, Partition, Rows, gathered, index_leaf, joined, picked, repeated, sequence,
};
use crate::blueprint::transforms::packed::rows_of;
use crate::blueprint::{self, Node, Object, Shape, Topology, TopologyKind};
use crate::error::Result;
use crate::prelude::*;

/// Points and faces have one numbering, with the faces after the points. So a polyhedron's row needs no special care.
#[derive(Clone)]
pub(super) struct Cells<'a> {
    pub(super) points: usize,
    /// The shapes that may occur.
    shapes: Vec<Shape>,
    /// If there are several, each element's, as VTK's code.
    codes: Option<Ids<'a, u64>>,
    rows: Rows<'a, u64>,
    faces: Rows<'a, u64>,
}

impl<'a> Cells<'a> {
    #[inline]
    pub(super) fn of(exec: &AnyBackend<'_>, topology: &Topology<'a>) -> IdResult<Self> {
        let (points, no_faces) = (topology.coordset().len(), || Rows::counting(exec, Partition::uniform(0, 1)));
        if topology.kind() == TopologyKind::Points {
            let rows = Rows::counting(exec, Partition::uniform(points, 1))?;
            return Ok(Self { points, shapes: vec![Shape::Point], codes: None, rows, faces: no_faces()? });
        }
        let topology = blueprint::to_unstructured(exec, topology)?;
        let elements = topology.elements().expect("it is unstructured");
        let (shapes, mut rows) = (elements.shapes(), rows_of::<u64>(exec, elements)?);
        let mut codes = None;
        if let Some((given, shape_map)) = elements.shape_map.as_ref().filter(|_| shapes.len() > 1) {
            let (given, table) = (
                given.accessor::<u64>(exec)?,
                SHAPES.map(|(_, shape)| if shape == Shape::Mixed { 0 } else { shape.vtk_code() as u64 }),
            );
            let mut standard = DualView::zeros("shapes", [given.len()])?;
            parallel_for!(exec, 0..given.len(), name("shape codes"), read(given), write(standard), |n| standard[n] =
                table[shape_map.shape_of(given[n]).unwrap()])?;
            codes = Some(Ids::of_bits(standard));
        }
        if shapes.contains(&Shape::Polyhedral) {
            let polyhedral = Shape::Polyhedral.vtk_code() as u64;
            let (all_codes, owners) = (
                codes.clone().map_or_else(|| repeated(exec, [(polyhedral, rows.len())].into_iter()), Ok)?,
                rows.parts.owners(exec)?,
            );
            let (ids, mut moved) = (&rows.values, DualView::zeros("connectivity", [owners.len()])?);
            parallel_for!(
                exec,
                0..ids.len(),
                name("number faces after points"),
                read(ids, owners, all_codes),
                write(moved),
                |at| {
                    moved[at] = ids[at] + if all_codes[owners[at]] == polyhedral { points as u64 } else { 0 };
                }
            )?;
            rows.values = Ids::of_bits(moved);
        }
        Ok(Self {
            points,
            shapes,
            codes,
            rows,
            faces: topology.subelements().map_or_else(no_faces, |faces| rows_of(exec, faces))?,
        })
    }

    /// The number of points and faces.
    #[inline]
    pub(super) fn ids(&self) -> usize {
        self.points + self.faces.len()
    }

    /// Returns these elements on just their own points, and the old numbers of those, in ascending order. `scratch` has a cell
    /// for each [id](Self::ids). It is not cleared, so a small piece of a large mesh costs little.
    #[inline]
    pub(super) fn select(
        &self,
        exec: &AnyBackend<'_>,
        elements: &Ids<'a, u64>,
        scratch: &mut DualSlice<u64, 1>,
    ) -> IdResult<(Self, Ids<'a, u64>)> {
        let mut rows = self.rows.select(exec, elements)?;
        let mut used = distinct(exec, &rows.values, scratch)?;
        let mut faces = Rows::counting(exec, Partition::uniform(0, 1))?;
        if self.faces.len() > 0 {
            let listed = by_first_use(
                exec,
                &used.slice([count_below(exec, &used, self.points)?..used.len()])?,
                &rows.values,
                scratch,
            )?;
            faces = self.faces.select(exec, &lowered(exec, &listed, self.points)?)?;
            let all = distinct(exec, &joined(exec, [used, faces.values.clone()])?, scratch)?;
            used = joined(
                exec,
                [picked(exec, &all, &sequence(exec, "points", all.len() - listed.len(), [0, 1])?)?, listed],
            )?;
        }
        parallel_for!(exec, 0..used.len(), name("renumber"), read(used), atomic(scratch), |n| scratch[used[n]] =
            n as u64)?;
        for ids in [&mut rows.values, &mut faces.values] {
            *ids = Ids::of_bits(gathered(exec, &(&*scratch).into(), ids)?);
        }
        let (points, codes) =
            (used.len() - faces.len(), self.codes.as_ref().map(|codes| picked(exec, codes, elements)).transpose()?);
        let kept = picked(exec, &used, &sequence(exec, "points", points, [0, 1])?)?;
        Ok((Self { points, shapes: self.shapes.clone(), codes, rows, faces }, kept))
    }

    /// Lays sets of cells end to end. `merged` gives the new number, below `points`, of each point of each set. Equal faces are
    /// merged too.
    #[inline]
    pub(super) fn combined(
        exec: &AnyBackend<'_>,
        parts: &[Self],
        merged: &Ids<'a, u64>,
        points: usize,
    ) -> IdResult<Self> {
        let slice = |ids, start: usize, len| Ok(picked(exec, ids, &sequence(exec, "ids", len, [start, 1])?)?);
        let starts = |len: fn(&Self) -> usize| {
            parts.iter().scan(0, move |next, part| Some(std::mem::replace(next, *next + len(part))))
        };
        let own_points: Vec<_> = parts
            .iter()
            .zip(starts(|part| part.points))
            .map(|(part, start)| slice(merged, start, part.points))
            .collect::<IdResult<_>>()?;
        let mut faces = joined_rows(exec, parts.iter().map(|part| &part.faces), &own_points)?;
        let mut face_ids = faces.values.clone();
        if faces.len() > 0 {
            let numbering = if faces.parts.summary.longest > 4 { faces.sorted(exec, points)? } else { faces.clone() }
                .number(exec, points)?;
            face_ids = picked(exec, &sequence(exec, "faces", numbering.len(), [points, 1])?, &numbering.ids)?;
            faces = faces.select(exec, &numbering.representatives)?;
        }
        let table = |((part, start), points): ((&Self, usize), Ids<'a, u64>)| {
            Ok(joined(exec, [points, slice(&face_ids, start, part.faces.len())?])?)
        };
        let tables: Vec<_> =
            parts.iter().zip(starts(|part| part.faces.len())).zip(own_points).map(table).collect::<IdResult<_>>()?;
        let shapes = Vec::from_iter(
            SHAPES.iter().map(|named| named.1).filter(|shape| parts.iter().any(|part| part.shapes.contains(shape))),
        );
        let codes_of = |part: &Self| {
            part.codes
                .clone()
                .map_or_else(|| repeated(exec, [(part.shapes[0].vtk_code() as u64, part.rows.len())].into_iter()), Ok)
        };
        let codes = (shapes.len() > 1)
            .then(|| joined(exec, parts.iter().map(codes_of).collect::<Result<Vec<_>>>()?))
            .transpose()?;
        Ok(Self {
            points,
            shapes,
            codes,
            rows: joined_rows(exec, parts.iter().map(|part| &part.rows), &tables)?,
            faces,
        })
    }

    /// The children of an unstructured topology.
    #[inline]
    pub(super) fn to_node(&self, exec: &AnyBackend<'_>) -> IdResult<Object<'a>> {
        let level = |shape: Shape, ids, parts: &Partition<'a, u64>| {
            let mut level =
                Object::from_iter([("shape", Node::from(shape.to_string())), ("connectivity", index_leaf(ids).into())]);
            if shape.points().is_none() {
                level.insert("sizes", index_leaf(parts.sizes(exec)?));
                level.insert("offsets", index_leaf(parts.starts(exec)?));
            }
            IdResult::Ok(level)
        };
        let has_faces = self.shapes.contains(&Shape::Polyhedral);
        let ids = if has_faces { lowered(exec, &self.rows.values, self.points)? } else { self.rows.values.clone() };
        let mut elements =
            level(if let [only] = self.shapes[..] { only } else { Shape::Mixed }, ids, &self.rows.parts)?;
        if let Some(codes) = &self.codes {
            elements.insert(
                "shape_map",
                Node::from_iter(self.shapes.iter().map(|shape| (shape.to_string(), shape.vtk_code()))),
            );
            elements.insert("shapes", index_leaf(codes.clone()));
        }
        let mut node = Object::from_iter([("elements", elements)]);
        if has_faces {
            let mut faces = level(Shape::Polygonal, self.faces.values.clone(), &self.faces.parts)?;
            // Conduit wants the faces of a mixed topology in the mixed form too.
            if self.codes.is_some() {
                let code = Shape::Polygonal.vtk_code();
                faces.insert("shape", Shape::Mixed.to_string());
                faces.insert("shape_map", Node::from_iter([(Shape::Polygonal.to_string(), code)]));
                faces.insert(
                    "shapes",
                    index_leaf(sequence::<u64>(exec, "shapes", self.faces.parts.len(), [code as usize, 0])?),
                );
            }
            node.insert("subelements", faces);
        }
        Ok(node)
    }
}

/// Lays sets of rows end to end, each with its ids replaced through its own table.
fn joined_rows<'r, 'a: 'r>(
    exec: &AnyBackend<'_>,
    parts: impl Iterator<Item = &'r Rows<'a, u64>> + Clone,
    tables: &[Ids<'a, u64>],
) -> IdResult<Rows<'a, u64>> {
    let values =
        parts.clone().zip(tables).map(|(rows, table)| picked(exec, table, &rows.values)).collect::<Result<Vec<_>>>()?;
    let sizes = joined(exec, parts.map(|rows| rows.parts.sizes(exec)).collect::<IdResult<Vec<_>>>()?)?;
    Ok(Rows { values: joined(exec, values)?, parts: Partition::of_sizes(exec, &sizes)? })
}

/// Turns the ids of faces back into numbers from 0.
#[inline]
fn lowered<'a>(exec: &AnyBackend<'_>, ids: &DualSlice<u64, 1>, points: usize) -> Result<Ids<'a, u64>> {
    let (points, mut lowered) = (points as u64, DualView::zeros(ids.label(), ids.shape())?);
    parallel_for!(exec, 0..ids.len(), name("number faces from 0"), read(ids), write(lowered), |n| lowered[n] =
        if ids[n] < points { ids[n] } else { ids[n] - points })?;
    Ok(Ids::of_bits(lowered))
}

/// Puts some ids in the order in which `uses` first lists them, which is how Conduit numbers faces.
#[inline]
fn by_first_use<'a>(
    exec: &AnyBackend<'_>,
    ids: &DualSlice<u64, 1>,
    uses: &DualSlice<u64, 1>,
    scratch: &mut DualSlice<u64, 1>,
) -> Result<Ids<'a, u64>> {
    // `distinct` has left one of each id's positions there.
    parallel_for!(exec, 0..uses.len(), name("first uses"), read(uses), atomic(scratch), |at| {
        scratch.fetch_min(uses[at], at as u64);
    })?;
    let (mut firsts, mut ordered) = (DualView::zeros("firsts", ids.shape())?, DualView::zeros("faces", ids.shape())?);
    algorithms::gather_at_once(exec, scratch, ids, &mut firsts)?;
    algorithms::copy(exec, ids, &mut ordered)?;
    algorithms::sort_by_key(exec, &mut firsts, &mut ordered, Order::Ascending).map(|()| Ids::of_bits(ordered))
}

#[inline]
fn count_below(exec: &AnyBackend<'_>, ids: &DualSlice<u64, 1>, bound: usize) -> Result<usize> {
    parallel_reduce!(exec, 0..ids.len(), Sum, name("count points"), read(ids), |n| usize::from(
        (ids[n] as usize) < bound
    ))
}

/// The ids without repeats, in ascending order. Any one of an id's positions may win its cell of `scratch`.
#[inline]
fn distinct<'a>(
    exec: &AnyBackend<'_>,
    ids: &DualSlice<u64, 1>,
    scratch: &mut DualSlice<u64, 1>,
) -> Result<Ids<'a, u64>> {
    /// The positions that one iteration looks through, so that the scan is short.
    const RUN: usize = 16;
    let (len, runs) = (ids.len(), ids.len().div_ceil(RUN));
    parallel_for!(exec, 0..len, name("claim ids"), read(ids), atomic(scratch), |at| scratch[ids[at]] = at as u64)?;
    let mut starts = DualView::<usize, 1>::zeros("starts", [runs])?;
    let count = parallel_scan!(exec, 0..runs, Sum, name("count ids"), read(ids, scratch), exclusive(starts), |run| {
        (RUN * run..len.min(RUN * run + RUN)).filter(|&at| scratch[ids[at]] == at as u64).count()
    })?;
    let mut found = DualView::zeros("ids", [count])?;
    parallel_for!(exec, 0..runs, name("list ids"), read(ids, scratch, starts), atomic(found), |run| {
        let mut next = starts[run];
        for at in RUN * run..len.min(RUN * run + RUN) {
            if scratch[ids[at]] == at as u64 {
                found[next] = ids[at];
                next += 1;
            }
        }
    })?;
    algorithms::sort(exec, &mut found, Order::Ascending).map(|()| Ids::of_bits(found))
}
