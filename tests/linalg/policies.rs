//! Where each policy runs, and what it moves.

use crate::dense::Dense;
use crate::exec;
use crate::factors::factored;
use crate::held::view_of;
use dualview::Result;
use dualview::linalg::Transpose::No;
use dualview::linalg::Triangle::Lower;
use dualview::linalg::{self, Diagonal::NonUnit, Offload, Policy, Provider, Side};
use dualview::prelude::*;

const ORDER: usize = 40;
const BYTES: u64 = (ORDER * ORDER * size_of::<f64>()) as u64;

/// On the back end under test if that is a device, and otherwise on the emulated one.
fn offload(policy: Policy) -> Offload {
    Offload::new(&Some(exec()).filter(Exec::is_device).unwrap_or_else(Exec::emulated), policy)
}

fn matrices() -> [DualView<f64, 2>; 3] {
    ["a", "b", "c"].map(|label| view_of(label, &factored(ORDER, Lower).1))
}

/// The uploads and downloads of a view that only ever moves whole.
#[track_caller]
fn trips(view: &DualSlice<f64, 2>) -> [u64; 2] {
    let moved = view.transfers();
    assert_eq!([moved.bytes_uploaded, moved.bytes_downloaded], [moved.uploads * BYTES, moved.downloads * BYTES]);
    [moved.uploads, moved.downloads]
}

/// The trips of A, B and C over eight calls. Seven write C, and the first of those does not read it.
fn trips_of_every_routine(exec: &impl Executor) -> Result<[[u64; 2]; 3]> {
    let [a, b, mut c] = matrices();
    linalg::gemm(exec, No, No, 1.0, &a, &b, 0.0, &mut c)?;
    linalg::gemm(exec, No, No, 1.0, &a, &b, 1.0, &mut c)?;
    linalg::syrk(exec, Lower, No, 1.0, &a, 1.0, &mut c)?;
    linalg::potrf(exec, Lower, &mut c)?;
    linalg::trtri(exec, Lower, NonUnit, &mut c)?;
    linalg::trmm(exec, Side::Left, Lower, No, NonUnit, 1.0, &a, &mut c)?;
    linalg::trsm(exec, Side::Right, Lower, No, NonUnit, 1.0, &a, &mut c)?;
    assert!(linalg::distance(exec, &b, &c)? > 1.0);
    Ok([trips(&a), trips(&b), trips(&c)])
}

#[test]
fn no_offload_moves_nothing() -> Result<()> {
    assert_eq!(trips_of_every_routine(&offload(Policy::default()))?, [[0, 0]; 3]);
    Ok(())
}

#[test]
fn resident_data_goes_up_once_and_never_comes_down() -> Result<()> {
    assert_eq!(trips_of_every_routine(&offload(Policy::OffloadKeepDataResident))?, [[1, 0], [1, 0], [0, 0]]);
    assert_eq!(trips_of_every_routine(&Exec::emulated())?, [[1, 0], [1, 0], [0, 0]]);
    Ok(())
}

#[test]
fn the_transferring_policy_moves_every_operand_on_each_call() -> Result<()> {
    let behind_a_pointer = std::sync::Arc::new(offload(Policy::OffloadTransferData));
    assert_eq!(trips_of_every_routine(&behind_a_pointer)?, [[5, 0], [3, 0], [7, 7]]);
    Ok(())
}

#[test]
fn the_transferring_policy_keeps_what_a_loop_left_on_the_device() -> Result<()> {
    let (exec, [mut a, ..]) = (offload(Policy::OffloadTransferData), matrices());
    dualview::algorithms::fill(&exec, &mut a, 0.0)?;
    assert_eq!((trips(&a), a.need_sync_host()), ([0, 0], true));
    assert_eq!(linalg::distance_from_identity(&exec, &a)?, (ORDER as f64).sqrt());
    assert_eq!(trips(&a), [1, 1]);
    Ok(())
}

#[test]
fn only_the_cells_of_a_slice_move() -> Result<()> {
    for (policy, calls) in [(Policy::OffloadKeepDataResident, [1, 0]), (Policy::OffloadTransferData, [2, 2])] {
        let (exec, [a, ..], mut packed) =
            (offload(policy), matrices(), DualView::from_vec("packed", [12], vec![1.0; 12])?);
        for _ in 0..2 {
            linalg::pack(&exec, &*a.slice([2..5, 3..7])?, &mut packed)?;
        }
        assert_eq!(
            [a.transfers().bytes_uploaded, packed.transfers().bytes_downloaded],
            calls.map(|calls| calls * 12 * 8)
        );
        assert_eq!(packed.transfers().uploads, 0);
    }
    Ok(())
}

#[test]
fn a_policy_picks_one_side_of_an_exec() -> Result<()> {
    let (host, device) = (Exec::with_threads(3)?, Exec::emulated());
    let both = Exec::split_between(&host, &device)?;
    let seen = |exec: &Exec, policy| {
        let offload = Offload::new(exec, policy);
        assert_eq!(offload.policy(), policy);
        (linalg::provider(&offload), offload.concurrency())
    };
    assert_eq!(seen(&both, Policy::NoOffload), (Provider::Host, 3));
    assert_eq!(seen(&device, Policy::NoOffload), (Provider::Host, Exec::threads().concurrency()));
    assert_eq!(seen(&both, Policy::OffloadKeepDataResident), (Provider::Portable, device.concurrency()));
    assert_eq!(seen(&host, Policy::OffloadTransferData), (Provider::Host, 3));
    Ok(())
}

#[test]
fn any_executor_serves_without_a_policy() -> Result<()> {
    fn square(exec: &impl Executor) -> Result<Vec<f64>> {
        let (a, mut c) = (DualView::from_vec("a", [2, 2], vec![1.0, 2.0, 3.0, 4.0])?, DualView::zeros("c", [2, 2])?);
        linalg::gemm(exec, No, No, 1.0, &a, &a, 0.0, &mut c)?;
        c.to_vec()
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    assert_eq!([square(&exec())?, square(&Serial)?, square(&pool)?], [[7.0, 10.0, 15.0, 22.0]; 3]);
    Ok(())
}

#[test]
fn threads_share_an_operand_and_a_stream() {
    let (exec, matrix) = (offload(Policy::OffloadTransferData), Dense::random([ORDER; 2], 1));
    let (a, expected) = (view_of("a", &matrix), matrix.times(&matrix));
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                let mut c = DualView::zeros("c", [ORDER; 2]).unwrap();
                linalg::gemm(&exec, No, No, 1.0, &a, &a, 0.0, &mut c).unwrap();
                Dense { cells: c.to_vec().unwrap(), ..expected }.assert_close::<f64>(&expected, "shared");
            });
        }
    });
    assert_eq!(trips(&a), [6, 0]);
}

#[test]
fn a_policy_parses_as_it_prints() {
    assert_eq!(Vec::from_iter(Policy::ALL.iter().map(Policy::to_string)), ["none", "resident", "transfer"]);
    assert_eq!(["none", "Resident", "transfer"].map(|name| name.parse::<Policy>().unwrap()), Policy::ALL);
    assert!("gpu".parse::<Policy>().unwrap_err().to_string().contains("none, resident or transfer"));
}
