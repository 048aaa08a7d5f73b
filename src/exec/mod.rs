//! Where loops run.

mod backend;
mod costs;
mod executor;
mod host_threads;
mod names;
mod queue;

pub use backend::Backend;
pub(crate) use backend::{AccessMode, OffloadOptions, WorkSharing};
pub(crate) use costs::{Costs, Work};
pub use executor::{DeviceSupport, Executor, Serial, Threads, TypedBackend, on};
pub(crate) use executor::{HostOrDevice, Sealed};
pub(crate) use host_threads::HostThreads;
pub(crate) use names::MachineShare;
pub(crate) use queue::QueueOwner;

use crate::device::{self, Device, Emulated, MAX_STREAMS};
use crate::error::{Error, ErrorKind, Result};
use crate::pool::WorkerPool;
use crate::range::Layout;
use host_threads::OwnedHostThreads;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

const MAX_THREADS: usize = 4096;

/// Where to run, chosen at run time: a cheap handle that can be cloned and shared between threads.
///
/// There is nothing to initialise or finalise. Handles to one GPU share its primary context, and one in-order stream
/// unless they [ask for another](Self::with_stream). `Display` prints the name that [`str::parse`] accepts, and serde
/// reads and writes that name. [Where to run](crate::manual::back_ends) lists the names.
///
/// ```
/// use dualview::Exec;
///
/// let exec: Exec = "threads:4".parse()?;
/// assert_eq!((exec.to_string().as_str(), exec.concurrency(), exec.is_device()), ("threads:4", 4, false));
/// # Ok::<(), dualview::Error>(())
/// ```
#[derive(Clone)]
pub struct Exec {
    host: OwnedHostThreads,
    device: Option<&'static dyn Device>,
    sharing: WorkSharing<Arc<Costs>>,
    /// Tells this handle and its clones from others, so that a fence reports only faults that concern it.
    handle: u64,
    /// Set if it is fused.
    queue: Option<Arc<QueueOwner>>,
}

impl Exec {
    fn new(host: OwnedHostThreads, device: Option<&'static dyn Device>, sharing: WorkSharing<Arc<Costs>>) -> Self {
        static HANDLES: AtomicU64 = AtomicU64::new(0);
        Self { host, device, sharing, handle: HANDLES.fetch_add(1, Ordering::Relaxed), queue: None }
    }

    fn on_host(host: OwnedHostThreads) -> Self {
        Self::new(host, None, WorkSharing::None)
    }

    pub(crate) fn on(device: &'static dyn Device) -> Self {
        Self::new(OwnedHostThreads::Serial, Some(device), WorkSharing::None)
    }

    /// Runs loops on the calling thread.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// assert_eq!(Exec::serial().concurrency(), 1);
    /// ```
    pub fn serial() -> Self {
        Self::on_host(OwnedHostThreads::Serial)
    }

    /// Runs loops on all the cores that this process may use.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// println!("running on {} threads", Exec::threads().concurrency());
    /// ```
    pub fn threads() -> Self {
        Self::on_host(OwnedHostThreads::Workers(WorkerPool::of_all_cores().clone()))
    }

    /// Runs loops on this many threads, the caller's included.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// assert_eq!(Exec::with_threads(4)?.to_string(), "threads:4");
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the count is not from 1 to 4096.
    /// - `Unavailable` if the system refuses to start the threads.
    pub fn with_threads(count: usize) -> Result<Self> {
        if !(1..=MAX_THREADS).contains(&count) {
            return Err(Error::invalid(format!("a team has 1 to {MAX_THREADS} threads, not {count}")));
        }
        match WorkerPool::of(count) {
            pool if pool.is_complete() => Ok(Self::on_host(OwnedHostThreads::Workers(pool))),
            _ => Err(Error::new(ErrorKind::Unavailable, format!("the system refused to start {count} threads"))),
        }
    }

    /// Runs loops in the rayon pool that they are launched from, or else in the global one.
    ///
    /// This shares threads with the program's other parallel code, but a launch takes some microseconds longer. For one
    /// particular pool, pass it in place of an `Exec`, or convert an `Arc` of it.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    /// assert_eq!(pool.install(|| Exec::rayon().concurrency()), 3);
    /// ```
    pub fn rayon() -> Self {
        Self::on_host(OwnedHostThreads::CurrentRayon)
    }

    /// A device with memory of its own that runs on the host's cores.
    ///
    /// It makes the same transfers as a GPU, and reports faults as late, so both can be tested on any machine.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let x = DualView::from_vec("x", [2], vec![1.0, 2.0])?;
    /// x.sync_device(&Exec::emulated())?;
    /// assert_eq!(x.transfers().bytes_uploaded, 16);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    pub fn emulated() -> Self {
        Self::on(Emulated::shared())
    }

    /// The NVIDIA GPU with this ordinal.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// match Exec::cuda(0) {
    ///     Ok(gpu) => println!("{}", gpu.description()),
    ///     Err(reason) => println!("no NVIDIA GPU: {reason}"),
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// `Unavailable` if the driver, that GPU or an NVRTC that compiles for it is missing, the GPU is older than Pascal
    /// (sm_60), or the driver cannot open it. The message says which.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        Ok(Self::on(device::CUDA.open(ordinal)?))
    }

    /// The AMD GPU with this ordinal.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// match Exec::hip(0) {
    ///     Ok(gpu) => println!("{}", gpu.description()),
    ///     Err(reason) => println!("no AMD GPU: {reason}"),
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// `Unavailable` if the `hip` feature is off, that GPU or hipRTC is missing, hipRTC does not know the GPU, or the
    /// driver cannot open it. The message says which.
    pub fn hip(ordinal: usize) -> Result<Self> {
        Ok(Self::on(device::HIP.open(ordinal)?))
    }

    /// The best way to run on this machine's processors, which is [`threads`](Self::threads).
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// assert!(!Exec::host().is_device());
    /// ```
    pub fn host() -> Self {
        Self::threads()
    }

    /// The first usable GPU: NVIDIA's, whose driver lists the fastest first, and then AMD's.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let exec = Exec::device().unwrap_or_else(|_| Exec::host());
    /// ```
    ///
    /// # Errors
    ///
    /// `Unavailable` if there is no usable GPU. The message says why each vendor's first is not usable.
    pub fn device() -> Result<Self> {
        Ok(Self::on(device::usable_gpu(0)?))
    }

    /// Chooses between [`host`](Self::host) and [`device`](Self::device) for each loop and algorithm, as
    /// [`auto_between`](Self::auto_between) does. With no usable GPU it is just the host. If a GPU is there but cannot
    /// be used, the reason is printed on stderr, once for the process.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let mut x = DualView::<f64, 1>::zeros("x", [8])?;
    /// dualview::algorithms::fill(&Exec::auto(), &mut x, 1.0)?;
    /// # Ok::<(), dualview::Error>(())
    /// ```
    pub fn auto() -> Self {
        names::MachineShare::default().auto(Self::host())
    }

    /// Chooses between a host and a device, given in either order, for each loop and algorithm. It weighs the work
    /// against the cost of moving the stale cells, and moves data only once that would have paid.
    ///
    /// Making one measures the machine for some tens of milliseconds.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let exec = Exec::auto_between(&Exec::serial(), &Exec::emulated())?;
    /// assert_eq!(exec.to_string(), "auto:serial+emulated");
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` unless one argument is only a host and the other only a device.
    /// - `OutOfMemory` or `Device` if the measurements fail on the GPU.
    pub fn auto_between(first: &Self, second: &Self) -> Result<Self> {
        let (host, device) = Self::pair(first, second)?;
        let costs = Costs::measure(host.borrow(), device)?;
        Ok(Self::new(host, Some(device), WorkSharing::Auto(Arc::new(costs))))
    }

    /// Splits each loop's range between a host and a device, given in either order. A loop whose parts could touch a
    /// cell that either writes runs whole on the device, as do scans and algorithms that are not plain loops.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let exec = Exec::split_between(&Exec::with_threads(2)?, &Exec::emulated())?;
    /// assert_eq!(exec.to_string(), "threads:2+emulated");
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `InvalidArgument` unless one argument is only a host and the other only a device.
    pub fn split_between(first: &Self, second: &Self) -> Result<Self> {
        Self::pair(first, second).map(|(host, device)| Self::new(host, Some(device), WorkSharing::Split))
    }

    fn pair(first: &Self, second: &Self) -> Result<(OwnedHostThreads, &'static dyn Device)> {
        match [first, second].map(|exec| (exec, exec.device, matches!(exec.sharing, WorkSharing::None))) {
            [(host, None, _), (_, Some(device), true)] | [(_, Some(device), true), (host, None, _)] => {
                Ok((host.host.clone(), device))
            }
            _ => Err(Error::invalid(format!("cannot combine {first} with {second}: give one host and one device"))),
        }
    }

    /// Returns an executor that runs in the same place, but queues loops until a result is needed, and then runs them
    /// together. Every result has the same bits. Faults arrive late, as they do on a GPU.
    ///
    /// Its clones share the queue. [Fusion](crate::manual::fusion) says what is fused, and what stops it.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let exec = Exec::serial().fused();
    /// let mut x = DualView::<f64, 1>::zeros("x", [4])?;
    /// parallel_for!(&exec, 0..4, write(x), |i| x[i] += 1.0)?;
    /// parallel_for!(&exec, 0..4, write(x), |i| x[i] *= 3.0)?;
    /// assert_eq!((x.to_vec()?, exec.to_string()), (vec![3.0; 4], "fused:serial".into()));
    /// # Ok::<(), dualview::Error>(())
    /// ```
    #[must_use]
    pub fn fused(&self) -> Self {
        let new = || QueueOwner::new(self.unshared());
        Self { queue: Some(self.queue.clone().unwrap_or_else(new)), ..self.clone() }
    }

    /// Whether it came from [`fused`](Self::fused), or from a name with that prefix.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// assert!("fused:threads".parse::<Exec>()?.is_fused() && !Exec::threads().is_fused());
    /// # Ok::<(), dualview::Error>(())
    /// ```
    pub fn is_fused(&self) -> bool {
        self.queue.is_some()
    }

    fn fused_if(self, is_fused: bool) -> Self {
        if is_fused { self.fused() } else { self }
    }

    /// Waits for the GPU, and returns the memory of dropped views and scratch to the driver, for other libraries to
    /// use. Up to half the card is otherwise kept for reuse. On any other back end this does nothing.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let (exec, x) = (Exec::from_env()?, DualView::<f64, 1>::zeros("x", [1000])?);
    /// x.sync_device(&exec)?;
    /// drop(x);
    /// exec.trim_memory()?;
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `Device` if the GPU's driver fails.
    pub fn trim_memory(&self) -> Result<()> {
        device::queues::flush_all(None);
        self.device.and_then(<dyn Device>::gpu).map_or(Ok(()), |gpu| gpu.trim())
    }

    /// Returns the device half of a split or `auto` executor. Any other executor is returned unchanged.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let split: Exec = "serial+emulated".parse()?;
    /// assert_eq!(split.unshared().to_string(), "emulated");
    /// # Ok::<(), dualview::Error>(())
    /// ```
    #[must_use]
    pub fn unshared(&self) -> Self {
        Self { sharing: WorkSharing::None, ..self.clone() }
    }

    /// Returns the host half of this executor. A device that was given no host threads gives all cores.
    pub(crate) fn host_side(&self) -> Self {
        match (self.device, &self.sharing, &self.host) {
            (Some(_), WorkSharing::None, OwnedHostThreads::Serial) => Self::threads(),
            _ => Self::on_host(self.host.clone()),
        }
    }

    /// Returns an executor that queues device work on the stream of this number, from 0 to 7. The default is stream 0.
    ///
    /// Work on different streams may overlap, except where one writes a view that the other uses: there the library
    /// keeps the order of launching. On the host this changes nothing.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let exec = Exec::from_env()?;
    /// let (mut x, mut y) = (DualView::<f64, 1>::zeros("x", [8])?, DualView::<f64, 1>::zeros("y", [8])?);
    /// dualview::algorithms::fill(&exec, &mut x, 1.0)?;
    /// dualview::algorithms::fill(&exec.with_stream(1)?, &mut y, 2.0)?; // may overlap the first
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the number is above 7.
    /// - `Device` or `OutOfMemory` if the driver cannot create the stream.
    pub fn with_stream(&self, number: usize) -> Result<Self> {
        if number >= MAX_STREAMS {
            return Err(Error::invalid(format!("a device has streams 0 to {}, not {number}", MAX_STREAMS - 1)));
        }
        let device = self.device.map(|device| device.with_stream(number)).transpose()?;
        Ok(Self::new(self.host.clone(), device, self.sharing.clone()).fused_if(self.is_fused()))
    }
}

/// The queries of [`Executor`], for code that has not imported it.
impl Exec {
    /// Whether loops run, or may run, in memory other than the host's. See [`Executor::is_device`].
    pub fn is_device(&self) -> bool {
        Executor::is_device(self)
    }

    /// Whether iterations may run at the same time. See [`Executor::is_parallel`].
    pub fn is_parallel(&self) -> bool {
        Executor::is_parallel(self)
    }

    /// The most iterations that can run at once. See [`Executor::concurrency`].
    pub fn concurrency(&self) -> usize {
        Executor::concurrency(self)
    }

    /// The size of the memory in which loops run: the GPU's, or else the host's, within the limit of a control group. A job
    /// that needs more can be refused before it starts. Other programs may be using some of it.
    ///
    /// ```
    /// assert!(dualview::Exec::from_env()?.memory_bytes() > 1 << 20);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    pub fn memory_bytes(&self) -> usize {
        self.backend().memory_bytes()
    }

    /// One line about the hardware, for a log. See [`Executor::description`].
    pub fn description(&self) -> String {
        Executor::description(self)
    }

    /// Column-major on a device, and row-major on the host. See [`Executor::preferred_layout`].
    pub fn preferred_layout(&self) -> Layout {
        Executor::preferred_layout(self)
    }

    /// Waits for all loops that are queued on this executor's stream. See [`Executor::fence`].
    ///
    /// # Errors
    ///
    /// - `Fault` if a loop that was launched through this `Exec` or a clone of it has faulted, and this thread has not
    ///   been given that error yet.
    /// - `Device` if the GPU's driver fails.
    pub fn fence(&self) -> Result<()> {
        Executor::fence(self)
    }
}

/// Runs loops in this pool. Its name is `rayon`, which parses to [`Exec::rayon`] instead.
impl From<Arc<rayon_core::ThreadPool>> for Exec {
    fn from(pool: Arc<rayon_core::ThreadPool>) -> Self {
        Self::on_host(OwnedHostThreads::Rayon(pool))
    }
}
