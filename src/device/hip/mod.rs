//! AMD's HIP runtime behind [`Driver`].

mod api;
pub(super) mod rtc;

use super::DevicePtr;
use super::gpu::driver::{Driver, Event, GraphHandle, KernelLaunch, MappedMemory, Properties, Residence, with_extra};
use super::gpu::{BLOCK_THREADS, DeviceGuard, GpuStream, Kernel, LibraryVersions, Vendor};
use crate::error::{Error, ErrorKind, Result};
use hip_sys::hiprt;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::fs::File;
use std::io;
use std::ptr::{self, NonNull};

/// HIP reports its version as one number, whose major part is in units of this.
const MAJOR: c_int = 10_000_000;
const OLDEST_MAJOR: c_int = 6;

/// The file through which the runtime reaches every card.
const KERNEL_DRIVER: &str = "/dev/kfd";

// The stand-in asserts the same of the struct in HIP's headers.
const _: () = assert!(
    size_of::<hiprt::hipDeviceProp_t>() == 792 && std::mem::offset_of!(hiprt::hipDeviceProp_t, gcnArchName) == 396
);

/// `HIP_LAUNCH_PARAM_END`, which hip-sys lacks.
const LAUNCH_PARAM_END: usize = 3;

pub(super) fn count() -> Result<usize> {
    let mut count = 0;
    // SAFETY: the output is a local.
    let outcome = unsafe { api::hipInit(0).and_then(|()| api::hipGetDeviceCount(&mut count)) };
    outcome.map(|()| count as usize).map_err(|error| match File::options().read(true).write(true).open(KERNEL_DRIVER) {
        // To the runtime, a card that this user may not open is no card at all.
        Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => Error::new(
            ErrorKind::Device,
            format!("{error}: this user is not in the group that may open {KERNEL_DRIVER}"),
        )
        .with_source(cause),
        _ => error,
    })
}

pub(super) fn connect(ordinal: usize, name: String) -> Result<&'static GpuStream> {
    let (device, mut version, mut card) = (ordinal as c_int, 0, hiprt::hipDeviceProp_t::default());
    // SAFETY: the outputs are locals, and hold no enum.
    unsafe { api::hipRuntimeGetVersion(&mut version).and(api::hipGetDeviceProperties(&mut card, device)) }?;
    if version / MAJOR < OLDEST_MAJOR {
        let message = format!("the runtime is HIP {}, and {OLDEST_MAJOR} or later is needed", version / MAJOR);
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    let text = |letters: &[c_char], end: u8| {
        String::from_iter(
            letters.iter().map(|&letter| letter as u8).take_while(|letter| ![0, end].contains(letter)).map(char::from),
        )
    };
    let properties = Properties {
        name,
        ordinal,
        cards: count()?,
        model: text(&card.name, 0),
        multiprocessors: card.multiProcessorCount as usize,
        threads_per_multiprocessor: card.maxThreadsPerMultiProcessor as usize,
        wave_threads: card.warpSize as usize,
        // A launch has fewer than 2³² threads in all.
        max_blocks: (card.maxGridSize[0] as usize).min(u32::MAX as usize / BLOCK_THREADS),
        memory_bytes: card.totalGlobalMem,
        // The name may go on with features, as in `gfx90a:xnack-`. Code that is compiled without them runs under any.
        architecture: text(&card.gcnArchName, b':'),
    };
    let compiler = rtc::HIPRTC.compiler_for(&properties.architecture, version / MAJOR, version)?;
    GpuStream::open(Box::new(Hip::new(device)?), properties, compiler)
}

struct Hip {
    device: c_int,
    stream: hiprt::hipStream_t,
}

// SAFETY: the runtime is thread-safe, and each method makes the device current on its thread.
unsafe impl Send for Hip {}
// SAFETY: as for `Send`.
unsafe impl Sync for Hip {}

fn pointer(address: usize) -> *mut c_void {
    ptr::with_exposed_provenance_mut(address)
}

impl Hip {
    fn new(device: c_int) -> Result<Self> {
        let mut hip = Self { device, stream: ptr::null_mut() };
        let _guard = hip.select_device()?;
        // SAFETY: the output is a local.
        unsafe { api::hipStreamCreateWithFlags(&mut hip.stream, hiprt::hipStreamNonBlocking) }.map(|()| hip)
    }
}

impl Driver for Hip {
    #[inline]
    fn select_device(&self) -> Result<DeviceGuard> {
        let mut previous = 0;
        // SAFETY: the output is a local, and `hipSetDevice` takes any number.
        unsafe {
            api::hipGetDevice(&mut previous)?;
            DeviceGuard::switch(Some(previous as usize), self.device as usize, |device| {
                api::hipSetDevice(device as c_int)
            })
        }
    }

    fn stream(&self) -> *mut c_void {
        self.stream.cast()
    }

    fn with_new_stream(&self) -> Result<Box<dyn Driver>> {
        Ok(Box::new(Self::new(self.device)?))
    }

    fn library_versions(&self) -> Option<LibraryVersions> {
        let mut version = 0;
        // SAFETY: the output is a local.
        unsafe { api::hipRuntimeGetVersion(&mut version) }.ok()?;
        Some(LibraryVersions {
            vendor: Vendor::Amd,
            generation: version / MAJOR,
            folders: rtc::HIPRTC.folders().collect(),
        })
    }

    fn wait(&self) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the stream is never destroyed.
        unsafe { api::hipStreamSynchronize(self.stream) }
    }

    fn wait_for_card(&self) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: it takes no arguments.
        unsafe { api::hipDeviceSynchronize() }
    }

    fn allocate(&self, bytes: usize) -> Result<DevicePtr> {
        let _guard = self.select_device()?;
        let mut memory = ptr::null_mut();
        // SAFETY: the output is a local.
        unsafe { api::hipMalloc(&mut memory, bytes) }.map(|()| DevicePtr(memory.expose_provenance()))
    }

    unsafe fn free(&self, memory: DevicePtr) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise. The call waits for the device.
        unsafe { api::hipFree(pointer(memory.0)) }
    }

    fn locate(&self, address: usize) -> Option<Residence> {
        let _guard = self.select_device().ok()?;
        // SAFETY: any address may be asked about, and neither attribute is larger than the output.
        Residence::from_attributes(|attribute, value| unsafe {
            api::hipPointerGetAttribute(value, attribute, pointer(address))
        })
    }

    fn allocate_mapped(&self, bytes: usize) -> Result<MappedMemory> {
        let _guard = self.select_device()?;
        let (mut host, mut device) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the outputs are locals. The host sees writes to coherent memory while a kernel still runs.
        unsafe {
            api::hipHostMalloc(&mut host, bytes, hiprt::hipHostMallocMapped | hiprt::hipHostMallocCoherent)?;
            api::hipHostGetDevicePointer(&mut device, host, 0)?;
        }
        let host = NonNull::new(host.cast()).ok_or_else(|| Error::new(ErrorKind::Device, "hipHostMalloc gave null"))?;
        Ok(MappedMemory { host, device: DevicePtr(device.expose_provenance()) })
    }

    unsafe fn pin(&self, start: usize, bytes: usize) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise.
        unsafe { api::hipHostRegister(pointer(start), bytes, hiprt::hipHostRegisterDefault) }
    }

    unsafe fn unpin(&self, start: usize) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise.
        unsafe { api::hipHostUnregister(pointer(start)) }
    }

    unsafe fn zero(&self, memory: DevicePtr, bytes: usize) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise.
        unsafe { api::hipMemsetAsync(pointer(memory.0), 0, bytes, self.stream) }
    }

    unsafe fn copy(&self, from: DevicePtr, to: DevicePtr, bytes: usize) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise. With this kind, the runtime tells the direction from the addresses.
        unsafe {
            api::hipMemcpyAsync(
                pointer(to.0),
                pointer(from.0),
                bytes,
                hiprt::hipMemcpyKind::hipMemcpyDefault,
                self.stream,
            )
        }
    }

    fn create_event(&self, is_timed: bool) -> Result<Event> {
        let _guard = self.select_device()?;
        let (mut event, flags) = (ptr::null_mut(), if is_timed { 0 } else { hiprt::hipEventDisableTiming });
        // SAFETY: the output is a local.
        unsafe { api::hipEventCreateWithFlags(&mut event, flags) }.map(|()| Event(event.cast()))
    }

    fn milliseconds_between(&self, start: Event, end: Event) -> Result<f32> {
        let _guard = self.select_device()?;
        let mut milliseconds = 0.0;
        // SAFETY: the output is a local, and events are never destroyed.
        unsafe { api::hipEventElapsedTime(&mut milliseconds, start.0.cast(), end.0.cast()) }.map(|()| milliseconds)
    }

    fn record(&self, event: Event) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: event and stream are never destroyed.
        unsafe { api::hipEventRecord(event.0.cast(), self.stream) }
    }

    fn wait_for(&self, event: Event) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the event is never destroyed.
        unsafe { api::hipEventSynchronize(event.0.cast()) }
    }

    unsafe fn order_streams(&self, event: Event, earlier: *mut c_void, later: *mut c_void) -> Result<()> {
        let (_guard, event) = (self.select_device()?, event.0.cast());
        // SAFETY: the caller's promise, and the event is never destroyed.
        unsafe {
            api::hipEventRecord(event, earlier.cast()).and_then(|()| api::hipStreamWaitEvent(later.cast(), event, 0))
        }
    }

    unsafe fn load(&self, image: &[u8], entry: &CStr) -> Result<Kernel> {
        let _guard = self.select_device()?;
        // HIP may read the image when the kernel is first used, and a module is never unloaded.
        let (image, mut module, mut function) = (Vec::leak(image.to_vec()), ptr::null_mut(), ptr::null_mut());
        // SAFETY: the caller vouches for the image, and the outputs are locals.
        unsafe {
            api::hipModuleLoadData(&mut module, image.as_ptr().cast())?;
            api::hipModuleGetFunction(&mut function, module, entry.as_ptr())?;
        }
        Ok(Kernel(function.cast()))
    }

    fn stack_bytes(&self, kernel: Kernel) -> Result<usize> {
        let (_guard, mut bytes) = (self.select_device()?, 0);
        // SAFETY: kernels are never unloaded, and the output is a local.
        unsafe { api::hipFuncGetAttribute(&mut bytes, api::HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, kernel.0.cast()) }
            .map(|()| bytes as usize)
    }

    fn create_graph(&self) -> Result<GraphHandle> {
        let (_guard, mut graph) = (self.select_device()?, ptr::null_mut());
        // SAFETY: the output is a local.
        unsafe { api::hipGraphCreate(&mut graph, 0) }.map(|()| GraphHandle(graph))
    }

    unsafe fn add_node(
        &self,
        graph: GraphHandle,
        previous: &[GraphHandle],
        launch: &KernelLaunch,
        arguments: &mut [u8],
    ) -> Result<GraphHandle> {
        let (_guard, mut node) = (self.select_device()?, ptr::null_mut());
        // SAFETY: the caller's promise, and the output is a local.
        let added = with_extra(arguments, LAUNCH_PARAM_END, |extra| unsafe {
            api::hipGraphAddKernelNode(
                &mut node,
                graph.0,
                previous.as_ptr().cast(),
                previous.len(),
                &node_parameters(launch, extra),
            )
        });
        added.map(|()| GraphHandle(node))
    }

    unsafe fn instantiate(&self, graph: GraphHandle) -> Result<GraphHandle> {
        let (_guard, mut executable) = (self.select_device()?, ptr::null_mut());
        // SAFETY: the caller's promise, and the output is a local.
        unsafe { api::hipGraphInstantiateWithFlags(&mut executable, graph.0, 0) }.map(|()| GraphHandle(executable))
    }

    unsafe fn update_node(
        &self,
        executable: GraphHandle,
        node: GraphHandle,
        launch: &KernelLaunch,
        arguments: &mut [u8],
    ) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise.
        with_extra(arguments, LAUNCH_PARAM_END, |extra| unsafe {
            api::hipGraphExecKernelNodeSetParams(executable.0, node.0, &node_parameters(launch, extra))
        })
    }

    unsafe fn launch_graph(&self, executable: GraphHandle) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise.
        unsafe { api::hipGraphLaunch(executable.0, self.stream) }
    }

    unsafe fn destroy_graph(&self, graph: GraphHandle, executable: Option<GraphHandle>) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise.
        unsafe { executable.map_or(Ok(()), |it| api::hipGraphExecDestroy(it.0)).and(api::hipGraphDestroy(graph.0)) }
    }

    unsafe fn launch(&self, kernel: Kernel, blocks: u32, threads: u32, arguments: &mut [u8]) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise. The runtime has copied the arguments when it returns.
        with_extra(arguments, LAUNCH_PARAM_END, |extra| unsafe {
            api::hipModuleLaunchKernel(
                kernel.0.cast(),
                blocks,
                1,
                1,
                threads,
                1,
                1,
                0,
                self.stream,
                ptr::null_mut(),
                extra,
            )
        })
    }
}

fn node_parameters(launch: &KernelLaunch, extra: *mut *mut c_void) -> api::KernelNodeParams {
    api::KernelNodeParams {
        blockDim: [launch.threads, 1, 1],
        extra,
        func: launch.kernel.0,
        gridDim: [launch.blocks, 1, 1],
        kernelParams: ptr::null_mut(),
        sharedMemBytes: 0,
    }
}
