//! This is a crate of its own so that nothing else waits for cudarc to build.

#![cfg(test)]

#[allow(dead_code)]
#[path = "../../../src/device/cuda/sys.rs"]
mod ours;

use cudarc::driver::sys::{self as theirs, *};
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::mem::offset_of;

// The crate does not compile unless each call has the header's parameters.
macro_rules! compare {
    ($($name:ident($($parameter:ident: $type:ty),*);)*) => {
        $(const _: unsafe fn($($type),*) -> CUresult = theirs::$name;)*
    };
}

ours::with_calls!(compare);

#[test]
fn the_types_have_the_headers_layout() {
    macro_rules! same_layout {
        ($($name:ident)*) => {$(
            assert_eq!(std::alloc::Layout::new::<ours::$name>(), std::alloc::Layout::new::<theirs::$name>());
        )*};
    }
    same_layout!(CUcontext CUevent CUfunction CUmodule CUstream CUdevice CUdeviceptr);
    same_layout!(CUdevice_attribute CUpointer_attribute);
    same_layout!(CUgraph CUgraphExec CUgraphNode CUfunction_attribute CUDA_KERNEL_NODE_PARAMS);
    macro_rules! same_node_offsets {
        ($($ours:ident = $theirs:ident)*) => {$(
            assert_eq!(offset_of!(ours::CUDA_KERNEL_NODE_PARAMS, $ours), offset_of!(CUDA_KERNEL_NODE_PARAMS, $theirs));
        )*};
    }
    same_node_offsets!(func = func gridDim = gridDimX blockDim = blockDimX sharedMemBytes = sharedMemBytes);
    same_node_offsets!(kernelParams = kernelParams extra = extra);
}

#[test]
fn the_constants_have_the_headers_values() {
    macro_rules! same_values {
        ($home:ident: $($name:ident)*) => {$(assert_eq!(ours::$name as i64, $home::$name as i64);)*};
    }
    same_values!(CUresult: CUDA_ERROR_OUT_OF_MEMORY CUDA_ERROR_STUB_LIBRARY);
    same_values!(CUresult: CUDA_ERROR_NO_DEVICE);
    same_values!(CUdevice_attribute: CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X CU_DEVICE_ATTRIBUTE_WARP_SIZE);
    same_values!(CUdevice_attribute: CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    same_values!(CUdevice_attribute: CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    same_values!(CUfunction_attribute: CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
    // These stand in `Residence::from_attributes`, since HIP numbers them alike.
    assert_eq!(
        [
            CUpointer_attribute::CU_POINTER_ATTRIBUTE_HOST_POINTER,
            CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
        ]
        .map(|it| it as u32),
        [4, 9]
    );
    same_values!(CUstream_flags: CU_STREAM_NON_BLOCKING);
    same_values!(CUevent_flags: CU_EVENT_DISABLE_TIMING);
    same_values!(theirs: CU_MEMHOSTALLOC_DEVICEMAP);
}
