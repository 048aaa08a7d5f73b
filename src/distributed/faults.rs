//! The first error of this rank's distributed loops, kept until every rank that ran the loop has been told.

use super::Communicator;
use crate::device::{Device, Launcher};
use crate::error::{Error, Result};
use std::sync::Arc;

/// The world ranks of a group, in order, or `None` for all.
pub(super) type Members = Option<Arc<[usize]>>;

#[derive(Default)]
pub(super) struct PendingFaults {
    unreported: Option<(Error, Members)>,
    /// A loop whose fault would come late, and its device if it has one.
    queued: Option<(Option<&'static dyn Device>, Launcher, Members)>,
}

impl PendingFaults {
    pub(super) fn keep(&mut self, error: Error, group: &Communicator) {
        self.unreported.get_or_insert((error, group.members.clone()));
    }

    pub(super) fn watch(&mut self, device: Option<&'static dyn Device>, launcher: Launcher, group: &Communicator) {
        self.queued = Some((device, launcher, group.members.clone()));
    }

    /// Waits for any queued loop, and returns the kept error.
    pub(super) fn first(&mut self) -> Result<()> {
        if let Some((device, launcher, members)) = self.queued.take()
            && let Err(error) = device.map_or(Ok(()), Device::wait).and_then(|()| launcher.report_own())
        {
            self.unreported.get_or_insert((error, members));
        }
        self.unreported.as_ref().map_or(Ok(()), |(error, _)| Err(error.clone()))
    }

    /// [`first`](Self::first), for a group that is about to be told. The error is kept if ranks outside that group also
    /// ran the loop.
    pub(super) fn report_to(&mut self, group: &Communicator) -> Result<()> {
        let first = self.first();
        self.unreported.take_if(|(_, concerned)| match (&group.members, concerned) {
            (None, _) => true,
            (Some(told), Some(concerned)) => concerned.iter().all(|rank| told.binary_search(rank).is_ok()),
            (Some(_), None) => false,
        });
        first
    }
}

impl Drop for PendingFaults {
    fn drop(&mut self) {
        if let Err(fault) = self.first() {
            eprintln!("dualview: MPI ended before every rank had heard of this: {fault}");
        }
    }
}
