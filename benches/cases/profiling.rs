//! What it costs to be watched.

use super::{Case, Goal, Judge, time};
use anyhow::{Result, ensure};
use dualview::prelude::*;
use dualview::profile::Profiler;

pub fn run(judge: &mut dyn Judge, exec: &Exec) -> Result<()> {
    let name = "a launch of one cell under a profiler";
    if !judge.wants(name) {
        return Ok(());
    }
    let add = |x: &mut DualView<u64, 1>| parallel_for!(exec, 0..1, write(x), |i| x[i] += 1);
    let (mut watched, mut plain, mut reported) = (DualView::zeros("x", [1])?, DualView::zeros("x", [1])?, 0);
    judge.compare(
        Case { name, baseline: "without", goal: Goal::None },
        &mut |count| {
            let profiler = Profiler::start();
            let elapsed = time(exec, count, || add(&mut watched))?;
            reported += profiler.report()?.loops.iter().map(|entry| entry.count).sum::<u64>();
            Ok(elapsed)
        },
        &mut |count| time(exec, count, || add(&mut plain)),
    )?;
    ensure!(watched.host()?[0] == reported, "the profile has {reported} launches");
    Ok(())
}
