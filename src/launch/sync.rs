//! Coherence around a loop: fetching the stale cells that it needs, and marking those that it wrote.

use super::plan::Plan;
use super::request::Launch;
use crate::coherence::Side;
use crate::device::Taint;
use crate::error::Result;
use crate::range::{MAX_RANK, Region};
use crate::view::Regions;
use smallvec::SmallVec;

/// A launch's views, once the cells that it needs are current where it runs.
#[derive(Default)]
pub(super) struct CurrentViews {
    /// The address of each view's first cell there.
    pub(super) base_pointers: SmallVec<[*mut u8; 16]>,
    /// The faults that those cells rest on. Running the loop adds its own.
    pub(super) taint: Taint,
}

impl CurrentViews {
    pub(super) fn make_current(&mut self, launch: &Launch<'_>, plan: &Plan) -> Result<()> {
        for (number, view) in launch.views.iter().enumerate() {
            let mode = launch.access_mode(view);
            let wanted = |cells: &mut Regions| needed_cells(launch, plan, number, cells);
            self.base_pointers.push(view.slice.make_current(mode, &mut self.taint, wanted)?);
        }
        Ok(())
    }

    /// [`Self::make_current`] on the host, but only if that moves nothing and the loop will make nothing stale on the
    /// device. Returns whether it did.
    pub(super) fn make_current_if_free(&mut self, launch: &Launch<'_>, plan: &Plan) -> Result<bool> {
        for (number, view) in launch.views.iter().enumerate() {
            let touched = plan.accesses_of(number).map(|access| (&access.cells, access.writes));
            let Some(base) = view.slice.lend_if_no_transfer(touched)? else { return Ok(false) };
            self.base_pointers.push(base);
        }
        Ok(true)
    }
}

/// Records that the loop's cells are newest where it ran, and that they rest on `taint`.
pub(super) fn mark_written(launch: &Launch<'_>, plan: &Plan, taint: &Taint) {
    for (number, view) in launch.views.iter().enumerate() {
        if view.is_writable() {
            let mut written = Regions::new();
            written_cells(launch, plan, number, &mut written);
            view.slice.record_write(launch.backend.access_mode(true), &written, taint);
        } else {
            view.slice.record_read(launch.backend.access_mode(false));
        }
    }
}

/// Appends the storage boxes of a view whose old values the loop needs. A box that it overwrites is not among them.
#[inline]
pub(super) fn needed_cells(launch: &Launch<'_>, plan: &Plan, view: usize, found: &mut Regions) {
    for access in plan.accesses_of(view) {
        access.for_each_box(|cells| {
            let before = found.len();
            if launch.views[view].slice.locate(cells, found) && access.overwrites {
                found.truncate(before);
            }
        });
    }
}

/// Appends the storage boxes of a view that the loop may write.
#[inline]
pub(super) fn written_cells(launch: &Launch<'_>, plan: &Plan, view: usize, found: &mut Regions) {
    let (slice, is_target) = (launch.views[view].slice, view == launch.clause_views().len());
    if is_target {
        slice.locate(&Region::whole([1; MAX_RANK]), found);
    }
    for access in plan.accesses_of(view).filter(|access| access.writes) {
        access.for_each_box(|cells| _ = slice.locate(cells, found));
    }
}

/// Stores a result that the host has merged from several parts in the view of `into`, if there is one.
pub(super) fn write_to_target(launch: &Launch<'_>, result: &[u64]) -> Result<()> {
    let Some((target, reducer)) = launch.target().zip(launch.reducer) else { return Ok(()) };
    let cell = target.lend_to_overwrite(launch.backend.only(Side::Host).access_mode(true))?;
    // SAFETY: this is the one cell of a view of the result's type, borrowed exclusively and in host memory.
    unsafe { (reducer.store)(result, cell) };
    let mut taint = Taint::default();
    launch.views.iter().for_each(|view| view.slice.read_taint(&mut taint));
    target.add_taint(&taint);
    Ok(())
}
