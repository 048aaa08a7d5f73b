//! `auto` on the emulated device, whose costs are a typical node's. The table of speeds times the same on a GPU.

#[expect(dead_code, reason = "only the table reads the time")]
#[path = "../../benches/cases/patterns.rs"]
mod patterns;

use dualview::prelude::*;
use dualview::{Result, algorithms};
use patterns::{Better, PATTERNS};

const LEN: usize = 1 << 20;

fn auto() -> Result<Exec> {
    Exec::auto_between(&Exec::threads(), &Exec::emulated())
}

#[test]
fn it_moves_at_most_twice_the_bytes_of_the_better_fixed_choice_and_one_copy() -> Result<()> {
    let bytes = |moved: Transfers| moved.bytes_uploaded + moved.bytes_downloaded;
    for pattern in PATTERNS {
        let (device, rounds) = (Exec::emulated(), 25);
        let fixed = if pattern.better == Better::Device { device.clone() } else { Exec::threads() };
        let (expected, found) =
            (pattern.run(&fixed, &device, LEN, rounds)?, pattern.run(&auto()?, &device, LEN, rounds)?);
        assert_eq!(found.result, expected.result, "{}", pattern.name);
        let (moved, limit) = (bytes(found.moved), 2 * bytes(expected.moved) + 8 * LEN as u64);
        assert!(moved <= limit, "{}: {moved} bytes, over {limit}", pattern.name);
        // Staying put would keep to the limit too.
        assert_eq!(found.ends_on_device, pattern.better == Better::Device, "{}", pattern.name);
    }
    Ok(())
}

#[test]
fn it_follows_a_change_of_pattern() -> Result<()> {
    let (exec, mut x) = (auto()?, DualView::from_fn("x", [LEN / 2], |_| 0_u64)?);
    let step = |x: &mut DualView<u64, 1>| parallel_for!(&exec, x.range(), write(x), |at| x[at] += 1);
    (0..20).try_for_each(|_| step(&mut x))?;
    assert!(x.need_sync_host());
    let mut step_and_look = |rounds| -> Result<u64> {
        (0..rounds).try_for_each(|_| step(&mut x).and_then(|()| x.sync_host()))?;
        Ok(x.transfers().downloads)
    };
    assert_eq!(step_and_look(14)?, step_and_look(4)?);
    assert_eq!(x.host()?[7], 38);
    Ok(())
}

#[test]
fn it_can_use_a_view_whose_mirror_is_on_another_device() -> Result<()> {
    let (exec, mut x) =
        (Exec::auto_between(&Exec::serial(), &crate::some_device()?)?, DualView::<u8, 1>::zeros("x", [64])?);
    parallel_for!(Exec::emulated(), 0..64, write(x), |i| x[i] = 1)?;
    let sum = parallel_reduce!(&exec, [0..64, 0..20_000], Sum, read(x), |[i, _]| u32::from(x[i]))?;
    assert_eq!(sum, 64 * 20_000);
    Ok(())
}

#[test]
fn a_scratch_view_stays_with_the_views_that_the_host_keeps_using() -> Result<()> {
    type Cells = DualView<u64, 1>;
    type Round = fn(&Exec, &mut Cells, &mut Cells) -> Result<()>;
    let rounds: [Round; 3] = [
        |exec, x, scratch| {
            x.host_mut()?[0] += 1;
            algorithms::fill(exec, scratch, 5)?;
            parallel_for!(exec, x.range(), read(scratch), write(x), |at| x[at] ^= scratch[at])
        },
        |exec, x, scratch| {
            *x = DualView::from_vec("new", x.shape(), vec![1; x.len()])?;
            algorithms::copy(exec, x, scratch)?;
            algorithms::sum(exec, scratch, ..).map(drop)
        },
        |exec, x, scratch| {
            algorithms::copy(exec, x, scratch)?;
            parallel_for!(exec, x.range(), write(scratch), |at| scratch[at] ^= 5)?;
            algorithms::copy(exec, scratch, x)?;
            x.host_mut().map(drop)
        },
    ];
    for round in rounds {
        let (exec, mut x, mut scratch) = (auto()?, Cells::zeros("x", [LEN / 4])?, Cells::zeros("scratch", [LEN / 4])?);
        (0..20).try_for_each(|_| round(&exec, &mut x, &mut scratch))?;
        let moved = x.transfers() + scratch.transfers();
        assert!(moved.uploads + moved.downloads <= 2, "{moved}");
    }
    Ok(())
}

#[test]
fn views_that_are_used_together_and_often_all_move_once() -> Result<()> {
    let make = || DualView::from_fn("v", [LEN / 4], |[i]| i);
    let (exec, weights, mut u, mut next) = (auto()?, make()?, make()?, make()?);
    for _ in 0..40 {
        parallel_for!(&exec, 0..u.len(), read(weights, u), write(next), |i| next[i] = u[i] ^ weights[i])?;
        std::mem::swap(&mut u, &mut next);
    }
    let moved = weights.transfers() + u.transfers() + next.transfers();
    assert!(u.need_sync_host() && (moved.uploads, moved.downloads) == (2, 0), "{moved}");
    Ok(())
}

#[test]
#[ignore = "needs a GPU, and fills it"]
fn gpu_that_is_full_leaves_loops_and_algorithms_to_the_host() -> Result<()> {
    let (device, mut keys) = (crate::some_device()?, DualView::<u32, 1>::zeros("keys", [1 << 24])?);
    let (exec, mut ballast) = (Exec::auto_between(&Exec::serial(), &device)?, Vec::new());
    algorithms::iota(&device, &mut keys, 0)?;
    for bytes in [1 << 32, 1 << 28, 1 << 23] {
        let take =
            || DualView::<u8, 1>::zeros("ballast", [bytes]).and_then(|view| view.sync_device(&device).map(|()| view));
        ballast.extend(std::iter::from_fn(|| take().ok()));
    }
    let mut copy = DualView::zeros("copy", keys.shape())?;
    algorithms::sort(&exec, &mut keys, algorithms::Order::Descending)?;
    (0..20).try_for_each(|_| algorithms::copy(&exec, &keys, &mut copy))?;
    assert_eq!(copy.host()?[0], (1 << 24) - 1);
    Ok(())
}
