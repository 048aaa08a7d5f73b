// What the shared device code needs to know of AMD's GPUs.
#if defined(__GFX8__) || defined(__GFX9__)
#define DV_WAVE 64
#else
#define DV_WAVE 32
#endif
#define DV_SHUFFLE_DOWN(word, lanes) __shfl_down(word, lanes)
#define DV_SHUFFLE_UP(word, lanes) __shfl_up(word, lanes)
#define DV_VOTE(holds) __ballot(holds)
#define DV_SYNC_WAVE()                                         \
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
