//! The one form that every executor takes inside the library.

use super::{Costs, HostThreads, QueueOwner};
use crate::coherence::Side;
use crate::device::{Device, Launcher};
use crate::error::Result;
use crate::pool::WorkerPool;
use crate::trace::{LoopEvent, Pattern, Span};

/// An [`Executor`](super::Executor) with its type erased: host threads, perhaps a device, and how the two share the
/// work.
#[derive(Clone, Copy)]
pub struct Backend<'a> {
    pub(super) host: HostThreads<'a>,
    pub(super) device: Option<&'static dyn Device>,
    pub(crate) sharing: WorkSharing<&'a Costs>,
    /// Whether this is the side that `auto` chose for a launch.
    pub(super) chosen_by_auto: bool,
    /// Identifies the `Exec` that it came from, so that a fence reports only that `Exec`'s faults.
    pub(super) handle: u64,
    pub(crate) offload: OffloadOptions,
    /// Set if the executor is fused.
    pub(super) queue: Option<&'a QueueOwner>,
}

/// How linear algebra uses the device. Loops take no notice of it.
#[derive(Clone, Copy, Default)]
pub(crate) struct OffloadOptions {
    /// Whether each call uploads its operands and downloads its result.
    pub(crate) always_transfers: bool,
    /// Whether the portable loops run even where the vendor's BLAS is installed.
    pub(crate) is_portable: bool,
}

/// How a host and a device share the work.
#[derive(Clone, Copy)]
pub(crate) enum WorkSharing<C> {
    /// The device does it all, or the host if there is no device.
    None,
    /// Each loop's range is split between the two.
    Split,
    /// One side is chosen for each launch, by this cost model.
    Auto(C),
}

/// Which side is about to access a view's cells, and whether it writes them.
#[derive(Clone, Copy)]
pub(crate) struct AccessMode {
    /// The device and its stream, or `None` for the host.
    pub(crate) device: Option<&'static dyn Device>,
    pub(crate) writes: bool,
    /// Whether `auto` chose the side. It counts every other access as forced on it, and plans around those.
    pub(crate) chosen_by_auto: bool,
    /// Whether the host passes the faults of spoiled cells on to what it writes, as a device does, instead of failing.
    pub(crate) defers_faults: bool,
}

impl AccessMode {
    pub(crate) fn to(device: Option<&'static dyn Device>, writes: bool) -> Self {
        Self { device, writes, chosen_by_auto: false, defers_faults: false }
    }

    #[inline]
    pub(crate) fn side(self) -> Side {
        if self.device.is_some() { Side::Device } else { Side::Host }
    }
}

impl<'a> Backend<'a> {
    #[inline]
    pub(super) fn on_host(host: HostThreads<'a>) -> Self {
        Self {
            host,
            device: None,
            sharing: WorkSharing::None,
            chosen_by_auto: false,
            handle: u64::MAX,
            offload: OffloadOptions::default(),
            queue: None,
        }
    }

    /// Narrows a back end that has both a host and a device to one side.
    pub(crate) fn only(self, side: Side) -> Self {
        let chosen_by_auto = self.chosen_by_auto || matches!(self.sharing, WorkSharing::Auto(_));
        let device = self.device.filter(|_| side == Side::Device);
        let queue = self.queue().filter(|_| device.is_some() == self.device.is_some());
        Self { device, sharing: WorkSharing::None, chosen_by_auto, queue, ..self }
    }

    /// Where its loops are queued, if they are.
    ///
    /// A split or `auto` places each loop by where its cells are just then. A thread that waits in a rayon pool runs
    /// other tasks meanwhile, and one of those could need the queue that it is flushing.
    #[inline]
    pub(crate) fn queue(self) -> Option<&'a QueueOwner> {
        let uses_rayon = || matches!(self.threads(), HostThreads::Rayon(_) | HostThreads::CurrentRayon);
        self.queue.filter(|_| matches!(self.sharing, WorkSharing::None) && !uses_rayon())
    }

    #[inline]
    pub(crate) fn device(self) -> Option<&'static dyn Device> {
        self.device
    }

    /// The memory in which its loops run. An emulated device's is the host's.
    pub(crate) fn memory_bytes(self) -> usize {
        self.device.and_then(<dyn Device>::gpu).map_or_else(crate::pool::host_memory_bytes, |gpu| gpu.memory_bytes())
    }

    /// Whether a loop's fault comes from a later call, and not from its launch.
    #[inline]
    pub(crate) fn has_late_faults(self) -> bool {
        self.device.is_some() || self.queue().is_some()
    }

    /// The threads that run host-compiled bodies. If there is only a device, they are the emulated device's threads.
    #[inline]
    pub(crate) fn threads(self) -> HostThreads<'a> {
        match (self.device, self.sharing) {
            (Some(_), WorkSharing::None) => HostThreads::Workers(WorkerPool::of_all_cores()),
            _ => self.host,
        }
    }

    #[inline]
    pub(crate) fn access_mode(self, writes: bool) -> AccessMode {
        AccessMode { device: self.device, writes, chosen_by_auto: self.chosen_by_auto, defers_faults: false }
    }

    /// Part of the plan cache's key: equal for back ends that would plan a launch the same way.
    #[inline]
    pub(crate) fn kind_id(self) -> u64 {
        self.device.map_or_else(|| self.host.size(), |device| device.card_id()) as u64
    }

    /// Opens a profiling span for the work that runs or is queued on this back end. Call it after the transfers, so
    /// that they are timed apart.
    #[inline]
    pub(crate) fn span(self, name: &str, pattern: Pattern, bytes: impl FnOnce() -> usize) -> Span {
        // A fused executor's loops have one name for where they ran, whether or not they were queued.
        Span::launch(|| LoopEvent {
            name,
            pattern,
            back_end: Self { queue: None, ..self },
            device: self.device,
            bytes: bytes(),
        })
    }

    pub(crate) fn fence(self) -> Result<()> {
        self.queue.into_iter().for_each(QueueOwner::flush);
        self.device.map_or(Ok(()), |device| device.wait())?;
        self.launcher().report_all_on_handle()
    }

    pub(crate) fn launcher(self) -> Launcher {
        Launcher::current(self.handle)
    }
}
