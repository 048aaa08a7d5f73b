// What the hand-written kernels share.

namespace dv {

// A cell that is only moved.
template <u64 SIZE, u64 ALIGNMENT> struct alignas(ALIGNMENT) Blob {
    using Word = typename UnsignedOfSize<ALIGNMENT < 8 ? ALIGNMENT : 8>::Type;
    Word words[SIZE > 0 ? SIZE / sizeof(Word) : 1];
};

// Without `STRIDED` every stride is 1, which saves a multiplication and two registers for each access.
template <class T> struct Column {
    T* first;
    u64 stride;

    DV_INLINE T& operator[](u64 at) const { return first[STRIDED ? at * stride : at]; }
};

// A bit for each lane of a wave.
using Lanes = typename UnsignedOfSize<DV_WAVE / 8>::Type;

DV_INLINE u32 count_lanes(Lanes lanes) { return sizeof(Lanes) == 4 ? __popc(u32(lanes)) : __popcll(lanes); }

DV_INLINE Lanes lower_lanes() { return (Lanes(1) << threadIdx.x % DV_WAVE) - 1; }

// Blocks take their tiles from a counter, so a block only ever waits for blocks that are already running.
DV_INLINE u64 take_tile(u64* counter) {
    __shared__ u64 taken;
    if (threadIdx.x == 0) taken = atomicAdd(counter, 1ull);
    __syncthreads();
    return taken;
}

}  // namespace dv
