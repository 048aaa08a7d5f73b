//! Team loops on the host, where a team is one thread and its inner loops are plain loops, and the size of a team on
//! a GPU.

use super::Plan;
use super::reduction::{self, Reduction};
use super::site::Coordinate;
use super::span::Span;
use crate::codegen::function::Lookup;
use crate::codegen::witness::Witness;
use crate::device::Device;
use crate::device::gpu::{BLOCK_THREADS, Gpu};
use crate::element::{Capture, Element, Integer};
use crate::range::{LoopIndex, MAX_RANK};
use std::marker::PhantomData;
use std::ops::Range;

/// A team is at least a wave. The emulated device prints kernels that any card can run.
const WIDEST_WAVE: usize = 64;
/// With this many teams, the smallest ones fill a card.
const MANY_TEAMS: usize = 1 << 12;

/// What an inner loop runs over.
#[diagnostic::on_unimplemented(message = "an inner loop needs a range of integers, not `{Self}`")]
pub trait InnerRange {
    /// What the body receives.
    type Index: LoopIndex;

    /// Visits the indices in row-major order.
    fn visit(self, visit: impl FnMut(Self::Index));
}

impl<I: Integer> InnerRange for Range<I> {
    type Index = I;

    #[inline(always)]
    fn visit(self, mut visit: impl FnMut(I)) {
        let (start, mut step) = (self.start.to_word(), 0);
        let count = if self.start < self.end { self.end.to_word().wrapping_sub(start) } else { 0 };
        while step < count {
            visit(I::from_word(start.wrapping_add(step)));
            step += 1;
        }
    }
}

impl<I: Integer, const N: usize> InnerRange for [Range<I>; N] {
    type Index = [I; N];

    #[inline(always)]
    fn visit(self, mut visit: impl FnMut([I; N])) {
        const { assert!(N >= 1 && N <= MAX_RANK, "an inner loop has one to eight axes") };
        if self.iter().any(Range::is_empty) {
            return;
        }
        let mut index = self.each_ref().map(|axis| axis.start);
        let next = |coordinate: I| I::from_word(coordinate.to_word().wrapping_add(1));
        loop {
            self[N - 1].clone().visit(
                #[inline(always)]
                |last| {
                    let mut index = index;
                    index[N - 1] = last;
                    visit(index);
                },
            );
            let Some(axis) = (0..N - 1).rfind(|&axis| next(index[axis]) < self[axis].end) else { return };
            index[axis] = next(index[axis]);
            (axis + 1..N).for_each(|faster| index[faster] = self[faster].start);
        }
    }
}

/// Runs an inner loop. The body is `Fn`, so all that it can change is the `cells` that it is handed.
#[inline(always)]
pub fn run<
    Range: InnerRange<Index = I>,
    I: Element,
    R: Reduction<V, I, State = Output>,
    V: Element,
    Output: Copy,
    Cells,
>(
    range: Range,
    reducer: R,
    mut cells: Cells,
    body: impl Fn(I, &mut Cells) -> V,
) -> Output {
    const { reduction::check_size::<R::State>() };
    let mut state = reducer.start();
    range.visit(
        #[inline(always)]
        |index| state = reducer.merge(state, reducer.lift(body(index, &mut cells), index)),
    );
    state
}

/// Stands for the index of a range.
pub fn index_of<Range: InnerRange>(_range: Witness<Range>) -> Witness<Range::Index> {
    Witness(PhantomData)
}

/// The entry for a function's table of operations.
pub fn steps<I: Element, R: Reduction<V, I>, V: Element>(_: Witness<I>, _: Witness<R>, _: Witness<V>) -> Lookup {
    reduction::step::<R, V, I>
}

/// What can move an inner variable to a cell of its own: `+` on another type could send two iterations to one cell.
#[diagnostic::on_unimplemented(message = "the index of a written cell must be a sum of integers, and this is `{Self}`")]
pub trait Offset {}

#[diagnostic::do_not_recommend]
impl<I: Integer> Offset for I {}

/// Checks the right side of a team's `+=`. One thread runs that, so a `&mut` would change only that thread's variable.
pub fn is_copied<T: Capture>(_operand: Witness<T>) {}

/// Checks an operand in the index of a written cell.
pub fn is_offset<T: Offset>(_operand: Witness<T>) {}

impl Plan<'_> {
    /// The threads in each team on a GPU: enough for the longest inner loop, as far as its length is known.
    pub(super) fn team_size(&self) -> usize {
        let extent = |axis: &Coordinate| {
            let Coordinate::Between(low, high, proof) = axis else { return None };
            usize::try_from(Span::evaluate(low, high, *proof, self.launch, self.bounds)?.width()?).ok()
        };
        let smallest = self.launch.exec.device().and_then(Device::gpu).map_or(WIDEST_WAVE, Gpu::wave_threads);
        let guess = if self.iterations < MANY_TEAMS { BLOCK_THREADS } else { smallest };
        let lengths = self
            .launch
            .site
            .inner_loops
            .iter()
            .map(|axes| axes.iter().map(|axis| extent(axis).unwrap_or(guess)).fold(1, usize::saturating_mul));
        self.launch.team_size.or(lengths.max()).unwrap_or(0).clamp(smallest, BLOCK_THREADS).next_power_of_two()
    }
}
