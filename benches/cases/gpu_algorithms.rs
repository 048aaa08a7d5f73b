//! Algorithms on a GPU against CUB, and `auto` against the better fixed choice.

use super::baselines::Cuda;
use super::data::{input, noise, output, scramble};
use super::loops::X;
use super::patterns::{PATTERNS, Pattern};
use super::{Case, Goal, Judge, time, time_plain};
use anyhow::{Result, ensure};
use dualview::algorithms::{self, Order, Scalar};
use dualview::prelude::*;
use std::any::type_name;
use std::ffi::c_int;
use std::time::Duration;

const LEN: usize = 1 << 27;
const KEYS: usize = 1 << 26;

pub fn run(judge: &mut dyn Judge, exec: &Exec, cuda: &Cuda) -> Result<()> {
    scan::<i64>(judge, exec, cuda, 0.9)?;
    scan::<f64>(judge, exec, cuda, 0.75)?;
    compaction::<u32>(judge, exec, cuda)?;
    compaction::<f64>(judge, exec, cuda)?;
    sort::<u32>(judge, exec, cuda, false)?;
    sort::<u64>(judge, exec, cuda, true)?;
    PATTERNS.iter().try_for_each(|pattern| auto(judge, exec, pattern))
}

/// Whole numbers, so that float sums are exact too.
fn counts<T: Scalar>(exec: &Exec) -> Result<DualView<T, 1>> {
    let mut x = DualView::zeros("x", [LEN])?;
    parallel_for!(exec, 0..LEN, write(x), |i| x[i] = (scramble(X, i) >> 42).cast::<T>())?;
    Ok(x)
}

fn check_same<T: Scalar>(exec: &Exec, ours: &DualSlice<T, 1>, theirs: &DualSlice<T, 1>) -> Result<()> {
    let agree = parallel_reduce!(exec, 0..ours.len(), All, read(ours, theirs), |i| ours[i] == theirs[i])?;
    ensure!(agree && algorithms::max(exec, ours, ..)? > T::zero(), "{:?} differs from CUB's", ours.label());
    Ok(())
}

fn scan<T: Scalar>(judge: &mut dyn Judge, exec: &Exec, cuda: &Cuda, share: f64) -> Result<()> {
    let name = &format!("inclusive scan, {}", type_name::<T>());
    if !judge.wants(name) {
        return Ok(());
    }
    let (x, mut ours, mut theirs) =
        (counts::<T>(exec)?, DualView::zeros("totals", [LEN])?, DualView::<T, 1>::zeros("totals", [LEN])?);
    let (from, to, is_float) = (input(exec, &x)?.cast(), output(exec, &mut theirs)?.cast(), type_name::<T>() == "f64");
    judge.compare(
        Case { name, baseline: "CUB", goal: Goal::Speed(share) },
        &mut |count| time(exec, count, || algorithms::inclusive_scan(exec, &x, &mut ours, T::zero()).map(drop)),
        // SAFETY: both views hold `LEN` cells of 8 bytes.
        &mut |count| time_plain(exec, count, || unsafe { (cuda.scan)(is_float, LEN as c_int, from, to) }),
    )?;
    check_same(exec, &ours, &theirs)
}

fn compaction<T: Scalar>(judge: &mut dyn Judge, exec: &Exec, cuda: &Cuda) -> Result<()> {
    let name = &format!("compaction of half, {}", type_name::<T>());
    if !judge.wants(name) {
        return Ok(());
    }
    let (x, mut mask) = (counts::<T>(exec)?, DualView::zeros("mask", [LEN])?);
    parallel_for!(exec, 0..LEN, write(mask), |i| mask[i] = noise(X + 1, i) < 0.5)?;
    let (mut ours, mut theirs, mut kept, mut selected) =
        (DualView::zeros("kept", [LEN])?, DualView::<T, 1>::zeros("kept", [LEN])?, 0, 0);
    let (from, flags, to) = (input(exec, &x)?.cast(), input(exec, &mask)?, output(exec, &mut theirs)?.cast());
    // SAFETY: the views hold `LEN` cells.
    let mut select = || selected = unsafe { (cuda.compact)(size_of::<T>(), LEN as c_int, from, flags, to) };
    judge.compare(
        Case { name, baseline: "CUB", goal: Goal::Speed(0.9) },
        &mut |count| time(exec, count, || algorithms::compact(exec, &x, &mask, &mut ours).map(|len| kept = len)),
        &mut |count| time_plain(exec, count, &mut select),
    )?;
    ensure!(kept == selected, "{kept} cells were kept, and CUB kept {selected}");
    check_same(exec, &ours, &theirs)
}

struct Unsorted<K> {
    keys: DualView<K, 1>,
    values: DualView<u32, 1>,
}

impl<K: Scalar> Unsorted<K> {
    fn new() -> Result<Self> {
        Ok(Self { keys: DualView::zeros("keys", [KEYS])?, values: DualView::zeros("values", [KEYS])? })
    }

    /// The time of `count` sorts, each of fresh keys.
    fn time(&mut self, exec: &Exec, count: u64, sort: impl Fn(&mut Self) -> dualview::Result<()>) -> Result<Duration> {
        let once = |_| {
            parallel_for!(exec, 0..KEYS, write(keys = self.keys, values = self.values), |i| {
                keys[i] = scramble(X, i).cast::<K>();
                values[i] = i as u32;
            })?;
            time(exec, 1, || sort(self))
        };
        (0..count).map(once).sum()
    }
}

fn sort<K: Scalar>(judge: &mut dyn Judge, exec: &Exec, cuda: &Cuda, with_values: bool) -> Result<()> {
    let name = if with_values { "sort of 2²⁶ (u64, u32) pairs" } else { "sort of 2²⁶ u32" };
    if !judge.wants(name) {
        return Ok(());
    }
    let [mut ours, mut theirs, mut spare] = [Unsorted::<K>::new()?, Unsorted::new()?, Unsorted::new()?];
    let keys = [output(exec, &mut theirs.keys)?.cast(), output(exec, &mut spare.keys)?.cast()];
    let values = [output(exec, &mut theirs.values)?, output(exec, &mut spare.values)?];
    let sort = |Unsorted { keys, values }: &mut Unsorted<K>| match with_values {
        true => algorithms::sort_by_key(exec, keys, values, Order::Ascending),
        false => algorithms::sort(exec, keys, Order::Ascending),
    };
    let with_cub = |_: &mut _| {
        // SAFETY: the views hold `KEYS` cells, of the types that `with_values` stands for.
        unsafe { (cuda.sort)(with_values, KEYS as c_int, &keys, &values) };
        Ok(())
    };
    let case = Case { name, baseline: "CUB", goal: Goal::Speed(0.8) };
    judge.compare(case, &mut |count| ours.time(exec, count, sort), &mut |count| theirs.time(exec, count, with_cub))?;
    check_same(exec, &ours.keys, &theirs.keys).and(check_same(exec, &ours.values, &theirs.values))
}

/// Each sample starts afresh, so it includes the time that `auto` takes to learn the pattern.
fn auto(judge: &mut dyn Judge, device: &Exec, pattern: &Pattern) -> Result<()> {
    const CELLS: usize = 1 << 24;
    let name = &format!("auto: {}", pattern.name);
    if !judge.wants(name) {
        return Ok(());
    }
    let (host, run) = (Exec::threads(), |exec: &Exec, rounds| pattern.run(exec, device, CELLS, rounds));
    let (auto, mut fixed) = (Exec::auto_between(&host, device)?, Vec::new());
    for exec in [&host, device] {
        // The first run compiles.
        fixed.push((run(exec, 1).and_then(|_| run(exec, pattern.rounds))?, exec));
    }
    let (expected, better) = fixed.into_iter().min_by_key(|(outcome, _)| outcome.time).expect("there are two");
    let timed = |exec: &Exec, count: u64| {
        let outcome = run(exec, pattern.rounds)?;
        ensure!(outcome.result == expected.result, "{exec} gave another result");
        Ok(outcome.time * count as u32)
    };
    let case = Case { name, baseline: &better.to_string(), goal: Goal::Time(1.25) };
    judge.compare(case, &mut |count| timed(&auto, count), &mut |count| timed(better, count))
}
