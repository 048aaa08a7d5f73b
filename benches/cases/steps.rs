//! Time steps of several loops under a fused executor, against the same steps unfused, or fused by hand.

use super::data::random;
use super::loops::X;
use super::lowflow::{Kernel, check_outputs};
use super::{Case, Goal, Judge, time};
use anyhow::{Result, ensure};
use dualview::prelude::*;
use std::mem::swap;

type Field = DualView<f64, 3>;
type Step = fn(&Exec, &mut State) -> dualview::Result<()>;

/// The solution is in the first field.
struct State {
    fields: [Field; 6],
    sums: [DualView<f64, 0>; 2],
}

/// The steps between two fences.
const STEPS: u64 = 10;

fn heat(exec: &Exec, State { fields: [u, next, ..], .. }: &mut State) -> dualview::Result<()> {
    parallel_for!(exec, u.interior(1), read(u), write(next), |[i, j, k]| {
        let around = u[[i - 1, j, k]] + u[[i + 1, j, k]] + u[[i, j - 1, k]] + u[[i, j + 1, k]];
        next[[i, j, k]] = 0.4 * u[[i, j, k]] + 0.1 * (around + u[[i, j, k - 1]] + u[[i, j, k + 1]]);
    })?;
    swap(u, next);
    Ok(())
}

fn diffusion(exec: &Exec, State { fields: [u, next, d, fx, fy, fz], .. }: &mut State) -> dualview::Result<()> {
    let faces = IndexRange::new(u.shape().map(|n| 0..n - 1));
    parallel_for!(exec, u.range(), read(u), write(d), |c| d[c] = 0.01 + 0.01 * u[c] * u[c])?;
    parallel_for!(exec, faces, read(u, d), write(fx), |c @ [i, j, k]| fx[c] =
        (d[c] + d[[i + 1, j, k]]) * (u[[i + 1, j, k]] - u[c]))?;
    parallel_for!(exec, faces, read(u, d), write(fy), |c @ [i, j, k]| fy[c] =
        (d[c] + d[[i, j + 1, k]]) * (u[[i, j + 1, k]] - u[c]))?;
    parallel_for!(exec, faces, read(u, d), write(fz), |c @ [i, j, k]| fz[c] =
        (d[c] + d[[i, j, k + 1]]) * (u[[i, j, k + 1]] - u[c]))?;
    parallel_for!(exec, u.interior(1), read(u, fx, fy, fz), write(next), |c @ [i, j, k]| {
        next[c] = u[c] + (fx[c] - fx[[i - 1, j, k]]) + (fy[c] - fy[[i, j - 1, k]]) + (fz[c] - fz[[i, j, k - 1]]);
    })?;
    swap(u, next);
    Ok(())
}

#[kernel]
fn flux(a: f64, b: f64) -> f64 {
    ((0.01 + 0.01 * a * a) + (0.01 + 0.01 * b * b)) * (b - a)
}

fn diffusion_by_hand(exec: &Exec, State { fields: [u, next, ..], .. }: &mut State) -> dualview::Result<()> {
    parallel_for!(exec, u.interior(1), read(u), write(next), |[i, j, k]| {
        let c = u[[i, j, k]];
        next[[i, j, k]] = c
            + (flux(c, u[[i + 1, j, k]]) - flux(u[[i - 1, j, k]], c))
            + (flux(c, u[[i, j + 1, k]]) - flux(u[[i, j - 1, k]], c))
            + (flux(c, u[[i, j, k + 1]]) - flux(u[[i, j, k - 1]], c));
    })?;
    swap(u, next);
    Ok(())
}

#[kernel]
fn laplacian(p: View<f64, 3>, [i, j, k]: [usize; 3]) -> f64 {
    let around = p[[i - 1, j, k]] + p[[i + 1, j, k]] + p[[i, j - 1, k]] + p[[i, j + 1, k]];
    6.0 * p[[i, j, k]] - (around + p[[i, j, k - 1]] + p[[i, j, k + 1]])
}

/// The loops of conjugate gradients, with steps so short that the residual never underflows.
fn gradients(exec: &Exec, State { fields: [x, r, p, q, ..], .. }: &mut State) -> dualview::Result<()> {
    let inside = x.interior(1);
    parallel_for!(exec, inside, read(p), write(q), |c| q[c] = laplacian(p, c))?;
    let alpha = short(parallel_reduce!(exec, inside, Sum, read(p, q), |c| p[c] * q[c])?);
    parallel_for!(exec, inside, read(p), write(x), |c| x[c] += alpha * p[c])?;
    parallel_for!(exec, inside, read(q), write(r), |c| r[c] -= alpha * q[c])?;
    let beta = short(parallel_reduce!(exec, inside, Sum, read(r), |c| r[c] * r[c])?);
    parallel_for!(exec, inside, read(r), write(p), |c| p[c] = r[c] + beta * p[c])
}

fn gradients_by_hand(exec: &Exec, State { fields: [x, r, p, q, ..], .. }: &mut State) -> dualview::Result<()> {
    let inside = x.interior(1);
    let alpha = short(parallel_reduce!(exec, inside, Sum, read(p), write(q), |c| {
        q[c] = laplacian(p, c);
        p[c] * q[c]
    })?);
    let beta = short(parallel_reduce!(exec, inside, Sum, read(q), write(r), |c| {
        r[c] -= alpha * q[c];
        r[c] * r[c]
    })?);
    parallel_for!(exec, inside, read(r), write(x, p), |c| {
        x[c] += alpha * p[c];
        p[c] = r[c] + beta * p[c];
    })
}

/// The host never waits for a scalar.
fn gradients_into(exec: &Exec, State { fields: [x, r, p, q, ..], sums: [pq, rr] }: &mut State) -> dualview::Result<()> {
    let inside = x.interior(1);
    parallel_for!(exec, inside, read(p), write(q), |c| q[c] = laplacian(p, c))?;
    parallel_reduce!(exec, inside, Sum, read(p, q), into(pq), |c| p[c] * q[c])?;
    parallel_for!(exec, inside, read(p, pq), write(x), |c| x[c] += short(pq[[]]) * p[c])?;
    parallel_for!(exec, inside, read(q, pq), write(r), |c| r[c] -= short(pq[[]]) * q[c])?;
    parallel_reduce!(exec, inside, Sum, read(r), into(rr), |c| r[c] * r[c])?;
    parallel_for!(exec, inside, read(r, rr), write(p), |c| p[c] = r[c] + short(rr[[]]) * p[c])
}

#[kernel]
fn short(product: f64) -> f64 {
    1e-3 / product.abs().max(1.0)
}

/// Six boundary loops on each of four fields.
fn walls(exec: &Exec, State { fields, .. }: &mut State) -> dualview::Result<()> {
    for u in &mut fields[..4] {
        let n = u.shape()[0];
        for (ghost, inner) in [(0, 1), (n - 1, n - 2)] {
            parallel_for!(exec, [0..n, 0..n], write(u), |[j, k]| u[[ghost, j, k]] = u[[inner, j, k]])?;
        }
        for (ghost, inner) in [(0, 1), (n - 1, n - 2)] {
            parallel_for!(exec, [0..n, 0..n], write(u), |[i, k]| u[[i, ghost, k]] = u[[i, inner, k]])?;
        }
        for (ghost, inner) in [(0, 1), (n - 1, n - 2)] {
            parallel_for!(exec, [0..n, 0..n], write(u), |[i, j]| u[[i, j, ghost]] = u[[i, j, inner]])?;
        }
    }
    Ok(())
}

fn lowflow(judge: &mut dyn Judge, exec: &Exec) -> Result<()> {
    let name = "fused, a pass of lowflow kernel, 256³";
    if !judge.wants(name) {
        return Ok(());
    }
    let (fused, mut ours, mut theirs) = (exec.fused(), Kernel::new(exec, 256)?, Kernel::new(exec, 256)?);
    // A fence after each, so that no pass gains from the next.
    let mut pass = || ours.pass(&fused).and_then(|()| fused.fence());
    (0..2).try_for_each(|_| pass())?;
    judge.compare(
        Case { name, baseline: "unfused", goal: Goal::Speed(1.4) },
        &mut |count| time(exec, count, &mut pass),
        &mut |count| time(exec, count, || theirs.pass(exec).and_then(|()| exec.fence())),
    )?;
    check_outputs(exec, &ours.outputs)
}

pub fn run(judge: &mut dyn Judge, exec: &Exec) -> Result<()> {
    // Its baselines would be fused too.
    if exec.is_fused() {
        return Ok(());
    }
    lowflow(judge, exec)?;
    let by_place = |on_gpu, on_host| if exec.is_device() { on_gpu } else { on_host };
    let large = if exec.is_device() { 400 } else { 320 };
    let small = by_place(Goal::None, Goal::Time(1.0));
    let cases: [(&str, usize, Step, Option<Step>, Goal); 8] = [
        ("heat", large, heat, None, by_place(Goal::Time(1.0), Goal::Speed(1.5))),
        ("diffusion", large, diffusion, Some(diffusion_by_hand), by_place(Goal::Time(1.3), Goal::Time(1.5))),
        ("gradients", large, gradients, Some(gradients_by_hand), Goal::Time(1.15)),
        ("heat", 32, heat, None, small),
        ("diffusion", 32, diffusion, None, small),
        ("gradients", 32, gradients, None, small),
        ("gradients into views", 32, gradients_into, None, small),
        ("boundaries", 32, walls, None, small),
    ];
    for (name, n, step, by_hand, goal) in cases {
        let name = format!("fused, {STEPS} steps of {name}, {n}³");
        if !judge.wants(&name) {
            continue;
        }
        let fields = || -> Result<State> {
            let fields = (0..6).map(|seed| random(exec, [n; 3], X + seed)).collect::<Result<Vec<_>, _>>()?;
            let sums = [DualView::zeros("pq", [])?, DualView::zeros("rr", [])?];
            Ok(State { fields: fields.try_into().expect("there are six"), sums })
        };
        let (fused, mut ours, mut theirs) = (exec.fused(), fields()?, fields()?);
        time(&fused, STEPS, || step(&fused, &mut ours))?;
        time(exec, STEPS, || step(exec, &mut theirs))?;
        for (a, b) in ours.fields.iter().zip(&theirs.fields) {
            ensure!(parallel_reduce!(exec, a.range(), All, read(a, b), |c| a[c] == b[c])?, "{name} changes a result");
        }
        let baseline = if by_hand.is_some() { "fused by hand" } else { "unfused" };
        judge.compare(
            Case { name: &name, baseline, goal },
            &mut |count| time(&fused, count * STEPS, || step(&fused, &mut ours)),
            &mut |count| time(exec, count * STEPS, || by_hand.unwrap_or(step)(exec, &mut theirs)),
        )?;
    }
    Ok(())
}
