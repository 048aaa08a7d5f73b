//! The checks after which a loop can follow an unstructured topology's indices without leaving an array. The arrays are
//! read where `exec` runs, and only the results of reductions reach the host.
//!
//! The functions that run loops are `#[inline]`, so that only a crate that checks a mesh compiles them.

use super::cursor::{Checked, Cursor};
use super::{Elements, SHAPES, Shape, ShapeMap};
use crate::blueprint::backend::{AnyBackend, on_one_side};
use crate::blueprint::rows::{Id, IdError, Ids, KernelId, Partition, RowSummary};
use crate::blueprint::tree::with_unsigned;
use crate::blueprint::{DType, Leaf};
use crate::error::Result;
use crate::prelude::*;

/// What a search for the first wrong entry gives if there is none. It is the identity of `Min`.
const NONE: usize = usize::MAX;
const POLYHEDRAL: usize = Shape::Polyhedral as usize;

/// The points and faces that a connectivity's ids must name.
#[derive(Clone, Copy)]
pub(super) struct IdLimits<'f> {
    pub(super) points: usize,
    pub(super) faces: Option<&'f Elements<'f>>,
    /// A face may be empty as long as no element uses it.
    pub(super) may_be_empty: bool,
}

impl IdLimits<'_> {
    #[inline]
    fn face_count(self) -> usize {
        self.faces.map_or(0, Elements::len)
    }

    /// The sizes of the faces, if some are empty.
    #[inline]
    fn uneven_faces(&self) -> Option<&Leaf<'_>> {
        self.faces.filter(|faces| faces.summary.shortest == 0)?.sizes()
    }
}

/// The outcome of a check of arrays. The error is the name of the child that is wrong, and why.
type Verdict = Result<(), (&'static str, String)>;

impl<'a> Elements<'a> {
    pub(super) fn check(exec: &impl Executor, at: &Cursor<'_, 'a>, limits: IdLimits<'_>) -> Checked<Self> {
        let unchecked = Self::read(at)?;
        let checked = on_one_side(exec, &[at.node], (unchecked.connectivity.len(), 1), |exec| {
            let mut elements = unchecked.clone();
            let is_plain = elements.shape_map.is_none() && limits.uneven_faces().is_none();
            let verdict = match elements.check_extents(exec, usize::from(!limits.may_be_empty))? {
                Ok(()) if elements.is_packed && is_plain => elements.check_all_ids(exec, limits)?,
                Ok(()) => elements.check_each(exec, limits)?,
                wrong => wrong,
            };
            Ok(verdict.map(|()| elements))
        })?;
        checked.or_else(|(child, message)| at.child(child)?.refuse(message))
    }

    /// Reads the elements' description, and checks what can be checked without reading an array.
    #[inline]
    fn read(at: &Cursor<'_, 'a>) -> Checked<Self> {
        let shape = at.child("shape")?.one_of(&SHAPES)?;
        let connectivity = at.child("connectivity")?.integers()?.clone();
        let shape_map = match shape {
            Shape::Mixed => Some((at.child("shapes")?.integers()?.clone(), read_shape_map(&at.child("shape_map")?)?)),
            _ => None,
        };
        let optional = |name| at.optional(name).map(|at| at.integers().cloned()).transpose();
        let (total, width) = (connectivity.len(), shape.points().unwrap_or(0));
        let sizes = if width == 0 { Some(at.child("sizes")?.integers()?.clone()) } else { optional("sizes")? };
        let offsets = optional("offsets")?;
        let names = ["sizes", "offsets", "shapes"].into_iter().filter(|&name| name != "shapes" || shape_map.is_some());
        let rows = match Cursor::same_length(&Vec::from_iter(names.filter_map(|name| at.optional(name))))?.first() {
            Some(leaf) => leaf.len(),
            None if total.is_multiple_of(width) => total / width,
            None => {
                let message = format!("has {total} ids, which is no multiple of the {width} of a {shape}");
                return at.child("connectivity")?.refuse(message);
            }
        };
        Ok(Self {
            shape,
            connectivity,
            sizes,
            offsets,
            summary: RowSummary::uniform(rows, width),
            is_packed: true,
            shape_map,
        })
    }

    /// Checks that the sizes and offsets keep every element inside the connectivity, and fills in `summary` and
    /// `is_packed`.
    #[inline]
    fn check_extents(&mut self, exec: &AnyBackend<'_>, least: usize) -> Result<Verdict> {
        let (rows, len, width) = (self.len(), self.connectivity.len(), self.summary.longest);
        let (has_sizes, has_offsets) = (self.sizes.is_some(), self.offsets.is_some());
        if has_sizes || has_offsets {
            let (sizes, offsets) = (widened(exec, self.sizes())?, widened(exec, self.offsets())?);
            let reducers = (Min, Sum, Min, Max, All);
            let (wrong, total, shortest, longest, follows) =
                parallel_reduce!(exec, 0..rows, reducers, name("check sizes"), read(sizes, offsets), |n| {
                    let size = if has_sizes { sizes[n].index() } else { width };
                    let start = if has_offsets { offsets[n].index() } else { 0 };
                    let fits = size >= least && (width == 0 || size == width) && size <= len && start <= len - size;
                    let follows = !has_offsets
                        || ((n > 0 || start == 0)
                            && (n + 1 == rows || offsets[n + 1].index() == start.wrapping_add(size)));
                    (if fits { NONE } else { n }, size, size, size, follows)
                })?;
            if wrong != NONE {
                return self.explain_extent(wrong, least);
            }
            self.summary = if width > 0 { self.summary } else { RowSummary::measured(rows, total, shortest, longest) };
            self.is_packed = follows && total == len;
            if !has_offsets && total != len {
                return Ok(Err(("sizes", format!("add up to {total}, but the connectivity has {len} ids"))));
            }
        }
        Ok(Ok(()))
    }

    /// Says what is wrong with the size or offset of `element`.
    #[inline]
    fn explain_extent(&self, element: usize, least: usize) -> Result<Verdict> {
        let (len, width) = (self.connectivity.len(), self.summary.longest as i128);
        let size = self.sizes().map_or(Ok(width), |sizes| entry(sizes, element))?;
        let start = self.offsets().map_or(Ok(0), |offsets| entry(offsets, element))?;
        Ok(Err(if size < least as i128 || (width > 0 && size != width) {
            ("sizes", format!("entry {element} is {size}, which no {} element has", self.shape))
        } else {
            let child = if self.offsets.is_some() && (self.sizes.is_none() || size <= len as i128) {
                "offsets"
            } else {
                "sizes"
            };
            (
                child,
                format!("element {element} takes the ids {start}..{}, but the connectivity has {len}", start + size),
            )
        }))
    }

    /// Checks the range of every id, for elements of one shape that use the whole connectivity.
    #[inline]
    fn check_all_ids(&self, exec: &AnyBackend<'_>, limits: IdLimits<'_>) -> Result<Verdict> {
        fn first_beyond<I: Id>(exec: &AnyBackend<'_>, ids: &Leaf<'_>, bound: usize) -> Result<usize> {
            let ids = ids.accessor::<I>(exec)?;
            parallel_reduce!(exec, 0..ids.len(), Min, name("check ids"), read(ids), |n| {
                if ids[n].index() < bound { NONE } else { n }
            })
        }
        let are_faces = self.shape == Shape::Polyhedral;
        let bound = if are_faces { limits.face_count() } else { limits.points };
        // Read as unsigned, a negative id is beyond the bound too.
        let wrong = if self.connectivity.dtype().size() <= 4 && u32::holds(bound) {
            first_beyond::<u32>(exec, &self.connectivity, bound)?
        } else {
            first_beyond::<u64>(exec, &self.connectivity, bound)?
        };
        self.explain_id(wrong, are_faces, limits)
    }

    /// Checks ids and shapes element by element. That is needed if the shapes are mixed, or if there are gaps between
    /// the elements, which may hold anything.
    #[inline]
    fn check_each(&mut self, exec: &AnyBackend<'_>, limits: IdLimits<'_>) -> Result<Verdict> {
        let (ids, sizes) = (self.connectivity.accessor::<u64>(exec)?, widened(exec, self.sizes())?);
        let offsets = match &self.offsets {
            Some(offsets) => offsets.accessor(exec)?,
            None => {
                Partition::of_sizes(exec, &sizes).and_then(|rows| rows.starts(exec)).map_err(IdError::into_error)?
            }
        };
        let (codes, shape_map) = (
            widened(exec, self.shape_map.as_ref().map(|shape_map| &shape_map.0))?,
            self.shape_map.as_ref().map(|shape_map| shape_map.1),
        );
        let (only_shape, has_sizes) = (self.shape as usize, self.sizes.is_some());
        let widths = SHAPES.map(|(_, shape)| shape.points().unwrap_or(0));
        let (points, faces, face_sizes) = (limits.points, limits.face_count(), widened(exec, limits.uneven_faces())?);
        let ([unknown, misfit, no_point, no_face], used) = parallel_reduce!(
            exec,
            0..self.len(),
            (Min, Any),
            name("check elements"),
            read(ids, sizes, offsets, codes, face_sizes),
            |n| {
                let (mut wrong, mut used) = ([NONE; 4], [false; 10]);
                let found =
                    if let Some(shape_map) = shape_map { shape_map.shape_of(codes[n]) } else { Some(only_shape) };
                if let Some(shape) = found {
                    used[shape] = true;
                    let (start, size) = (offsets[n].index(), if has_sizes { sizes[n].index() } else { widths[shape] });
                    if widths[shape] > 0 && size != widths[shape] {
                        wrong[1] = n;
                    }
                    let (kind, bound) = if shape == POLYHEDRAL { (3_usize, faces) } else { (2, points) };
                    for at in (start..start + size).rev() {
                        let id = ids[at].index();
                        if id >= bound || (shape == POLYHEDRAL && id < face_sizes.len() && face_sizes[id] == 0) {
                            wrong[kind] = at;
                        }
                    }
                } else {
                    wrong[0] = n;
                }
                (wrong, used)
            }
        )?;
        if let Some((codes, shape_map)) = &mut self.shape_map {
            shape_map.used = used.iter().rfold(0, |bits, &is_used| bits << 1 | u32::from(is_used));
            if unknown != NONE {
                let code = entry(codes, unknown)?;
                return Ok(Err(("shapes", format!("entry {unknown} is {code}, which is not in shape_map"))));
            }
            if let Some(sizes) = self.sizes.as_ref().filter(|_| misfit != NONE) {
                let (size, shape) =
                    (entry(sizes, misfit)?, shape_map.shape_of(entry(codes, misfit)? as u64).unwrap_or(0));
                return Ok(Err(("sizes", format!("entry {misfit} is {size}, which no {} has", SHAPES[shape].0))));
            }
        }
        self.explain_id(no_point.min(no_face), no_face < no_point, limits)
    }

    #[inline]
    fn explain_id(&self, wrong: usize, is_face: bool, limits: IdLimits<'_>) -> Result<Verdict> {
        if wrong == NONE {
            return Ok(Ok(()));
        }
        let (bound, things) = if is_face { (limits.face_count(), "subelements") } else { (limits.points, "points") };
        let id = entry(&self.connectivity, wrong)?;
        let cause = if (0..bound as i128).contains(&id) {
            "that face is empty".into()
        } else {
            format!("there are {bound} {things}")
        };
        Ok(Err(("connectivity", format!("entry {wrong} is {id}, but {cause}"))))
    }
}

#[inline]
fn read_shape_map(at: &Cursor<'_, '_>) -> Checked<ShapeMap> {
    let mut shape_map = ShapeMap::default();
    for entry in at.members()? {
        let (shape, code) = (entry.choose(entry.name(), &SHAPES[..Shape::Mixed as usize])?, entry.integer()?);
        if let Some(other) = shape_map.shape_of(code as u64) {
            return entry.refuse(format_args!("{code} also stands for {}", SHAPES[other].0));
        }
        shape_map.codes[shape as usize] = code as u64;
        shape_map.named |= 1 << shape as u32;
    }
    Ok(shape_map)
}

/// Returns an optional array as `u64`s, or an empty array if it is absent.
#[inline]
fn widened<'a>(exec: &AnyBackend<'_>, leaf: Option<&Leaf<'a>>) -> Result<Ids<'a, u64>> {
    leaf.map_or_else(|| Ok(u64::none()), |leaf| leaf.accessor(exec))
}

/// Reads one integer of an array for an error message, without moving the rest to the host.
#[inline]
pub(super) fn entry(leaf: &Leaf<'_>, at: usize) -> Result<i128> {
    let one = with_unsigned!(leaf.dtype(), |T| Leaf::from(leaf.array.get::<T>().slice([at..at + 1])?));
    let one = one.retyped(leaf.dtype());
    Ok(if leaf.dtype() == DType::Uint64 { one.scalar::<u64>()?.into() } else { one.scalar::<i64>()?.into() })
}
