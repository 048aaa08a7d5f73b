//! Views over raw pointers.

use super::*;
use dualview::{ErrorKind, RawParts, Result, Unmanaged, UnmanagedMut, algorithms};
use std::sync::Arc;

#[test]
fn cells_stay_on_the_device_until_their_owner_asks_for_them() -> Result<()> {
    let (exec, mut cells) = (some_device()?, [1_i64; 100]);
    let first = cells.as_mut_ptr();
    // SAFETY: the array outlives the view, and is used only between a sync and the next loop.
    unsafe {
        let mut u = UnmanagedMut::new("u", RawParts::on_host(first, [100]))?;
        (0..5).try_for_each(|_| parallel_for!(&exec, 0..100, write(u), |i| u[i] *= 2))?;
        assert_eq!([u.transfers().bytes_uploaded, u.transfers().bytes_downloaded], [800, 0]);
        assert_eq!(u.modify_host().unwrap_err().kind(), ErrorKind::Conflict);
        let mut edge = u.slice_mut([0..2])?;
        edge.sync_host()?;
        first.write(first.read() + 1);
        edge.modify_host()?;
        parallel_for!(&exec, 0..100, write(u), |i| u[i] *= 2)?;
        assert_eq!([u.transfers().bytes_uploaded, u.transfers().bytes_downloaded], [816, 16]);
    }
    assert_eq!([cells[0], cells[1], cells[99]], [66, 64, 64]);
    Ok(())
}

/// The owner is a view on another stream, of whose cells the unmanaged one has every other.
#[test]
fn device_memory_is_used_in_place_and_in_turn_with_its_owners_stream() -> Result<()> {
    let plain = some_device()?;
    for exec in [plain.fused(), plain.clone()] {
        let (theirs, mut owner) = (plain.with_stream(1)?, DualView::<u64, 2>::zeros("owner", [3, 8])?);
        let step = |exec: &Exec, u: &mut DualSlice<u64, 2>, digit: u64| {
            parallel_for!(exec, u.range(), write(u), |at| u[at] = u[at] * 10 + digit)
        };
        step(&theirs, &mut owner, 1)?;
        let parts = owner.with_raw_mut(&theirs, |raw| {
            RawParts::on_device(&exec, raw.pointer, ([3, 4], [8, 2])).with_stream(raw.stream)
        })?;
        // SAFETY: the owner outlives the view, and its loops are queued between a sync and a modify.
        let mut u = unsafe { UnmanagedMut::new("u", parts) }?;
        for digit in [2, 4] {
            step(&exec, &mut u, digit)?;
            u.sync_device(&exec)?;
            step(&theirs, &mut owner, digit + 1)?;
            owner.with_raw(&theirs, drop)?;
            u.modify_device()?;
        }
        assert_eq!((algorithms::sum(&exec, &u, ..)?, u.transfers()), (12 * 12345, Transfers::default()));
        u.host_mut()?[[2, 3]] = 6;
        u.finish()?;
        assert_eq!(owner.to_vec()?[20..], [12345, 135, 6, 135]);
    }
    Ok(())
}

#[test]
fn the_release_comes_once_and_after_the_last_loop() -> Result<()> {
    let (exec, mut y) = (Exec::from_env()?.fused(), DualView::zeros("y", [4])?);
    let cells: Arc<[u64]> = vec![5; 1 << 17].into();
    let parts = |first| {
        let held = Arc::clone(&cells);
        RawParts::on_host(first, [cells.len()]).with_release(move || drop(held))
    };
    // SAFETY: the release keeps the cells alive, and nothing writes them. A null pointer is refused.
    let [x, refused] = [cells.as_ptr(), std::ptr::null()].map(|first| unsafe { Unmanaged::new("x", parts(first)) });
    assert_eq!(refused.unwrap_err().to_string(), "view \"x\": its pointer is null");
    let x = x?;
    parallel_for!(&exec, 0..4, read(x), write(y), |i| y[i] = x[i])?;
    assert_eq!(Arc::strong_count(&cells), 2);
    drop(x);
    assert_eq!((Arc::strong_count(&cells), y.to_vec()?), (1, vec![5; 4]));
    Ok(())
}

#[test]
fn a_wrong_pointer_is_refused_with_its_cause() -> Result<()> {
    // SAFETY: each is refused before a cell is touched.
    let refusal = |parts| unsafe { Unmanaged::<f64, 1>::new("x", parts) }.unwrap_err().to_string();
    let (exec, cells) = (some_device()?, [0.0; 4]);
    assert!(
        refusal(RawParts::on_host(cells.as_ptr().wrapping_byte_add(4), [2])).ends_with("is not aligned to 8 bytes")
    );
    assert!(refusal(RawParts::on_host(cells.as_ptr(), ([2], [0]))).contains("overlap"));
    assert!(refusal(RawParts::on_device(&Serial, cells.as_ptr(), [2])).ends_with("the executor has none"));
    // The emulated device's memory is the host's.
    if !exec.to_string().contains("emulated") {
        let owner = DualView::<f64, 1>::zeros("owner", [4])?;
        let on_card = owner.with_raw(&exec, |raw| raw.pointer)?;
        assert!(refusal(RawParts::on_host(on_card, [4])).ends_with("and not on the host"));
        assert!(refusal(RawParts::on_device(&exec, cells.as_ptr(), [4])).ends_with("or of any other GPU"));
    }
    Ok(())
}

#[test]
fn a_read_only_view_never_writes_to_its_owner() -> Result<()> {
    static CELLS: [u32; 2] = [1, 2];
    // SAFETY: the cells never change.
    let mut x = unsafe { Unmanaged::new("x", RawParts::on_host(CELLS.as_ptr(), [2])) }?;
    assert_eq!(algorithms::sum(&some_device()?, &x, ..)?, 3);
    assert_eq!(x.modify_device().unwrap_err().kind(), ErrorKind::Conflict);
    assert_eq!((x.to_vec()?, x.transfers().bytes_downloaded), (vec![1, 2], 0));
    Ok(())
}

#[test]
fn finish_gives_a_fault() -> Result<()> {
    let (exec, mut cells) = (some_device()?, [0_usize; 4]);
    // SAFETY: the array outlives the view, and is not used.
    let mut u = unsafe { UnmanagedMut::new("u", RawParts::on_host(cells.as_mut_ptr(), [4])) }?;
    parallel_for!(&exec, 0..4, write(u), |i| u[i] = 12 / i)?;
    assert_eq!(u.finish().unwrap_err().kind(), ErrorKind::Fault);
    Ok(())
}
