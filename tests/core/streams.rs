//! Views that several streams of one device use.

use crate::some_device;
use dualview::prelude::*;
use dualview::{ErrorKind, Result};

const LEN: usize = 2000;

fn streams() -> Result<[Exec; 3]> {
    let first = some_device()?;
    Ok([first.with_stream(1)?, first.with_stream(2)?, first])
}

/// Slow enough on a GPU that another stream would overtake it.
fn add(exec: &Exec, from: &DualSlice<u64, 1>, to: &mut DualSlice<u64, 1>) -> Result<()> {
    let delay = if ["NVIDIA", "AMD"].iter().any(|vendor| exec.description().contains(vendor)) { 20_000 } else { 1 };
    parallel_for!(exec, 0..LEN, read(from), write(to), |i| {
        let mut noise = i as u64 | 1;
        for _ in 0..delay {
            noise = noise.wrapping_mul(noise | 3);
        }
        to[i] = to[i].wrapping_add(from[i + usize::from(noise == 0)]);
    })
}

#[test]
fn any_order_of_reads_writes_transfers_and_frees_gives_the_serial_result() -> Result<()> {
    let streams = streams()?;
    let fresh = |value| DualView::from_fn("v", [LEN], |_| value);
    let (mut views, mut model, mut random) = ([fresh(1)?, fresh(2)?, fresh(3)?], [1_u64, 2, 3], 1_usize);
    for _ in 0..300 {
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let [exec, from, step, action] = [40, 44, 48, 52].map(|bit| random >> bit);
        let (exec, from, to) = (&streams[exec % 3], from % 3, (from + 1 + step % 2) % 3);
        let [source, target] = views.get_disjoint_mut([from, to]).unwrap();
        match action % 10 {
            0 => assert_eq!(source.to_vec()?, [model[from]; LEN]),
            1 => (*target, model[to]) = (source.try_clone()?, model[from]),
            2 => {
                let mut host = target.host_mut()?;
                (0..LEN).for_each(|i| host[i] ^= 1);
                model[to] ^= 1;
                target.sync_device(exec)?;
            }
            3 => assert_eq!(parallel_reduce!(exec, 0..LEN, Min, read(source), |i| source[i])?, model[from]),
            _ => add(exec, source, target).map(|()| model[to] = model[to].wrapping_add(model[from]))?,
        }
    }
    views.iter().zip(model).try_for_each(|(view, value)| view.to_vec().map(|cells| assert_eq!(cells, [value; LEN])))
}

#[test]
fn changing_streams_moves_nothing_and_lends_the_new_stream() -> Result<()> {
    let [first, second, _] = streams()?;
    let (ones, mut sum) = (DualView::from_fn("ones", [LEN], |_| 1)?, DualView::zeros("sum", [LEN])?);
    [&first, &second, &first, &second].into_iter().try_for_each(|exec| add(exec, &ones, &mut sum))?;
    assert_eq!((ones.transfers().uploads, sum.transfers()), (1, Transfers::default()));
    let [a, b] = [&first, &second].map(|exec| sum.with_raw(exec, |raw| (raw.pointer, raw.stream)).unwrap());
    assert!(a.0 == b.0 && (a.1 != b.1 || a.1.is_null()));
    assert_eq!(Exec::serial().with_stream(3)?.to_string(), "serial");
    Ok(())
}

#[test]
fn threads_with_a_stream_each_share_an_input_and_write_their_halves() -> Result<()> {
    let [first, second, main] = streams()?;
    let (mut input, mut output) = (DualView::from_fn("input", [LEN], |_| 1)?, DualView::zeros("output", [2 * LEN])?);
    let (mut low, mut high) = output.split_at_mut(0, LEN)?;
    std::thread::scope(|scope| {
        scope.spawn(|| (0..20).for_each(|_| add(&first, &input, &mut low).unwrap()));
        scope.spawn(|| (0..20).for_each(|_| add(&second, &input, &mut high).unwrap()));
    });
    parallel_for!(&main, 0..LEN, write(input), |i| input[i] = 1000)?;
    assert_eq!(input.host()?[0], 1000);
    assert_eq!(output.to_vec()?, [20; 2 * LEN]);
    Ok(())
}

#[test]
fn a_fault_follows_its_view_to_other_streams() -> Result<()> {
    let [first, second, third] = streams()?;
    let (mut spoiled, mut derived) = (DualView::<u64, 1>::zeros("spoiled", [LEN])?, DualView::zeros("derived", [LEN])?);
    parallel_for!(&first, 0..LEN, write(spoiled), |i| spoiled[i + 1] = 1)?;
    add(&second, &spoiled, &mut derived)?;
    let sum = parallel_reduce!(&third, 0..LEN, Sum, read(derived), |i| derived[i]);
    assert_eq!(sum.unwrap_err().kind(), ErrorKind::Fault);
    first.fence()
}
