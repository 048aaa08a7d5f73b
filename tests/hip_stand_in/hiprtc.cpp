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
#define __shfl(word, lane, width) __shfl_sync(unsigned(DV_LANES(width)), word, lane, width)
#define __shfl_down(word, lanes, width) __shfl_down_sync(unsigned(DV_LANES(width)), word, lanes, width)
#define __shfl_up(word, lanes, width) __shfl_up_sync(unsigned(DV_LANES(width)), word, lanes, width)
#define STAND_IN_BALLOT(holds, width) __ballot_sync(unsigned(DV_LANES(width)), holds)
#define STAND_IN_BARRIER(width) __syncwarp(unsigned(DV_LANES(width)))
)";

constexpr char WAVES_OF_64[] = R"(
#define __GFX9__
#define __shfl(word, lane, width) simulator::shuffle(word, lane, width, width)
#define __shfl_down(word, lanes, width) simulator::shift(word, lanes, width, width)
#define __shfl_up(word, lanes, width) simulator::shift(word, -(lanes), width, width)
#define STAND_IN_BALLOT(holds, width) simulator::ballot<64>(holds, width)
#define STAND_IN_BARRIER(width) simulator::machine->barrier(width)
)";

constexpr char BUILTINS[] = R"(
#define __builtin_memcpy memcpy
)";

// These go after compiler/kernels/hip.h. compiler/kernels/math.h says why NVIDIA's compiler needs the first. The others must name their lanes,
// which on AMD's cards run in lockstep.
constexpr char OVERRIDES[] = R"(
#undef DV_OPAQUE
#define DV_OPAQUE(word) asm("" : "+r"(word))
#undef DV_VOTE
#define DV_VOTE(holds, width) (STAND_IN_BALLOT(holds, width) & DV_LANES(width))
#undef DV_SYNC_WAVE
#define DV_SYNC_WAVE(width) STAND_IN_BARRIER(width)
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
    text.insert(text.find("\n#line 1\n"), OVERRIDES);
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
