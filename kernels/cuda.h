// What the shared device code needs to know of NVIDIA's GPUs.
#define DV_WAVE 32
#define DV_SHUFFLE_DOWN(word, lanes) __shfl_down_sync(0xffffffffu, word, lanes)
#define DV_SHUFFLE_UP(word, lanes) __shfl_up_sync(0xffffffffu, word, lanes)
// Hides a 32-bit value from the optimiser, at no cost.
#define DV_OPAQUE(word) asm("" : "+r"(word))
// A bit for each lane of the wave, set if its condition holds. Every lane takes part.
#define DV_VOTE(holds) __ballot_sync(0xffffffffu, holds)
// Orders the wave's accesses to shared memory.
#define DV_SYNC_WAVE() __syncwarp()
// The block's barrier, which also tells whether any thread's condition holds.
#define DV_SYNC_OR(holds) __syncthreads_or(holds)
