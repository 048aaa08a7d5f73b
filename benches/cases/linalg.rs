//! gemm against direct calls of the libraries that it uses.

use super::baselines::Cuda;
use super::data::{check_close, input, noise, output, random, scramble};
use super::{Case, Goal, Judge, time, time_plain};
use anyhow::{Result, ensure};
use dualview::linalg::{self, Offload, Policy, Provider, Transpose::No};
use dualview::prelude::*;
use faer::{Accum, MatMut, MatRef, Par};
use std::ffi::c_int;

const GPU_ORDER: usize = 8192;
const HOST_ORDER: usize = 1536;
const GOAL: Goal = Goal::Speed(0.98);
const SEEDS: [u64; 2] = [1, 2];

/// C = AB for column-major matrices, given the addresses of A, B and C.
type Baseline<'a> = &'a dyn Fn(*const f64, *const f64, *mut f64);

pub fn against_cublas(judge: &mut dyn Judge, exec: &Exec, cuda: &Cuda) -> Result<()> {
    let resident = Offload::new(exec, Policy::OffloadKeepDataResident);
    // SAFETY: `compare` passes three matrices of this order on the device.
    let cublas: Baseline<'_> = &|a, b, c| unsafe { (cuda.gemm)(GPU_ORDER as c_int, a, b, c) };
    let cases = [
        ("resident", resident.clone(), Provider::Vendor, GOAL),
        ("portable", resident.with_portable_loops(true), Provider::Portable, Goal::Speed(0.25)),
    ];
    for (kind, offload, provider, goal) in cases {
        let name = &format!("{kind} gemm, {GPU_ORDER}², f64");
        if judge.wants(name) {
            ensure!(linalg::provider(&offload) == provider, "cuBLAS was not found");
            compare(judge, Case { name, baseline: "cuBLAS", goal }, (exec, &offload), GPU_ORDER, cublas)?;
        }
    }
    Ok(())
}

pub fn against_faer(judge: &mut dyn Judge, exec: &Exec) -> Result<()> {
    let (name, n) = (&format!("gemm, {HOST_ORDER}², f64"), HOST_ORDER);
    if !judge.wants(name) {
        return Ok(());
    }
    let par = if exec.is_parallel() { Par::rayon(exec.concurrency()) } else { Par::Seq };
    let faer: Baseline<'_> = &|a, b, c| {
        // SAFETY: `compare` passes three distinct matrices of this order on the host, and leaves them alone meanwhile.
        let ([a, b], c) = unsafe {
            let shared = [a, b].map(|cells| MatRef::from_raw_parts(cells, n, n, 1, n as isize));
            (shared, MatMut::from_raw_parts_mut(c, n, n, 1, n as isize))
        };
        faer::linalg::matmul::matmul(c, Accum::Replace, a, b, 1.0, par);
    };
    compare(judge, Case { name, baseline: "faer", goal: GOAL }, (exec, &Offload::new(exec, Policy::NoOffload)), n, faer)
}

fn compare(
    judge: &mut dyn Judge,
    case: Case<'_>,
    (exec, offload): (&Exec, &Offload),
    order: usize,
    baseline: Baseline<'_>,
) -> Result<()> {
    let shape = ([order; 2], Layout::ColumnMajor);
    let (a, b) = (random::<f64, 2>(exec, shape, SEEDS[0])?, random::<f64, 2>(exec, shape, SEEDS[1])?);
    let (mut ours, mut theirs) = (DualView::zeros("ours", shape)?, DualView::zeros("theirs", shape)?);
    let (left, right, result) = (input(exec, &a)?, input(exec, &b)?, output(exec, &mut theirs)?);
    judge.compare(
        case,
        &mut |count| time(exec, count, || linalg::gemm(offload, No, No, 1.0, &a, &b, 0.0, &mut ours)),
        &mut |count| time_plain(exec, count, || baseline(left, right, result)),
    )?;
    ensure!([&a, &b, &ours].iter().all(|view| view.transfers() == Transfers::default()), "gemm moved data");
    let (apart, size) = (linalg::distance(exec, &ours, &theirs)?, linalg::distance_from_identity(exec, &theirs)?);
    ensure!(apart <= 1e-13 * size, "the products are {apart} apart");
    (0..32).try_for_each(|sample| {
        let [i, j] = [3, 4].map(|seed| scramble(seed, sample) as usize % order);
        let expected = (0..order).map(|k| noise(SEEDS[0], k * order + i) * noise(SEEDS[1], j * order + k)).sum();
        check_close("a cell of the product", ours.slice([i..i + 1, j..j + 1])?.to_vec()?[0], expected, 1e-12)
    })
}
