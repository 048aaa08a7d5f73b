//! The loops around a host-compiled body: the only code that is compiled anew for each user's loop.
//!
//! A release build holds one plain copy, which checks every index and takes any strides, and a vectorised one for
//! each layout and instruction set. Those run where the launch has proven the indices and the strides are 1.
//! They leave out wraps, clamps and guards, so a body with any has one more for each layout, which computes them.
//! Blueprint's loops ask for fewer: see [`DeviceSupport::EVERY_HOST_COPY`].

use super::host_launch::{HostLaunch, Role};
use super::private_copies::{PrivateView, first_cell};
use super::schedule::Plane;
use crate::body::trust::Trust;
use crate::body::views::Mirrors;
use crate::element::Element;
use crate::exec::DeviceSupport;
use crate::launch::spare::with_results;
use crate::pool::{PrefetchHint, unwind};
use crate::range::{Bounds, Layout, LoopIndex, LoopRange, PerAxis, for_each_axis};
use crate::reduce::cascade::{Cascade, RUN};
use crate::reduce::reduction::{Nothing, Reduction};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
#[cfg(debug_assertions)]
use {
    super::checker::Checker,
    crate::view::observer::{Event, notify},
};

/// A float sum cannot be reordered by the compiler, so the order here is one that vectorises: iteration `n` of a row
/// goes to lane `n % LANES`. It is the same for every instruction set.
const LANES: usize = 128;
/// Larger states gain nothing from lanes.
const LARGEST_LANE_BYTES: usize = 32;

/// A state for each column up to `LANES`, or one if they are large, so that they fit on a thread's stack.
type Lanes<S> = [S];

const fn has_lanes<S>() -> bool {
    size_of::<S>() > 0 && size_of::<S>() <= LARGEST_LANE_BYTES
}

#[repr(align(64))]
struct LaneMemory {
    _bytes: [u8; LANES * LARGEST_LANE_BYTES],
}

/// Whoever makes one vouches for its body, as [`run_rows`] says.
struct RowRunner<'a, Body, C, R, Range, V> {
    body: Body,
    views: C,
    reducer: R,
    range: &'a Bounds,
    private_views: &'a [PrivateView],
    #[cfg(debug_assertions)]
    checker: Option<&'a Checker<'a>>,
    types: PhantomData<fn(Range) -> V>,
}

/// Runs a body over the plan's range, and returns the result or the cause of a fault.
///
/// # Safety
///
/// The plan was made from this body's tree, and `views` are the launch's.
#[inline]
pub(in crate::launch) unsafe fn run_rows<Where: DeviceSupport, Range: LoopRange, Body, C, R, V>(
    host: &HostLaunch<'_>,
    body: Body,
    views: C,
    reducer: R,
) -> Result<R::State, String>
where
    Body: Fn(Range::Index, C::Lent, Trust) -> V + Sync,
    C: Mirrors,
    R: Reduction<V, Range::Index>,
    V: Element,
{
    let runner = RowRunner::<_, _, _, Range, _>::new(host, body, views, reducer);
    run_chunks(host, reducer, &move |plane, lanes| runner.dispatch::<Where>(plane, lanes))
}

/// What runs a body with no result over one plane.
///
/// # Safety
///
/// As [`run_rows`], and the result is given each plane of the schedule at most once.
#[inline]
pub(in crate::launch) unsafe fn plane_runner<'a, Where: DeviceSupport, Range: LoopRange, Body, C>(
    host: &'a HostLaunch<'a>,
    body: Body,
    views: C,
) -> impl Fn(&Plane) + Sync
where
    Body: Fn(Range::Index, C::Lent, Trust) + Sync,
    C: Mirrors,
{
    let runner = RowRunner::<_, _, _, Range, _>::new(host, body, views, Nothing);
    move |plane| runner.dispatch::<Where>(plane, &mut [])
}

fn run_chunks<R: Reduction<V, I>, V: Element, I: Element>(
    host: &HostLaunch<'_>,
    reducer: R,
    run_plane: &(dyn Fn(&Plane, &mut Lanes<R::State>) + Sync),
) -> Result<R::State, String> {
    let (threads, schedule, inputs) = (host.launch.backend.threads(), host.schedule, PrefetchHint::of(run_plane));
    if !R::REDUCES {
        if let Role::Lends(group) = host.role {
            group(&|plane| run_plane(plane, &mut []));
            return Ok(reducer.start());
        }
        let run_chunk = move |chunk| schedule.for_each_plane(chunk, &mut |plane| run_plane(plane, &mut []));
        threads.run_catching(schedule.chunks(), inputs, run_chunk)?;
        return Ok(reducer.start());
    }
    let start = unwind::catch(|| reducer.start())?;
    let earlier_loops = if let Role::Leads(earlier_loops) = host.role { Some(earlier_loops) } else { None };
    with_results(schedule.chunks(), start, |states| {
        threads.run_catching(states.len(), inputs, move |chunk| {
            PrefetchHint::of(&states[chunk]).prefetch();
            *states[chunk].0.lock() = with_lanes(schedule.columns(), start, |lanes| {
                let (mut cascade, merge) = (Cascade::new(), |a, b| reducer.merge(a, b));
                schedule.for_each_run(chunk, [lanes.len(), RUN], earlier_loops, &mut |plane, begins_run| {
                    if begins_run {
                        cascade.push(merge_lanes(reducer, lanes), merge);
                        lanes.fill(start);
                    }
                    run_plane(plane, lanes);
                });
                cascade.finish(merge_lanes(reducer, lanes), merge)
            });
        })?;
        unwind::catch(|| states.iter().fold(start, |a, b| reducer.merge(a, *b.0.lock())))
    })
}

/// Lends at least one lane, each holding `start`.
fn with_lanes<S: Element>(columns: usize, start: S, work: impl FnOnce(&mut Lanes<S>) -> S) -> S {
    if const { !has_lanes::<S>() } {
        return work(&mut [start]);
    }
    let mut room = MaybeUninit::<LaneMemory>::uninit();
    let (first, len) = (room.as_mut_ptr().cast::<S>(), columns.clamp(1, LANES));
    // SAFETY: there is room for `LANES` states of this size, and so of this alignment. Each is written before it is lent.
    work(unsafe {
        (0..len).for_each(|lane| first.add(lane).write(start));
        std::slice::from_raw_parts_mut(first, len)
    })
}

/// Folds the upper half onto the lower until one is left.
fn merge_lanes<R: Reduction<V, I>, V: Element, I: Element>(reducer: R, mut lanes: &mut Lanes<R::State>) -> R::State {
    while lanes.len() > 1 {
        let (lower, upper) = lanes.split_at_mut(lanes.len().div_ceil(2));
        lower.iter_mut().zip(upper).for_each(|(a, b)| *a = reducer.merge(*a, *b));
        lanes = lower;
    }
    lanes[0]
}

impl<'a, Body, C, R, Range, I, V> RowRunner<'a, Body, C, R, Range, V>
where
    Body: Fn(I, C::Lent, Trust) -> V,
    C: Mirrors,
    R: Reduction<V, I>,
    Range: LoopRange<Index = I>,
    I: LoopIndex,
    V: Element,
{
    #[inline(always)]
    fn new(host: &'a HostLaunch<'_>, body: Body, views: C, reducer: R) -> Self {
        Self {
            body,
            views,
            reducer,
            range: host.launch.range,
            private_views: host.private_views,
            #[cfg(debug_assertions)]
            checker: host.checker.as_ref(),
            types: PhantomData,
        }
    }

    #[cfg(debug_assertions)]
    fn dispatch<Where: DeviceSupport>(&self, plane: &Plane, lanes: &mut Lanes<R::State>) {
        Checker::watch(self.checker, &mut || self.rows(&self.body, None, plane.trust, plane, lanes));
    }

    #[cfg(not(debug_assertions))]
    #[inline(always)]
    fn dispatch<Where: DeviceSupport>(&self, plane: &Plane, lanes: &mut Lanes<R::State>) {
        let done = match plane.fast {
            Some(Layout::RowMajor) => self.vectorised::<Where, false>(plane, lanes),
            Some(Layout::ColumnMajor) if const { Where::EVERY_HOST_COPY && (I::RANK > 1 || C::RANK > 1) } => {
                self.vectorised::<Where, true>(plane, lanes)
            }
            _ => false,
        };
        if !done {
            self.rows(&self.body, None, Trust::NONE, plane, lanes);
        }
    }

    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    #[inline(always)]
    fn vectorised<Where: DeviceSupport, const COLUMN_MAJOR: bool>(
        &self,
        plane: &Plane,
        lanes: &mut Lanes<R::State>,
    ) -> bool {
        use std::is_x86_feature_detected as has;
        if !(has!("avx2") && has!("fma")) {
            return false;
        }
        // SAFETY: the processor has these features.
        unsafe {
            if plane.trust != Trust::FULL {
                if const { !Where::HAS_EDGES } {
                    return false;
                } else {
                    avx2::rows::<COLUMN_MAJOR, true, _, _, _, _, _>(self, &self.body, plane, lanes);
                }
            } else if const { Where::EVERY_HOST_COPY }
                && has!("avx512f")
                && has!("avx512vl")
                && has!("avx512dq")
                && has!("avx512bw")
            {
                avx512::rows::<COLUMN_MAJOR, false, _, _, _, _, _>(self, &self.body, plane, lanes);
            } else {
                avx2::rows::<COLUMN_MAJOR, false, _, _, _, _, _>(self, &self.body, plane, lanes);
            }
        }
        true
    }

    #[cfg(all(not(target_arch = "x86_64"), not(debug_assertions)))]
    fn vectorised<Where: DeviceSupport, const COLUMN_MAJOR: bool>(
        &self,
        plane: &Plane,
        lanes: &mut Lanes<R::State>,
    ) -> bool {
        if plane.trust == Trust::FULL {
            self.rows(&self.body, Some(layout(COLUMN_MAJOR)), Trust::FULL, plane, lanes);
        } else if const { Where::HAS_EDGES } {
            self.rows(&self.body, Some(layout(COLUMN_MAJOR)), Trust::WITH_EDGES, plane, lanes);
        } else {
            return false;
        }
        true
    }

    /// `fast` and `trust` are those of the plane, or less, as constants. A debug build has one copy, which checks what
    /// the others would take on trust.
    #[inline(always)]
    fn rows(&self, body: &Body, fast: Option<Layout>, trust: Trust, plane: &Plane, lanes: &mut Lanes<R::State>) {
        let (reducer, mut views) = (self.reducer, self.views);
        if const { C::HAS_ATOMICS } {
            let mut numbers = 0..;
            views = views.made_private(&mut || first_cell(self.private_views, numbers.next()?, plane.chunk));
        }
        let (views, layout) = match fast {
            Some(layout) => (views.with_unit_stride(layout), layout),
            None => (views, self.range.layout),
        };
        let has_lanes = const { has_lanes::<R::State>() };
        let batch_len = if has_lanes { lanes.len() } else { usize::MAX };
        let mut row = 0;
        while row < plane.rows {
            let mut done = 0;
            while done < plane.columns {
                let (len, mut column) = (batch_len.min(plane.columns - done), 0);
                while column < len {
                    let mut words = index_at::<I>(plane, layout, row, done + column);
                    #[cfg(debug_assertions)]
                    notify(Event::Iteration(&words[..I::RANK]));
                    if const { !Range::HAS_GAPS } || self.range.locate::<I>(&mut words) {
                        let index = I::from_words(&words);
                        // SAFETY: the launch has made current the cells that the body's tree touches, and has proven
                        // that iterations own what they write.
                        let state = reducer.lift(body(index, unsafe { views.lend() }, trust), index);
                        if const { size_of::<R::State>() > 0 } {
                            let lane = &mut lanes[if has_lanes { column } else { 0 }];
                            *lane = reducer.merge(*lane, state);
                        }
                    }
                    column += 1;
                }
                done += len;
            }
            row += 1;
        }
    }
}

/// Each instruction set has a module, and so a unit of code generation that compiles alongside the others.
macro_rules! instruction_set {
    ($name:ident, $features:literal) => {
        #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
        mod $name {
            use super::*;

            // The body is a parameter of its own, so that the optimiser knows that no store changes its captures.
            #[target_feature(enable = $features)]
            pub(super) fn rows<
                const COLUMN_MAJOR: bool,
                const WITH_EDGES: bool,
                Body,
                C: Mirrors,
                R: Reduction<V, Range::Index>,
                Range: LoopRange,
                V: Element,
            >(
                runner: &RowRunner<'_, Body, C, R, Range, V>,
                body: &Body,
                plane: &Plane,
                lanes: &mut Lanes<R::State>,
            ) where
                Body: Fn(Range::Index, C::Lent, Trust) -> V,
            {
                let trust = if WITH_EDGES { Trust::WITH_EDGES } else { Trust::FULL };
                runner.rows(body, Some(layout(COLUMN_MAJOR)), trust, plane, lanes);
            }
        }
    };
}

instruction_set!(avx2, "avx2,fma");
instruction_set!(avx512, "avx2,fma,avx512f,avx512vl,avx512dq,avx512bw");

#[cfg(not(debug_assertions))]
const fn layout(column_major: bool) -> Layout {
    if column_major { Layout::ColumnMajor } else { Layout::RowMajor }
}

#[inline(always)]
fn index_at<I: LoopIndex>(plane: &Plane, layout: Layout, row: usize, column: usize) -> PerAxis<u64> {
    let mut words = plane.start;
    for_each_axis!(axis < I::RANK, {
        let faster_axes = I::RANK - 1 - layout.axis(axis, I::RANK);
        let step = if faster_axes == 0 {
            column
        } else if faster_axes == 1 {
            row
        } else {
            0
        };
        words[axis] = words[axis].wrapping_add(step as u64);
    });
    words
}
