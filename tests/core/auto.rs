//! `auto` on the emulated device, whose costs are a typical node's. The table of speeds times the same on a GPU.

#[expect(dead_code, reason = "only the table reads the time")]
#[path = "../../benches/cases/patterns.rs"]
mod patterns;

use dualview::Result;
use dualview::prelude::*;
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
