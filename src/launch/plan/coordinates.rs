//! The coordinates of a body's accesses, evaluated for one range and one set of captures.

use crate::element::Primitive;
use crate::launch::request::{DeclaredView, Launch};
use crate::launch::spare::{self, Spare};
use dualview_compiler::analysis::{Access, Affine, Analysis, AxisBound, Evaluated, Inputs, NodeId};
use std::cell::RefCell;
use std::ops::Range;

pub(crate) struct Coordinates<'a> {
    pub(super) analysis: &'a Analysis,
    pub(super) launch: &'a Launch<'a>,
    pub(super) values: &'a [Evaluated],
}

/// One coordinate of one access.
#[derive(Clone, Copy)]
pub(super) struct Coordinate {
    pub(super) values: Affine,
    /// The indices that the view has on this axis.
    pub(super) first: i128,
    last: i128,
}

impl Coordinate {
    /// The cells that it can name, counted from the view's first.
    pub(super) fn cells(&self) -> Range<usize> {
        self.clipped((self.values.min, self.values.max))
    }

    /// Those among them that it passes over.
    pub(super) fn gap(&self) -> Range<usize> {
        self.clipped(self.values.gap)
    }

    fn clipped(&self, (min, max): (i128, i128)) -> Range<usize> {
        let clip = |index: i128| (index.clamp(self.first, self.last + 1) - self.first) as usize;
        clip(min)..clip(max.saturating_add(1)).max(clip(min))
    }
}

pub(crate) fn with_coordinates<T>(
    analysis: &Analysis,
    launch: &Launch<'_>,
    work: impl FnOnce(&Coordinates<'_>) -> T,
) -> T {
    thread_local!(static VALUES: RefCell<Vec<Vec<Evaluated>>> = const { RefCell::new(Vec::new()) });
    let (mut values, mut captured, views) = (Spare::take(&VALUES), spare::words(), launch.clause_views());
    analysis.graph.write_captures(|capture, words| launch.captures[capture].encode_into(words), &mut captured);
    let axis_bound = &|view: usize, axis: usize, bound| match views.get(view) {
        Some(view) => axis_bound(view, axis, bound),
        None => launch.scratch[view - views.len()].shape[axis] as i128,
    };
    let contents = &|view: usize| views[view].verified.expect("only its type verifies a view").bounds.clone();
    analysis
        .graph
        .evaluate(&Inputs { range: launch.range.positions(), captured: &captured, axis_bound, contents }, &mut values);
    work(&Coordinates { analysis, launch, values: &values })
}

fn axis_bound(view: &DeclaredView<'_>, axis: usize, bound: AxisBound) -> i128 {
    let (start, held) = (i128::from(view.origin()[axis]), view.slice.placement.shape[axis]);
    match bound {
        AxisBound::Start => start,
        AxisBound::End => start + held as i128,
        AxisBound::Length => view.distribution.map_or(held, |owner| owner.subdomain().shape[axis]) as i128,
    }
}

impl Coordinates<'_> {
    pub(super) fn of(&self, access: &Access) -> impl Iterator<Item = Coordinate> + Clone {
        let view = &self.launch.views[access.view];
        access.coordinates.iter().enumerate().map(move |(axis, &node)| {
            let (values, first) = (self.values[node].0, axis_bound(view, axis, AxisBound::Start));
            let last = axis_bound(view, axis, AxisBound::End) - 1;
            let values = if values.may_wrap_into(first..=last) {
                Affine::between(i64::MIN.into(), *Primitive::U64.values().end())
            } else {
                values
            };
            Coordinate { values, first, last }
        })
    }

    /// Without regard to the view, so that all processes that share a distributed one agree on them.
    pub(crate) fn values_of(&self, access: &Access) -> impl Iterator<Item = &Affine> + Clone {
        access.coordinates.iter().map(|&node| &self.values[node].0)
    }

    /// The steps that an inner loop takes, if that is the same in every iteration and none is skipped.
    pub(super) fn steps(&self, counter: NodeId) -> Option<u64> {
        let (values, is_rigid) = &self.values[counter];
        is_rigid.then(|| values.terms().last().map_or(0, |own| own.last.saturating_add(1)))
    }

    /// The most steps that an inner loop takes, unless that depends on the data.
    pub(super) fn most_steps(&self, counter: NodeId) -> Option<u64> {
        let own = self.values[counter].0.terms().last().map_or(0, |own| own.last.saturating_add(1));
        Some(own).filter(|&steps| steps < i32::MAX as u64 && !self.analysis.graph.rests_on_data(counter))
    }
}
