//! A card and its streams: the state that they hold, and how a kernel is compiled and queued.

use super::cache::KernelCache;
use super::compiler::Compiler;
use super::device_guard::DeviceGuard;
use super::driver::{Driver, Event, Kernel, LibraryVersions, Properties, Residence};
use super::graphs::GraphCache;
use super::memory::{FreeLists, Usage, allocate_zeroed};
use super::results::{ResultPool, ResultSlot};
use super::ring::{FaultWatch, LaunchRing, write_header};
use super::staging::Staging;
use super::strided::{self, CopyEnd};
use super::toolchain::Floats;
use crate::device::exit::at_exit;
use crate::device::faults::print_unreceived;
use crate::device::streams::write_name;
use crate::device::{Device, DevicePtr, MAX_STREAMS};
use crate::error::{Error, Result};
use crate::spin::spin_until;
use dualview_compiler::kernels::BLOCK_THREADS;
use parking_lot::Mutex;
use std::ffi::CStr;
use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;

/// The largest parameter buffer that every driver takes.
pub(crate) const MAX_ARGUMENT_BYTES: usize = 4096;

/// The size of the buffer for one reduction's partial results.
pub(crate) const SCRATCH_BYTES: usize = 4 << 20;

/// The name of the one kernel in each source.
const ENTRY: &CStr = c"dualview_kernel";

/// What the streams of one card share. It lives as long as the process, so nothing here is torn down.
pub(super) struct Card {
    pub(super) properties: Properties,
    compiler: Compiler,
    cache: KernelCache,
    strided_copy: Kernel,
    pub(super) usage: Mutex<Usage>,
    pub(super) streams: [OnceLock<GpuStream>; MAX_STREAMS],
}

/// One stream of a card.
pub(crate) struct GpuStream {
    pub(super) card: &'static Card,
    pub(super) number: usize,
    pub(super) driver: Box<dyn Driver>,
    /// Code that needs both locks takes this one before `ring`.
    pub(super) staging: Mutex<Staging>,
    pub(super) ring: Mutex<LaunchRing>,
    /// Locked after `ring`.
    pub(super) graphs: Mutex<GraphCache>,
    results: ResultPool,
    pub(super) freed: FreeLists,
    /// [`SCRATCH_BYTES`] for a reduction's partial results, followed by a `u32` counter.
    scratch: DevicePtr,
    /// The event by which this stream is ordered with another.
    pub(super) follow_event: Mutex<Event>,
    /// How far into each other stream's queue this stream has been made to wait: a
    /// [`VectorClock`](super::streams::VectorClock).
    pub(super) followed: [AtomicU64; MAX_STREAMS],
    /// The first ticket that was not yet given out when this stream last followed another.
    pub(super) followed_before: AtomicU64,
    /// Timed events that no [`Timestamp`](super::Timestamp) is using.
    pub(super) spare_events: Mutex<Vec<Event>>,
}

impl GpuStream {
    /// Sets up a card, and returns its first stream.
    pub(in crate::device) fn open(
        driver: Box<dyn Driver>,
        properties: Properties,
        compiler: Compiler,
    ) -> Result<&'static Self> {
        let cache = KernelCache::from_env();
        // Building a kernel now shows that the compiler, the driver and the card suit each other.
        let strided_copy = build(&*driver, &compiler, &cache, strided::SOURCE, Floats::Exact)?;
        let (usage, streams) = Default::default();
        let card: &Card = Box::leak(Box::new(Card { properties, compiler, cache, strided_copy, usage, streams }));
        let first = Self::on_stream(card, 0, driver)?;
        let first = card.streams[0].get_or_init(|| first);
        at_exit(|| card.collect_faults());
        Ok(first)
    }

    pub(super) fn on_stream(card: &'static Card, number: usize, driver: Box<dyn Driver>) -> Result<Self> {
        Ok(Self {
            staging: Mutex::new(Staging::new(&*driver)?),
            ring: Mutex::new(LaunchRing::new(&*driver)?),
            scratch: allocate_zeroed(&*driver, SCRATCH_BYTES + size_of::<u32>())?,
            graphs: Mutex::default(),
            results: ResultPool::default(),
            freed: FreeLists::default(),
            follow_event: Mutex::new(driver.create_event(false)?),
            followed: Default::default(),
            followed_before: AtomicU64::new(0),
            spare_events: Mutex::default(),
            card,
            number,
            driver,
        })
    }

    pub(crate) fn multiprocessors(&self) -> usize {
        self.card.properties.multiprocessors
    }

    pub(crate) fn wave_threads(&self) -> usize {
        self.card.properties.wave_threads
    }

    /// The versions that decide which BLAS and solver suit the card. `None` if this driver cannot serve them.
    pub(crate) fn library_versions(&self) -> Option<LibraryVersions> {
        self.driver.library_versions()
    }

    /// Makes the card current on this thread for calls into another library, until the guard is dropped.
    pub(crate) fn select_device(&self) -> Result<DeviceGuard> {
        self.driver.select_device().map(DeviceGuard::for_foreign_code)
    }

    /// The most blocks in one launch.
    pub(crate) fn max_blocks(&self) -> usize {
        self.card.properties.max_blocks
    }

    /// Compiles `source` after the vendor's header, or finds it in the disk cache, and loads its `dualview_kernel`.
    pub(crate) fn compile(&self, source: &str, floats: Floats) -> Result<Kernel> {
        let Card { compiler, cache, .. } = self.card;
        self.with_room(|| build(&*self.driver, compiler, cache, source, floats))
    }

    /// The bytes that each thread of a kernel keeps in memory for lack of registers. It is 0 if the driver fails to tell.
    pub(crate) fn stack_bytes(&self, kernel: Kernel) -> usize {
        self.driver.stack_bytes(kernel).unwrap_or(0)
    }

    pub(crate) fn ordinal(&self) -> usize {
        self.card.properties.ordinal
    }

    /// `None` for ordinary host memory, and for an address that is not in use.
    pub(crate) fn locate(&self, address: usize) -> Option<Residence> {
        self.driver.locate(address)
    }

    /// Queues a kernel of `blocks` thread blocks with `threads` threads each, and returns the launch's
    /// [ticket](super::ring).
    ///
    /// It fills in the three parameters that every kernel starts with: `u64* fault_record, u64* fault_claim, u64
    /// ticket`. A fault is reported only if there is a `watch`.
    ///
    /// # Safety
    ///
    /// `kernel` came from this card. `arguments` holds its parameters at their natural alignment, and ends with the
    /// last of them. The kernel is sound when run with them.
    pub(crate) unsafe fn launch(
        &self,
        kernel: Kernel,
        (blocks, threads): (usize, usize),
        arguments: &mut [u8],
        watch: Option<FaultWatch<'_>>,
    ) -> Result<u64> {
        let bytes = arguments.len();
        if !(1..=self.max_blocks()).contains(&blocks) || bytes > MAX_ARGUMENT_BYTES {
            return Err(Error::invalid(format!(
                "{self} cannot launch {blocks} blocks with {bytes} bytes of arguments"
            )));
        }
        self.ring.lock().submit(&*self.driver, watch, |header| {
            write_header(header, arguments);
            // SAFETY: the caller's promise.
            unsafe { self.driver.launch(kernel, blocks as u32, threads as u32, arguments) }
        })
    }

    /// Queues a copy of `bytes` bytes. The driver makes it if both ends are contiguous, and otherwise a kernel does.
    ///
    /// # Safety
    ///
    /// Both ends hold that many bytes of device or mapped memory, they do not overlap, and the host leaves them alone
    /// until the copy is done.
    pub(super) unsafe fn copy_bytes(&self, from: CopyEnd<'_>, to: CopyEnd<'_>, bytes: usize) -> Result<()> {
        /// Enough resident blocks to fill a multiprocessor. The kernel strides over the rest.
        const BLOCKS_PER_MULTIPROCESSOR: usize = 8;
        if bytes == 0 {
            return Ok(());
        }
        if let (Some(from), Some(to)) = (from.as_contiguous(), to.as_contiguous()) {
            // SAFETY: the caller's promise.
            return unsafe { self.driver.copy(from, to, bytes) };
        }
        let (mut arguments, words) = strided::arguments(from, to, bytes);
        let blocks = words.div_ceil(BLOCK_THREADS).min(self.multiprocessors() * BLOCKS_PER_MULTIPROCESSOR);
        // SAFETY: these are the kernel's parameters. It touches only the two ends, in words that they are aligned to.
        unsafe { self.launch(self.card.strided_copy, (blocks, BLOCK_THREADS), &mut arguments, None) }.map(drop)
    }

    /// Returns a buffer of [`SCRATCH_BYTES`] for partial results, and a `u32` counter that each kernel finds zero and
    /// must leave zero. Kernels on one stream never overlap, so all reductions share them.
    pub(crate) fn reduction_scratch(&self) -> (DevicePtr, DevicePtr) {
        (self.scratch, DevicePtr(self.scratch.0 + SCRATCH_BYTES))
    }

    /// Reserves mapped host memory to which one kernel writes a result of `bytes`.
    pub(crate) fn result_slot(&self, bytes: usize) -> Result<ResultSlot<'_>> {
        self.results.take(&*self.driver, bytes)
    }

    /// Waits for the launch with this ticket, whose last action is to fill `slot`. It polls the slot first, because the
    /// result arrives some microseconds before the driver learns that the kernel has ended.
    pub(crate) fn wait_for_result(&self, slot: &ResultSlot<'_>, ticket: u64) -> Result<()> {
        // A result that is slow to arrive may mean an error, which only the driver knows of.
        match self.clock_at(ticket).filter(|_| spin_until(|| slot.has_result_of(ticket))) {
            Some(ended) => self.drain(ended),
            None => self.wait()?,
        }
        Ok(())
    }
}

impl Card {
    /// Waits for the launches that may yet fault, so that their faults are printed at exit and not lost.
    fn collect_faults(&self) {
        for stream in self.streams.iter().filter_map(OnceLock::get) {
            if stream.ring.lock().may_yet_fault() {
                // A lost context leaves nothing to collect.
                _ = stream.wait();
            }
        }
        print_unreceived();
    }
}

fn build(
    driver: &dyn Driver,
    compiler: &Compiler,
    cache: &KernelCache,
    source: &str,
    floats: Floats,
) -> Result<Kernel> {
    let compilation = compiler.prepare(source, floats);
    // SAFETY: the image is fresh from the compiler, or has passed the cache's checksum.
    cache.load_or_make(compilation.key(), || compilation.run(), |image| unsafe { driver.load(image, ENTRY) })
}

impl fmt::Display for GpuStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_name(f, &self.card.properties.name, self.number)
    }
}
