//! What a vendor supplies: calls that map one to one onto its API, with no policy.

use super::device_guard::DeviceGuard;
use crate::device::DevicePtr;
use crate::error::Result;
use std::ffi::{CStr, c_void};
use std::ops::Range;
use std::ptr::NonNull;

/// A loaded kernel, as the vendor's handle. It is never unloaded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Kernel(pub(crate) *mut c_void);

// SAFETY: the handle is only ever passed to the driver, which is thread-safe.
unsafe impl Send for Kernel {}
// SAFETY: as for `Send`.
unsafe impl Sync for Kernel {}

/// One of a sequence of launches, whose arguments share a buffer.
#[derive(Clone, PartialEq)]
pub(crate) struct KernelLaunch {
    pub(crate) kernel: Kernel,
    pub(crate) blocks: u32,
    pub(crate) threads: u32,
    pub(crate) arguments: Range<usize>,
}

/// Lends the list by which a driver takes a kernel's arguments in one buffer. The vendors differ only in its `end` marker.
#[inline]
pub(crate) fn with_extra<T>(arguments: &mut [u8], end: usize, call: impl FnOnce(*mut *mut c_void) -> T) -> T {
    let ([buffer, size, end], mut bytes) =
        ([1, 2, end].map(std::ptr::without_provenance_mut::<c_void>), arguments.len());
    call([buffer, arguments.as_mut_ptr().cast(), size, (&raw mut bytes).cast(), end].as_mut_ptr())
}

/// A graph of launches, one of its nodes, or its executable form, as the vendor's handle.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct GraphHandle(pub(crate) *mut c_void);

// SAFETY: the handle is only ever passed to the driver, which lets any one thread at a time use it.
unsafe impl Send for GraphHandle {}

/// A marker in a stream, as the vendor's handle. It is never destroyed.
#[derive(Clone, Copy)]
pub(crate) struct Event(pub(crate) *mut c_void);

// SAFETY: the handle is only ever passed to the driver, which is thread-safe.
unsafe impl Send for Event {}

/// Pinned host memory that the device can address too. It is never freed.
#[derive(Clone, Copy)]
pub(crate) struct MappedMemory {
    pub(crate) host: NonNull<u8>,
    pub(crate) device: DevicePtr,
}

// SAFETY: these are only addresses. Code that dereferences them has its own safety argument.
unsafe impl Send for MappedMemory {}
// SAFETY: as for `Send`.
unsafe impl Sync for MappedMemory {}

impl MappedMemory {
    /// The same memory from byte `offset` on.
    ///
    /// # Safety
    ///
    /// `offset` lies in the allocation.
    pub(super) unsafe fn at(self, offset: usize) -> Self {
        // SAFETY: the caller's promise.
        Self { host: unsafe { self.host.add(offset) }, device: DevicePtr(self.device.0 + offset) }
    }
}

/// The facts about a card that decide how it is used.
pub(crate) struct Properties {
    /// The back end's name, as `Exec` parses it: `cuda:0`.
    pub(crate) name: String,
    pub(crate) ordinal: usize,
    /// How many of this vendor's cards the process can see.
    pub(crate) cards: usize,
    /// The product name.
    pub(crate) model: String,
    pub(crate) multiprocessors: usize,
    pub(crate) threads_per_multiprocessor: usize,
    /// The threads of a warp, or a wavefront.
    pub(crate) wave_threads: usize,
    pub(crate) max_blocks: usize,
    pub(crate) memory_bytes: usize,
    /// The compiler's name for the architecture: `sm_90` or `gfx90a`.
    pub(crate) architecture: String,
}

/// Where some memory lies that the driver knows of.
pub(crate) struct Residence {
    /// The ordinal of the card that it was allocated for.
    pub(crate) card: usize,
    /// Whether it is pinned or managed, and so can be used by the host and by every card.
    pub(crate) is_shared: bool,
}

impl Residence {
    /// `query` writes an attribute of the pointer to eight zeroed bytes. Both vendors number the attributes alike.
    pub(crate) fn from_attributes(query: impl Fn(std::ffi::c_uint, *mut c_void) -> Result<()>) -> Option<Self> {
        const HOST_POINTER: std::ffi::c_uint = 4;
        const DEVICE_ORDINAL: std::ffi::c_uint = 9;
        let get = |attribute| {
            let mut value = 0_usize;
            query(attribute, (&raw mut value).cast()).ok().map(|()| value)
        };
        Some(Self { card: get(DEVICE_ORDINAL)?, is_shared: get(HOST_POINTER).is_some_and(|address| address != 0) })
    }
}

/// What decides which versions of a vendor's other libraries can be loaded.
pub(crate) struct LibraryVersions {
    pub(crate) vendor: Vendor,
    /// The major version of the driver's CUDA, or of the HIP runtime.
    pub(crate) generation: std::ffi::c_int,
    /// Where to look for the libraries.
    pub(crate) folders: Vec<std::path::PathBuf>,
}

#[derive(Clone, Copy)]
pub(crate) enum Vendor {
    /// With the card's compute capability, as in 75 for sm_75.
    Nvidia(usize),
    #[cfg_attr(not(feature = "hip"), expect(dead_code))]
    Amd,
}

/// One card and one in-order stream on it. Any thread may call any method, and finds its current device unchanged
/// afterwards.
pub(crate) trait Driver: Send + Sync {
    /// Makes the card current on this thread, until the result is dropped.
    fn select_device(&self) -> Result<DeviceGuard>;

    /// The stream's handle.
    fn stream(&self) -> *mut c_void;

    /// Another stream on the same card.
    fn with_new_stream(&self) -> Result<Box<dyn Driver>>;

    /// `None` unless the vendor's other libraries can use this driver.
    fn library_versions(&self) -> Option<LibraryVersions>;

    /// Waits for everything queued so far.
    fn wait(&self) -> Result<()>;

    /// Waits for all work on the card, that of other libraries included.
    fn wait_for_card(&self) -> Result<()>;

    /// Allocates memory that can be shared with other processes. A full card is `ErrorKind::OutOfMemory`.
    fn allocate(&self, bytes: usize) -> Result<DevicePtr>;

    /// # Safety
    ///
    /// `memory` came from `allocate`, and all work that uses it has ended.
    unsafe fn free(&self, memory: DevicePtr) -> Result<()>;

    /// `None` for ordinary host memory, and for an address that is not in use.
    fn locate(&self, address: usize) -> Option<Residence>;

    /// Allocates pinned memory that is cached on the host, so quick to read. It is not initialised.
    fn allocate_mapped(&self, bytes: usize) -> Result<MappedMemory>;

    /// Pins the host's memory at this address.
    ///
    /// # Safety
    ///
    /// It stays allocated until it is unpinned.
    unsafe fn pin(&self, start: usize, bytes: usize) -> Result<()>;

    /// # Safety
    ///
    /// `start` was pinned, and no queued work uses that memory.
    unsafe fn unpin(&self, start: usize) -> Result<()>;

    /// Queues a fill with zeros.
    ///
    /// # Safety
    ///
    /// The bytes lie in one allocation.
    unsafe fn zero(&self, memory: DevicePtr, bytes: usize) -> Result<()>;

    /// Queues a copy. Either side may be device, mapped or pinned memory.
    ///
    /// # Safety
    ///
    /// Each side lies in one allocation, they do not overlap, and the host leaves them alone until the copy is done.
    unsafe fn copy(&self, from: DevicePtr, to: DevicePtr, bytes: usize) -> Result<()>;

    /// Creates an event. A timed event notes when the stream reaches it, and is slower to record.
    fn create_event(&self, is_timed: bool) -> Result<Event>;

    /// The time between two timed events, both of which the stream has reached.
    fn milliseconds_between(&self, start: Event, end: Event) -> Result<f32>;

    /// Moves `event` to the end of what is queued so far.
    fn record(&self, event: Event) -> Result<()>;

    /// Waits for the work before `event`. Returns at once if the event was never recorded.
    fn wait_for(&self, event: Event) -> Result<()>;

    /// Makes later work on the stream `later` wait for all that is now queued on `earlier`, by way of `event`.
    ///
    /// # Safety
    ///
    /// Both are live streams of this card, or the vendor's names for a default stream.
    unsafe fn order_streams(&self, event: Event, earlier: *mut c_void, later: *mut c_void) -> Result<()>;

    /// Loads a compiled image and finds `entry` in it.
    ///
    /// # Safety
    ///
    /// `image` is a whole output of the vendor's compiler: drivers take no length.
    unsafe fn load(&self, image: &[u8], entry: &CStr) -> Result<Kernel>;

    /// The size of the stack frame of each of a kernel's threads.
    fn stack_bytes(&self, kernel: Kernel) -> Result<usize>;

    /// Creates an empty graph.
    fn create_graph(&self) -> Result<GraphHandle>;

    /// Adds a node that runs after those in `previous`. The driver has copied the arguments when this returns.
    ///
    /// # Safety
    ///
    /// The graph is alive and holds those nodes, and `arguments` are the kernel's packed parameters.
    unsafe fn add_node(
        &self,
        graph: GraphHandle,
        previous: &[GraphHandle],
        launch: &KernelLaunch,
        arguments: &mut [u8],
    ) -> Result<GraphHandle>;

    /// Makes a graph's executable form.
    ///
    /// # Safety
    ///
    /// The graph is alive.
    unsafe fn instantiate(&self, graph: GraphHandle) -> Result<GraphHandle>;

    /// Gives a node other arguments in an executable. Runs that are already queued keep the old ones.
    ///
    /// # Safety
    ///
    /// The executable and its graph are alive, the node was added with this `launch`, and `arguments` are as they were there.
    unsafe fn update_node(
        &self,
        executable: GraphHandle,
        node: GraphHandle,
        launch: &KernelLaunch,
        arguments: &mut [u8],
    ) -> Result<()>;

    /// Queues a run of an executable.
    ///
    /// # Safety
    ///
    /// It is alive, and each kernel is sound when run with its arguments.
    unsafe fn launch_graph(&self, executable: GraphHandle) -> Result<()>;

    /// # Safety
    ///
    /// Neither is running, or is used again.
    unsafe fn destroy_graph(&self, graph: GraphHandle, executable: Option<GraphHandle>) -> Result<()>;

    /// Queues `blocks` blocks of `threads` threads.
    ///
    /// # Safety
    ///
    /// `arguments` are the kernel's packed parameters, and the kernel is sound when run with them.
    unsafe fn launch(&self, kernel: Kernel, blocks: u32, threads: u32, arguments: &mut [u8]) -> Result<()>;
}
