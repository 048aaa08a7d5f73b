// What the shared device code needs to know of NVIDIA's GPUs.
#define DV_WAVE 32
// The operations on a wave act within each run of `width` lanes, all of which take part. Other runs need not.
#define DV_LANES(width) (0xffffffffu >> (32 - (width)) << (threadIdx.x % 32 / (width) * (width)))
#define DV_SHUFFLE(word, lane, width) __shfl_sync(DV_LANES(width), word, lane, width)
#define DV_SHUFFLE_DOWN(word, lanes, width) __shfl_down_sync(DV_LANES(width), word, lanes, width)
#define DV_SHUFFLE_UP(word, lanes, width) __shfl_up_sync(DV_LANES(width), word, lanes, width)
// Hides a 32-bit value from the optimiser, at no cost.
#define DV_OPAQUE(word) asm("" : "+r"(word))
// A bit for each lane of the wave, set if it takes part and its condition holds.
#define DV_VOTE(holds, width) __ballot_sync(DV_LANES(width), holds)
// Orders the lanes' accesses to memory.
#define DV_SYNC_WAVE(width) __syncwarp(DV_LANES(width))
// The block's barrier, which also tells whether any thread's condition holds.
#define DV_SYNC_OR(holds) __syncthreads_or(holds)
