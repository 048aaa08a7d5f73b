//! The paths that a recent card with a recent toolkit never takes by itself, forced on whatever card is there.

use super::*;
use crate::algorithms::{Order, sort};
use crate::prelude::*;

fn first_card() -> CudaDevice {
    CudaDevice::describe(loader::driver().unwrap().api, 0, "cuda:0".into()).unwrap()
}

/// Loops with an `f64` atomic and a product that must not be fused, a reduction, a sort and a fault.
fn assert_computes_as_the_host_does(gpu: &'static GpuStream) -> Result<()> {
    const LEN: usize = 5000;
    let results = |exec: &Exec| {
        let x = DualView::from_fn("x", [LEN], |[i]| 1.0 / (i + 3) as f64)?;
        let (mut y, mut counts) = (DualView::<f64, 1>::zeros("y", [LEN])?, DualView::<f64, 1>::zeros("counts", [7])?);
        parallel_for!(exec, 0..LEN, read(x), write(y), |i| y[i] = x[i] * (i + 2) as f64 - 1.0)?;
        parallel_for!(exec, 0..LEN, atomic(counts), |i| counts[i % 7] += 0.5)?;
        let least = parallel_reduce!(exec, 0..LEN, Min, read(y), |i| y[i])?;
        let mut keys = DualView::from_fn("keys", [LEN], |[i]| (i * 7919 % LEN) as u32)?;
        sort(exec, &mut keys, Order::Ascending)?;
        let fault = parallel_reduce!(exec, 0..LEN, Sum, read(keys), |i| keys[keys[i] as usize + 1]);
        Result::<_>::Ok((y.to_vec()?, counts.to_vec()?, least, keys.to_vec()?, fault.map_err(|error| error.kind())))
    };
    let (exec, expected) = (Exec::on(gpu), results(&Exec::serial())?);
    // The second round reuses the first one's memory, and the third has had to give it back.
    for round in 0..3 {
        assert!(results(&exec)? == expected, "round {round}");
        if round == 1 {
            exec.trim_memory()?;
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU that is newer than the oldest that its NVRTC compiles for"]
fn gpu_cuda_runs_ptx_if_nvrtc_is_older_than_the_card() -> Result<()> {
    static OLDER_NVRTC: Toolchain = Toolchain {
        target: |installation, architecture| {
            let mut supported = nvrtc::supported(installation).unwrap();
            supported.retain(|capability| format!("sm_{capability}") != architecture);
            let target = nvrtc::target_among(&supported, architecture).unwrap();
            assert_eq!(target.image, "PTX");
            Ok(target)
        },
        ..nvrtc::NVRTC
    };
    assert_computes_as_the_host_does(open(first_card(), &OLDER_NVRTC)?)
}

/// GPU-aware MPI passes memory between the processes of one machine by such a handle.
#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_cuda_lends_memory_that_another_process_can_open() -> Result<()> {
    type GetHandle = unsafe extern "C" fn(&mut [u8; 64], *const u8) -> std::ffi::c_int;
    // SAFETY: this is the driver, and that is the function's type.
    let get_handle: GetHandle = unsafe {
        *Box::leak(Box::new(libloading::Library::new(loader::NAME).unwrap())).get("cuIpcGetMemHandle").unwrap()
    };
    let exec = Exec::cuda(0)?;
    // The second of each size has memory that was freed.
    for len in [10, 10, 5 << 20, 5 << 20] {
        // SAFETY: the handle has 64 bytes, and the card's context is current in the closure.
        let share = |pointer| unsafe { get_handle(&mut [0; 64], pointer) };
        assert_eq!(DualView::<u8, 1>::zeros("x", [len])?.with_raw(&exec, |raw| share(raw.pointer))?, 0);
    }
    Ok(())
}
