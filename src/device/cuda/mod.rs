//! NVIDIA's driver API behind [`Driver`].

mod api;
pub(super) mod card;
mod loader;
pub(super) mod nvrtc;
mod sys;
#[cfg(test)]
mod tests;

use super::DevicePtr;
use super::gpu::driver::{Driver, Event, GraphHandle, KernelLaunch, MappedMemory, Residence, with_extra};
use super::gpu::toolchain::Toolchain;
use super::gpu::{DeviceGuard, GpuStream, Kernel, LibraryVersions, Vendor};
use crate::error::{Error, ErrorKind, Result};
use api::Api;
use card::CudaDevice;
use std::ffi::{CStr, c_void};
use std::ptr::{self, NonNull};

/// `CU_LAUNCH_PARAM_END`.
const LAUNCH_PARAM_END: usize = 0;

pub(super) fn count() -> Result<usize> {
    loader::driver().map(|driver| driver.cards)
}

pub(super) fn connect(ordinal: usize, name: String) -> Result<&'static GpuStream> {
    let card = CudaDevice::describe(loader::driver()?.api, ordinal, name)?;
    let subject = format!("{} ({})", card.properties.model, card.properties.architecture);
    open(card, &nvrtc::NVRTC).map_err(|error| error.about(subject))
}

fn open(card: CudaDevice, toolchain: &'static Toolchain) -> Result<&'static GpuStream> {
    let driver = loader::driver()?;
    card.check_age()?;
    // NVRTC's own version tells its releases apart.
    let compiler = toolchain.compiler_for(&card.properties.architecture, driver.generation, 0)?;
    GpuStream::open(Box::new(Cuda::new(driver.api, &card)?), card.properties, compiler)
}

/// One stream on an NVIDIA card. It uses the primary context, so that other CUDA libraries can use our addresses.
struct Cuda {
    api: &'static Api,
    context: sys::CUcontext,
    stream: sys::CUstream,
    capability: usize,
}

// SAFETY: the driver is thread-safe, and each method makes the context current on its thread.
unsafe impl Send for Cuda {}
// SAFETY: as for `Send`.
unsafe impl Sync for Cuda {}

impl Cuda {
    fn new(api: &'static Api, card: &CudaDevice) -> Result<Self> {
        let mut cuda = Self { api, context: ptr::null_mut(), stream: ptr::null_mut(), capability: card.capability };
        // SAFETY: the output is a local.
        unsafe { api.cuDevicePrimaryCtxRetain(&mut cuda.context, card.device) }?;
        cuda.stream = cuda.create_stream()?;
        Ok(cuda)
    }

    fn create_stream(&self) -> Result<sys::CUstream> {
        let _guard = self.select_device()?;
        let mut stream = ptr::null_mut();
        // SAFETY: the output is a local.
        unsafe { self.api.cuStreamCreate(&mut stream, sys::CU_STREAM_NON_BLOCKING) }?;
        Ok(stream)
    }
}

/// # Safety
///
/// `context` is null, or the address of a live context.
unsafe fn set_context(context: usize) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { loader::driver()?.api.cuCtxSetCurrent(ptr::with_exposed_provenance_mut(context)) }
}

impl Driver for Cuda {
    #[inline]
    fn select_device(&self) -> Result<DeviceGuard> {
        let previous = self.api.current_context()?.map(|context| context.expose_provenance());
        // SAFETY: our context is never released, and the other was current on this thread.
        unsafe { DeviceGuard::switch(previous, self.context.expose_provenance(), set_context) }
    }

    fn stream(&self) -> *mut c_void {
        self.stream
    }

    fn with_new_stream(&self) -> Result<Box<dyn Driver>> {
        Ok(Box::new(Self { stream: self.create_stream()?, ..*self }))
    }

    fn library_versions(&self) -> Option<LibraryVersions> {
        let driver = loader::driver().ok().filter(|driver| driver.api.serves_libraries())?;
        Some(LibraryVersions {
            vendor: Vendor::Nvidia(self.capability),
            generation: driver.generation,
            folders: nvrtc::NVRTC.folders().collect(),
        })
    }

    fn wait(&self) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the stream is never destroyed.
        unsafe { self.api.cuStreamSynchronize(self.stream) }
    }

    fn wait_for_card(&self) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: it takes no arguments.
        unsafe { self.api.cuCtxSynchronize() }
    }

    fn allocate(&self, bytes: usize) -> Result<DevicePtr> {
        let (_guard, mut address) = (self.select_device()?, 0);
        // SAFETY: the output is a local.
        unsafe { self.api.cuMemAlloc_v2(&mut address, bytes) }.map(|()| DevicePtr(address as usize))
    }

    unsafe fn free(&self, memory: DevicePtr) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise.
        unsafe { self.api.cuMemFree_v2(memory.0 as u64) }
    }

    fn locate(&self, address: usize) -> Option<Residence> {
        let _guard = self.select_device().ok()?;
        // SAFETY: any address may be asked about, and neither attribute is larger than the output.
        Residence::from_attributes(|attribute, value| unsafe {
            self.api.cuPointerGetAttribute(value, attribute, address as u64)
        })
    }

    fn allocate_mapped(&self, bytes: usize) -> Result<MappedMemory> {
        let _guard = self.select_device()?;
        let (mut host, mut device) = (ptr::null_mut(), 0);
        // SAFETY: the outputs are locals.
        unsafe {
            self.api.cuMemHostAlloc(&mut host, bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP)?;
            self.api.cuMemHostGetDevicePointer_v2(&mut device, host, 0)?;
        }
        let host =
            NonNull::new(host.cast()).ok_or_else(|| Error::new(ErrorKind::Device, "cuMemHostAlloc gave null"))?;
        Ok(MappedMemory { host, device: DevicePtr(device as usize) })
    }

    unsafe fn pin(&self, start: usize, bytes: usize) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise.
        unsafe { self.api.cuMemHostRegister_v2(ptr::with_exposed_provenance_mut(start), bytes, 0) }
    }

    unsafe fn unpin(&self, start: usize) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise.
        unsafe { self.api.cuMemHostUnregister(ptr::with_exposed_provenance_mut(start)) }
    }

    unsafe fn zero(&self, memory: DevicePtr, bytes: usize) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise.
        unsafe { self.api.cuMemsetD8Async(memory.0 as u64, 0, bytes, self.stream) }
    }

    unsafe fn copy(&self, from: DevicePtr, to: DevicePtr, bytes: usize) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise. Addresses are unified, so the driver tells the direction from them.
        unsafe { self.api.cuMemcpyAsync(to.0 as u64, from.0 as u64, bytes, self.stream) }
    }

    fn create_event(&self, is_timed: bool) -> Result<Event> {
        let _guard = self.select_device()?;
        let flags = if is_timed { 0 } else { sys::CU_EVENT_DISABLE_TIMING };
        let mut event = ptr::null_mut();
        // SAFETY: the output is a local.
        unsafe { self.api.cuEventCreate(&mut event, flags) }?;
        Ok(Event(event))
    }

    fn milliseconds_between(&self, start: Event, end: Event) -> Result<f32> {
        let _guard = self.select_device()?;
        let mut milliseconds = 0.0;
        // SAFETY: the output is a local, and events are never destroyed.
        unsafe { self.api.cuEventElapsedTime(&mut milliseconds, start.0, end.0) }.map(|()| milliseconds)
    }

    fn record(&self, event: Event) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: event and stream are never destroyed.
        unsafe { self.api.cuEventRecord(event.0, self.stream) }
    }

    fn wait_for(&self, event: Event) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the event is never destroyed.
        unsafe { self.api.cuEventSynchronize(event.0) }
    }

    unsafe fn order_streams(&self, event: Event, earlier: *mut c_void, later: *mut c_void) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise, and the event is never destroyed.
        unsafe { self.api.cuEventRecord(event.0, earlier).and_then(|()| self.api.cuStreamWaitEvent(later, event.0, 0)) }
    }

    unsafe fn load(&self, image: &[u8], entry: &CStr) -> Result<Kernel> {
        let _guard = self.select_device()?;
        let (mut module, mut function) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the caller vouches for the image, which the driver copies, and the outputs are locals.
        unsafe {
            self.api.cuModuleLoadData(&mut module, image.as_ptr().cast())?;
            self.api.cuModuleGetFunction(&mut function, module, entry.as_ptr())?;
        }
        Ok(Kernel(function))
    }

    fn stack_bytes(&self, kernel: Kernel) -> Result<usize> {
        let (_guard, mut bytes) = (self.select_device()?, 0);
        // SAFETY: kernels are never unloaded, and the output is a local.
        unsafe { self.api.cuFuncGetAttribute(&mut bytes, sys::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, kernel.0) }
            .map(|()| bytes as usize)
    }

    fn create_graph(&self) -> Result<GraphHandle> {
        let (_guard, mut graph) = (self.select_device()?, ptr::null_mut());
        // SAFETY: the output is a local.
        unsafe { self.api.cuGraphCreate(&mut graph, 0) }.map(|()| GraphHandle(graph))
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
            self.api.cuGraphAddKernelNode_v2(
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
        unsafe { self.api.cuGraphInstantiateWithFlags(&mut executable, graph.0, 0) }.map(|()| GraphHandle(executable))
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
            self.api.cuGraphExecKernelNodeSetParams_v2(executable.0, node.0, &node_parameters(launch, extra))
        })
    }

    unsafe fn launch_graph(&self, executable: GraphHandle) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise.
        unsafe { self.api.cuGraphLaunch(executable.0, self.stream) }
    }

    unsafe fn destroy_graph(&self, graph: GraphHandle, executable: Option<GraphHandle>) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise.
        unsafe {
            executable.map_or(Ok(()), |it| self.api.cuGraphExecDestroy(it.0)).and(self.api.cuGraphDestroy(graph.0))
        }
    }

    unsafe fn launch(&self, kernel: Kernel, blocks: u32, threads: u32, arguments: &mut [u8]) -> Result<()> {
        let _guard = self.select_device()?;
        // SAFETY: the caller's promise. The driver has copied the arguments when it returns.
        with_extra(arguments, LAUNCH_PARAM_END, |extra| unsafe {
            self.api.cuLaunchKernel(kernel.0, blocks, 1, 1, threads, 1, 1, 0, self.stream, ptr::null_mut(), extra)
        })
    }
}

fn node_parameters(launch: &KernelLaunch, extra: *mut *mut c_void) -> sys::CUDA_KERNEL_NODE_PARAMS {
    sys::CUDA_KERNEL_NODE_PARAMS {
        func: launch.kernel.0,
        gridDim: [launch.blocks, 1, 1],
        blockDim: [launch.threads, 1, 1],
        sharedMemBytes: 0,
        kernelParams: ptr::null_mut(),
        extra,
        rest: [0; _],
    }
}
