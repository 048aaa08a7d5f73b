//! Groups for the host: the loops run in turn on a tile that stays in the cache.
//!
//! A loop that needs an earlier one's neighbouring cells lags behind it by a *delay*, on the two slowest axes. Each thread
//! takes a slab of the slowest axis, and leaves out the iterations near its ends that would need another slab. Those
//! form a wedge around each cut, and the wedges run in a second phase.

use super::dependences::{Loop, OUTSIDE_REDUCTION, bytes_of};
use super::{Boundary, Group};
use crate::range::{Region, part_of};

/// What any thread can keep in its caches, and the iterations that pay for starting on a box. A debug build is not
/// timed, so it takes tiny tiles, and small tests cross their edges.
const CACHE_BYTES: usize = if cfg!(debug_assertions) { 1 << 10 } else { 1 << 20 };
/// Neighbouring tiles load the same cells, so it pays to let a tile spill a little into the shared cache.
const TILE_BYTES: usize = 2 * CACHE_BYTES;
const FEWEST_ITERATIONS: usize = if cfg!(debug_assertions) { 16 } else { 2048 };
/// Each loop of a group holds a frame on the caller's stack, with copies of its captures.
const MOST_LOOPS: usize = 32;
const MOST_ARGUMENT_BYTES: usize = 12 << 10;
/// Spare slabs let the other threads cover for a slow one.
const SLABS_PER_THREAD: usize = 4;

pub(in crate::launch::fusion) enum HostMethod {
    Tiles(Tiling),
    /// The last loop is a reduction, whose bits depend on its order. The others run on each of its planes just before it.
    LedByReduction,
}

/// How far one loop lags.
#[derive(Clone, Copy, Default)]
struct Skew {
    delay: [usize; 2],
    /// The layers at the start of a slab that wait for the second phase. At its end, `delay[0]` layers do.
    deferred: usize,
}

pub(in crate::launch::fusion) struct Tiling {
    loops: Vec<(Region, Skew)>,
    hull: Region,
    /// The greatest of each field.
    widest: Skew,
    tile: [usize; 2],
    slabs: usize,
}

/// A group as it grows.
struct Candidate<'a> {
    loops: &'a [Loop],
    skews: Vec<Skew>,
    is_pointwise: bool,
}

/// Whether a loop whose views have this size could be part of a group that outgrows the cache.
#[inline]
pub(in crate::launch::fusion) fn gains_from_tiles(bytes: usize, threads: usize) -> bool {
    bytes > threads * CACHE_BYTES / 4
}

/// The longest group that begins with the first loop.
fn longest(loops: &[Loop], threads: usize) -> Group<HostMethod> {
    let mut candidate = Candidate { loops, skews: Vec::from([Skew::default()]), is_pointwise: true };
    let (mut method, mut boundary) = (None, None);
    while boundary.is_none() && candidate.skews.len() < loops.len() {
        match candidate.grow(threads) {
            Ok(grown) => method = Some(grown),
            Err(reason) => boundary = Some(reason),
        }
    }
    Group { loops: 0..candidate.skews.len(), method, boundary }
}

/// The same, less its last loop if that saves more by joining the reduction that follows.
fn first_group(loops: &[Loop], threads: usize) -> Group<HostMethod> {
    let group = longest(loops, threads);
    let (len, bytes) =
        (group.loops.end, |cut: usize, end: usize| bytes_of(&loops[..cut]) + bytes_of(&loops[cut..=end]));
    let joins_reduction = || loops[len].reduces && longest(&loops[len - 1..=len], threads).method.is_some();
    if (2..loops.len()).contains(&len) && joins_reduction() && bytes(len - 1, len) < bytes(len, len) {
        return Group { boundary: Some(Boundary::SLOWER), ..longest(&loops[..len - 1], threads) };
    }
    group
}

pub(in crate::launch::fusion) fn for_host(loops: &[Loop], threads: usize) -> Vec<Group<HostMethod>> {
    let (mut groups, mut first) = (Vec::new(), 0);
    while first < loops.len() {
        let Group { loops: own, mut method, boundary } = first_group(&loops[first..], threads);
        let end = first + own.len();
        if method.is_some() && bytes_of(&loops[first..end]) <= threads * CACHE_BYTES {
            let fits = Some(Boundary::Because("their cells fit the cache as it is"));
            groups.extend((first..end - 1).map(|alone| Group {
                loops: alone..alone + 1,
                method: None,
                boundary: fits,
            }));
            (first, method) = (end - 1, None);
        }
        groups.push(Group { loops: first..end, method, boundary });
        first = end;
    }
    groups
}

impl Candidate<'_> {
    /// Adds the next loop.
    fn grow(&mut self, threads: usize) -> Result<HostMethod, Boundary> {
        let count = self.skews.len();
        let (earlier, next) = (&self.loops[..count], &self.loops[count]);
        next.check_after(&earlier[count - 1])?;
        if count == MOST_LOOPS
            || self.loops[..=count].iter().map(|it| it.argument_bytes).sum::<usize>() > MOST_ARGUMENT_BYTES
        {
            return Err(Boundary::Because("the group is full"));
        }
        let (mut skew, mut is_pointwise) = (Skew::default(), self.is_pointwise);
        for (other, theirs) in earlier.iter().zip(&self.skews) {
            for (access, source) in next.dependences_on(other) {
                is_pointwise &= access.is_pointwise_with(source, next.rank);
                for depth in 0..next.rank.min(2) {
                    let (low, high) = access.distance_to(source, depth).ok_or(Boundary::FarDependence(access.view))?;
                    skew.delay[depth] = skew.delay[depth].max(theirs.delay[depth].saturating_add_signed(high as isize));
                    if depth == 0 {
                        skew.deferred = skew.deferred.max(theirs.deferred.saturating_add_signed(-low as isize));
                    }
                }
            }
        }
        let method = match next.reduces {
            false => {
                HostMethod::Tiles(Tiling::new(&self.loops[..=count], [&self.skews[..], &[skew]].concat(), threads)?)
            }
            true if !is_pointwise => {
                return Err(Boundary::Because("a reduction cannot follow loops that use each other's neighbours"));
            }
            true if !earlier.iter().all(|other| next.range.contains(&other.range)) => return Err(OUTSIDE_REDUCTION),
            true => HostMethod::LedByReduction,
        };
        self.skews.push(skew);
        self.is_pointwise = is_pointwise;
        Ok(method)
    }
}

impl Tiling {
    fn new(loops: &[Loop], skews: Vec<Skew>, threads: usize) -> Result<Self, Boundary> {
        let hull = loops.iter().fold(loops[0].range, |hull, it| hull.hull(&it.range));
        let (shape, longest) = (hull.shape(), loops.iter().map(|it| it.range.len()).max().unwrap_or(0));
        if hull.checked_len().is_none_or(|len| len / 2 > longest) {
            return Err(Boundary::Because("the ranges lie apart"));
        }
        let widest = skews.iter().fold(Skew::default(), |a, b| Skew {
            delay: [0, 1].map(|depth| a.delay[depth].max(b.delay[depth])),
            deferred: a.deferred.max(b.deferred),
        });
        // Wedges must not meet.
        let thinnest = widest.delay[0] + widest.deferred;
        if threads > 1 && shape[0] / threads < thinnest.max(1) {
            return Err(Boundary::Because("a thread would have too few layers"));
        }
        let spare = if threads > 1 { (shape[0] / threads / (8 * thinnest + 8)).clamp(1, SLABS_PER_THREAD) } else { 1 };
        // A line is all the iterations that differ only on the axes that are not tiled.
        let (line, lines) = (hull.len() / shape[0] / shape[1], shape[0] * shape[1]);
        let width = TILE_BYTES / (widest.delay[0] + 3) / bytes_of(loops).div_ceil(lines).max(1);
        if widest.delay[1] > 2 && width < (widest.delay[1] + 4).min(shape[1]) {
            return Err(Boundary::Because("a tile would outgrow the cache"));
        }
        let (across, least) = (shape[1] + widest.delay[1], (FEWEST_ITERATIONS / 4).div_ceil(line).max(4));
        let width = across.div_ceil((across / width.max(least)).max(1));
        let tile = [(FEWEST_ITERATIONS / width / line).max(1), width];
        let loops = loops.iter().map(|it| it.range).zip(skews).collect();
        Ok(Self { loops, hull, widest, tile, slabs: threads * spare })
    }

    /// The number of parts in each phase. The parts of one phase can run at the same time.
    pub(in crate::launch::fusion) fn parts(&self) -> [usize; 2] {
        [self.slabs, if self.widest.delay[0] + self.widest.deferred > 0 { self.slabs - 1 } else { 0 }]
    }

    /// Gives `visit` a loop's number and a box of its range, in the order in which they must run.
    pub(in crate::launch::fusion) fn for_each_tile(
        &self,
        phase: usize,
        part: usize,
        visit: &mut dyn FnMut(usize, &Region),
    ) {
        let Self { hull, widest, tile, .. } = self;
        let slab = part_of(&(hull.start[0]..hull.end[0]), part, self.slabs);
        let (is_first, is_last) = (part == 0, part + 1 == self.slabs);
        let layers = |skew: &Skew| match phase {
            0 => {
                let start = if is_first { 0 } else { slab.start + skew.deferred };
                start..if is_last { usize::MAX } else { slab.end - skew.delay[0] }
            }
            _ => slab.end - skew.delay[0]..slab.end + skew.deferred,
        };
        // These count positions plus delays.
        let steps = if phase == 0 {
            slab.start..slab.end + widest.delay[0]
        } else {
            slab.end..slab.end + widest.delay[0] + widest.deferred
        };
        for column in (hull.start[1]..hull.end[1] + widest.delay[1]).step_by(tile[1]) {
            for layer in steps.clone().step_by(tile[0]) {
                for (number, &(mut cells, skew)) in self.loops.iter().enumerate() {
                    let (own, corner) = (layers(&skew), [layer - skew.delay[0], column - skew.delay[1]]);
                    (cells.start[0], cells.end[0]) = (cells.start[0].max(own.start), cells.end[0].min(own.end));
                    for depth in 0..2 {
                        cells.start[depth] = cells.start[depth].max(corner[depth]);
                        cells.end[depth] = cells.end[depth].min(corner[depth] + tile[depth]);
                    }
                    if !cells.is_empty() {
                        visit(number, &cells);
                    }
                }
            }
        }
    }
}
