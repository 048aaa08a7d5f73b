// The end of a reduction, in the same launch as its loop. The order of merging depends only on the size of the grid,
// so the result repeats bit for bit. No block waits for another: the last one to finish merges their states.

namespace dv {

template <class Loop, class State>
DV_INLINE void reduce(Context& cx, Loop& loop, u32* partials, u32* finished_blocks, Destination<State> result) {
    constexpr u32 COUNT = sizeof(Words<State>) / 4;
    __shared__ bool is_last;
    const auto merge = [&](State a, State b) { return loop.merge(cx, a, b); };
    volatile u32* slots = partials;
    cx.failed = false;
    State state = merge_block(loop.state, merge);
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
            state = merge(state, reinterpret<State>(words));
        }
        state = merge_block(state, merge);
        if (threadIdx.x == 0) *finished_blocks = 0;
    }
    // Every fault is then on record before the host sees the result.
    __syncthreads();
    if (threadIdx.x == 0) deliver(cx, result, state);
}

}  // namespace dv
