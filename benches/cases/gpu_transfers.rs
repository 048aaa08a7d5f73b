//! Syncs, against the driver's own copies.

use super::baselines::Cuda;
use super::data::{check, check_close, input, noise, output, random};
use super::loops::{X, Y};
use super::{Case, Goal, Judge, time, time_plain};
use anyhow::Result;
use dualview::prelude::*;
use rayon::prelude::*;
use std::time::Duration;

/// The cells in 256 MiB.
const LEN: usize = 1 << 25;
const EDGE: usize = 512;

pub fn run(judge: &mut dyn Judge, exec: &Exec, cuda: &Cuda) -> Result<()> {
    type Run = fn(&mut dyn Judge, &str, &Exec, &Cuda) -> Result<()>;
    let cases: [(&str, Run); 6] = [
        ("repeated 256 MiB sync, up", repeated_upload),
        ("repeated 256 MiB sync, down", repeated_download),
        ("first 256 MiB sync, up", first_upload),
        ("first 256 MiB sync, down", first_download),
        ("strided face of 512³, up", face_upload),
        ("strided face of 512³, down", face_download),
    ];
    cases.iter().try_for_each(|(name, run)| if judge.wants(name) { run(judge, name, exec, cuda) } else { Ok(()) })
}

struct Pinned<'a> {
    cuda: &'a Cuda,
    cells: &'a mut [f64],
}

impl<'a> Pinned<'a> {
    fn zeros(cuda: &'a Cuda, len: usize) -> Self {
        // SAFETY: the allocation holds `len` cells, which are initialised before they are lent.
        unsafe {
            let first = (cuda.allocate_pinned)(8 * len);
            first.write_bytes(0, len);
            Self { cuda, cells: std::slice::from_raw_parts_mut(first, len) }
        }
    }
}

impl Drop for Pinned<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the allocation, and every copy has been waited for.
        unsafe { (self.cuda.free_pinned)(self.cells.as_mut_ptr()) };
    }
}

impl Cuda {
    /// # Safety
    ///
    /// `to` has room for `from` on the device.
    unsafe fn upload(&self, from: &[f64], to: *mut f64) {
        // SAFETY: the caller's promise, and the copy ends before the borrow does.
        unsafe {
            (self.copy)(to, from.as_ptr(), size_of_val(from));
            (self.finish)();
        }
    }

    /// # Safety
    ///
    /// `from` has as many cells on the device as `to`.
    unsafe fn download(&self, from: *const f64, to: &mut [f64]) {
        // SAFETY: the caller's promise, and the copy ends before the borrow does.
        unsafe {
            (self.copy)(to.as_mut_ptr(), from, size_of_val(to));
            (self.finish)();
        }
    }
}

fn host_noise(len: usize) -> Vec<f64> {
    (0..len).into_par_iter().map(|at| noise(X, at)).collect()
}

/// Checks every `step`th cell that came down.
fn check_arrival(len: usize, step: usize, cell: impl Fn(usize) -> f64) -> Result<()> {
    (0..len).step_by(step).try_for_each(|at| check_close("a downloaded cell", cell(at), noise(X, at), 0.0))
}

fn repeated_upload(judge: &mut dyn Judge, name: &str, exec: &Exec, cuda: &Cuda) -> Result<()> {
    let (cells, pinned) = (host_noise(LEN), Pinned::zeros(cuda, LEN));
    pinned.cells.copy_from_slice(&cells);
    let (mut ours, mut theirs) = (DualView::from_vec("ours", [LEN], cells)?, DualView::zeros("theirs", [LEN])?);
    let to = output(exec, &mut theirs)?;
    judge.compare(
        Case { name, baseline: "pinned copy", goal: Goal::Speed(0.9) },
        &mut |count| time(exec, count, || ours.modify_host().and_then(|()| ours.sync_device(exec))),
        // SAFETY: the view holds `LEN` cells.
        &mut |count| time_plain(exec, count, || unsafe { cuda.upload(pinned.cells, to) }),
    )?;
    // The first syncs were staged, so only new values show that the timed kind works.
    let mut host = ours.host_mut()?;
    (0..LEN).for_each(|at| host[at] = noise(Y, at));
    check(exec, &ours, LEN, |at| noise(Y, at)).and(check(exec, &theirs, LEN, |at| noise(X, at)))
}

fn repeated_download(judge: &mut dyn Judge, name: &str, exec: &Exec, cuda: &Cuda) -> Result<()> {
    let (mut view, pinned) = (random::<f64, 1>(exec, [LEN], X)?, Pinned::zeros(cuda, LEN));
    let from = input(exec, &view)?;
    judge.compare(
        Case { name, baseline: "pinned copy", goal: Goal::Speed(0.9) },
        &mut |count| time(exec, count, || view.modify_device().and_then(|()| view.sync_host())),
        // SAFETY: the view holds `LEN` cells.
        &mut |count| time_plain(exec, count, || unsafe { cuda.download(from, pinned.cells) }),
    )?;
    // As for the upload.
    parallel_for!(exec, 0..LEN, write(view), |at| view[at] = -view[at])?;
    let host = view.host()?;
    check_arrival(LEN, 997, |at| -host[at]).and(check_arrival(LEN, 997, |at| pinned.cells[at]))
}

/// Our time includes making the device's mirror. The baseline's is the copy alone.
fn first_upload(judge: &mut dyn Judge, name: &str, exec: &Exec, cuda: &Cuda) -> Result<()> {
    let (cells, mut theirs) = (host_noise(LEN), DualView::zeros("theirs", [LEN])?);
    let to = output(exec, &mut theirs)?;
    let once = |_| {
        let view = DualView::from_vec("ours", [LEN], host_noise(LEN))?;
        let taken = time(exec, 1, || view.sync_device(exec))?;
        check(exec, &view, LEN, |at| noise(X, at)).map(|()| taken)
    };
    judge.compare(
        Case { name, baseline: "pageable copy", goal: Goal::Time(1.0) },
        &mut |count| (0..count).map(once).sum(),
        // SAFETY: the view holds `LEN` cells.
        &mut |count| time_plain(exec, count, || unsafe { cuda.upload(&cells, to) }),
    )?;
    check(exec, &theirs, LEN, |at| noise(X, at))
}

/// Both times include the first touch of the host's memory.
fn first_download(judge: &mut dyn Judge, name: &str, exec: &Exec, cuda: &Cuda) -> Result<()> {
    let source = random::<f64, 1>(exec, [LEN], X)?;
    let from = input(exec, &source)?;
    let ours = |_| -> Result<Duration> {
        let view = source.try_clone()?;
        let (taken, host) = (time(exec, 1, || view.sync_host())?, view.host()?);
        check_arrival(LEN, 997, |at| host[at]).map(|()| taken)
    };
    let theirs = |_| -> Result<Duration> {
        let mut cells = vec![0.0; LEN];
        // SAFETY: the view holds `LEN` cells.
        let taken = time_plain(exec, 1, || unsafe { cuda.download(from, &mut cells) })?;
        check_arrival(LEN, 997, |at| cells[at]).map(|()| taken)
    };
    judge.compare(
        Case { name, baseline: "pageable copy", goal: Goal::Time(1.0) },
        &mut |count| (0..count).map(ours).sum(),
        &mut |count| (0..count).map(theirs).sum(),
    )
}

/// The face is the first cell of each row.
fn face_upload(judge: &mut dyn Judge, name: &str, exec: &Exec, cuda: &Cuda) -> Result<()> {
    let (cells, packed) = (host_noise(EDGE.pow(3)), Pinned::zeros(cuda, EDGE * EDGE));
    let (mut cube, mut theirs) = (DualView::zeros("ours", [EDGE; 3])?, DualView::zeros("theirs", [EDGE * EDGE])?);
    let to = output(exec, &mut theirs)?;
    let mut face = cube.index_axis_mut::<2>(2, 0)?;
    let mut host = face.host_mut()?;
    (0..EDGE * EDGE).for_each(|row| host[[row / EDGE, row % EDGE]] = cells[row * EDGE]);
    let mut by_hand = || {
        packed.cells.iter_mut().zip(cells.chunks_exact(EDGE)).for_each(|(cell, row)| *cell = row[0]);
        // SAFETY: the view holds a face.
        unsafe { cuda.upload(packed.cells, to) };
    };
    judge.compare(
        Case { name, baseline: "packing and a pinned copy", goal: Goal::Time(1.5) },
        &mut |count| time(exec, count, || face.modify_host().and_then(|()| face.sync_device(exec))),
        &mut |count| time_plain(exec, count, &mut by_hand),
    )?;
    check(exec, &cube, EDGE * EDGE, |at| if at % EDGE == 0 { noise(X, at) } else { 0.0 })?;
    check(exec, &theirs, EDGE * EDGE, |row| noise(X, row * EDGE))
}

fn face_download(judge: &mut dyn Judge, name: &str, exec: &Exec, cuda: &Cuda) -> Result<()> {
    let (mut cells, packed) = (vec![0.0; EDGE.pow(3)], Pinned::zeros(cuda, EDGE * EDGE));
    let (mut cube, source) = (random::<f64, 3>(exec, [EDGE; 3], X)?, random::<f64, 1>(exec, [EDGE * EDGE], Y)?);
    let (mut face, from) = (cube.index_axis_mut::<2>(2, 0)?, input(exec, &source)?);
    let mut by_hand = || {
        // SAFETY: the view holds a face.
        unsafe { cuda.download(from, packed.cells) };
        cells.chunks_exact_mut(EDGE).zip(&*packed.cells).for_each(|(row, cell)| row[0] = *cell);
    };
    judge.compare(
        Case { name, baseline: "a pinned copy and unpacking", goal: Goal::Time(1.5) },
        &mut |count| time(exec, count, || face.modify_device().and_then(|()| face.sync_host())),
        &mut |count| time_plain(exec, count, &mut by_hand),
    )?;
    let host = face.host()?;
    check_arrival(EDGE.pow(3), EDGE, |at| host[[at / EDGE / EDGE, at / EDGE % EDGE]])?;
    (0..EDGE * EDGE).try_for_each(|row| check_close("an unpacked cell", cells[row * EDGE], noise(Y, row), 0.0))
}
