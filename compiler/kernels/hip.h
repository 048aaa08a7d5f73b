// What the shared device code needs to know of AMD's GPUs.
#if defined(__GFX8__) || defined(__GFX9__)
#define DV_WAVE 64
#else
#define DV_WAVE 32
#endif
#define DV_LANES(width) (~0ull >> (64 - (width)) << (threadIdx.x % DV_WAVE / (width) * (width)))
#define DV_SHUFFLE(word, lane, width) __shfl(word, lane, width)
#define DV_SHUFFLE_DOWN(word, lanes, width) __shfl_down(word, lanes, width)
#define DV_SHUFFLE_UP(word, lanes, width) __shfl_up(word, lanes, width)
#define DV_VOTE(holds, width) (__ballot(holds) & DV_LANES(width))
#define DV_SYNC_WAVE(width)                                    \
    do {                                                       \
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront"); \
        __builtin_amdgcn_wave_barrier();                       \
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront"); \
    } while (false)
// The vote alone orders no memory in a block of one wave.
#define DV_SYNC_OR(holds) (__syncthreads(), __syncthreads_or(holds))
#define DV_OPAQUE(word) static_cast<void>(word)
// HIP's own is a loop over bytes.
#define memcpy __builtin_memcpy
