//! The proof that no iteration touches a cell of a `write` view that another iteration writes.

use super::coordinates::Coordinates;
use super::footprint::Footprint;
use crate::error::{Error, Result};
use crate::launch::request::ClauseKind;
use crate::range::{Bounds, MAX_RANK};
use dualview_compiler::analysis::{Access, Affine, Congruence, CoordinateRange, may_conflict};
use smallvec::SmallVec;

pub(super) fn check(coordinates: &Coordinates<'_>, footprint: &Footprint) -> Result<()> {
    let launch = coordinates.launch;
    let all = || coordinates.analysis.accesses.iter().zip(&footprint.accesses);
    for (written, ours) in
        all().filter(|(access, _)| access.writes && launch.views[access.view].kind == ClauseKind::Write)
    {
        let mut others =
            all().filter(|(other, theirs)| other.view == written.view && theirs.cells.overlaps(&ours.cells));
        if let Some((other, _)) = others.find(|(other, _)| may_meet(coordinates, written, other)) {
            let label = launch.views[written.view].slice.id();
            return Err(Error::invalid(if other.writes {
                let why = why_writes_meet(coordinates, written, launch.range);
                format!("iterations could write the same cell of view {label:?}: {why}")
            } else {
                let advice = match coordinates.values_of(other).all(Affine::is_linear) {
                    true => "read one view and write a second, or sweep one colour at a time",
                    false => "read it from a second view, or from the iteration's own `row_mut` or `slice_mut`",
                };
                format!("an iteration could read a cell of view {label:?} that another writes: {advice}")
            }));
        }
    }
    Ok(())
}

/// Whether two accesses can name one cell in different iterations.
fn may_meet(coordinates: &Coordinates<'_>, a: &Access, b: &Access) -> bool {
    let Coordinates { analysis, launch, values } = coordinates;
    if launch.range.shape == [1; MAX_RANK] {
        return false;
    }
    let contents = |view: usize| launch.views[view].verified.map(|verified| verified.contents);
    let nodes = a.coordinates.iter().zip(&b.coordinates);
    let keys = nodes.zip(coordinates.of(a).zip(coordinates.of(b))).map(|((&a, &b), (ours, theirs))| {
        analysis.graph.keys([a, b], [ours.values, theirs.values], values, &contents).map(<(_, _)>::from)
    });
    let Some(keys) = keys.collect::<Option<SmallVec<[_; MAX_RANK]>>>() else { return false };
    let common = a.conditions.iter().filter(|condition| b.conditions.contains(condition));
    let tested = common.filter_map(|&condition| analysis.graph.congruence(condition, values));
    let swept = launch.range.colour.map(|_| Congruence { factors: launch.range.steps.map(i128::from), modulus: 2 });
    may_conflict(keys.iter().copied(), launch.range.positions(), &SmallVec::<[_; 2]>::from_iter(tested.chain(swept)))
}

/// The likely reason that `written` is not each iteration's own.
fn why_writes_meet(coordinates: &Coordinates<'_>, written: &Access, bounds: &Bounds) -> String {
    let explain = |(axis, values): (usize, &Affine)| {
        if !values.is_exact() {
            return Some(format!("on axis {axis}, the index wraps around its type"));
        }
        let CoordinateRange { low, high } = CoordinateRange::of(values, bounds.positions())?;
        let (width, step) = (high.offset - low.offset + 1, low.scale);
        // An index that is data may be anywhere in a wide range, but it is no tile.
        let is_tiled = step > 0 || (written.coordinates.len() == 1 && width == 1);
        (is_tiled && width > step)
            .then(|| format!("on axis {axis}, each touches {width} cells, and they start {step} apart"))
    };
    let advice = || "give each its own cells, take the indices from a `Permutation`, or add up under `atomic`".into();
    coordinates.values_of(written).enumerate().find_map(explain).unwrap_or_else(advice)
}
