// A stand-in for libhiprtc on NVRTC. It spells AMD's intrinsics and options in NVIDIA's terms.
#include <hip/hiprtc.h>

#include <vector>

#include "forward.h"

namespace {

template <class... Arguments> hiprtcResult forward(const char* name, Arguments... arguments) {
    static void* const library =
        open_any({"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so", "/usr/local/cuda/lib64/libnvrtc.so"});
    return static_cast<hiprtcResult>(call(library, name, arguments...));
}

constexpr char WAVES_OF_32[] = R"(
#define __shfl_down(word, lanes) __shfl_down_sync(~0u, word, lanes)
#define __shfl_up(word, lanes) __shfl_up_sync(~0u, word, lanes)
#define __ballot(holds) static_cast<unsigned long long>(__ballot_sync(~0u, holds))
)";

constexpr char WAVES_OF_64[] = R"(
#define __GFX9__
#define __shfl_down(word, lanes) simulator::shuffle<64>(word, lanes)
#define __shfl_up(word, lanes) simulator::shuffle<64>(word, -(lanes))
#define __ballot(holds) simulator::ballot<64>(holds)
)";

constexpr char BUILTINS[] = R"(
#define __builtin_amdgcn_fence(order, scope)
#define __builtin_amdgcn_wave_barrier() __syncwarp()
#define __builtin_memcpy memcpy
)";

// kernels/math.h says why NVIDIA's compiler needs this. It goes after kernels/hip.h, which has no use for it.
constexpr char OPAQUE[] = R"(
#undef DV_OPAQUE
#define DV_OPAQUE(word) asm("" : "+r"(word))
)";

}  // namespace

hiprtcResult hiprtcVersion(int* major, int* minor) { return forward("nvrtcVersion", major, minor); }

const char* hiprtcGetErrorString(hiprtcResult status) {
    return status == HIPRTC_ERROR_COMPILATION ? "HIPRTC_ERROR_COMPILATION" : "another HIPRTC_ERROR";
}

// ROCm 7 made the lists `const`, which changes no call.
template <class> struct ListOf;
template <class List> struct ListOf<hiprtcResult(hiprtcProgram, int, List)> { using Type = List; };
using List = ListOf<decltype(hiprtcCompileProgram)>::Type;

hiprtcResult hiprtcCreateProgram(hiprtcProgram* program, const char* source, const char* name, int count, List headers,
                                 List names) {
    std::string text = std::string(architecture() == "gfx90a" ? WAVES_OF_64 : WAVES_OF_32) + BUILTINS + source;
    text.insert(text.find("\n#line 1\n"), OPAQUE);
    return forward("nvrtcCreateProgram", program, text.c_str(), name, count, headers, names);
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, List options) {
    enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };
    const int capability = 10 * attribute(CAPABILITY_MAJOR, 0) + attribute(CAPABILITY_MINOR, 0);
    const std::string card = "--gpu-architecture=sm_" + std::to_string(capability), flag = "--offload-arch=";
    std::vector<const char*> translated = {card.c_str(), "--std=c++17", "-default-device"};
    for (const std::string& option : std::vector<std::string>(options, options + count)) {
        // Both compilers fuse by default.
        if (option == "-ffp-contract=off") translated.push_back("--fmad=false");
        if (option == "-fgpu-flush-denormals-to-zero") translated.push_back("--use_fast_math");
        if (option.rfind(flag, 0) == 0 && option != flag + "gfx90a" && option != flag + "gfx1100") {
            fail("the real hipRTC crashes on " + option);
        }
    }
    return forward("nvrtcCompileProgram", program, int(translated.size()), translated.data());
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram* program) { return forward("nvrtcDestroyProgram", program); }
hiprtcResult hiprtcGetProgramLog(hiprtcProgram program, char* log) { return forward("nvrtcGetProgramLog", program, log); }
hiprtcResult hiprtcGetCode(hiprtcProgram program, char* code) { return forward("nvrtcGetCUBIN", program, code); }
hiprtcResult hiprtcGetCodeSize(hiprtcProgram program, size_t* bytes) { return forward("nvrtcGetCUBINSize", program, bytes); }

hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram program, size_t* bytes) {
    return forward("nvrtcGetProgramLogSize", program, bytes);
}
