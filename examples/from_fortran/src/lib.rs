//! The C interface of the ported routine. `heat.h` documents each function.

mod solver;
mod status;

use dualview::{RawParts, Unmanaged, UnmanagedMut, prelude::*};
use solver::Solver;
use status::{Outcome, report};
use std::ffi::c_int;

const NO_SOLVER: &str = "the solver is null";

/// # Safety
///
/// `u` and `k` have `nx * ny` cells and outlive the solver. `k` does not change, and `u` is used only after `heat_fetch`.
#[unsafe(no_mangle)]
unsafe extern "C" fn heat_attach(
    nx: c_int,
    ny: c_int,
    u: *mut f64,
    k: *const f64,
    solver: Option<&mut *mut Solver>,
) -> c_int {
    report(|| {
        let solver = solver.ok_or(NO_SOLVER)?;
        *solver = std::ptr::null_mut();
        if nx < 3 || ny < 3 {
            return Err(format!("a grid of {nx} by {ny} cells has no interior").into());
        }
        let shape = ([nx as usize, ny as usize], Layout::ColumnMajor);
        // SAFETY: the caller's promise.
        let (u, k) = unsafe {
            (UnmanagedMut::new("u", RawParts::on_host(u, shape))?, Unmanaged::new("k", RawParts::on_host(k, shape))?)
        };
        *solver = Box::into_raw(Box::new(Solver::new(Exec::from_env()?, u, k)?));
        Ok(())
    })
}

fn with_solver(solver: Option<&mut Solver>, work: impl FnOnce(&mut Solver) -> Outcome) -> c_int {
    report(|| work(solver.ok_or(NO_SOLVER)?))
}

#[unsafe(no_mangle)]
extern "C" fn heat_diffuse(solver: Option<&mut Solver>, dt: f64) -> c_int {
    with_solver(solver, |solver| Ok(solver.diffuse(dt)?))
}

#[unsafe(no_mangle)]
extern "C" fn heat_fetch(solver: Option<&mut Solver>) -> c_int {
    with_solver(solver, |solver| Ok(solver.u.sync_host()?))
}

#[unsafe(no_mangle)]
extern "C" fn heat_changed(solver: Option<&mut Solver>, column: c_int) -> c_int {
    with_solver(solver, |solver| Ok(solver.u.index_axis_mut::<1>(1, column.try_into()?)?.modify_host()?))
}

#[unsafe(no_mangle)]
extern "C" fn heat_bytes_moved(solver: Option<&mut Solver>, bytes: Option<&mut i64>) -> c_int {
    with_solver(solver, |solver| {
        *bytes.ok_or("bytes is null")? = solver.bytes_moved().try_into()?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn heat_detach(solver: Option<Box<Solver>>) -> c_int {
    report(|| Ok(solver.map_or(Ok(()), |solver| solver.u.finish())?))
}
