//! Where loops run.

mod cores;
mod inputs;
mod parse;
mod team;
pub(crate) mod unwind;
mod waiter;

pub(crate) use inputs::Inputs;
pub(crate) use team::Team;

use crate::device::{self, Device, Emulated, Launcher};
use crate::error::{Error, ErrorKind, Result};
use crate::range::Layout;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

/// A back end to run loops on: a cheap handle that can be cloned and shared between threads. Host only.
///
/// There is nothing to initialise or finalise. Handles to one GPU share its primary context and one in-order stream.
/// `Display` prints the name that [`str::parse`] accepts.
///
/// ```
/// use dualview::Exec;
///
/// let exec: Exec = "threads:4".parse()?;
/// assert_eq!(exec.to_string(), "threads:4");
/// assert!(!exec.is_device());
/// # Ok::<(), dualview::Error>(())
/// ```
#[derive(Clone)]
pub struct Exec {
    backend: Backend,
    /// Tells this handle and its clones from others, so that a fence reports only faults that concern it.
    handle: u64,
}

#[derive(Clone)]
enum Backend {
    Serial,
    Threads(Arc<Team>),
    Device(&'static dyn Device),
}

impl Exec {
    fn new(backend: Backend) -> Self {
        static HANDLES: AtomicU64 = AtomicU64::new(0);
        Self { backend, handle: HANDLES.fetch_add(1, Ordering::Relaxed) }
    }

    pub(crate) fn on(device: &'static dyn Device) -> Self {
        Self::new(Backend::Device(device))
    }

    /// Runs loops on the calling thread.
    pub fn serial() -> Self {
        Self::new(Backend::Serial)
    }

    /// Runs loops on all the cores that this process may use. Parse `threads:N` for another number.
    pub fn threads() -> Self {
        Self::new(Backend::Threads(Team::of_all_cores().clone()))
    }

    /// A device with memory of its own that runs on the host's cores.
    ///
    /// It makes the same transfers as a GPU, and reports faults as late, so both can be tested on any machine.
    pub fn emulated() -> Self {
        static DEVICE: LazyLock<Emulated> = LazyLock::new(Emulated::default);
        Self::on(&*DEVICE)
    }

    /// The NVIDIA GPU with this ordinal.
    ///
    /// # Errors
    ///
    /// If the driver, that GPU or NVRTC is missing. The message says which.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        Ok(Self::on(device::cuda::open(ordinal)?))
    }

    /// The AMD GPU with this ordinal.
    ///
    /// # Errors
    ///
    /// Always: this version has no HIP back end.
    pub fn hip(ordinal: usize) -> Result<Self> {
        Err(Error::new(ErrorKind::Unavailable, format!("hip:{ordinal}: this build of dualview has no HIP back end")))
    }

    /// The first usable GPU, or else all cores.
    fn best() -> Self {
        (0..device::cuda::count()).find_map(|ordinal| Self::cuda(ordinal).ok()).unwrap_or_else(Self::threads)
    }

    /// Whether loops run in memory other than the host's.
    pub fn is_device(&self) -> bool {
        self.device().is_some()
    }

    /// The layout that suits a loop over the first index of a view whose other indices count components:
    /// column-major on a device, so that neighbouring threads touch neighbouring cells, and row-major on the host.
    pub fn preferred_layout(&self) -> Layout {
        if self.is_device() { Layout::ColumnMajor } else { Layout::RowMajor }
    }

    /// Waits for all queued loops. Correct results never need it; timings do.
    ///
    /// # Errors
    ///
    /// The first unreported fault of a loop that this thread launched, or that was launched through this handle or a
    /// clone of it.
    pub fn fence(&self) -> Result<()> {
        let Some(device) = self.device() else { return Ok(()) };
        device.wait()?;
        device.faults().report(&[], Some(self.handle))
    }

    #[inline]
    pub(crate) fn device(&self) -> Option<&'static dyn Device> {
        if let Backend::Device(device) = self.backend { Some(device) } else { None }
    }

    /// The threads that run host-compiled bodies.
    pub(crate) fn team(&self) -> Option<&Team> {
        match &self.backend {
            Backend::Serial => None,
            Backend::Threads(team) => Some(team),
            Backend::Device(_) => Some(Team::of_all_cores()),
        }
    }

    /// The same for handles that plan a launch alike.
    #[inline]
    pub(crate) fn kind_id(&self) -> u64 {
        match &self.backend {
            Backend::Serial => 1,
            Backend::Threads(team) => team.size() as u64,
            Backend::Device(device) => std::ptr::from_ref(*device).addr() as u64,
        }
    }

    pub(crate) fn launcher(&self) -> Launcher {
        Launcher::current(self.handle)
    }
}

impl fmt::Display for Exec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.backend {
            Backend::Serial => f.pad("serial"),
            Backend::Threads(team) => f.pad(&format!("threads:{}", team.size())),
            Backend::Device(device) => f.pad(&device.to_string()),
        }
    }
}

impl fmt::Debug for Exec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Exec({self})")
    }
}
