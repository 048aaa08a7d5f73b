//! The values that one integer takes during a launch.
//!
//! Sums and products are followed in exact arithmetic. The body's own arithmetic agrees with that modulo the size of its
//! type, and so equals it wherever the exact result fits the type. That is what a proof of an index rests on.

use crate::axes::MAX_RANK;
use crate::types::Primitive;
use std::ops::RangeInclusive;

/// The loop's axes, and two inner loops. An integer with more terms than this counts as unknown.
const MAX_TERMS: usize = MAX_RANK + 2;

/// Far beyond any type, and far from overflowing an `i128`.
const LARGEST: i128 = 1 << 100;

const EXACT: u32 = u32::MAX;

const NO_GAP: (i128, i128) = (0, -1);

/// A factor times a variable, which counts from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Term {
    /// An axis of the loop's range, or from [`MAX_RANK`] on an inner loop.
    pub variable: usize,
    pub factor: i64,
    /// The variable's greatest value.
    pub last: u64,
}

impl Term {
    pub fn is_axis(&self) -> bool {
        self.variable < MAX_RANK
    }

    /// Its least and greatest value.
    pub fn reach(&self) -> (i128, i128) {
        let end = i128::from(self.factor) * i128::from(self.last);
        (end.min(0), end.max(0))
    }
}

/// A sum of terms, plus an offset that is only known to lie between two bounds.
#[derive(Clone, Copy, Debug)]
pub struct Affine {
    /// In the order of their variables.
    terms: [Term; MAX_TERMS],
    len: usize,
    pub offset: (i128, i128),
    /// Bounds on the whole, which a `min` can make tighter than the terms say. If they cross, it is never computed.
    pub min: i128,
    pub max: i128,
    /// Values between those bounds that it does not take, as when an index wraps round to the far face. It may be empty.
    pub gap: (i128, i128),
    /// The body's value has this many low bits in common with the exact one.
    bits: u32,
}

fn bits_of(primitive: Primitive) -> u32 {
    8 * primitive.size() as u32
}

impl Affine {
    pub(crate) const NEVER: Self = Self::between(0, -1);

    pub const fn between(min: i128, max: i128) -> Self {
        let terms = [Term { variable: 0, factor: 0, last: 0 }; MAX_TERMS];
        Self { terms, len: 0, offset: (min, max), min, max, gap: NO_GAP, bits: EXACT }
    }

    pub const fn constant(value: i128) -> Self {
        Self::between(value, value)
    }

    pub fn any(primitive: Primitive) -> Self {
        Self::between(*primitive.values().start(), *primitive.values().end())
    }

    /// A variable that takes `count` values from `first` on.
    pub(super) fn variable(variable: usize, first: i128, count: i128) -> Self {
        let mut affine = Self { min: first, max: first + count - 1, len: 1, ..Self::between(first, first) };
        affine.terms[0] = Term { variable, factor: 1, last: (count - 1) as u64 };
        if count > 0 { affine } else { Self::NEVER }
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms[..self.len]
    }

    pub fn is_never(&self) -> bool {
        self.min > self.max
    }

    /// Whether a condition is true wherever it is evaluated.
    pub fn always_holds(&self) -> bool {
        self.is_never() || self.min > 0
    }

    pub(crate) fn may_hold(&self) -> bool {
        !self.is_never() && self.max > 0
    }

    /// Whether the body computes the exact value.
    pub fn is_exact(&self) -> bool {
        self.bits == EXACT
    }

    /// The body's value, as a 64-bit index, differs from the exact one by a multiple of this.
    pub fn modulus(&self) -> i128 {
        1 << self.bits.min(64)
    }

    /// Whether the terms decide the value.
    pub fn is_linear(&self) -> bool {
        self.offset.0 == self.offset.1
    }

    /// Whether a value that wrapped around its type could be in `range`.
    pub fn may_wrap_into(&self, range: RangeInclusive<i128>) -> bool {
        !self.is_never() && (self.max - self.modulus() >= *range.start() || self.min + self.modulus() <= *range.end())
    }

    /// Whether runs of `width` values, each starting at one of its own, leave none out, as its variables take all of theirs.
    pub fn leaves_no_gap(&self, width: i128) -> bool {
        let mut terms = self.terms;
        terms[..self.len].sort_unstable_by_key(|term| term.factor.unsigned_abs());
        let extend = |covered: i128, term: &Term| {
            (term.last == 0 || i128::from(term.factor).abs() <= covered)
                .then(|| covered + term.reach().1 - term.reach().0)
        };
        self.is_linear() && terms[..self.len].iter().try_fold(width, extend) == Some(self.max - self.min + width)
    }

    pub fn single(&self) -> Option<i128> {
        (self.min == self.max).then_some(self.min)
    }

    /// The bounds of the offset plus the chosen terms.
    pub(crate) fn bounds_with(&self, chosen: impl Fn(&Term) -> bool) -> (i128, i128) {
        let reaches = self.terms().iter().filter(|term| chosen(term)).map(Term::reach);
        reaches.fold(self.offset, |(low, high), (least, most)| (low.saturating_add(least), high.saturating_add(most)))
    }

    pub(super) fn without_terms(self) -> Self {
        Self::between(self.min, self.max)
    }

    /// Only the values in `range`.
    pub(super) fn within(self, range: RangeInclusive<i128>) -> Self {
        Self { min: self.min.max(*range.start()), max: self.max.min(*range.end()), ..self }
    }

    /// `self + factor * other`, or `None` if that is too large to follow.
    pub fn plus(mut self, factor: i128, other: &Self) -> Option<Self> {
        let scaled = |(low, high): (i128, i128)| {
            let ends =
                [low, high].map(|end| end.checked_mul(factor).filter(|end| end.unsigned_abs() < LARGEST as u128));
            ends[0].zip(ends[1]).map(|(a, b)| (a.min(b), a.max(b)))
        };
        let shifted = |(low, high): (i128, i128), by: i128| (low.saturating_add(by), high.saturating_add(by));
        self.gap = match (self.single(), other.single()) {
            (_, Some(shift)) => shifted(self.gap, shift.checked_mul(factor)?),
            (Some(shift), _) if factor == 1 => shifted(other.gap, shift),
            _ => NO_GAP,
        };
        for term in other.terms() {
            let added = i64::try_from(factor.checked_mul(term.factor.into())?).ok()?;
            let at = self.terms().partition_point(|own| own.variable < term.variable);
            if self.terms().get(at).is_none_or(|own| own.variable != term.variable) {
                self.terms.get_mut(at..=self.len)?.rotate_right(1);
                (self.terms[at], self.len) = (Term { factor: 0, ..*term }, self.len + 1);
            }
            self.terms[at].factor = self.terms[at].factor.checked_add(added)?;
            if self.terms[at].factor == 0 {
                self.terms[at..self.len].rotate_left(1);
                self.len -= 1;
            }
        }
        let (offset, whole) = (scaled(other.offset)?, scaled((other.min, other.max))?);
        self.offset = (self.offset.0 + offset.0, self.offset.1 + offset.1);
        (self.min, self.max, self.bits) = (self.min + whole.0, self.max + whole.1, self.bits.min(other.bits));
        let (low, high) = self.bounds_with(|_| true);
        (-LARGEST < low && high < LARGEST).then(|| self.within(low..=high))
    }

    /// `None` if that is too large to follow.
    pub(super) fn times(&self, other: &Self) -> Option<Self> {
        let (factor, moving) =
            if self.len <= other.len && self.single().is_some() { (self, other) } else { (other, self) };
        if let Some(value) = factor.single() {
            return Self { bits: factor.bits, ..Self::between(0, 0) }.plus(value, moving);
        }
        (self.is_exact() && other.is_exact()).then(|| self.corners(other, i128::checked_mul)).flatten()
    }

    /// The bounds of an operation that is monotonic in each operand.
    pub(super) fn corners(&self, other: &Self, operation: fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let (mut min, mut max) = (LARGEST, -LARGEST);
        for (a, b) in [(self.min, other.min), (self.min, other.max), (self.max, other.min), (self.max, other.max)] {
            let corner = operation(a, b).filter(|corner| corner.unsigned_abs() < LARGEST as u128)?;
            (min, max) = (min.min(corner), max.max(corner));
        }
        Some(Self::between(min, max))
    }

    /// The result of an operation in this type.
    ///
    /// An operator's overflow is a mistake, so the exact value still says which cell was meant. A cast or a `wrapping_`
    /// method may be meant to wrap, and is followed only if that gives no valid index at all, as for `-1 as usize`.
    pub(super) fn in_type(self, primitive: Primitive, may_wrap: bool) -> Self {
        let fits = |primitive: Primitive| [self.min, self.max].iter().all(|end| primitive.values().contains(end));
        match (fits(primitive), bits_of(primitive)) {
            (true, bits) if bits <= self.bits => Self { bits: EXACT, ..self },
            (false, bits) if may_wrap && !(bits == 64 && fits(Primitive::I64)) => Self::any(primitive),
            (_, bits) => Self { bits: self.bits.min(bits), ..self },
        }
    }

    /// What an operation must assume that does not carry over modulo the type, such as a division.
    pub(super) fn exact_or_any(self, primitive: Primitive) -> Self {
        if self.is_exact() { self } else { Self::any(primitive) }
    }

    /// The smaller of two exact values. It keeps the terms of one that has any, as the end of a tile needs.
    pub(super) fn min(self, other: Self) -> Self {
        if let Some(excess) = self.plus(-1, &other).filter(|excess| excess.max <= 0 || excess.min >= 0) {
            return if excess.max <= 0 { self } else { other };
        }
        let (kept, limit) = if self.len >= other.len { (self, other) } else { (other, self) };
        let offset = (kept.offset.0 + (limit.min - kept.max).min(0), kept.offset.1);
        Self { offset, min: kept.min.min(limit.min), max: kept.max.min(limit.max), gap: NO_GAP, ..kept }
    }

    /// One or the other of two exact values.
    pub(super) fn or(self, other: Self) -> Self {
        let (min, max) = (self.min.min(other.min), self.max.max(other.max));
        let offset = (self.offset.0.min(other.offset.0), self.offset.1.max(other.offset.1));
        let gap = (self.max.min(other.max) + 1, self.min.max(other.min) - 1);
        match (self.is_never(), other.is_never()) {
            (true, _) => other,
            (_, true) => self,
            _ if self.terms() == other.terms() => Self { offset, min, max, gap, ..self },
            _ => Self { gap, ..Self::between(min, max) },
        }
    }

    /// The variable of an inner loop from `self` to `last`, and whether it takes the same steps in every iteration.
    pub(super) fn counting_to(self, last: Self, variable: usize, primitive: Primitive) -> (Self, bool) {
        let (count, is_rigid) = (last.offset.1 - self.offset.0 + 1, self.is_linear() && last.is_linear());
        // If the bounds of a range that is not empty wrap, it gets shorter or moves by the whole modulus.
        let wraps_safely = is_rigid && count > 0 && self.bits.min(last.bits) >= bits_of(primitive);
        let is_exact = self.is_exact() && last.is_exact();
        if self.terms() == last.terms() && (is_exact || wraps_safely) && count <= u64::MAX.into() {
            let (low, high) = Self { offset: (self.offset.0, self.offset.0), ..self }.bounds_with(|_| true);
            let start = Self { offset: (self.offset.0, self.offset.0), min: low, max: high, gap: NO_GAP, ..self };
            let steps = Self { bits: last.bits, ..Self::variable(variable, 0, count) };
            if let Some(counter) = if count > 0 { start.plus(1, &steps) } else { Some(Self::NEVER) } {
                return (counter.within(self.min..=last.max), is_rigid && is_exact);
            }
        }
        let (first, last) = (self.exact_or_any(primitive).min, last.exact_or_any(primitive).max);
        (Self::variable(variable, first, last - first + 1), false)
    }
}
