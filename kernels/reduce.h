// The end of a reduction, in the same launch as its loop. The order of merging depends only on the size of the grid,
// so the result repeats bit for bit. No block waits for another: the last one to finish merges their states.

namespace dv {

template <class T> using Words = Array<u32, (sizeof(T) + 3) / 4>;

// Every thread of the block calls this. Thread 0 gets the result.
template <class Loop> DV_INLINE typename Loop::State merge_block(Context& cx, Loop& loop, typename Loop::State state) {
    using State = typename Loop::State;
    constexpr int WAVES = BLOCK_THREADS / DV_WAVE;
    __shared__ State waves[WAVES];
    const u32 lane = threadIdx.x % DV_WAVE;
#pragma unroll
    for (u32 distance = 1; distance < DV_WAVE; distance *= 2) {
        auto words = reinterpret<Words<State>>(state);
        for (u32& word : words.items) word = DV_SHUFFLE_DOWN(word, distance);
        if (lane % (2 * distance) == 0) state = loop.merge(cx, state, reinterpret<State>(words));
    }
    if (lane == 0) waves[threadIdx.x / DV_WAVE] = state;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int wave = 1; wave < WAVES; ++wave) state = loop.merge(cx, state, waves[wave]);
    }
    return state;
}

template <class Loop, class Result>
DV_INLINE void reduce(Context& cx, Loop& loop, u32* partials, u32* finished_blocks, Result* result) {
    using State = typename Loop::State;
    constexpr u32 COUNT = sizeof(Words<State>) / 4;
    __shared__ bool is_last;
    volatile u32* slots = partials;
    cx.failed = false;
    State state = merge_block(cx, loop, loop.state);
    if (gridDim.x > 1) {
        if (threadIdx.x == 0) {
            const auto words = reinterpret<Words<State>>(state);
            for (u32 at = 0; at < COUNT; ++at) slots[blockIdx.x * COUNT + at] = words[at];
            __threadfence();
            is_last = atomicAdd(finished_blocks, 1u) == gridDim.x - 1;
            __threadfence();
        }
        __syncthreads();
        if (!is_last) return;
        state = loop.start(cx);
        for (u32 block = threadIdx.x; block < gridDim.x; block += BLOCK_THREADS) {
            Words<State> words;
            for (u32 at = 0; at < COUNT; ++at) words[at] = slots[block * COUNT + at];
            state = loop.merge(cx, state, reinterpret<State>(words));
        }
        state = merge_block(cx, loop, state);
        if (threadIdx.x == 0) *finished_blocks = 0;
    }
    if (threadIdx.x == 0) *result = loop.finish(cx, state);
}

}  // namespace dv
