// Copies between two strided blocks, either of which may be mapped host memory.
// src/device/gpu/strided.rs packs the parameters.

namespace strided {

using Size = unsigned long long;

constexpr int MAX_RANK = 8;

struct Axis {
    Size count, stride;
};

// Runs of `run` bytes on a grid, fastest axis first, taken in packed order from byte `first` on.
struct Side {
    Size start, first, run, axes;
    Axis grid[MAX_RANK];
};

struct alignas(16) Wide {
    Size low, high;
};

__device__ __forceinline__ Size address(const Side& side, Size byte) {
    const Size packed = side.first + byte;
    if (side.axes == 0) return side.start + packed;
    Size rest = packed / side.run;
    Size at = side.start + packed % side.run;
    // Constant indices keep the grid in parameter memory; a variable one would copy it to each thread's stack.
#pragma unroll
    for (int axis = 0; axis < MAX_RANK; ++axis) {
        const Axis along = side.grid[axis];
        if (Size(axis + 1) == side.axes) return at + rest * along.stride;
        at += rest % along.count * along.stride;
        rest /= along.count;
    }
    return at;
}

template <class Word>
__device__ __forceinline__ void copy(const Side& from, const Side& to, Size bytes) {
    const Size step = Size(gridDim.x) * blockDim.x * sizeof(Word);
    for (Size byte = (Size(blockIdx.x) * blockDim.x + threadIdx.x) * sizeof(Word); byte < bytes; byte += step) {
        *reinterpret_cast<Word*>(address(to, byte)) = *reinterpret_cast<const Word*>(address(from, byte));
    }
}

}  // namespace strided

// `word` divides every address and length. The unnamed parameters are the fault record's, and a copy cannot fault.
extern "C" __global__ void dualview_kernel(strided::Size*, strided::Size*, strided::Size, const strided::Side from,
                                           const strided::Side to, strided::Size bytes, strided::Size word) {
    switch (word) {
        case 16: return strided::copy<strided::Wide>(from, to, bytes);
        case 8: return strided::copy<unsigned long long>(from, to, bytes);
        case 4: return strided::copy<unsigned int>(from, to, bytes);
        case 2: return strided::copy<unsigned short>(from, to, bytes);
        default: return strided::copy<unsigned char>(from, to, bytes);
    }
}
