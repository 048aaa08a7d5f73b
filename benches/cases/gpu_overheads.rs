//! What a GPU launch costs beyond the driver's own call.

use super::baselines::Cuda;
use super::data::{check, noise, output, random};
use super::loops::{self, X, Y};
use super::{Case, Contender, Goal, Judge, time, time_plain};
use anyhow::Result;
use dualview::prelude::*;
use std::time::Duration;

/// The cells that the baseline's small kernel takes.
const LEN: usize = 1024;

type Vector = DualView<f64, 1>;

pub fn run(judge: &mut dyn Judge, exec: &Exec, cuda: &Cuda) -> Result<()> {
    queued(judge, exec, cuda, 500, |sum, [a, b]| {
        parallel_for!(exec, 0..LEN, read(a, b), write(sum), |i| sum[i] = a[i] + b[i])
    })?;
    queued(judge, exec, cuda, 1500, |sum, [a, b, c, d, e, f, g, h, j, k, l, m, n, o, p]| {
        parallel_for!(exec, 0..LEN, read(a, b, c, d, e, f, g, h, j, k, l, m, n, o, p), write(sum), |i| {
            let first = a[i] + b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i];
            sum[i] = first + j[i] + k[i] + l[i] + m[i] + n[i] + o[i] + p[i];
        })
    })?;
    reduction(judge, exec, cuda)?;
    temporary(judge, exec, cuda)?;
    cached_kernel(judge, exec, cuda)
}

fn terms<const TERMS: usize>(exec: &Exec) -> Result<[Vector; TERMS]> {
    let terms = (0..TERMS).map(|seed| random(exec, [LEN], seed as u64)).collect::<Result<Vec<_>>>()?;
    Ok(terms.try_into().expect("there is one for each seed"))
}

fn check_sum(exec: &Exec, sum: &Vector, terms: usize) -> Result<()> {
    check(exec, sum, LEN, |at| (0..terms).map(|seed| noise(seed as u64, at)).sum())
}

/// Compares with bare launches of a kernel that adds `TERMS` arrays. With `waits`, each is waited for.
fn against_launch<const TERMS: usize>(
    (judge, exec, cuda): (&mut dyn Judge, &Exec, &Cuda),
    (name, goal): (&str, Goal),
    waits: bool,
    ours: Contender<'_>,
) -> Result<()> {
    let (mut sum, mut terms) = (Vector::zeros("sum", [LEN])?, terms::<TERMS>(exec)?);
    let arrays = [&mut sum].into_iter().chain(&mut terms).map(|view| output(exec, view)).collect::<Result<Vec<_>>>()?;
    let baseline = if waits { "raw launch and wait" } else { "raw launch" };
    // SAFETY: there are 3 or 16 arrays, of `LEN` cells.
    let launch = || unsafe {
        (cuda.add)(arrays.len() as _, arrays.as_ptr());
        if waits {
            (cuda.finish)();
        }
    };
    judge.compare(Case { name, baseline, goal }, ours, &mut |count| time_plain(exec, count, launch))?;
    check_sum(exec, &sum, TERMS)
}

fn queued<const TERMS: usize>(
    judge: &mut dyn Judge,
    exec: &Exec,
    cuda: &Cuda,
    extra_nanoseconds: u64,
    add: impl Fn(&mut Vector, &[Vector; TERMS]) -> dualview::Result<()>,
) -> Result<()> {
    let name = &format!("queued launch, {} views", TERMS + 1);
    if !judge.wants(name) {
        return Ok(());
    }
    let (mut sum, terms) = (Vector::zeros("sum", [LEN])?, terms(exec)?);
    let goal = Goal::Extra(Duration::from_nanos(extra_nanoseconds));
    against_launch::<TERMS>((judge, exec, cuda), (name, goal), false, &mut |count| {
        time(exec, count, || add(&mut sum, &terms))
    })?;
    check_sum(exec, &sum, TERMS)
}

fn reduction(judge: &mut dyn Judge, exec: &Exec, cuda: &Cuda) -> Result<()> {
    let name = "small reduction to the host";
    if !judge.wants(name) {
        return Ok(());
    }
    let (x, y, mut dot) = (random(exec, [LEN], X)?, random(exec, [LEN], Y)?, 0.0);
    against_launch::<2>((judge, exec, cuda), (name, Goal::Time(1.0)), true, &mut |count| {
        time(exec, count, || loops::dot(exec, &x, &y).map(|sum| dot = sum))
    })?;
    loops::check_dots(LEN, &[dot])
}

fn temporary(judge: &mut dyn Judge, exec: &Exec, cuda: &Cuda) -> Result<()> {
    let name = "making and dropping an 8 MiB temporary";
    if !judge.wants(name) {
        return Ok(());
    }
    let make = || Vector::zeros("temporary", [1 << 20]).and_then(|view| view.sync_device(exec).map(|()| view));
    drop(random::<f64, 1>(exec, [1 << 20], X)?);
    against_launch::<2>((judge, exec, cuda), (name, Goal::Time(3.0)), false, &mut |count| {
        time(exec, count, || make().map(drop))
    })?;
    check(exec, &make()?, 0, |_| 0.0)
}

/// Each copy is new to this process, and has the same device code as the others.
fn copy_of_a_loop<const COPY: usize>(exec: &Exec, sum: &mut Vector, [a, b]: &[Vector; 2]) -> dualview::Result<()> {
    parallel_for!(exec, 0..LEN, read(a, b), write(sum), |i| sum[i] = a[i] + b[i])
}

/// A first launch cannot be repeated, so all are timed beforehand, and their median is given for each sample.
fn cached_kernel(judge: &mut dyn Judge, exec: &Exec, cuda: &Cuda) -> Result<()> {
    let name = "first launch of a kernel in the disk cache";
    if !judge.wants(name) {
        return Ok(());
    }
    let (mut sum, terms) = (Vector::zeros("sum", [LEN])?, terms(exec)?);
    copy_of_a_loop::<0>(exec, &mut sum, &terms)?;
    let copies = [copy_of_a_loop::<1>, copy_of_a_loop::<2>, copy_of_a_loop::<3>];
    let times = copies.iter().map(|copy| time(exec, 1, || copy(exec, &mut sum, &terms)));
    let mut times = times.collect::<Result<Vec<_>>>()?;
    times.sort();
    let (median, goal) = (times[times.len() / 2], Goal::Within(Duration::from_millis(5)));
    against_launch::<2>((judge, exec, cuda), (name, goal), true, &mut |count| Ok(median * count as u32))?;
    check_sum(exec, &sum, 2)
}
