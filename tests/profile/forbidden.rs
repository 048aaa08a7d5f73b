use crate::{at, profile, some_device};
use dualview::algorithms::{fill, sum};
use dualview::prelude::*;
use dualview::profile::{forbid_transfers, region};
use dualview::{ErrorKind, Result};

#[test]
fn a_forbidden_transfer_is_an_error_that_names_its_causes_and_changes_nothing() -> Result<()> {
    let (exec, mut x, mut error) = (some_device(), DualView::<i32, 1>::zeros("x", [4])?, None);
    let filled = at!(fill(&exec, &mut x, 7)?);
    let read = at!(error.replace(forbid_transfers(|| x.host_mut().map(drop)).unwrap_err()));
    let error = error.unwrap();
    assert_eq!(error.kind(), ErrorKind::ForbiddenTransfer);
    let expected = format!("{read} would download 16 bytes that {filled} made stale, and {read} forbids transfers");
    assert_eq!(error.to_string(), format!("view \"x\": {expected}"));
    assert_eq!((x.transfers(), x.need_sync_host()), (Transfers::default(), true));
    assert_eq!(x.to_vec()?, [7; 4]);
    Ok(())
}

#[test]
fn a_loop_that_needs_an_upload_does_not_run_and_one_that_needs_none_does() -> Result<()> {
    let (exec, x) = (some_device(), DualView::from_vec("x", [2], vec![1, 2])?);
    let mut y = DualView::<i32, 1>::zeros("y", [2])?;
    let mut add = || parallel_for!(&exec, 0..2, read(x), write(y), |i| y[i] += x[i]);
    assert_eq!(forbid_transfers(&mut add).unwrap_err().kind(), ErrorKind::ForbiddenTransfer);
    x.sync_device(&exec)?;
    forbid_transfers(add)?;
    assert_eq!(forbid_transfers(|| sum(&exec, &y, ..))?, 3);
    Ok(())
}

#[test]
fn the_scope_nests_ends_with_a_panic_and_binds_no_other_thread() -> Result<()> {
    let upload = || DualView::from_vec("x", [1], vec![1])?.sync_device(&some_device());
    forbid_transfers(|| {
        forbid_transfers(|| ());
        assert!(upload().is_err() && std::thread::spawn(upload).join().unwrap().is_ok());
    });
    assert!(std::panic::catch_unwind(|| forbid_transfers(|| std::panic::resume_unwind(Box::new(())))).is_err());
    upload()
}

#[test]
fn a_task_that_a_waiting_thread_takes_is_outside_its_scope_and_its_region() -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let other = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let (mut x, y) = (DualView::<f64, 1>::zeros("x", [1 << 20])?, DualView::from_vec("y", [1], vec![1])?);
    let (mut line, mut filled) = (String::new(), Ok(()));
    let report = pool.install(|| {
        profile(|| {
            rayon::scope(|tasks| {
                // The pool's one thread takes this while it waits for the other pool.
                tasks.spawn(|_| line = at!(y.sync_device(&some_device()).unwrap()));
                filled = forbid_transfers(|| region("waiting", || fill(&other, &mut x, 1.0)));
            });
            filled
        })
    });
    let found = report.transfers.iter().map(|upload| (upload.line.to_string(), upload.region.len()));
    assert_eq!(Vec::from_iter(found), [(line, 0)]);
    Ok(())
}
