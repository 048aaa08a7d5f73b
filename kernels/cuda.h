// What the shared device code needs to know of NVIDIA's GPUs.
#define DV_WAVE 32
#define DV_SHUFFLE_DOWN(word, lanes) __shfl_down_sync(0xffffffffu, word, lanes)
