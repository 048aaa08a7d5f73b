//! The declarations of `cuda.h` that are used. `tests/cuda_header` compares them with bindings generated from that header.

#![allow(non_camel_case_types, non_snake_case)]

use std::ffi::{c_int, c_uint, c_void};

pub type CUcontext = *mut c_void;
pub type CUevent = *mut c_void;
pub type CUfunction = *mut c_void;
pub type CUgraph = *mut c_void;
pub type CUgraphExec = *mut c_void;
pub type CUgraphNode = *mut c_void;
pub type CUmodule = *mut c_void;
pub type CUstream = *mut c_void;
pub type CUdevice = c_int;
pub type CUdeviceptr = u64;
pub type CUdevice_attribute = c_uint;
pub type CUfunction_attribute = c_uint;
pub type CUpointer_attribute = c_uint;

#[repr(C)]
pub struct CUDA_KERNEL_NODE_PARAMS {
    pub func: CUfunction,
    pub gridDim: [c_uint; 3],
    pub blockDim: [c_uint; 3],
    pub sharedMemBytes: c_uint,
    pub kernelParams: *mut *mut c_void,
    pub extra: *mut *mut c_void,
    /// Fields whose default is zero.
    pub rest: [u64; 2],
}

pub const CUDA_ERROR_OUT_OF_MEMORY: c_int = 2;
pub const CUDA_ERROR_STUB_LIBRARY: c_int = 34;
pub const CUDA_ERROR_NO_DEVICE: c_int = 100;
pub const CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: CUdevice_attribute = 5;
pub const CU_DEVICE_ATTRIBUTE_WARP_SIZE: CUdevice_attribute = 10;
pub const CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: CUdevice_attribute = 16;
pub const CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: CUdevice_attribute = 39;
pub const CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: CUdevice_attribute = 75;
pub const CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: CUdevice_attribute = 76;
pub const CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: CUfunction_attribute = 3;
pub const CU_STREAM_NON_BLOCKING: c_uint = 1;
pub const CU_EVENT_DISABLE_TIMING: c_uint = 2;
pub const CU_MEMHOSTALLOC_DEVICEMAP: c_uint = 2;

/// Gives the signatures to another macro. Each call returns a status.
macro_rules! with_calls {
    ($then:ident) => {
        $then! {
            cuInit(flags: c_uint);
            cuDriverGetVersion(version: *mut c_int);
            cuDeviceGetCount(count: *mut c_int);
            cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
            cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
            cuDeviceGetName(name: *mut c_char, room: c_int, device: CUdevice);
            cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);
            cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
            cuCtxGetCurrent(context: *mut CUcontext);
            cuCtxSetCurrent(context: CUcontext);
            cuCtxSynchronize();
            cuStreamCreate(stream: *mut CUstream, flags: c_uint);
            cuStreamSynchronize(stream: CUstream);
            cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
            cuMemAlloc_v2(memory: *mut CUdeviceptr, bytes: usize);
            cuMemFree_v2(memory: CUdeviceptr);
            cuPointerGetAttribute(value: *mut c_void, attribute: CUpointer_attribute, address: CUdeviceptr);
            cuMemHostAlloc(memory: *mut *mut c_void, bytes: usize, flags: c_uint);
            cuMemHostGetDevicePointer_v2(device: *mut CUdeviceptr, host: *mut c_void, flags: c_uint);
            cuMemHostRegister_v2(host: *mut c_void, bytes: usize, flags: c_uint);
            cuMemHostUnregister(host: *mut c_void);
            cuMemsetD8Async(memory: CUdeviceptr, value: u8, bytes: usize, stream: CUstream);
            cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);
            cuEventCreate(event: *mut CUevent, flags: c_uint);
            cuEventRecord(event: CUevent, stream: CUstream);
            cuEventSynchronize(event: CUevent);
            cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);
            cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
            cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
            cuFuncGetAttribute(value: *mut c_int, attribute: CUfunction_attribute, function: CUfunction);
            cuGraphCreate(graph: *mut CUgraph, flags: c_uint);
            cuGraphAddKernelNode_v2(
                node: *mut CUgraphNode, graph: CUgraph, dependencies: *const CUgraphNode, count: usize,
                parameters: *const CUDA_KERNEL_NODE_PARAMS
            );
            cuGraphInstantiateWithFlags(executable: *mut CUgraphExec, graph: CUgraph, flags: u64);
            cuGraphExecKernelNodeSetParams_v2(
                executable: CUgraphExec, node: CUgraphNode, parameters: *const CUDA_KERNEL_NODE_PARAMS
            );
            cuGraphLaunch(executable: CUgraphExec, stream: CUstream);
            cuGraphExecDestroy(executable: CUgraphExec);
            cuGraphDestroy(graph: CUgraph);
            cuLaunchKernel(
                function: CUfunction, blocks_x: c_uint, blocks_y: c_uint, blocks_z: c_uint, threads_x: c_uint,
                threads_y: c_uint, threads_z: c_uint, shared_bytes: c_uint, stream: CUstream, parameters: *mut *mut c_void,
                extra: *mut *mut c_void
            );
        }
    };
}

pub(crate) use with_calls;
