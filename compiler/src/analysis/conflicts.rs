//! Whether two different iterations can name the same cell.
//!
//! If iteration `p` of one access and iteration `q` of another meet, then on each axis of the view their coordinates are
//! equal. Where both have the same factors, that is one linear equation in the distance `p - q`. A short search narrows
//! the distances that solve it. The accesses cannot conflict if no distance is left but zero.

use super::affine::Affine;
use crate::axes::{MAX_RANK, PerAxis, Positions};
use smallvec::SmallVec;

/// The steps that the search may take on one equation. Accesses that own their cells need only a few.
const BUDGET: usize = 256;

/// The least and the greatest value.
type Interval = (i128, i128);

/// A positive factor times an integer.
#[derive(Clone, Copy)]
struct Unknown {
    factor: i128,
    values: Interval,
    /// The axis of the range, if this is the distance along one, and whether it is negated.
    axis: Option<(usize, bool)>,
}

pub(super) fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

/// Says that two iterations have the same colour: the sum of their distances, each times a factor, is a multiple of `modulus`.
#[derive(Clone, Copy)]
pub struct Congruence {
    pub factors: PerAxis<i128>,
    pub modulus: i128,
}

/// Takes the coordinates of two accesses on each axis of a view. `false` is a proof, and `true` only the lack of one.
pub fn may_conflict(
    axes: impl Iterator<Item = (Affine, Affine)> + Clone,
    range: Positions<'_>,
    colours: &[Congruence],
) -> bool {
    let mut distances = range.shape.map(|extent| (1 - extent as i128, extent as i128 - 1));
    // What one axis settles can help with another.
    for (a, b) in axes.clone().chain(axes.clone()) {
        if !narrow(&a, &b, &mut distances) || distances == [(0, 0); MAX_RANK] {
            return false;
        }
    }
    let counts = distances.map(|(low, high)| high - low + 1);
    let count = counts.iter().fold(1, |count: i128, along| count.saturating_mul(*along));
    let conflicts_at = |mut number: i128| {
        let distance: PerAxis<i128> = std::array::from_fn(|axis| {
            let step = number % counts[axis];
            number /= counts[axis];
            distances[axis].0 + step
        });
        let has_one_colour = |Congruence { factors, modulus }: &Congruence| {
            factors.iter().zip(distance).map(|(factor, along)| factor % modulus * along).sum::<i128>() % modulus == 0
        };
        distance != [0; MAX_RANK]
            && colours.iter().all(has_one_colour)
            && axes.clone().all(|(a, b)| narrow(&a, &b, &mut distance.map(|along| (along, along))))
    };
    count > BUDGET as i128 || (0..count).any(conflicts_at)
}

/// Keeps the distances at which `a` can equal `b`. Returns `false` if there are none.
fn narrow(a: &Affine, b: &Affine, distances: &mut PerAxis<Interval>) -> bool {
    let [ours, theirs] = [a, b].map(|it| it.terms().iter().filter(|term| term.is_axis()));
    if !ours.clone().eq(theirs) {
        return true;
    }
    let mut unknowns = SmallVec::<[Unknown; 16]>::new();
    let mut add = |factor: i64, (low, high): Interval, axis: Option<usize>| {
        let (values, axis) =
            (if factor < 0 { (-high, -low) } else { (low, high) }, axis.map(|axis| (axis, factor < 0)));
        let factor = i128::from(factor).abs();
        // Inner loops with equal factors act as one.
        match unknowns.iter_mut().find(|known| axis.is_none() && known.axis.is_none() && known.factor == factor) {
            Some(known) => known.values = (known.values.0 + values.0, known.values.1 + values.1),
            None => unknowns.push(Unknown { factor, values, axis }),
        }
    };
    ours.for_each(|term| add(term.factor, distances[term.variable], Some(term.variable)));
    for (affine, sign) in [(a, 1), (b, -1)] {
        for term in affine.terms().iter().filter(|term| !term.is_axis()) {
            let end = sign * i128::from(term.last);
            add(term.factor, (end.min(0), end.max(0)), None);
        }
    }
    unknowns.sort_unstable_by_key(|unknown| std::cmp::Reverse(unknown.factor));

    let mut search = Search { unknowns: &unknowns, solutions: [(1, 0); 2 * MAX_RANK], budget: BUDGET };
    let Some(is_solvable) = search.solve(0, (b.offset.0 - a.offset.1, b.offset.1 - a.offset.0)) else { return true };
    for (unknown, (low, high)) in unknowns.iter().zip(search.solutions) {
        if let Some((axis, is_negated)) = unknown.axis {
            distances[axis] = if is_negated { (-high, -low) } else { (low, high) };
        }
    }
    is_solvable
}

struct Search<'a> {
    /// The largest factor first.
    unknowns: &'a [Unknown],
    /// Bounds on the values that each has in any solution.
    solutions: [Interval; 2 * MAX_RANK],
    budget: usize,
}

impl Search<'_> {
    /// Whether the unknowns from `first` on can add up to a value in `sum`. `None` if that takes too long to find.
    fn solve(&mut self, first: usize, sum: Interval) -> Option<bool> {
        let Some((unknown, rest)) = self.unknowns[first..].split_first() else { return Some(sum.0 <= 0 && 0 <= sum.1) };
        let step = rest.iter().fold(unknown.factor, |step, other| gcd(step, other.factor));
        if sum.1.div_euclid(step) * step < sum.0 {
            return Some(false);
        }
        let reach =
            rest.iter().fold((0, 0), |(low, high), it| (low + it.factor * it.values.0, high + it.factor * it.values.1));
        let low = unknown.values.0.max(-(reach.1 - sum.0).div_euclid(unknown.factor));
        let high = unknown.values.1.min((sum.1 - reach.0).div_euclid(unknown.factor));
        if rest.is_empty() {
            (low <= high).then(|| self.note(first, (low, high)));
            return Some(low <= high);
        }
        let mut is_solvable = false;
        for value in low..=high {
            self.budget = self.budget.checked_sub(1)?;
            if self.solve(first + 1, (sum.0 - unknown.factor * value, sum.1 - unknown.factor * value))? {
                self.note(first, (value, value));
                is_solvable = true;
            }
        }
        Some(is_solvable)
    }

    fn note(&mut self, unknown: usize, values: Interval) {
        if let Some(known) = self.solutions.get_mut(unknown) {
            *known = if known.0 > known.1 { values } else { (known.0.min(values.0), known.1.max(values.1)) };
        }
    }
}
