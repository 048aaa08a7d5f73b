//! What a loop's body does, and unrolling: a device's compiler leaves a loop of 19 steps rolled, and so the arrays that
//! it indexes in memory.

use super::deferred_checks::Reads;
use super::types::literal;
use super::{Emitter, Val};

/// Unrolling more than this would slow a GPU's compiler, and the array would not fit the registers.
const MOST_UNROLLED_STEPS: usize = 32;
const MOST_UNROLLED_STATEMENTS: usize = 1 << 12;

/// What some printed code does, with the helpers that it calls.
#[derive(Clone, Copy, Default)]
pub(in crate::codegen) struct Tally {
    pub(super) statements: usize,
    /// Whether it indexes an array at a position that is not a literal.
    pub(super) indexes_arrays: bool,
    /// Whether it does anything but read cells, compute, and assign its own variables.
    pub(super) does_more_than_read: bool,
}

impl Tally {
    pub(super) fn add(&mut self, other: Self) {
        self.statements = self.statements.saturating_add(other.statements);
        self.indexes_arrays |= other.indexes_arrays;
        self.does_more_than_read |= other.does_more_than_read;
    }
}

/// The body of a loop that has been printed.
pub(super) struct LoopBody {
    pub(super) tally: Tally,
    pub(super) reads: Reads,
}

impl Val {
    /// Its value, if it is an integer literal.
    pub(super) fn integer(&self) -> Option<i128> {
        let primitive = self.ty.primitive().filter(|it| it.is_integer())?;
        let value = self.bare().trim_end_matches(['u', 'l']).parse::<i128>().ok()?;
        (literal(primitive, value as u64) == self.code).then_some(value)
    }
}

impl Emitter<'_> {
    /// Runs `print`, which prints the body of a loop.
    pub(super) fn loop_body<T>(&mut self, print: impl FnOnce(&mut Self) -> T) -> (T, LoopBody) {
        let (mut outer, reads) = (std::mem::take(&mut self.tally), std::mem::take(&mut self.reads));
        let printed = print(self);
        let body = LoopBody { tally: self.tally, reads: std::mem::replace(&mut self.reads, reads) };
        outer.add(Tally { does_more_than_read: true, ..body.tally });
        self.tally = outer;
        (printed, body)
    }

    /// Unrolls the loop whose head is at this line, if that puts an array in registers or folds a table. Returns whether it did.
    pub(super) fn unroll(&mut self, head: usize, steps: Option<usize>, body: &LoopBody) -> bool {
        let statements =
            steps.filter(|&steps| steps <= MOST_UNROLLED_STEPS).map(|it| it.saturating_mul(body.tally.statements));
        let Some(statements) = statements.filter(|&it| it <= MOST_UNROLLED_STATEMENTS && body.tally.indexes_arrays)
        else {
            return false;
        };
        self.lines[head].text.insert_str(0, "_Pragma(\"unroll\") ");
        self.tally.statements = self.tally.statements.saturating_add(statements);
        true
    }
}
