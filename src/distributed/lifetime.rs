//! Starting and ending MPI. Both must happen on one thread, but any thread may drop the last communicator.

use crate::error::{Error, ErrorKind, Result};
use mpi::Threading;
use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;

/// A thread that has started MPI, and that ends it when this is dropped.
pub(super) struct MpiLifetime(Option<(Sender<()>, JoinHandle<()>)>);

impl MpiLifetime {
    /// Returns `None` if the program has started MPI itself.
    pub(super) fn start() -> Result<Option<Self>> {
        let unavailable = |cause: &str| Error::new(ErrorKind::Unavailable, format!("MPI cannot be started: {cause}"));
        let ((report, started), (end, ended)) = (channel(), channel());
        let keep = move || {
            let universe = mpi::initialize_with_threading(Threading::Serialized);
            _ = report.send(universe.as_ref().map(|&(_, threading)| threading));
            _ = ended.recv();
        };
        let thread = std::thread::Builder::new()
            .name("dualview-mpi".into())
            .spawn(keep)
            .map_err(|cause| unavailable(&cause.to_string()))?;
        let lifetime = Self(Some((end, thread)));
        match started.recv() {
            Ok(None) => Ok(None),
            Ok(Some(threading)) if threading >= Threading::Serialized => Ok(Some(lifetime)),
            _ => Err(unavailable("it was built without support for threads, so start it yourself and use `from_mpi`")),
        }
    }
}

impl Drop for MpiLifetime {
    fn drop(&mut self) {
        if let Some((end, thread)) = self.0.take() {
            drop(end);
            _ = thread.join();
        }
    }
}
