//! Arrays, tuples, structs and enums: in locals, in captures and in views.

use crate::{exec, pairs, view};
use dualview::prelude::*;

/// Rust reorders and pads these fields.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Particle {
    alive: bool,
    position: [f32; 3],
    kind: u8,
    mass: f64,
    tag: (i16, u8),
    nothing: (),
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Element)]
enum Phase {
    Solid,
    Liquid = 5,
    Gas = -2,
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(u8)]
enum Boundary {
    Closed,
    Flux(f32, i8),
    Robin { a: f64, phase: Phase },
}

/// Its layout is the compiler's secret, so it can be captured and not stored.
#[derive(Clone, Copy, Element)]
enum Source<T> {
    Off,
    Ramp { from: T, slope: Option<T> },
}

const ORIGIN: Particle = Particle { alive: true, position: [0.5; 3], kind: 2, mass: -0.0, tag: (-3, 4), nothing: () };
static WEIGHTS: [f64; 3] = [0.25, 0.5, 0.125];

#[kernel]
fn moved(particle: Particle) -> [Particle; 2] {
    let Particle { mut position, kind, tag: (low, _), .. } = particle;
    for (axis, x) in position.iter_mut().enumerate() {
        *x += axis as f32;
    }
    let mut copy = particle;
    copy.tag.0 -= low * 2;
    copy.alive = !copy.alive;
    copy.mass *= WEIGHTS[kind as usize % WEIGHTS.len()];
    [Particle { position, kind, ..ORIGIN }, copy]
}

#[test]
fn structs_keep_their_layout() {
    assert_agrees!(moved, (0..5).map(|kind| Particle { kind, mass: kind.into(), alive: kind > 2, ..ORIGIN }));
}

#[kernel]
fn arrays((a, b): (u8, u8)) -> ([[u8; 2]; 2], [u8; 2], [bool; 4]) {
    let mut grid = [[a; 2]; 2];
    let before = grid;
    grid[1][usize::from(b & 1)] = b;
    [grid[0][0], grid[0][1]] = [grid[1][1], grid[0][0]];
    let mut row = grid[1];
    for item in row {
        row[1] ^= item;
    }
    for &item in &before[0] {
        row[0] |= item;
    }
    row = [row[1], row[0]];
    (grid, row, [grid == before, (a, b) != (b, a), Some(a) == Some(b), matches!(row, [0, _] | [_, 3])])
}

#[test]
fn arrays_are_copied_by_value() {
    assert_agrees!(arrays, pairs(&[0, 1, 2, 3]));
}

#[test]
fn array_methods_change_a_cell_in_place() -> dualview::Result<()> {
    let mut rows = view(vec![[(1_u8, 0.5), (2, 1.5), (3, 2.5), (4, f64::MAX)]; 4]);
    parallel_for!(&exec(), 0..4_usize, write(rows), |i| match i {
        0 => rows[i].reverse(),
        1 => rows[i].swap(i, 3),
        _ if rows[i].contains(&(i as u8, 1.5)) => rows[i].fill((9, 0.0)),
        _ => {}
    })?;
    let keys = Vec::from_iter(rows.to_vec()?.into_iter().map(|row| row.map(|(key, _)| key)));
    assert_eq!(keys, [[4, 3, 2, 1], [1, 4, 3, 2], [9; 4], [1, 2, 3, 4]]);
    Ok(())
}

#[kernel]
fn options((a, b): (u8, u8)) -> [u8; 4] {
    let (mut first, mut second) = (a.checked_sub(1), b.checked_sub(2));
    let moved = second.replace(first.take().unwrap_or(7));
    [first.unwrap_or(8), second.unwrap(), moved.unwrap_or_default(), moved.zip(Some(0.5)).is_some().into()]
}

#[test]
fn options_are_taken_and_replaced() {
    assert_agrees!(options, pairs(&[0, 1, 5]));
}

#[kernel]
fn next((boundary, phase): (Boundary, Phase)) -> (Boundary, i32, [bool; 3]) {
    let mut next = match boundary {
        Boundary::Closed => Boundary::Flux(1.5, phase as i8),
        Boundary::Flux(a, ..0) => Boundary::Robin { a: a.into(), phase },
        Boundary::Robin { phase: Phase::Gas, .. } | Boundary::Flux(..) => Boundary::Closed,
        other => other,
    };
    if let Boundary::Robin { a, .. } = &mut next {
        *a += 1.0;
    }
    (next, phase as i32, [phase == Phase::Gas, phase < Phase::Liquid, phase >= Phase::Solid])
}

#[test]
fn enums_are_stored_in_views() {
    let inputs = [Phase::Solid, Phase::Liquid, Phase::Gas].map(|phase| {
        [Boundary::Closed, Boundary::Flux(2.0, -1), Boundary::Flux(2.0, 1), Boundary::Robin { a: 3.0, phase }]
            .map(|boundary| (boundary, phase))
    });
    assert_agrees!(next, inputs.concat());
}

struct Model {
    source: Source<f64>,
    particle: Particle,
    heights: DualView<f64, 1>,
}

impl Model {
    fn fill(&mut self, scale: &f64) -> dualview::Result<Vec<f64>> {
        parallel_for!(&exec(), 0..2, write(h = self.heights), |i| {
            h[i] = match self.source {
                Source::Off => self.particle.position[i].into(),
                Source::Ramp { from, slope: None } => from * scale,
                Source::Ramp { from, slope: Some(slope) } => from + slope * i as f64 + WEIGHTS[i],
            }
        })?;
        self.heights.to_vec()
    }
}

#[test]
fn each_launch_captures_the_present_values() -> dualview::Result<()> {
    let mut model = Model { source: Source::Off, particle: ORIGIN, heights: view(vec![0.0; 2]) };
    assert_eq!(model.fill(&2.0)?, [0.5, 0.5]);
    model.source = Source::Ramp { from: 3.0, slope: None };
    assert_eq!(model.fill(&4.0)?, [12.0, 12.0]);
    model.source = Source::Ramp { from: 3.0, slope: Some(2.0) };
    assert_eq!(model.fill(&4.0)?, [3.25, 5.5]);
    Ok(())
}

#[test]
fn any_list_of_integers_indexes_a_view() -> dualview::Result<()> {
    let table = DualView::from_fn("table", [2, 3], |[i, j]| 10 * i + j)?;
    let (links, mut found) = (view(vec![(1_u8, 2_i64), (0, 1)]), view(vec![[0; 4]; 2]));
    parallel_for!(&exec(), 0..2, read(table, links), write(found), |i| {
        let (row, column) = links[i];
        let cell = [row as i16, 0];
        found[i] = [table[links[i]], table[(i, 1)], table[[row, column]], table[cell]];
    })?;
    assert_eq!(found.to_vec()?, [[12, 1, 12, 10], [1, 11, 1, 0]]);
    Ok(())
}

#[test]
fn inferred_types_reach_the_device() -> dualview::Result<()> {
    let (x, mut y) = (view(vec![0.3_f32, 7.0]), view(vec![0.0_f32; 2]));
    let scale = 0.1;
    parallel_for!(&exec(), 0..2, read(x), write(y), |i| {
        use std::f32::consts::PI;
        let mut sum = 0.0;
        #[allow(clippy::needless_range_loop)]
        for k in 0..3 {
            sum += scale * [0.7, 0.2, PI][k];
        }
        y[i] = f32::max(sum.sqrt(), 0.0) * x[i.min(1)];
    })?;
    let root = (0.1_f32 * 0.7 + 0.1 * 0.2 + 0.1 * std::f32::consts::PI).sqrt();
    assert_eq!(y.to_vec()?, [root * 0.3, root * 7.0]);
    Ok(())
}
