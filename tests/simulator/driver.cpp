// A stand-in for libcuda, with just the calls that src/device/cuda.rs and the HIP stand-in make.
// Queued work runs as late as it may, at a wait that covers it, so that a missing wait gives a wrong answer.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "machine.h"

using namespace simulator;

enum Status {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500,
    NOT_READY = 600,
    LAUNCH_OUT_OF_RESOURCES = 701,
};

namespace {

constexpr Size MEMORY_BYTES = Size(2) << 30;
constexpr Size ALIGNMENT = 256;
constexpr Size MAX_ARGUMENT_BYTES = 4096;
constexpr int GARBAGE = 0xa5;

const Size PAGE = sysconf(_SC_PAGESIZE);

Size round_up(Size value, Size step) { return (value + step - 1) / step * step; }

class Stream {
public:
    Status queue(std::function<void()> work) {
        const std::lock_guard lock(queue_lock);
        pending.push_back(std::move(work));
        ++queued;
        return SUCCESS;
    }

    Size end() const { return queued; }

    Status run_until(Size mark) {
        const std::lock_guard lock(run_lock);
        for (; finished < mark; ++finished) pop()();
        std::fflush(stdout);
        return SUCCESS;
    }

private:
    std::function<void()> pop() {
        const std::lock_guard lock(queue_lock);
        auto work = std::move(pending.front());
        pending.pop_front();
        return work;
    }

    // One for all streams, since grids cannot overlap. A stream runs another that it waits for.
    static inline std::recursive_mutex run_lock;
    std::mutex queue_lock;
    std::deque<std::function<void()>> pending;
    std::atomic<Size> queued = 0;
    Size finished = 0;
};

// A place in a stream.
struct Mark {
    Stream* stream;
    Size end;

    Status reach() const { return stream ? stream->run_until(end) : SUCCESS; }
};

struct Event {
    bool is_timed;
    std::mutex lock{};
    Mark mark{};
    // How often it has been recorded and not yet reached, and when it last was.
    std::atomic<int> pending = 0;
    std::chrono::steady_clock::time_point reached{};

    Mark get() {
        const std::lock_guard guard(lock);
        return mark;
    }
};

// Each allocation ends at a guard page and is unmapped when freed, so an overrun or a use after free crashes.
class Memory {
public:
    char* allocate(Size bytes) {
        const Size span = round_up(bytes, PAGE);
        void* pages = mmap(nullptr, span + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (pages == MAP_FAILED) return nullptr;
        char* guard = static_cast<char*>(pages) + span;
        mprotect(guard, PAGE, PROT_NONE);
        char* start = guard - round_up(bytes, ALIGNMENT);
        std::memset(start, GARBAGE, std::min(bytes, PAGE));
        adopt(start, bytes);
        return start;
    }

    // Allows use, and says whether `start` is new.
    bool adopt(const char* start, Size bytes) {
        const std::lock_guard lock(sizes_lock);
        return sizes.emplace(start, bytes).second;
    }

    // Bars further use, and gives the allocation's size, or 0 if there is none at `start`.
    Size forget(char* start) {
        const std::lock_guard lock(sizes_lock);
        const auto node = sizes.extract(start);
        return node ? node.mapped() : 0;
    }

    static void unmap(char* start, Size bytes) {
        munmap(start - reinterpret_cast<Size>(start) % PAGE, round_up(bytes, PAGE) + PAGE);
    }

    bool holds(const char* start, Size bytes) {
        const std::lock_guard lock(sizes_lock);
        auto found = sizes.upper_bound(start);
        if (found == sizes.begin()) return false;
        --found;
        return start + bytes <= found->first + found->second;
    }

private:
    std::mutex sizes_lock;
    std::map<const char*, Size> sizes;
};

// Never destroyed: threads may still be calling while the process exits.
Memory& memory = *new Memory;
std::atomic<Size> used_bytes;

// Serves as the handle of the context and the pool.
char handle;
thread_local void* current_context;

// Whole pages are dropped rather than written, so that filling the device does not fill the host.
void fill(char* start, unsigned char value, Size bytes) {
    const Size head = std::min(bytes, -reinterpret_cast<Size>(start) % PAGE);
    const Size pages = value == 0 ? (bytes - head) / PAGE * PAGE : 0;
    std::memset(start, value, head);
    if (pages > 0) madvise(start + head, pages, MADV_DONTNEED);
    std::memset(start + head + pages, value, bytes - head - pages);
}

template <class T, class Value>
Status give(T* output, Value value) {
    *output = value;
    return SUCCESS;
}

}  // namespace

#define NEED_CONTEXT \
    if (current_context != &handle) return INVALID_CONTEXT

extern "C" {

Status cuInit(unsigned) {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    return visible && !*visible ? NO_DEVICE : SUCCESS;
}

Status cuDriverGetVersion(int* version) { return give(version, 13000); }
Status cuDeviceGetCount(int* count) { return give(count, 1); }
Status cuDeviceGet(int* device, int ordinal) { return ordinal == 0 ? give(device, 0) : INVALID_DEVICE; }
Status cuDeviceTotalMem_v2(Size* bytes, int) { return give(bytes, MEMORY_BYTES); }
Status cuDevicePrimaryCtxRetain(void** context, int) { return give(context, &handle); }
Status cuCtxSetCurrent(void* context) { return give(&current_context, context); }

Status cuGetErrorString(Status status, const char** text) {
    switch (status) {
        case OUT_OF_MEMORY: return give(text, "out of memory");
        case INVALID_IMAGE: return give(text, "device kernel image is invalid");
        case INVALID_CONTEXT: return give(text, "invalid device context");
        case LAUNCH_OUT_OF_RESOURCES: return give(text, "the arguments are not the size of the kernel's parameters");
        default: return give(text, "invalid argument");
    }
}

Status cuDeviceGetAttribute(int* value, int attribute, int) {
    enum { MAX_GRID_X = 5, WARP_SIZE = 10, MULTIPROCESSORS = 16, RESIDENT_THREADS = 39 };
    enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76, POOLS = 115 };
    switch (attribute) {
        case MAX_GRID_X: return give(value, 0x7fffffff);
        case MULTIPROCESSORS: return give(value, 2);
        case WARP_SIZE: return give(value, 32);
        case RESIDENT_THREADS: return give(value, 2048);
        // No real card is sm_00, so cached images cannot be mixed up.
        case CAPABILITY_MAJOR:
        case CAPABILITY_MINOR: return give(value, 0);
        case POOLS: return give(value, 1);
        default: return INVALID_VALUE;
    }
}

Status cuDeviceGetName(char* name, int room, int) {
    std::snprintf(name, room, "a simulated card");
    return SUCCESS;
}

Status cuStreamCreate(Stream** created, unsigned) {
    NEED_CONTEXT;
    return give(created, new Stream);
}

Status cuStreamSynchronize(Stream* stream) {
    NEED_CONTEXT;
    return stream->run_until(stream->end());
}

Status cuEventCreate(Event** event, unsigned flags) {
    NEED_CONTEXT;
    return give(event, new Event{flags == 0});
}

Status cuEventRecord(Event* event, Stream* stream) {
    NEED_CONTEXT;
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
    NEED_CONTEXT;
    return stream->queue([mark = event->get()] { mark.reach(); });
}

Status cuMemPoolCreate(void** pool, const void*) { return give(pool, &handle); }
Status cuMemPoolSetAttribute(void*, int, void*) { return SUCCESS; }
Status cuMemPoolTrimTo(void*, Size) { return SUCCESS; }

Status cuMemAllocFromPoolAsync(char** start, Size bytes, void*, void*) {
    NEED_CONTEXT;
    if (bytes == 0) return INVALID_VALUE;
    Size used = used_bytes;
    do {
        if (bytes > MEMORY_BYTES - used) return OUT_OF_MEMORY;
    } while (!used_bytes.compare_exchange_weak(used, used + bytes));
    if ((*start = memory.allocate(bytes))) return SUCCESS;
    used_bytes -= bytes;
    return OUT_OF_MEMORY;
}

Status cuMemAlloc_v2(char** start, Size bytes) { return cuMemAllocFromPoolAsync(start, bytes, nullptr, nullptr); }

Status cuMemFreeAsync(char* start, Stream* stream) {
    NEED_CONTEXT;
    const Size bytes = memory.forget(start);
    if (bytes == 0) {
        // The library has nobody to report this call's error to.
        std::fputs("simulator: freed what is not allocated\n", stderr);
        std::abort();
    }
    return stream->queue([=] {
        Memory::unmap(start, bytes);
        used_bytes -= bytes;
    });
}

// It does not wait for the streams, so freeing what they still use crashes.
Status cuMemFree_v2(char* start) {
    Stream now;
    const Status status = cuMemFreeAsync(start, &now);
    return status == SUCCESS ? now.run_until(now.end()) : status;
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
    NEED_CONTEXT;
    if (!memory.holds(start, bytes)) return INVALID_VALUE;
    return stream->queue([=] { fill(start, value, bytes); });
}

Status cuMemcpyAsync(char* to, const char* from, Size bytes, Stream* stream) {
    NEED_CONTEXT;
    if (!memory.holds(to, bytes) || !memory.holds(from, bytes)) return INVALID_VALUE;
    return stream->queue([=] { std::memcpy(to, from, bytes); });
}

Status cuModuleLoadData(void** module, const char* image) {
    NEED_CONTEXT;
    ImageHeader header;
    std::memcpy(&header, image, sizeof header);
    if (header.magic != ImageHeader::MAGIC) return INVALID_IMAGE;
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

Status cuLaunchKernel(const Kernel* kernel, unsigned blocks, unsigned blocks_y, unsigned blocks_z, unsigned threads,
                      unsigned threads_y, unsigned threads_z, unsigned, Stream* stream, void** parameters, void** extra) {
    NEED_CONTEXT;
    const bool linear = blocks_y == 1 && blocks_z == 1 && threads_y == 1 && threads_z == 1;
    if (!linear || blocks == 0 || threads == 0 || threads > MAX_THREADS || parameters || !extra) return INVALID_VALUE;
    const auto tag = [&](int at) { return reinterpret_cast<Size>(extra[at]); };
    if (tag(0) != 1 || tag(2) != 2 || tag(4) != 0) return INVALID_VALUE;
    const Size bytes = *static_cast<Size*>(extra[3]);
    if (bytes != kernel->argument_bytes || bytes > MAX_ARGUMENT_BYTES) return LAUNCH_OUT_OF_RESOURCES;
    const char* packed = static_cast<const char*>(extra[1]);
    return stream->queue([=, arguments = std::vector<char>(packed, packed + bytes)] {
        run_grid(*kernel, blocks, threads, arguments.data());
    });
}

}  // extern "C"
