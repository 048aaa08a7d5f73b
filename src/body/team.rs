//! Inner loops on the host, where a team is one thread and its inner loops are plain loops.

use crate::element::{Capture, Element, Integer};
use crate::range::{LoopIndex, MAX_RANK};
use crate::reduce::cascade::{Cascade, RUN};
use crate::reduce::reduction::{self, Reduction};
use crate::reflection::witness::Witness;
#[cfg(debug_assertions)]
use crate::view::observer::{Event, notify};
use dualview_compiler::tree::function::Lookup;
use std::marker::PhantomData;
use std::ops::Range;

/// What an inner loop runs over.
#[diagnostic::on_unimplemented(message = "an inner loop needs a range of integers, not `{Self}`")]
pub trait InnerRange {
    /// What the body receives.
    type Index: LoopIndex;

    /// Visits the indices in row-major order, in pieces of rows: the first index of each, and its length.
    fn pieces(self, longest: u64, visit: impl FnMut(Self::Index, u64));

    /// The index that is some steps further along a row.
    fn along(first: Self::Index, steps: u64) -> Self::Index;
}

impl<I: Integer> InnerRange for Range<I> {
    type Index = I;

    #[inline(always)]
    fn pieces(self, longest: u64, mut visit: impl FnMut(I, u64)) {
        let mut done = 0;
        let count = if self.start < self.end { self.end.to_word().wrapping_sub(self.start.to_word()) } else { 0 };
        while done < count {
            let len = longest.min(count - done);
            visit(Self::along(self.start, done), len);
            done += len;
        }
    }

    #[inline(always)]
    fn along(first: I, steps: u64) -> I {
        I::from_word(first.to_word().wrapping_add(steps))
    }
}

impl<I: Integer, const N: usize> InnerRange for [Range<I>; N] {
    type Index = [I; N];

    #[inline(always)]
    fn pieces(self, longest: u64, mut visit: impl FnMut([I; N], u64)) {
        const { assert!(N >= 1 && N <= MAX_RANK, "an inner loop has one to eight axes") };
        if self.iter().any(Range::is_empty) {
            return;
        }
        let mut index = self.each_ref().map(|axis| axis.start);
        let next = |coordinate: I| Range::along(coordinate, 1);
        loop {
            self[N - 1].clone().pieces(
                longest,
                #[inline(always)]
                |last, len| {
                    let mut index = index;
                    index[N - 1] = last;
                    visit(index, len);
                },
            );
            let Some(axis) = (0..N - 1).rfind(|&axis| next(index[axis]) < self[axis].end) else { return };
            index[axis] = next(index[axis]);
            (axis + 1..N).for_each(|faster| index[faster] = self[faster].start);
        }
    }

    #[inline(always)]
    fn along(mut first: [I; N], steps: u64) -> [I; N] {
        first[N - 1] = Range::along(first[N - 1], steps);
        first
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
    Views,
>(
    range: Range,
    reducer: R,
    mut cells: Views,
    body: impl Fn(I, &mut Views) -> V,
) -> Output {
    const { reduction::check_size::<R::State>() };
    #[cfg(debug_assertions)]
    notify(Event::InnerLoop(true));
    let (mut state, mut taken, mut cascade) = (reducer.start(), 0, Cascade::new());
    range.pieces(
        if R::REDUCES { RUN as u64 } else { u64::MAX },
        #[inline(always)]
        |first, len| {
            if R::REDUCES {
                if taken + len > RUN as u64 {
                    cascade.push(state, |a, b| reducer.merge(a, b));
                    (state, taken) = (reducer.start(), 0);
                }
                taken += len;
            }
            let mut step = 0;
            while step < len {
                #[cfg(debug_assertions)]
                notify(Event::InnerIteration);
                let index = Range::along(first, step);
                state = reducer.merge(state, reducer.lift(body(index, &mut cells), index));
                step += 1;
            }
        },
    );
    #[cfg(debug_assertions)]
    notify(Event::InnerLoop(false));
    cascade.finish(state, |a, b| reducer.merge(a, b))
}

/// Runs a `team_scan!`. `store` is given each index and its running total.
#[inline(always)]
pub fn scan<const INCLUSIVE: bool, I: Integer, R: Reduction<V, I, State = V>, V: Element, Views>(
    range: Range<I>,
    reducer: R,
    mut cells: Views,
    body: impl Fn(I, &mut Views) -> V,
    store: impl Fn(I, V, &mut Views),
) -> V {
    const { assert!(size_of::<V>() <= 128, "a scan's value can take at most 128 bytes: scan its parts one by one") };
    let total = std::cell::Cell::new(reducer.start());
    run(
        range,
        reduction::Nothing,
        &mut cells,
        #[inline(always)]
        |index, cells| {
            let before = total.replace(reducer.merge(total.get(), reducer.lift(body(index, cells), index)));
            store(index, if INCLUSIVE { total.get() } else { before }, cells);
        },
    );
    total.get()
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
