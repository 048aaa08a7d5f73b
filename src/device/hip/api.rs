//! The calls of `libamdhip64` that are used, as hip-sys declares and links them, but with an integer for the status.
//!
//! hip-sys returns a Rust enum of HIP 5.4's codes, so that any newer code would be undefined behaviour.

#![allow(non_snake_case, clippy::too_many_arguments)]

use crate::error::{Error, ErrorKind, Result};
use hip_sys::hiprt::{
    self, hipDeviceProp_t, hipError_t, hipEvent_t, hipFunction_t, hipMemcpyKind, hipModule_t, hipStream_t,
};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

macro_rules! calls {
    ($($name:ident($($parameter:ident: $type:ty),*);)*) => {$(
        /// # Safety
        ///
        /// As HIP documents the call.
        pub(super) unsafe fn $name($($parameter: $type),*) -> Result<()> {
            unsafe extern "C" {
                fn $name($($parameter: $type),*) -> c_int;
            }
            // SAFETY: the caller's promise.
            let status = unsafe { $name($($parameter),*) };
            if status == hipError_t::hipSuccess as c_int { Ok(()) } else { Err(failure(stringify!($name), status)) }
        }
    )*};
}

/// [`calls`], each of which must agree with hip-sys.
macro_rules! checked_calls {
    ($($name:ident($($parameter:ident: $type:ty),*);)*) => {
        $(const _: unsafe extern "C" fn($($type),*) -> hipError_t = hiprt::$name;)*
        calls!($($name($($parameter: $type),*);)*);
    };
}

checked_calls! {
    hipInit(flags: c_uint);
    hipRuntimeGetVersion(version: *mut c_int);
    hipGetDeviceCount(count: *mut c_int);
    // ROCm 6 gave the struct a new layout under another symbol. This one keeps the layout that hip-sys has.
    hipGetDeviceProperties(properties: *mut hipDeviceProp_t, device: c_int);
    hipGetDevice(device: *mut c_int);
    hipSetDevice(device: c_int);
    hipDeviceSynchronize();
    hipStreamCreateWithFlags(stream: *mut hipStream_t, flags: c_uint);
    hipStreamSynchronize(stream: hipStream_t);
    hipStreamWaitEvent(stream: hipStream_t, event: hipEvent_t, flags: c_uint);
    hipMalloc(memory: *mut *mut c_void, bytes: usize);
    hipFree(memory: *mut c_void);
    hipHostMalloc(memory: *mut *mut c_void, bytes: usize, flags: c_uint);
    hipHostGetDevicePointer(device: *mut *mut c_void, host: *mut c_void, flags: c_uint);
    hipHostRegister(host: *mut c_void, bytes: usize, flags: c_uint);
    hipHostUnregister(host: *mut c_void);
    hipMemsetAsync(memory: *mut c_void, value: c_int, bytes: usize, stream: hipStream_t);
    hipMemcpyAsync(to: *mut c_void, from: *const c_void, bytes: usize, kind: hipMemcpyKind, stream: hipStream_t);
    hipEventCreateWithFlags(event: *mut hipEvent_t, flags: c_uint);
    hipEventRecord(event: hipEvent_t, stream: hipStream_t);
    hipEventSynchronize(event: hipEvent_t);
    hipEventElapsedTime(milliseconds: *mut f32, start: hipEvent_t, end: hipEvent_t);
    hipModuleLoadData(module: *mut hipModule_t, image: *const c_void);
    hipModuleGetFunction(function: *mut hipFunction_t, module: hipModule_t, name: *const c_char);
    hipModuleLaunchKernel(
        function: hipFunction_t, blocks_x: c_uint, blocks_y: c_uint, blocks_z: c_uint, threads_x: c_uint,
        threads_y: c_uint, threads_z: c_uint, shared_bytes: c_uint, stream: hipStream_t,
        parameters: *mut *mut c_void, extra: *mut *mut c_void
    );
}

pub(super) const HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: c_uint = 3;

/// `hipKernelNodeParams`.
#[repr(C)]
pub(super) struct KernelNodeParams {
    pub(super) blockDim: [c_uint; 3],
    pub(super) extra: *mut *mut c_void,
    pub(super) func: *mut c_void,
    pub(super) gridDim: [c_uint; 3],
    pub(super) kernelParams: *mut *mut c_void,
    pub(super) sharedMemBytes: c_uint,
}

// hip-sys lacks these. The stand-in defines them against HIP's own header, so its tests check the declarations.
calls! {
    hipFuncGetAttribute(value: *mut c_int, attribute: c_uint, function: hipFunction_t);
    hipPointerGetAttribute(value: *mut c_void, attribute: c_uint, address: *mut c_void);
    hipGraphCreate(graph: *mut *mut c_void, flags: c_uint);
    hipGraphAddKernelNode(
        node: *mut *mut c_void, graph: *mut c_void, dependencies: *const *mut c_void, count: usize,
        parameters: *const KernelNodeParams
    );
    hipGraphInstantiateWithFlags(executable: *mut *mut c_void, graph: *mut c_void, flags: u64);
    hipGraphExecKernelNodeSetParams(executable: *mut c_void, node: *mut c_void, parameters: *const KernelNodeParams);
    hipGraphLaunch(executable: *mut c_void, stream: hipStream_t);
    hipGraphExecDestroy(executable: *mut c_void);
    hipGraphDestroy(graph: *mut c_void);
}

/// The kind is `Unavailable` only if the runtime sees no card.
#[cold]
fn failure(function: &str, status: c_int) -> Error {
    unsafe extern "C" {
        fn hipGetErrorString(status: c_int) -> *const c_char;
    }
    // SAFETY: it takes any code, and gives null or a static C string.
    let text = unsafe {
        let text = hipGetErrorString(status);
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    let kind = match status {
        _ if status == hipError_t::hipErrorNoDevice as c_int => ErrorKind::Unavailable,
        // Some releases start with this code where there is no card.
        _ if status == hipError_t::hipErrorInvalidDevice as c_int && function == "hipInit" => ErrorKind::Unavailable,
        _ if status == hipError_t::hipErrorOutOfMemory as c_int => ErrorKind::OutOfMemory,
        _ => ErrorKind::Device,
    };
    let message = format!("{function} failed: {} (HIP error {status})", text.to_string_lossy());
    Error::new(kind, message)
}
