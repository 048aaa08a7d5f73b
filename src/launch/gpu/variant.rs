//! Which facts about a launch are compiled into its kernel.

use super::grid::Grid;
use super::scatter;
use crate::launch::plan::{Plan, with_coordinates};
use crate::launch::request::{DeclaredView, Launch};
use crate::range::Layout;
use crate::view::ErasedSlice;
use dualview_compiler::analysis::Question;
use dualview_compiler::codegen::facts::Answer;
use dualview_compiler::codegen::{ThreadMapping, Variant, ViewPlan};
use smallvec::SmallVec;

pub(super) fn variant_of(launch: &Launch<'_>, plan: &Plan, grid: &Grid, max_blocks: usize) -> Variant {
    // Half of what an `int` holds leaves room for idle threads and a grid's stride.
    const NARROW: usize = 1 << 30;
    let views = launch.clause_views();
    let fits = |view: &ErasedSlice| {
        view.placement.span() <= NARROW && view.placement.shape().iter().all(|&extent| extent <= NARROW)
    };
    // A wide kernel also strides over the tiles that the grid has no block for.
    let wide = grid.tiles > max_blocks
        || launch.range.shape.iter().chain([&plan.iterations]).any(|&count| count > NARROW)
        || !views.iter().all(|view| fits(view.slice));
    let view_plan = |(number, view): (usize, &DeclaredView<'_>)| {
        let placement = &view.slice.placement;
        let same = |other: &ErasedSlice| {
            (other.placement.shape(), &other.placement.strides) == (placement.shape(), &placement.strides)
        };
        let fastest_axis = placement.layout.axes(placement.shape().len()).next_back();
        ViewPlan {
            unit_axis: fastest_axis.filter(|_| placement.has_unit_stride(placement.layout)),
            geometry: views.iter().position(|other| same(other.slice)).expect("a view is like itself"),
            is_subdomain: view.distribution.is_some(),
            bins: scatter::bins(launch, plan, number),
        }
    };
    let is_linear = |view: &ErasedSlice| {
        grid.mapping == ThreadMapping::Flat
            && launch.range.start == [0; _]
            && view.placement.shape() == &launch.range.shape[..launch.range.rank]
            && (view.placement.layout == launch.range.layout || launch.range.rank <= 1)
            && view.placement.is_contiguous()
    };
    let is_linear = |access: usize| {
        let found = &plan.footprint.accesses[access];
        found.own && is_linear(views[found.view].slice)
    };
    let answer = |launch: &Launch<'_>| -> SmallVec<_> {
        with_coordinates(plan.analysis, launch, |coordinates| coordinates.answers(is_linear).collect())
    };
    // A reduction over an empty range is still launched, with no footprint.
    let mut answers = if plan.iterations > 0 { answer(launch) } else { SmallVec::new() };
    // A comparison costs one instruction, and its answer would compile another kernel for each face of a box.
    answers.iter_mut().filter(|it| matches!(it, Answer::Holds(_))).for_each(|it| *it = Answer::Unknown);
    let inside = || launch.range.without_ends(launch.range.layout.axis(0, launch.range.rank), grid.margin);
    // Other proofs rest on the cells of a verified view, so a loop must not go on with a made-up one.
    let may_miss_a_verified_cell = plan.analysis.questions.iter().zip(&answers).any(|pair| {
        matches!(pair, (&Question::InBounds(_, Some(access)), Answer::Unknown)
            if views[plan.analysis.accesses[access].view].verified.is_some())
    });
    Variant {
        wide,
        is_column_major: launch.range.layout == Layout::ColumnMajor,
        mapping: grid.mapping,
        threads: grid.threads,
        unroll: grid.unroll,
        views: views.iter().enumerate().map(view_plan).collect(),
        answers,
        answers_inside: if grid.margin > 0 { answer(&launch.part(&inside())) } else { SmallVec::new() },
        defers_checks: !may_miss_a_verified_cell,
        has_own_rows: plan.footprint.has_own_rows && !launch.site.has_teams,
        combines_sums: scatter::combines_sums(launch, plan),
        has_gaps: launch.range.has_gaps(),
        scratch: launch.scratch.iter().flat_map(|array| array.shape).copied().collect(),
    }
}
