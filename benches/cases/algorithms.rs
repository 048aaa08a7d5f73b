//! The host's sort against rayon's, and reproducible sums against plain ones on any back end.

use super::data::{check_close, noise, random, scramble};
use super::loops::{X, Y};
use super::{Case, Goal, Judge, time, time_plain};
use anyhow::{Result, ensure};
use dualview::algorithms::{self, Order, Scalar};
use dualview::prelude::*;
use rayon::prelude::*;
use std::cmp::Ordering;

pub fn sorts(judge: &mut dyn Judge, exec: &Exec) -> Result<()> {
    for bits in [16, 24] {
        sort(judge, exec, bits, |at| scramble(X, at) as u32, Ord::cmp)?;
        sort(judge, exec, bits, |at| scramble(X, at), Ord::cmp)?;
        sort(judge, exec, bits, |at| noise(X, at) - noise(Y, at), f64::total_cmp)?;
    }
    Ok(())
}

fn sort<K: Scalar>(
    judge: &mut dyn Judge,
    exec: &Exec,
    bits: u32,
    key: fn(usize) -> K,
    compare: impl Fn(&K, &K) -> Ordering + Sync,
) -> Result<()> {
    let (name, len) = (&format!("sort of 2^{bits} {}", std::any::type_name::<K>()), 1 << bits);
    if !judge.wants(name) {
        return Ok(());
    }
    let (pool, mut theirs) =
        (rayon::ThreadPoolBuilder::new().num_threads(exec.concurrency()).build()?, Vec::from_iter((0..len).map(key)));
    let (keys, original) = (DualView::from_vec("keys", [len], theirs.clone())?, theirs.clone());
    let mut ours = keys.try_clone()?;
    let mut once = |_| {
        algorithms::copy(exec, &keys, &mut ours)?;
        time(exec, 1, || algorithms::sort(exec, &mut ours, Order::Ascending))
    };
    let mut with_rayon = |_| {
        theirs.copy_from_slice(&original);
        time_plain(exec, 1, || pool.install(|| theirs.par_sort_unstable_by(&compare)))
    };
    judge.compare(
        Case { name, baseline: "par_sort_unstable", goal: Goal::Speed(1.0) },
        &mut |count| (0..count).map(&mut once).sum(),
        &mut |count| (0..count).map(&mut with_rayon).sum(),
    )?;
    ensure!(ours.to_vec()? == theirs, "the sort differs from rayon's");
    Ok(())
}

pub fn reproducible_sums(judge: &mut dyn Judge, exec: &Exec) -> Result<()> {
    type Reduce = fn(&Exec, &DualSlice<f64, 1>, &DualSlice<f64, 1>) -> dualview::Result<f64>;
    let cases: [(&str, Reduce, Reduce); 2] = [
        (
            "reproducible sum",
            |exec, x, _| algorithms::reproducible_sum(exec, x, ..),
            |exec, x, _| algorithms::sum(exec, x, ..),
        ),
        (
            "reproducible dot",
            |exec, x, y| algorithms::reproducible_dot(exec, x, y, ..),
            |exec, x, y| algorithms::dot(exec, x, y, ..),
        ),
    ];
    for ((kind, reproducible, plain), bits) in cases.into_iter().flat_map(|case| [(case, 16), (case, 26)]) {
        let name = &format!("{kind} of 2^{bits}");
        if judge.wants(name) {
            let (x, y, mut ours, mut theirs) = (random(exec, [1 << bits], X)?, random(exec, [1 << bits], Y)?, 0.0, 0.0);
            judge.compare(
                Case { name, baseline: "the plain one", goal: Goal::Time(2.0) },
                &mut |count| time(exec, count, || reproducible(exec, &x, &y).map(|sum| ours = sum)),
                &mut |count| time(exec, count, || plain(exec, &x, &y).map(|sum| theirs = sum)),
            )?;
            check_close(name, ours, theirs, 1e-10).and(check_close(
                name,
                ours,
                reproducible(&Exec::threads(), &x, &y)?,
                0.0,
            ))?;
        }
    }
    Ok(())
}
