// What the threads of a block do together. Every one of them must make each call.

namespace dv {

static_assert(BLOCK_THREADS % DV_WAVE == 0, "a block is whole waves");
constexpr u32 WAVES = BLOCK_THREADS / DV_WAVE;

template <class T> using Words = Array<u32, (sizeof(T) + 3) / 4>;

// Unrolling the work on a larger value than this would take the compiler minutes.
template <class T> constexpr int UNROLLED = sizeof(T) <= 128 ? 32 : 1;

template <u32 WIDTH = DV_WAVE, class T> DV_INLINE T shuffle_down(const T& value, u32 lanes) {
    auto words = reinterpret<Words<T>>(value);
#pragma unroll(UNROLLED<T>)
    for (u32 at = 0; at < sizeof(words) / 4; ++at) words[at] = DV_SHUFFLE_DOWN(words[at], lanes, WIDTH);
    return reinterpret<T>(words);
}

template <u32 WIDTH = DV_WAVE, class T> DV_INLINE T shuffle_up(const T& value, u32 lanes) {
    auto words = reinterpret<Words<T>>(value);
    for (u32& word : words.items) word = DV_SHUFFLE_UP(word, lanes, WIDTH);
    return reinterpret<T>(words);
}

template <u32 WIDTH, class T> DV_INLINE T value_of_lane(const T& value, u32 lane) {
    auto words = reinterpret<Words<T>>(value);
#pragma unroll(UNROLLED<T>)
    for (u32 at = 0; at < sizeof(words) / 4; ++at) words[at] = DV_SHUFFLE(words[at], lane, WIDTH);
    return reinterpret<T>(words);
}

constexpr u64 EXCHANGE_BYTES = 4096;

template <u64 BYTES> DV_INLINE void* exchange_buffer() {
    __shared__ struct alignas(64) { u8 bytes[BYTES]; } buffer;
    return &buffer;
}

// Shared memory for a moment between two barriers. All users share two buffers, which leaves the rest to scratch.
template <class T, u64 COUNT> DV_INLINE T* exchange() {
    constexpr u64 BYTES = COUNT * sizeof(T);
    return static_cast<T*>(exchange_buffer<BYTES <= 256 ? 256 : BYTES <= EXCHANGE_BYTES ? EXCHANGE_BYTES : BYTES>());
}

// The first of each `WIDTH` lanes gets their states, merged in order.
template <u32 WIDTH = DV_WAVE, class State, class Merge> DV_INLINE State merge_wave(State state, const Merge& merge) {
#pragma unroll(UNROLLED<State>)
    for (u32 distance = 1; distance < WIDTH; distance *= 2) {
        const State higher = shuffle_down<WIDTH>(state, distance);
        if (threadIdx.x % (2 * distance) == 0) state = merge(state, higher);
    }
    return state;
}

// Thread 0 gets the states of the block, merged in order.
template <class State, class Merge> DV_INLINE State merge_block(State state, const Merge& merge) {
    constexpr u32 AT_ONCE = WAVES > 1 && WAVES * sizeof(State) <= EXCHANGE_BYTES ? WAVES - 1 : 1;
    state = merge_wave(state, merge);
#pragma unroll 1
    for (u32 first = 1; first < WAVES; first += AT_ONCE) {
        State* states = exchange<State, AT_ONCE>();
        const u32 slot = threadIdx.x / DV_WAVE - first;
        __syncthreads();
        if (threadIdx.x % DV_WAVE == 0 && slot < AT_ONCE) states[slot] = state;
        __syncthreads();
        if (threadIdx.x == 0) {
            for (u32 at = 0; at < AT_ONCE; ++at) state = merge(state, states[at]);
        }
    }
    return state;
}

// Where a result goes: to a view's cell, or else to the host, as `src/device/gpu/results.rs` describes.
template <class T> struct Destination {
    T* cell;
    volatile u64* slot;
};

template <class T> DV_INLINE void deliver(const Context& cx, Destination<T> to, const T& result) {
    if (to.cell) {
        *to.cell = result;
        return;
    }
    const auto words = reinterpret<Words<T>>(result);
    for (u32 at = 0; at < sizeof(words) / 4; ++at) to.slot[at] = (cx.ticket | 1ull << 31) << 32 | words[at];
}

}  // namespace dv
