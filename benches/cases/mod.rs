//! What the table times: untuned loops written with the public API, each beside its baseline.
//!
//! The data is random, and each case checks the results that it timed, the baseline's too.

mod algorithms;
mod applications;
mod baselines;
mod borrowed;
mod data;
mod gpu_algorithms;
mod gpu_loops;
mod gpu_overheads;
mod gpu_transfers;
mod host_loops;
mod host_sharing;
#[cfg(feature = "linalg")]
mod linalg;
mod loops;
mod lowflow;
#[expect(dead_code, reason = "only a test counts the bytes")]
mod patterns;
mod profiling;
mod steps;

use anyhow::Result;
use baselines::{Cuda, OpenMp};
use dualview::prelude::*;
use std::time::{Duration, Instant};

pub use lowflow::field;

/// Does its work this many times, and says how long that took.
pub type Contender<'a> = &'a mut dyn FnMut(u64) -> Result<Duration>;

/// What is asked of our time, given the baseline's.
#[derive(Clone, Copy)]
pub enum Goal {
    /// At least this share of the baseline's speed.
    Speed(f64),
    /// At most this multiple of the baseline's time.
    Time(f64),
    /// At most this much longer than the baseline.
    Extra(Duration),
    /// At most this long. The baseline is only for comparison.
    Within(Duration),
    /// Nothing. The speed is only for comparison.
    None,
}

pub struct Case<'a> {
    pub name: &'a str,
    pub baseline: &'a str,
    pub goal: Goal,
}

/// What times the cases and reports on them.
pub trait Judge {
    /// Names the machine and back end of the cases that follow.
    fn begin(&mut self, place: &str);

    /// Whether a case of this name was asked for.
    fn wants(&self, name: &str) -> bool;

    /// Calls each contender at least once.
    fn compare(&mut self, case: Case<'_>, ours: Contender<'_>, baseline: Contender<'_>) -> Result<()>;
}

/// Runs the cases for each back end: against CUDA C++ on a GPU, OpenMP on threads, and plain slices on `serial`.
pub fn run(judge: &mut dyn Judge, back_ends: &[Exec]) -> Result<()> {
    for exec in back_ends {
        let name = exec.to_string();
        if exec.is_device() {
            let cuda = Cuda::build(exec)?;
            judge.begin(&format!("{exec}, {}", cuda.card()));
            gpu_loops::run(judge, exec, &cuda)?;
            applications::run(judge, exec)?;
            steps::run(judge, exec)?;
            gpu_overheads::run(judge, exec, &cuda)?;
            gpu_transfers::run(judge, exec, &cuda)?;
            gpu_algorithms::run(judge, exec, &cuda)?;
            #[cfg(feature = "linalg")]
            linalg::against_cublas(judge, exec, &cuda)?;
        } else if let Some(threads) = baselines::threads_of(exec) {
            let builds = OpenMp::builds()?;
            judge.begin(&name);
            host_loops::against_openmp(judge, exec, &builds, threads)?;
            applications::run(judge, exec)?;
            steps::run(judge, exec)?;
            host_sharing::run(judge, exec, &builds[0], threads)?;
            algorithms::sorts(judge, exec)?;
        } else {
            judge.begin(&name);
            host_loops::against_slices(judge, exec)?;
        }
        algorithms::reproducible_sums(judge, exec)?;
        profiling::run(judge, exec)?;
        if !exec.is_device() {
            borrowed::run(judge, exec)?;
            #[cfg(feature = "linalg")]
            linalg::against_faer(judge, exec)?;
        }
    }
    Ok(())
}

/// What `DUALVIEW_EXEC` names if that is a GPU, and then all cores, two of them, and one.
pub fn default_back_ends() -> Result<Vec<Exec>> {
    let gpu = Some(Exec::from_env()?).filter(Exec::is_device);
    let mut back_ends = Vec::from_iter(gpu.into_iter().chain([Exec::threads(), "threads:2".parse()?, Exec::serial()]));
    back_ends.dedup_by_key(|exec| exec.to_string());
    Ok(back_ends)
}

/// The time of `count` calls and of the wait for them.
fn time(exec: &Exec, count: u64, mut work: impl FnMut() -> dualview::Result<()>) -> Result<Duration> {
    exec.fence()?;
    let start = Instant::now();
    for _ in 0..count {
        work()?;
    }
    exec.fence()?;
    Ok(start.elapsed())
}

/// [`time`], for a baseline.
fn time_plain(exec: &Exec, count: u64, mut work: impl FnMut()) -> Result<Duration> {
    time(exec, count, || {
        work();
        Ok(())
    })
}

/// The tuning with which a baseline is fastest.
fn fastest<V: Copy>(exec: &Exec, variants: impl IntoIterator<Item = V>, mut work: impl FnMut(V)) -> Result<V> {
    let mut trials = Vec::new();
    for variant in variants {
        let once = time_plain(exec, 1, || work(variant))?;
        let count = (Duration::from_millis(2).div_duration_f64(once) as u64).clamp(1, 1000);
        for _ in 0..3 {
            trials.push((time_plain(exec, count, || work(variant))?.div_f64(count as f64), variant));
        }
    }
    Ok(trials.into_iter().min_by_key(|&(time, _)| time).expect("there is a variant").1)
}
