// A stand-in for libamdhip64 on the CUDA driver, with just the calls that src/device/hip/ makes.
// Each definition must match AMD's declaration, and refuses what HIP's documentation rules out.
#include <hip/hip_runtime_api.h>

#include <cstddef>
#include <cstring>

#include "forward.h"

// From ROCm 6 on, the header sends this name to a new symbol and layout, and the old symbol keeps the old layout.
#if HIP_VERSION_MAJOR >= 6
#include <hip/hip_deprecated.h>
#undef hipGetDeviceProperties
using Properties = hipDeviceProp_tR0000;
#else
using Properties = hipDeviceProp_t;
#endif

// src/device/hip/mod.rs asserts the same of hip-sys's struct.
static_assert(sizeof(Properties) == 792 && offsetof(Properties, gcnArchName) == 396);

namespace {

// A thread starts on device 0, and need not call hipSetDevice.
thread_local int current_device = 0;

// Of the codes that can come up here, the two vendors number all alike.
template <class... Arguments> hipError_t query(const char* name, Arguments... arguments) {
    return static_cast<hipError_t>(driver(name, arguments...));
}

// Makes a call in the current device's context.
template <class... Arguments> hipError_t forward(const char* name, Arguments... arguments) {
    thread_local void* context = nullptr;
    thread_local int retained = -1;
    if (retained != current_device && driver("cuDevicePrimaryCtxRetain", &context, current_device) != 0) {
        return hipErrorInvalidDevice;
    }
    retained = current_device;
    const hipError_t status = query("cuCtxSetCurrent", context);
    return status != hipSuccess ? status : query(name, arguments...);
}

// CUDA_KERNEL_NODE_PARAMS.
struct CudaNode {
    void* function;
    dim3 blocks, threads;
    unsigned shared_bytes;
    void **parameters, **extra, *rest[2];
};

// Checks a launch as HIP does, and passes it on as CUDA takes it.
template <class Call> hipError_t for_cuda(const hipKernelNodeParams& launch, const Call& call) {
    void** const extra = launch.extra;
    if (static_cast<unsigned long long>(launch.gridDim.x) * launch.blockDim.x >> 32 != 0) return hipErrorInvalidConfiguration;
    if (launch.kernelParams || !extra || extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER ||
        extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE || extra[4] != HIP_LAUNCH_PARAM_END) {
        return hipErrorInvalidValue;
    }
    void* list[] = {extra[0], extra[1], extra[2], extra[3], nullptr};
    const CudaNode node{launch.func, launch.gridDim, launch.blockDim, launch.sharedMemBytes, nullptr, list, {}};
    return call(&node);
}

}  // namespace

// STAND_IN_STATUS stands for a code of a later ROCm.
hipError_t hipInit(unsigned flags) {
    const char* status = std::getenv("STAND_IN_STATUS");
    return status ? static_cast<hipError_t>(std::atoi(status)) : query("cuInit", flags);
}

const char* hipGetErrorString(hipError_t status) { return status == hipErrorOutOfMemory ? "out of memory" : "unknown error"; }

// No real release has this number, so cached images cannot be mixed up.
hipError_t hipRuntimeGetVersion(int* version) {
    *version = 69900000;
    return hipSuccess;
}

hipError_t hipGetDeviceCount(int* count) { return query("cuDeviceGetCount", count); }

extern "C" hipError_t hipGetDeviceProperties(Properties* properties, int device) {
    enum { MAX_GRID_X = 5, MULTIPROCESSORS = 16, RESIDENT_THREADS = 39 };
    *properties = {};
    std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s:xnack-", architecture().c_str());
    properties->warpSize = architecture() == "gfx90a" ? 64 : 32;
    const char* most_blocks = std::getenv("STAND_IN_MAX_BLOCKS");
    properties->maxGridSize[0] = most_blocks ? std::atoi(most_blocks) : attribute(MAX_GRID_X, device);
    properties->multiProcessorCount = attribute(MULTIPROCESSORS, device);
    properties->maxThreadsPerMultiProcessor = attribute(RESIDENT_THREADS, device);
    const hipError_t status = query("cuDeviceGetName", properties->name, int(sizeof properties->name), device);
    return status != hipSuccess ? status : query("cuDeviceTotalMem_v2", &properties->totalGlobalMem, device);
}

hipError_t hipGetDevice(int* device) {
    *device = current_device;
    return hipSuccess;
}

hipError_t hipSetDevice(int device) {
    int handle;
    if (driver("cuDeviceGet", &handle, device) != 0) return hipErrorInvalidDevice;
    current_device = device;
    return hipSuccess;
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
    return flags == hipStreamNonBlocking ? forward("cuStreamCreate", stream, 1u) : hipErrorInvalidValue;
}

hipError_t hipStreamSynchronize(hipStream_t stream) { return forward("cuStreamSynchronize", stream); }

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
    return forward("cuStreamWaitEvent", stream, event, flags);
}

hipError_t hipMalloc(void** memory, size_t bytes) { return forward("cuMemAlloc_v2", memory, bytes); }
hipError_t hipFree(void* memory) { return forward("cuMemFree_v2", memory); }

hipError_t hipDeviceSynchronize() { return forward("cuCtxSynchronize"); }

hipError_t hipPointerGetAttribute(void* value, hipPointer_attribute attribute, hipDeviceptr_t address) {
    static_assert(HIP_POINTER_ATTRIBUTE_HOST_POINTER == 4 && HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL == 9);
    return forward("cuPointerGetAttribute", value, int(attribute), address);
}

hipError_t hipHostMalloc(void** memory, size_t bytes, unsigned flags) {
    constexpr unsigned DEVICE_MAP = 2;
    if (flags != (hipHostMallocMapped | hipHostMallocCoherent)) return hipErrorInvalidValue;
    return forward("cuMemHostAlloc", memory, bytes, DEVICE_MAP);
}

hipError_t hipHostGetDevicePointer(void** device, void* host, unsigned flags) {
    return forward("cuMemHostGetDevicePointer_v2", device, host, flags);
}

hipError_t hipHostRegister(void* host, size_t bytes, unsigned flags) {
    return flags == hipHostRegisterDefault ? forward("cuMemHostRegister_v2", host, bytes, 0u) : hipErrorInvalidValue;
}

hipError_t hipHostUnregister(void* host) { return forward("cuMemHostUnregister", host); }

hipError_t hipMemsetAsync(void* memory, int value, size_t bytes, hipStream_t stream) {
    return forward("cuMemsetD8Async", memory, static_cast<unsigned char>(value), bytes, stream);
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
    return kind == hipMemcpyDefault ? forward("cuMemcpyAsync", to, from, bytes, stream) : hipErrorInvalidMemcpyDirection;
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
    constexpr unsigned DISABLE_TIMING = 2;
    if (flags != hipEventDefault && flags != hipEventDisableTiming) return hipErrorInvalidValue;
    return forward("cuEventCreate", event, flags == hipEventDefault ? 0u : DISABLE_TIMING);
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t end) {
    return forward("cuEventElapsedTime", milliseconds, start, end);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) { return forward("cuEventRecord", event, stream); }
hipError_t hipEventSynchronize(hipEvent_t event) { return forward("cuEventSynchronize", event); }
hipError_t hipModuleLoadData(hipModule_t* module, const void* image) { return forward("cuModuleLoadData", module, image); }

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
    return forward("cuModuleGetFunction", function, module, name);
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute, hipFunction_t function) {
    constexpr int LOCAL_SIZE_BYTES = 3;
    if (attribute != HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES) return hipErrorInvalidValue;
    return forward("cuFuncGetAttribute", value, LOCAL_SIZE_BYTES, function);
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                                 unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                                 hipStream_t stream, void** parameters, void** extra) {
    const hipKernelNodeParams launch{{threads_x, threads_y, threads_z}, extra, function, {blocks_x, blocks_y, blocks_z}, parameters, shared_bytes};
    return for_cuda(launch, [&](const CudaNode* node) {
        return forward("cuLaunchKernel", function, blocks_x, blocks_y, blocks_z, threads_x, threads_y, threads_z,
                       shared_bytes, stream, parameters, node->extra);
    });
}

hipError_t hipGraphCreate(hipGraph_t* graph, unsigned flags) { return forward("cuGraphCreate", graph, flags); }

hipError_t hipGraphAddKernelNode(hipGraphNode_t* added, hipGraph_t graph, const hipGraphNode_t* dependencies, size_t count,
                                 const hipKernelNodeParams* launch) {
    return for_cuda(*launch, [&](const CudaNode* node) { return forward("cuGraphAddKernelNode_v2", added, graph, dependencies, count, node); });
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph, unsigned long long flags) {
    return forward("cuGraphInstantiateWithFlags", executable, graph, flags);
}

hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t executable, hipGraphNode_t changed, const hipKernelNodeParams* launch) {
    return for_cuda(*launch, [&](const CudaNode* node) { return forward("cuGraphExecKernelNodeSetParams_v2", executable, changed, node); });
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) { return forward("cuGraphLaunch", executable, stream); }
hipError_t hipGraphExecDestroy(hipGraphExec_t executable) { return forward("cuGraphExecDestroy", executable); }
hipError_t hipGraphDestroy(hipGraph_t graph) { return forward("cuGraphDestroy", graph); }
