// A stand-in for libcuda, with just the calls that src/device/cuda/, its tests and the HIP stand-in make.
// Queued work runs as late as it may, at a wait that covers it, so that a missing wait gives a wrong answer.
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

#include "launch.h"
#include "machine.h"
#include "memory.h"
#include "settings.h"
#include "stream.h"

using namespace simulator;

namespace {

constexpr Size MEMORY_BYTES = Size(2) << 30;

// Never destroyed: threads may still be calling while the process exits.
Memory& memory = *new Memory;
std::atomic<Size> used_bytes, executable_graphs, graph_launches;

const Settings& settings = *new Settings;

// The card of each allocation of device memory, by its last byte, and every stream.
std::mutex registry_lock;
auto& cards = *new std::map<const char*, int>;
auto& streams = *new std::vector<Stream*>;

Stream* new_stream() {
    const std::lock_guard guard(registry_lock);
    return streams.emplace_back(new Stream);
}

// A null handle, `CU_STREAM_LEGACY` and `CU_STREAM_PER_THREAD` all stand for one stream of each context.
Stream* named(Stream* stream) {
    if (reinterpret_cast<Size>(stream) > 2 || !current_context) return stream;
    static std::mutex lock;
    static auto& defaults = *new std::map<const Context*, Stream*>;
    const std::lock_guard guard(lock);
    Stream*& found = defaults[current_context];
    return found ? found : found = new_stream();
}

// `registry_lock` must be held.
const int* card_of(const char* address) {
    const auto found = cards.lower_bound(address);
    return found != cards.end() && memory.holds(address, found->first - address + 1) ? &found->second : nullptr;
}

bool exists(int device) { return Size(device) < settings.capabilities.size(); }

std::atomic<bool (*)()> is_refused = +[] { return false; };

Status allocate(char** start, Size bytes) {
    if (bytes == 0) return INVALID_VALUE;
    if (is_refused.load()()) return OUT_OF_MEMORY;
    Size used = used_bytes;
    do {
        if (bytes > MEMORY_BYTES - used) return OUT_OF_MEMORY;
    } while (!used_bytes.compare_exchange_weak(used, used + bytes));
    if (!(*start = memory.allocate(bytes))) {
        used_bytes -= bytes;
        return OUT_OF_MEMORY;
    }
    const std::lock_guard guard(registry_lock);
    cards[*start + bytes - 1] = current_context->device;
    return SUCCESS;
}

template <class T, class Value>
Status give(T* output, Value value) {
    *output = value;
    return SUCCESS;
}

}  // namespace

#define MAY_FAIL \
    if (settings.failing_call == __func__) return Status(settings.failing_status)
#define NEED_CONTEXT \
    MAY_FAIL;        \
    if (!current_context) return INVALID_CONTEXT
#define NEED_CONTEXT_OF(stream) \
    NEED_CONTEXT;               \
    if (current_context != stream->context) return INVALID_CONTEXT

extern "C" {

Status cuInit(unsigned) {
    MAY_FAIL;
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    return visible && (!*visible || *visible == '-') ? NO_DEVICE : SUCCESS;
}

Status cuDriverGetVersion(int* version) { return give(version, settings.driver_version); }
Status cuDeviceGetCount(int* count) { return give(count, int(settings.capabilities.size())); }
Status cuDeviceGet(int* device, int ordinal) { return exists(ordinal) ? give(device, ordinal) : INVALID_DEVICE; }
Status cuDeviceTotalMem_v2(Size* bytes, int) { return give(bytes, MEMORY_BYTES); }
Status cuCtxGetCurrent(Context** context) { return give(context, current_context); }
Status cuCtxSetCurrent(Context* context) { return give(&current_context, context); }
Status cuCtxGetDevice(int* device) { return current_context ? give(device, current_context->device) : INVALID_CONTEXT; }
Status cuCtxCreate_v2(Context** context, unsigned, int device) { return give(context, current_context = new Context{device}); }

Status cuDevicePrimaryCtxRetain(Context** context, int device) {
    MAY_FAIL;
    static std::mutex lock;
    static auto& primary = *new std::map<int, Context>;
    const std::lock_guard guard(lock);
    return exists(device) ? give(context, &primary.emplace(device, Context{device}).first->second) : INVALID_DEVICE;
}

Status cuGetErrorString(Status status, const char** text) {
    switch (status) {
        case INVALID_VALUE: return give(text, "invalid argument");
        case NO_DEVICE: return give(text, "no CUDA-capable device is detected");
        case NO_BINARY_FOR_GPU: return give(text, "no kernel image is available for execution on the device");
        case OUT_OF_MEMORY: return give(text, "out of memory");
        case INVALID_IMAGE: return give(text, "device kernel image is invalid");
        case INVALID_CONTEXT: return give(text, "invalid device context");
        case LAUNCH_OUT_OF_RESOURCES: return give(text, "the arguments are not the size of the kernel's parameters");
        default: *text = nullptr; return INVALID_VALUE;
    }
}

Status cuDeviceGetAttribute(int* value, int attribute, int device) {
    if (!exists(device)) return INVALID_DEVICE;
    enum { MAX_GRID_X = 5, WARP_SIZE = 10, MULTIPROCESSORS = 16, RESIDENT_THREADS = 39 };
    enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };
    switch (attribute) {
        case MAX_GRID_X: return give(value, 0x7fffffff);
        case MULTIPROCESSORS: return give(value, 2);
        case WARP_SIZE: return give(value, 32);
        case RESIDENT_THREADS: return give(value, 2048);
        case CAPABILITY_MAJOR: return give(value, settings.capabilities[device] / 10);
        case CAPABILITY_MINOR: return give(value, settings.capabilities[device] % 10);
        default: return INVALID_VALUE;
    }
}

Status cuDeviceGetName(char* name, int room, int) {
    std::snprintf(name, room, "a simulated card");
    return SUCCESS;
}

Status cuStreamCreate(Stream** created, unsigned) {
    NEED_CONTEXT;
    return give(created, new_stream());
}

Status cuStreamSynchronize(Stream* stream) {
    NEED_CONTEXT_OF(stream);
    return stream->run_until(stream->end());
}

Status cuEventCreate(Event** event, unsigned flags) {
    NEED_CONTEXT;
    return give(event, new Event{flags == 0});
}

Status cuEventRecord(Event* event, Stream* stream) {
    stream = named(stream);
    NEED_CONTEXT_OF(stream);
    const std::lock_guard guard(event->lock);
    if (event->is_timed) {
        ++event->pending;
        stream->queue([event] {
            event->reached = std::chrono::steady_clock::now();
            --event->pending;
        });
    }
    return give(&event->mark, Mark{stream, stream->end()});
}

Status cuEventElapsedTime(float* milliseconds, Event* start, Event* end) {
    if (!start->is_timed || !end->is_timed) return INVALID_HANDLE;
    if (start->pending || end->pending) return NOT_READY;
    return give(milliseconds, std::chrono::duration<float, std::milli>(end->reached - start->reached).count());
}

Status cuEventSynchronize(Event* event) { return event->get().reach(); }

Status cuStreamWaitEvent(Stream* stream, Event* event, unsigned) {
    stream = named(stream);
    NEED_CONTEXT_OF(stream);
    return stream->queue([mark = event->get()] { mark.reach(); });
}

Status cuCtxSynchronize() {
    NEED_CONTEXT;
    const auto all = [] {
        const std::lock_guard guard(registry_lock);
        return streams;
    }();
    for (Stream* stream : all) stream->run_until(stream->end());
    return SUCCESS;
}

Status cuPointerGetAttribute(int* value, int attribute, const char* address) {
    constexpr int DEVICE_ORDINAL = 9;
    const std::lock_guard guard(registry_lock);
    const int* card = card_of(address);
    return card && attribute == DEVICE_ORDINAL ? give(value, *card) : INVALID_VALUE;
}

Status cuIpcGetMemHandle(void*, const char* address) {
    const std::lock_guard guard(registry_lock);
    return card_of(address) ? SUCCESS : INVALID_VALUE;
}

Status cuMemAlloc_v2(char** start, Size bytes) {
    NEED_CONTEXT;
    return allocate(start, bytes);
}

// It does not wait for the streams, so freeing what they still use crashes.
Status cuMemFree_v2(char* start) {
    NEED_CONTEXT;
    const Size bytes = memory.forget(start);
    if (bytes == 0) {
        // The library has nobody to report this call's error to.
        std::fputs("simulator: freed what is not allocated\n", stderr);
        std::abort();
    }
    const std::lock_guard guard(registry_lock);
    cards.erase(start + bytes - 1);
    Memory::unmap(start, bytes);
    used_bytes -= bytes;
    return SUCCESS;
}

Status cuMemHostAlloc(char** start, Size bytes, unsigned) {
    NEED_CONTEXT;
    return (*start = memory.allocate(bytes)) ? SUCCESS : OUT_OF_MEMORY;
}

Status cuMemHostRegister_v2(char* start, Size bytes, unsigned) {
    NEED_CONTEXT;
    return memory.adopt(start, bytes) ? SUCCESS : INVALID_VALUE;
}

Status cuMemHostUnregister(char* start) {
    NEED_CONTEXT;
    return memory.forget(start) > 0 ? SUCCESS : INVALID_VALUE;
}

Status cuMemHostGetDevicePointer_v2(char** device, char* host, unsigned) { return give(device, host); }

Status cuMemsetD8Async(char* start, unsigned char value, Size bytes, Stream* stream) {
    NEED_CONTEXT_OF(stream);
    if (!memory.holds(start, bytes)) return INVALID_VALUE;
    return stream->queue([=] { fill(start, value, bytes); });
}

Status cuMemcpyAsync(char* to, const char* from, Size bytes, Stream* stream) {
    NEED_CONTEXT_OF(stream);
    if (!memory.holds(to, bytes) || !memory.holds(from, bytes)) return INVALID_VALUE;
    return stream->queue([=] { std::memcpy(to, from, bytes); });
}

Status cuModuleLoadData(void** module, const char* image) {
    NEED_CONTEXT;
    ImageHeader header;
    std::memcpy(&header, image, sizeof header);
    if (header.magic != ImageHeader::MAGIC) return INVALID_IMAGE;
    // Machine code runs only within its major version, and PTX on any later card.
    const int card = settings.capabilities[current_context->device];
    if (header.capability > card || (!header.is_ptx && header.capability / 10 != card / 10)) return NO_BINARY_FOR_GPU;
    // The loader knows libraries by their paths, so none may come twice.
    static std::atomic<Size> loaded;
    std::string path = std::filesystem::temp_directory_path() / ("kernel-" + std::to_string(loaded++) + "-XXXXXX");
    const int file = mkstemp(path.data());
    if (file < 0) return INVALID_IMAGE;
    const bool written = write(file, image + sizeof header, header.bytes) == static_cast<ssize_t>(header.bytes);
    close(file);
    *module = written ? dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr;
    if (written && !*module) std::fprintf(stderr, "simulator: %s\n", dlerror());
    unlink(path.c_str());
    return *module ? SUCCESS : INVALID_IMAGE;
}

Status cuModuleGetFunction(void** kernel, void* module, const char*) {
    return (*kernel = dlsym(module, "simulated_kernel")) ? SUCCESS : NOT_FOUND;
}

Status cuFuncGetAttribute(int* value, int, const Kernel*) { return give(value, 0); }

Status cuLaunchKernel(const Kernel* kernel, unsigned blocks, unsigned blocks_y, unsigned blocks_z, unsigned threads,
                      unsigned threads_y, unsigned threads_z, unsigned, Stream* stream, void** parameters, void** extra) {
    NEED_CONTEXT_OF(stream);
    Launch launch;
    const Status status = launch.take({kernel, {blocks, blocks_y, blocks_z}, {threads, threads_y, threads_z}, 0, parameters, extra});
    return status != SUCCESS ? status : stream->queue(launch);
}

Status cuGraphCreate(Graph** graph, unsigned) {
    NEED_CONTEXT;
    return give(graph, new Graph);
}

// A node's handle is its number, from 1. Only chains are simulated.
Status cuGraphAddKernelNode_v2(Size* node, Graph* graph, const Size* dependencies, Size count, const NodeParameters* parameters) {
    NEED_CONTEXT;
    if (count != !graph->empty() || (count == 1 && *dependencies != graph->size())) return INVALID_VALUE;
    *node = graph->size() + 1;
    return graph->emplace_back().take(*parameters);
}

Status cuGraphInstantiateWithFlags(Graph** executable, const Graph* graph, Size) {
    NEED_CONTEXT;
    ++executable_graphs;
    return give(executable, new Graph(*graph));
}

Status cuGraphExecKernelNodeSetParams_v2(Graph* executable, Size node, const NodeParameters* parameters) {
    NEED_CONTEXT;
    return executable->at(node - 1).take(*parameters);
}

Status cuGraphLaunch(const Graph* executable, Stream* stream) {
    NEED_CONTEXT_OF(stream);
    ++graph_launches;
    for (const Launch& launch : *executable) stream->queue(launch);
    return SUCCESS;
}

Status cuGraphDestroy(Graph* graph) {
    delete graph;
    return SUCCESS;
}

Status cuGraphExecDestroy(Graph* executable) {
    --executable_graphs;
    return cuGraphDestroy(executable);
}

// No part of CUDA: the graphs that can be launched, and the launches of graphs so far.
void simulator_count_graphs(Size counts[2]) { counts[0] = executable_graphs, counts[1] = graph_launches; }

// No part of CUDA: a test gives a function that says of each allocation whether the card is full.
void simulator_refuse_allocations_if(bool (*refuses)()) { is_refused = refuses; }

}  // extern "C"
