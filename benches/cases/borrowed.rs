//! Views over the caller's memory, against views that own theirs.

use super::data::{noise, random};
use super::{Case, Goal, Judge, time};
use anyhow::{Result, ensure};
use dualview::prelude::*;
use std::hint::black_box;
use std::time::Duration;

const SHAPE: [usize; 2] = [2048, 2048];

fn smooth(exec: &Exec, u: &DualSlice<f64, 2>, v: &mut DualSlice<f64, 2>) -> dualview::Result<()> {
    parallel_for!(exec, u.interior(1), read(u), write(v), |[i, j]| {
        v[[i, j]] = 0.25 * (u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]]);
    })
}

pub fn run(judge: &mut dyn Judge, exec: &Exec) -> Result<()> {
    let [stencil, making] = ["a stencil, borrowed in each call", "borrowing 32 MiB, and ending the scope"];
    if !(judge.wants(stencil) || judge.wants(making)) {
        return Ok(());
    }
    let len = SHAPE[0] * SHAPE[1];
    let (ours, mut smoothed) = (Vec::from_iter((0..len).map(|at| noise(1, at))), vec![0.0; len]);
    if judge.wants(stencil) {
        // A `Vec` on both sides, so that the pages are of one size.
        let u = DualView::from_vec("u", SHAPE, random::<f64, 2>(exec, SHAPE, 1)?.to_vec()?)?;
        let mut v = DualView::from_vec("v", SHAPE, vec![0.0; len])?;
        let mut borrowed = || {
            dualview::scope(|scope| {
                smooth(exec, &scope.borrow("u", SHAPE, &ours)?, &mut scope.borrow_mut("v", SHAPE, &mut smoothed)?)
            })
        };
        judge.compare(
            Case { name: stencil, baseline: "owned views", goal: Goal::Time(1.05) },
            &mut |count| time(exec, count, &mut borrowed),
            &mut |count| time(exec, count, || smooth(exec, &u, &mut v)),
        )?;
        ensure!(smoothed == v.to_vec()?, "the borrowed stencil gives other cells");
    }
    if judge.wants(making) {
        judge.compare(
            Case { name: making, baseline: "nothing", goal: Goal::Extra(Duration::from_micros(1)) },
            &mut |count| {
                time(exec, count, || {
                    dualview::scope(|scope| scope.borrow_mut("v", SHAPE, &mut smoothed).map(|view| _ = black_box(view)))
                })
            },
            &mut |count| time(exec, count, || black_box(Ok(()))),
        )?;
    }
    Ok(())
}
