//! Whether a loop assigns every cell of a box, so that their old values need not be transferred.

use super::coordinates::Coordinates;
use crate::range::MAX_RANK;
use dualview_compiler::analysis::{Access, Affine};

impl Coordinates<'_> {
    /// Whether every cell of the access's box is assigned, and none is read first. Accesses that differ from it by a
    /// constant may assign some, as `v[2 * i + 1]` does beside `v[2 * i]`.
    pub(crate) fn overwrites(&self, access: &Access) -> bool {
        if !self.always_assigns(access) || !self.has_independent_axes(access) {
            return false;
        }
        let covers =
            |widths: [i128; MAX_RANK]| self.values_of(access).zip(widths).all(|(it, width)| it.leaves_no_gap(width));
        covers([1; MAX_RANK]) || self.block_of_offsets(access).is_some_and(covers)
    }

    /// Whether it assigns a cell for every value of each variable in its coordinates.
    fn always_assigns(&self, access: &Access) -> bool {
        let takes_all_values = |values: &Affine| {
            let mut others = values.terms().iter().filter(|term| !term.is_axis());
            values.is_exact() && others.all(|term| access.counters.contains(&(term.variable - MAX_RANK)))
        };
        access.assigns
            && self.launch.range.colour.is_none()
            && access.counters.iter().all(|&counter| self.steps(counter).is_some_and(|steps| steps > 0))
            && self.values_of(access).all(|values| values.is_linear() && takes_all_values(values))
    }

    /// A variable on two axes makes a diagonal.
    fn has_independent_axes(&self, access: &Access) -> bool {
        let moves = |values: &Affine, variable| values.terms().iter().any(|it| it.variable == variable && it.last > 0);
        self.values_of(access).enumerate().all(|(axis, values)| {
            let mut earlier = self.values_of(access).take(axis);
            earlier.all(|other| !values.terms().iter().any(|term| moves(other, term.variable)))
        })
    }

    /// The shape of the box that the constants of those accesses fill, if they fill one.
    fn block_of_offsets(&self, access: &Access) -> Option<[i128; MAX_RANK]> {
        let is_alike = |other: &&Access| {
            let mut axes = self.values_of(access).zip(self.values_of(other));
            other.view == access.view && self.always_assigns(other) && axes.all(|(a, b)| a.terms() == b.terms())
        };
        let alike = || self.analysis.accesses.iter().filter(is_alike);
        let offsets = |access| self.values_of(access).map(|values| values.offset.0);
        let mut widths = [1; MAX_RANK];
        for (axis, width) in widths.iter_mut().enumerate().take(access.coordinates.len()) {
            let along = || alike().filter_map(|other| offsets(other).nth(axis));
            *width = along().max()? - along().min()? + 1;
        }
        let is_new = |&(number, one): &(usize, _)| !alike().take(number).any(|other| offsets(other).eq(offsets(one)));
        let cells = widths.iter().try_fold(1_i128, |cells, width| cells.checked_mul(*width))?;
        (alike().enumerate().filter(is_new).count() as i128 == cells).then_some(widths)
    }
}
