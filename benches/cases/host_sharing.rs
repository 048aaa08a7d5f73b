//! How the host's threads share the machine with other processes.

use super::baselines::OpenMp;
use super::data::{input, output, random};
use super::loops::{self, X};
use super::{Case, Goal, Judge, time, time_plain};
use anyhow::Result;
use dualview::prelude::*;
use std::ffi::c_int;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

const EDGE: usize = 48;

/// A process that holds a core until it is dropped, or its parent has gone.
struct Rival(Child);

impl Rival {
    fn start() -> Result<Self> {
        Ok(Self(Command::new("sh").args(["-c", "while kill -0 $PPID; do :; done"]).spawn()?))
    }
}

impl Drop for Rival {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn run(judge: &mut dyn Judge, exec: &Exec, openmp: &OpenMp, threads: c_int) -> Result<()> {
    let (busy, idle) = ("48³ stencil among rivals, 99th percentile", "processor time in 50 ms after a loop");
    if !judge.wants(busy) && !judge.wants(idle) {
        return Ok(());
    }
    let u = random(exec, [EDGE; 3], X)?;
    let (mut ours, mut theirs) = (DualView::zeros("next", [EDGE; 3])?, DualView::zeros("next", [EDGE; 3])?);
    let (from, to) = (input(exec, &u)?, output(exec, &mut theirs)?);
    // SAFETY: both views are cubes of this edge.
    let by_hand = || unsafe { (openmp.stencil_7)(threads, EDGE, EDGE, from, to) };
    let mut stencil = || loops::stencil_7(exec, &u, &mut ours);
    if judge.wants(busy) {
        let cores = std::thread::available_parallelism()?.get();
        let _rivals = (0..cores).map(|_| Rival::start()).collect::<Result<Vec<_>>>()?;
        judge.compare(
            Case { name: busy, baseline: "OpenMP", goal: Goal::Within(Duration::from_millis(1)) },
            &mut |count| Ok(slow_launch(|| time(exec, 1, &mut stencil))? * count as u32),
            &mut |count| Ok(slow_launch(|| time_plain(exec, 1, by_hand))? * count as u32),
        )?;
    }
    if judge.wants(idle) {
        judge.compare(
            Case { name: idle, baseline: "OpenMP", goal: Goal::Within(Duration::from_millis(1)) },
            &mut |count| Ok(time(exec, 1, &mut stencil).map(|_| idle_cost())? * count as u32),
            &mut |count| Ok(time_plain(exec, 1, by_hand).map(|_| idle_cost())? * count as u32),
        )?;
    }
    loops::check_star(exec, &ours).and(loops::check_star(exec, &theirs))
}

/// The time that 99 in 100 launches keep to, over a tenth of a second. A mean would hide a stall.
fn slow_launch(mut launch: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    let (start, mut times) = (Instant::now(), vec![launch()?]);
    while start.elapsed() < Duration::from_millis(100) {
        times.push(launch()?);
    }
    times.sort();
    Ok(times[times.len() * 99 / 100])
}

/// The processor time of all this process's threads, while the calling one sleeps.
fn idle_cost() -> Duration {
    let start = cpu_time::ProcessTime::now();
    std::thread::sleep(Duration::from_millis(50));
    start.elapsed()
}
