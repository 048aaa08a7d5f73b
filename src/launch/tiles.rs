//! Under `write`, an iteration may own a tile of cells, as in `x[3 * i + d]`. The macro has seen that every access has
//! this form, and the launch checks the numbers.

use super::Launch;
use super::clauses::Declared;
use super::site::{Cells, Coordinate};
use super::span::Span;
use crate::error::{Error, Result};
use crate::range::Bounds;

pub(super) fn check(launch: &Launch<'_>, bounds: &Bounds, views: &[Declared<'_>]) -> Result<()> {
    for &(view, axis) in launch.site.tiles {
        let refuse = |problem: &str| {
            let label = views[view].window.id();
            Error::invalid(format!("iterations could write the same cell on axis {axis} of view {label:?}: {problem}"))
        };
        let mut all: Option<Span> = None;
        for access in launch.site.accesses.iter().filter(|access| access.view == view) {
            let Cells::Each(coordinates) = access.cells else { unreachable!("a tile has coordinates") };
            let Coordinate::Between(low, high, proof) = &coordinates[axis] else { unreachable!("a tile has edges") };
            let span = Span::evaluate(low, high, *proof, launch, bounds)
                .ok_or_else(|| refuse("the step between tiles is negative, or the index cannot be computed"))?;
            if span.width() != Some(0) {
                all = Some(all.map_or(span, |all| all.cover(span)));
            }
        }
        let Some(all) = all else { continue };
        let (width, step) = (all.width().expect("a tile's edges move together"), all.low.scale);
        if width > step {
            return Err(refuse(&format!("each touches {width} cells, and they start {step} apart")));
        }
        if all.last(bounds) - all.first(bounds) > all.largest {
            return Err(refuse("the index wraps around its type"));
        }
    }
    Ok(())
}
