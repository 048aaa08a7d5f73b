// What the threads of a block do together. Every one of them must make each call.

namespace dv {

constexpr u32 WAVES = BLOCK_THREADS / DV_WAVE;

template <class T> using Words = Array<u32, (sizeof(T) + 3) / 4>;

template <class T> DV_INLINE T shuffle_down(const T& value, u32 lanes) {
    auto words = reinterpret<Words<T>>(value);
    for (u32& word : words.items) word = DV_SHUFFLE_DOWN(word, lanes);
    return reinterpret<T>(words);
}

template <class T> DV_INLINE T shuffle_up(const T& value, u32 lanes) {
    auto words = reinterpret<Words<T>>(value);
    for (u32& word : words.items) word = DV_SHUFFLE_UP(word, lanes);
    return reinterpret<T>(words);
}

// Lane 0 gets the states of its wave, merged in order.
template <class State, class Merge> DV_INLINE State merge_wave(State state, const Merge& merge) {
#pragma unroll
    for (u32 distance = 1; distance < DV_WAVE; distance *= 2) {
        const State higher = shuffle_down(state, distance);
        if (threadIdx.x % (2 * distance) == 0) state = merge(state, higher);
    }
    return state;
}

// Thread 0 gets the states of the block, merged in order. A barrier must pass before the next call.
template <class State, class Merge> DV_INLINE State merge_block(State state, const Merge& merge) {
    state = merge_wave(state, merge);
    if constexpr (WAVES > 1) {
        __shared__ State waves[WAVES];
        if (threadIdx.x % DV_WAVE == 0) waves[threadIdx.x / DV_WAVE] = state;
        __syncthreads();
        if (threadIdx.x == 0) {
            for (u32 wave = 1; wave < WAVES; ++wave) state = merge(state, waves[wave]);
        }
    }
    return state;
}

}  // namespace dv
