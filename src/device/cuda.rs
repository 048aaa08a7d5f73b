//! NVIDIA's driver API behind [`Driver`], and where NVRTC is.

use super::DevicePtr;
#[cfg(feature = "linalg")]
use super::cublas::Blas;
use super::gpu::compiler::{Compiler, Toolchain};
use super::gpu::driver::{Driver, Event, Mapped, Properties};
use super::gpu::{Gpu, Kernel};
use crate::error::{Error, ErrorKind, Result};
use cudarc::driver::sys;
use std::ffi::{CStr, c_int, c_void};
use std::ptr::{self, NonNull};

/// CUDA 12.0. cudarc panics on a missing symbol, so nothing else is called in an older driver.
const OLDEST_DRIVER: c_int = 12_000;

pub(super) static NVRTC: Toolchain = Toolchain {
    name: "NVRTC",
    prefix: "nvrtc",
    generations: &[13, 12],
    reports_generation: true,
    root_variables: &["CUDA_HOME", "CUDA_PATH"],
    default_root: "/usr/local/cuda",
    library_folder: "lib64",
    image: "CUBIN",
    header: include_str!("../../kernels/cuda.h"),
    options: |architecture, fast_math| {
        let floats = if fast_math { "--use_fast_math" } else { "--fmad=false" };
        let architecture = format!("--gpu-architecture={architecture}");
        [&architecture, "--std=c++17", floats, "-default-device"].map(String::from).into()
    },
    architectures: None,
};

/// Calls the driver, and names the call in the error.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        check(stringify!($function), sys::$function($($argument),*))
    };
}

fn check(function: &str, status: sys::CUresult) -> Result<()> {
    if status == sys::CUresult::CUDA_SUCCESS { Ok(()) } else { Err(failure(function, status)) }
}

#[cold]
fn failure(function: &str, status: sys::CUresult) -> Error {
    let mut text = ptr::null();
    // SAFETY: the driver leaves null or a static C string.
    let text = unsafe {
        sys::cuGetErrorString(status, &mut text);
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    let full = status == sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY;
    let message = format!("{function} failed: {} (CUDA error {})", text.to_string_lossy(), status as u32);
    Error::new(if full { ErrorKind::OutOfMemory } else { ErrorKind::Device }, message)
}

/// Starts the driver. Gives its major version and the number of cards.
fn start() -> Result<(c_int, usize)> {
    let missing = |message: String| Err(Error::new(ErrorKind::Unavailable, message));
    let (mut version, mut count) = (0, 0);
    // SAFETY: the library is the vendor's, each function is known to be in it before it is called, and the outputs
    // are locals.
    unsafe {
        if !sys::is_culib_present() || sys::culib().get::<*const c_void>(b"cuDriverGetVersion").is_err() {
            return missing("the NVIDIA driver (libcuda) was not found".into());
        }
        call!(cuDriverGetVersion(&mut version))?;
        if version < OLDEST_DRIVER {
            let (major, minor) = (version / 1000, version % 1000 / 10);
            return missing(format!("the NVIDIA driver supports CUDA {major}.{minor}, and 12.0 or later is needed"));
        }
        call!(cuInit(0)).map_err(|error| error.about("the NVIDIA driver has no usable device"))?;
        call!(cuDeviceGetCount(&mut count))?;
    }
    Ok((version / 1000, count as usize))
}

pub(super) fn count() -> Result<usize> {
    start().map(|(_, count)| count)
}

pub(super) fn connect(ordinal: usize, name: String) -> Result<&'static Gpu> {
    // NVRTC's own version tells its releases apart.
    let compiler = Compiler::find(&NVRTC, start()?.0, 0)?;
    let mut device = 0;
    // SAFETY: the driver is started, and the output is a local.
    unsafe { call!(cuDeviceGet(&mut device, ordinal as c_int)) }?;
    let properties = properties(name, device)?;
    Gpu::open(Box::new(Cuda::new(ordinal, device, properties.pool_reserve())?), properties, compiler)
}

fn properties(name: String, device: sys::CUdevice) -> Result<Properties> {
    use sys::CUdevice_attribute::*;
    let attribute = |which| {
        let mut value = 0;
        // SAFETY: the output is a local.
        unsafe { call!(cuDeviceGetAttribute(&mut value, which, device)) }.map(|()| value as usize)
    };
    if attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? == 0 {
        return Err(Error::new(ErrorKind::Unavailable, "the device has no stream-ordered memory pools"));
    }
    let (mut memory_bytes, mut model) = (0, [0; 256]);
    // SAFETY: the outputs are locals, and the name's last byte stays zero.
    let model = unsafe {
        call!(cuDeviceTotalMem_v2(&mut memory_bytes, device))?;
        call!(cuDeviceGetName(model.as_mut_ptr(), model.len() as c_int - 1, device))?;
        CStr::from_ptr(model.as_ptr()).to_string_lossy().into()
    };
    let major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    Ok(Properties {
        name,
        wave_threads: attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?,
        has_pool: true,
        multiprocessors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        model,
        threads_per_multiprocessor: attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
        max_blocks: attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
        memory_bytes,
        architecture: format!("sm_{major}{}", attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?),
    })
}

/// The primary context, so that other CUDA libraries share our addresses, but a pool of our own, so that its
/// threshold does not change theirs.
struct Cuda {
    context: sys::CUcontext,
    stream: sys::CUstream,
    pool: sys::CUmemoryPool,
    #[cfg(feature = "linalg")]
    blas: std::sync::OnceLock<Option<Blas>>,
}

// SAFETY: the driver is thread-safe, and each method makes the context current on its thread.
unsafe impl Send for Cuda {}
// SAFETY: as for `Send`.
unsafe impl Sync for Cuda {}

impl Cuda {
    fn new(ordinal: usize, device: sys::CUdevice, mut reserve: u64) -> Result<Self> {
        let mut cuda = Self {
            context: ptr::null_mut(),
            stream: ptr::null_mut(),
            pool: ptr::null_mut(),
            #[cfg(feature = "linalg")]
            blas: Default::default(),
        };
        let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        // The struct's fields vary with cudarc's version feature, which another crate may raise. Its layout does
        // not: pinned memory, no sharing, on a device, this one, and the rest zero.
        #[repr(C, align(8))]
        struct PoolProperties([c_int; 4], [u8; size_of::<sys::CUmemPoolProps>() - 16]);
        let pool = PoolProperties([1, 0, 1, ordinal as c_int], [0; _]);
        // SAFETY: the outputs are locals, `pool` is a `CUmemPoolProps`, and the threshold is a `u64`.
        unsafe {
            call!(cuDevicePrimaryCtxRetain(&mut cuda.context, device))?;
            cuda.stream = cuda.create_stream()?;
            call!(cuMemPoolCreate(&mut cuda.pool, (&raw const pool).cast()))?;
            call!(cuMemPoolSetAttribute(cuda.pool, threshold, (&raw mut reserve).cast()))?;
        }
        Ok(cuda)
    }

    fn create_stream(&self) -> Result<sys::CUstream> {
        self.enter()?;
        let mut stream = ptr::null_mut();
        // SAFETY: the output is a local.
        unsafe { call!(cuStreamCreate(&mut stream, sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32)) }?;
        Ok(stream)
    }

    /// Foreign code may have made another context current since the last call.
    fn enter(&self) -> Result<()> {
        // SAFETY: the context is never released.
        unsafe { call!(cuCtxSetCurrent(self.context)) }
    }
}

impl Driver for Cuda {
    fn stream(&self) -> Result<*mut c_void> {
        self.enter().map(|()| self.stream.cast())
    }

    fn with_new_stream(&self) -> Result<Box<dyn Driver>> {
        Ok(Box::new(Self {
            stream: self.create_stream()?,
            #[cfg(feature = "linalg")]
            blas: Default::default(),
            ..*self
        }))
    }

    #[cfg(feature = "linalg")]
    fn blas(&self) -> Option<&Blas> {
        let load = || {
            // The libraries reach the driver through this table, which a stand-in for the driver lacks.
            // SAFETY: the driver is loaded, and the symbol is not used.
            unsafe { sys::culib().get::<*const c_void>(b"cuGetExportTable") }.ok()?;
            Blas::find(start().ok()?.0)
        };
        self.blas.get_or_init(load).as_ref()
    }

    fn wait(&self) -> Result<()> {
        self.enter()?;
        // SAFETY: the stream is never destroyed.
        unsafe { call!(cuStreamSynchronize(self.stream)) }
    }

    fn allocate(&self, bytes: usize) -> Result<DevicePtr> {
        self.enter()?;
        let mut address = 0;
        // SAFETY: pool and stream are never destroyed, and the output is a local.
        unsafe { call!(cuMemAllocFromPoolAsync(&mut address, bytes, self.pool, self.stream)) }?;
        Ok(DevicePtr(address as usize))
    }

    unsafe fn free(&self, memory: DevicePtr) -> Result<()> {
        self.enter()?;
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemFreeAsync(memory.0 as u64, self.stream)) }
    }

    fn trim(&self) -> Result<()> {
        self.enter()?;
        // SAFETY: the pool is never destroyed.
        unsafe { call!(cuMemPoolTrimTo(self.pool, 0)) }
    }

    fn allocate_mapped(&self, bytes: usize) -> Result<Mapped> {
        self.enter()?;
        let (mut host, mut device) = (ptr::null_mut(), 0);
        // SAFETY: the outputs are locals.
        unsafe {
            call!(cuMemHostAlloc(&mut host, bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP))?;
            call!(cuMemHostGetDevicePointer_v2(&mut device, host, 0))?;
        }
        let host =
            NonNull::new(host.cast()).ok_or_else(|| Error::new(ErrorKind::Device, "cuMemHostAlloc gave null"))?;
        Ok(Mapped { host, device: DevicePtr(device as usize) })
    }

    unsafe fn pin(&self, start: usize, bytes: usize) -> Result<()> {
        self.enter()?;
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemHostRegister_v2(ptr::with_exposed_provenance_mut(start), bytes, 0)) }
    }

    unsafe fn unpin(&self, start: usize) -> Result<()> {
        self.enter()?;
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemHostUnregister(ptr::with_exposed_provenance_mut(start))) }
    }

    unsafe fn zero(&self, memory: DevicePtr, bytes: usize) -> Result<()> {
        self.enter()?;
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemsetD8Async(memory.0 as u64, 0, bytes, self.stream)) }
    }

    unsafe fn copy(&self, from: DevicePtr, to: DevicePtr, bytes: usize) -> Result<()> {
        self.enter()?;
        // SAFETY: the caller's promise. Addresses are unified, so the driver tells the direction from them.
        unsafe { call!(cuMemcpyAsync(to.0 as u64, from.0 as u64, bytes, self.stream)) }
    }

    fn create_event(&self, is_timed: bool) -> Result<Event> {
        self.enter()?;
        let flags = if is_timed { 0 } else { sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32 };
        let mut event = ptr::null_mut();
        // SAFETY: the output is a local.
        unsafe { call!(cuEventCreate(&mut event, flags)) }?;
        Ok(Event(event.cast()))
    }

    fn milliseconds_between(&self, start: Event, end: Event) -> Result<f32> {
        type Elapsed = unsafe extern "C" fn(*mut f32, *mut c_void, *mut c_void) -> sys::CUresult;
        const NAME: &str = "cuEventElapsedTime";
        self.enter()?;
        let mut milliseconds = 0.0;
        // SAFETY: the function has this type, the output is a local, and events are never destroyed. It is found by
        // name because cudarc drops it if another crate raises its version feature.
        let status = unsafe {
            let elapsed =
                sys::culib().get::<Elapsed>(NAME).map_err(|error| Error::new(ErrorKind::Device, error.to_string()))?;
            elapsed(&mut milliseconds, start.0, end.0)
        };
        check(NAME, status).map(|()| milliseconds)
    }

    fn record(&self, event: Event) -> Result<()> {
        self.enter()?;
        // SAFETY: event and stream are never destroyed.
        unsafe { call!(cuEventRecord(event.0.cast(), self.stream)) }
    }

    fn wait_for(&self, event: Event) -> Result<()> {
        self.enter()?;
        // SAFETY: the event is never destroyed.
        unsafe { call!(cuEventSynchronize(event.0.cast())) }
    }

    fn queue_wait_for(&self, event: Event) -> Result<()> {
        self.enter()?;
        // SAFETY: event and stream are never destroyed.
        unsafe { call!(cuStreamWaitEvent(self.stream, event.0.cast(), 0)) }
    }

    unsafe fn load(&self, image: &[u8], entry: &CStr) -> Result<Kernel> {
        self.enter()?;
        let (mut module, mut function) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the caller vouches for the image, which the driver copies, and the outputs are locals.
        unsafe {
            call!(cuModuleLoadData(&mut module, image.as_ptr().cast()))?;
            call!(cuModuleGetFunction(&mut function, module, entry.as_ptr()))?;
        }
        Ok(Kernel(function.cast()))
    }

    unsafe fn launch(&self, kernel: Kernel, blocks: u32, threads: u32, arguments: &mut [u8]) -> Result<()> {
        self.enter()?;
        let (mut size, tag) = (arguments.len(), |tag: u32| ptr::without_provenance_mut::<c_void>(tag as usize));
        let mut extra = [
            tag(sys::CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT),
            arguments.as_mut_ptr().cast(),
            tag(sys::CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT),
            (&raw mut size).cast(),
            tag(sys::CU_LAUNCH_PARAM_END_AS_INT),
        ];
        let (function, extra) = (kernel.0.cast(), extra.as_mut_ptr());
        // SAFETY: the caller's promise. The driver has copied the arguments when it returns.
        unsafe { call!(cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, self.stream, ptr::null_mut(), extra)) }
    }
}
