//! The checks that a launch can leave out: on a GPU one by one, and on the host all together, in a box of iterations.

use super::coordinates::{Coordinates, with_coordinates};
use crate::launch::request::Launch;
use crate::range::{Bounds, MAX_RANK, Region};
use dualview_compiler::analysis::{Affine, Analysis, NodeId, Question};
use dualview_compiler::codegen::facts::Answer;

/// With less work than this, the search for a box takes longer than the checks that it would save. A debug build
/// always searches, since it tests the proofs.
const WORTH_A_SEARCH: usize = 1 << 12;

/// The most layers of cells that a stencil's edge is taken to have.
const WIDEST_MARGIN: usize = 4;

/// A quarter of what an `i32` holds.
const LARGEST: i128 = 1 << 29;

/// Whether a value always fits an `i32`, and is at least `least`.
fn fits(value: &Affine, least: i128) -> bool {
    value.is_exact() && !value.is_never() && least <= value.min && value.max < 4 * LARGEST
}

impl Coordinates<'_> {
    /// `is_linear` says of an access whether iteration `n` touches the view's cell `n` in memory.
    pub(in crate::launch) fn answers(&self, is_linear: impl Fn(usize) -> bool) -> impl Iterator<Item = Answer> {
        self.analysis.questions.iter().map(move |question| match *question {
            Question::InBounds(ref checks, access) => {
                let proven = checks.iter().enumerate().filter(|(_, check)| self.values[**check].0.always_holds());
                match proven.fold(0_u8, |axes, (axis, _)| axes | 1 << axis) {
                    all if all.count_ones() as usize == checks.len() && access.is_some_and(&is_linear) => {
                        Answer::Linear
                    }
                    0 => Answer::Unknown,
                    axes => Answer::InBounds(axes),
                }
            }
            Question::Holds(comparison, _) => {
                self.values[comparison].0.single().map_or(Answer::Unknown, |holds| Answer::Holds(holds != 0))
            }
            Question::Division { nodes, is_remainder } => self.division(nodes, is_remainder).unwrap_or(Answer::Unknown),
            Question::SmallBounds([start, end, _]) => {
                let are_small = [start, end].iter().all(|&bound| fits(&self.values[bound].0, -LARGEST));
                if are_small { Answer::SmallBounds } else { Answer::Unknown }
            }
        })
    }

    pub(super) fn division(&self, nodes: [NodeId; 3], is_remainder: bool) -> Option<Answer> {
        let [dividend, divisor, result] = nodes.map(|node| &self.values[node].0);
        if !(fits(dividend, -LARGEST) && fits(divisor, 1)) {
            return None;
        }
        // A `%` that is never negative rounds its quotient down.
        let wraps = is_remainder && result.min >= 0 && divisor.single().is_some_and(|divisor| divisor < LARGEST);
        match [dividend.min, dividend.max].map(|end| end.div_euclid(divisor.min)) {
            [least @ -1..=2, most @ -1..=2] if wraps => Some(Answer::Quotient(least as i8, most as i8)),
            _ if dividend.min < 0 || divisor.single().is_none() => None,
            _ => Some(Answer::Reciprocal(self.analysis.divisors.iter().position(|&it| it == nodes[1])? as u8)),
        }
    }

    /// The value of each of the analysis's divisors. One that no answer names may be anything.
    pub(in crate::launch) fn divisors(&self) -> impl Iterator<Item = usize> {
        self.analysis.divisors.iter().map(|&node| self.values[node].0.min.clamp(1, 1 << 31) as usize)
    }
}

/// The layers at each end of one axis, inside which the most wraps, clamps and guards do nothing.
pub(in crate::launch) fn margin(analysis: &Analysis, launch: &Launch<'_>, axis: usize) -> usize {
    if analysis.questions.iter().all(|question| matches!(question, Question::InBounds(..) | Question::SmallBounds(_))) {
        return 0;
    }
    let edges_removed = |layers: &usize| {
        with_coordinates(analysis, &launch.part(&launch.range.without_ends(axis, *layers)), |coordinates| {
            coordinates.answers(|_| false).filter(|answer| answer.removes_an_edge()).count()
        })
    };
    (0..=WIDEST_MARGIN.min(launch.range.shape[axis] / 8)).rev().max_by_key(edges_removed).unwrap_or(0)
}

/// Iterations, counted from the range's start, in which these assumptions of the host's fast copies hold.
///
/// The box grows from the middle of the range, face by face, as far as the assumptions can still be proven. That needs
/// nothing of their form, so it serves guards, wraps and helpers alike.
pub(in crate::launch) fn proven_iterations(analysis: &Analysis, launch: &Launch<'_>, assumptions: &[NodeId]) -> Region {
    let (range, nothing) = (launch.range, Region::whole([0; MAX_RANK]));
    let is_proven = |part: &Region| {
        let start = std::array::from_fn(|axis| range.start[axis] + part.start[axis] as i128);
        with_coordinates(analysis, &launch.part(&Bounds { start, shape: part.shape(), ..*range }), |coordinates| {
            assumptions.iter().all(|&assumption| coordinates.values[assumption].0.always_holds())
        })
    };
    let whole = Region::whole(range.shape);
    if whole.is_empty() || assumptions.is_empty() || is_proven(&whole) {
        return whole;
    }
    let middle = range.shape.map(|extent| extent / 2);
    let mut proven = Region { start: middle, end: middle.map(|at| at + 1) };
    if (whole.len().saturating_mul(analysis.weight) <= WORTH_A_SEARCH && !cfg!(debug_assertions)) || !is_proven(&proven)
    {
        return nothing;
    }
    // Long rows matter most.
    for axis in range.layout.axes(range.rank).rev() {
        proven.start[axis] = least(middle[axis], |rim| is_proven(&with_face(proven, axis, rim..proven.end[axis])));
        let (start, extent) = (proven.start[axis], range.shape[axis]);
        let rim = least(extent - proven.end[axis], |rim| is_proven(&with_face(proven, axis, start..extent - rim)));
        proven.end[axis] = extent - rim;
    }
    proven
}

fn with_face(mut cells: Region, axis: usize, along: std::ops::Range<usize>) -> Region {
    (cells.start[axis], cells.end[axis]) = (along.start, along.end);
    cells
}

/// A small number for which `holds` is true, given that it is for `most`. The usual answer is 0, 1 or 2.
fn least(most: usize, holds: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, most);
    while low < high {
        let trial = (2 * low).saturating_sub(2).clamp(low, low.midpoint(high));
        if holds(trial) { high = trial } else { low = trial + 1 }
    }
    high
}
