//! The bandwidth of a few untuned loops, counting each cell's least bytes, against a plain copy in the same run.
//!
//! `cargo bench --bench bandwidth` runs where `DUALVIEW_EXEC` says. The edge of the cube is 512 on a GPU and 256
//! elsewhere. Every timed result is checked on the host.

use dualview::Result;
use dualview::prelude::*;
use std::ffi::{c_int, c_void};
use std::time::Instant;

const SAMPLES: usize = 9;
const LAUNCHES: usize = 10;

/// The median time of one call, in seconds, waits included.
fn time(exec: &Exec, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut sample = || {
        let start = Instant::now();
        (0..LAUNCHES).try_for_each(|_| run())?;
        exec.fence().map(|()| start.elapsed().as_secs_f64() / LAUNCHES as f64)
    };
    sample()?;
    let mut times = (0..SAMPLES).map(|_| sample()).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[SAMPLES / 2])
}

/// Values in `0..1` with no pattern that hardware could exploit.
fn random<const N: usize>(label: &str, shape: [usize; N], mut state: u64) -> Result<DualView<f64, N>> {
    DualView::from_fn(label, shape, |_| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 11) as f64 / (1_u64 << 53) as f64
    })
}

/// The time of the driver's own device-to-device copy, or of `memcpy` on one thread.
fn time_copy(exec: &Exec, from: &DualSlice<f64, 3>, to: &mut DualSlice<f64, 3>) -> Result<f64> {
    type Copy = unsafe extern "C" fn(*mut f64, *const f64, usize, *mut c_void) -> c_int;
    // SAFETY: this is NVIDIA's driver, and that is the function's signature.
    let driver = unsafe { libloading::Library::new("libcuda.so.1") }.ok();
    // SAFETY: as above.
    let on_gpu = driver.as_ref().and_then(|driver| unsafe { driver.get::<Copy>("cuMemcpyDtoDAsync_v2") }.ok());
    let cells = from.len();
    time(exec, || {
        from.with_raw(exec, |from| {
            // SAFETY: the views are distinct, contiguous and of one size, and the copy goes on the lent stream.
            to.with_raw_mut(exec, |to| unsafe {
                match (to.stream.is_null(), &on_gpu) {
                    (true, _) => to.pointer.copy_from_nonoverlapping(from.pointer, cells),
                    (false, Some(copy)) => assert_eq!(copy(to.pointer, from.pointer, 8 * cells, to.stream), 0),
                    (false, None) => panic!("this benchmark knows only NVIDIA's copy"),
                }
            })
        })?
    })
}

/// Checks a spread of cells against `expected`.
fn check<const N: usize>(result: &DualSlice<f64, N>, width: usize, expected: impl Fn([usize; N]) -> f64) -> Result<()> {
    let (cells, shape) = (result.host()?, result.shape());
    for n in 0..100_000_usize {
        let index = std::array::from_fn(|axis| width + n * (7919 + 2 * axis) / (axis + 1) % (shape[axis] - 2 * width));
        assert_eq!(cells[index], expected(index), "{} at {index:?}", result.label());
    }
    Ok(())
}

fn stencil_7(exec: &Exec, u: &DualSlice<f64, 3>) -> Result<(usize, f64)> {
    let mut next = DualView::zeros("next", u.shape())?;
    let seconds = time(exec, || {
        parallel_for!(exec, u.interior(1), read(u), write(next), |[i, j, k]| {
            let around = u[[i - 1, j, k]] + u[[i + 1, j, k]] + u[[i, j - 1, k]] + u[[i, j + 1, k]];
            next[[i, j, k]] = 0.1 * (around + u[[i, j, k - 1]] + u[[i, j, k + 1]]) + 0.4 * u[[i, j, k]];
        })
    })?;
    let u = u.host()?;
    check(&next, 1, |[i, j, k]| {
        let around = u[[i - 1, j, k]] + u[[i + 1, j, k]] + u[[i, j - 1, k]] + u[[i, j + 1, k]];
        0.1 * (around + u[[i, j, k - 1]] + u[[i, j, k + 1]]) + 0.4 * u[[i, j, k]]
    })?;
    Ok((16 * u.shape().map(|extent| extent - 2).iter().product::<usize>(), seconds))
}

fn stencil_5(exec: &Exec, edge: usize) -> Result<(usize, f64)> {
    let (u, mut next) = (random("u", [edge; 2], 4)?, DualView::zeros("next", [edge; 2])?);
    let seconds = time(exec, || {
        parallel_for!(exec, u.interior(1), read(u), write(next), |[i, j]| {
            next[[i, j]] = 0.1 * (u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]]) + 0.6 * u[[i, j]];
        })
    })?;
    let u = u.host()?;
    check(&next, 1, |[i, j]| 0.1 * (u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]]) + 0.6 * u[[i, j]])?;
    Ok((16 * (edge - 2) * (edge - 2), seconds))
}

/// Whole numbers, so that every running total is exact and can be checked.
fn scan(exec: &Exec, len: usize) -> Result<(usize, f64)> {
    let (mut x, mut totals) = (random("x", [len], 5)?, DualView::zeros("totals", [len])?);
    parallel_for!(exec, 0..len, write(x), |i| x[i] = (1000.0 * x[i]).floor())?;
    let seconds = time(exec, || parallel_scan!(exec, 0..len, Sum, read(x), inclusive(totals), |i| x[i]).map(drop))?;
    let (x, totals, mut total) = (x.host()?, totals.host()?, 0.0);
    for i in 0..len {
        total += x[i];
        assert_eq!(totals[i], total, "total {i}");
    }
    Ok((16 * len, seconds))
}

fn main() -> Result<()> {
    let exec = &Exec::from_env()?;
    let on_gpu = DualView::<u8, 0>::zeros("probe", [])?.with_raw(exec, |raw| !raw.stream.is_null())?;
    let n = if on_gpu { 512 } else { 256 };
    let (x, y, mut z) = (random("x", [n; 3], 1)?, random("y", [n; 3], 2)?, DualView::zeros("z", [n; 3])?);
    let (host_x, host_y, bytes) = (x.host()?, y.host()?, 8 * x.len());

    let copy_seconds = time_copy(exec, &x, &mut z)?;
    check(&z, 0, |cell| host_x[cell])?;
    println!("{exec:<34} {:>10} {:>8} {:>8}", "µs", "GB/s", "of copy");
    let report = |name: &str, (moved, seconds): (usize, f64)| {
        let (rate, copy_rate) = (moved as f64 / seconds, (2 * bytes) as f64 / copy_seconds);
        println!("{name:<34} {:>10.1} {:>8.0} {:>7.1}%", seconds * 1e6, rate / 1e9, 100.0 * rate / copy_rate);
    };
    report(&format!("copy, {n}³"), (2 * bytes, copy_seconds));

    let seconds = time(exec, || parallel_for!(exec, z.range(), read(x, y), write(z), |c| z[c] = x[c] + 0.5 * y[c]))?;
    check(&z, 0, |cell| host_x[cell] + 0.5 * host_y[cell])?;
    report(&format!("triad, {n}³"), (3 * bytes, seconds));

    let mut dot = 0.0;
    let seconds =
        time(exec, || parallel_reduce!(exec, x.range(), Sum, read(x, y), |c| x[c] * y[c]).map(|sum| dot = sum))?;
    let expected: f64 = x.to_vec()?.iter().zip(y.to_vec()?).map(|(x, y)| x * y).sum();
    assert!((dot - expected).abs() < 1e-9 * expected, "dot is {dot}, not {expected}");
    report(&format!("dot, {n}³"), (2 * bytes, seconds));

    report(&format!("scan, {n}³"), scan(exec, x.len())?);
    report(&format!("7-point stencil, {n}³"), stencil_7(exec, &x)?);
    let odd = [n - 1, n + 1, n - 3];
    report(&format!("7-point stencil, {odd:?}"), stencil_7(exec, &random("u", odd, 3)?)?);
    report(&format!("5-point stencil, {}²", 16 * n), stencil_5(exec, 16 * n)?);
    Ok(())
}
