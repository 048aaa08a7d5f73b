// Sums into views that the loop never reads, so that an addition may come late, or as part of another.
// `src/launch/gpu/scatter.rs` chooses when.

namespace dv {

// The body may be in any branch, where the wave cannot act together. So the addition waits for the end of the tile.
template <class T> DV_INLINE void add_later(Pending& pending, T* cell, T value) {
    const T earlier = reinterpret<T>(pending.bits);
    if (pending.cell == cell) value = field_add(earlier, value);
    else if (pending.cell) atomic_add(static_cast<T*>(pending.cell), earlier);
    pending = {cell, reinterpret<u64>(value)};
}

template <class T> DV_INLINE void sub_later(Pending& pending, T* cell, T value) {
    if constexpr (FLOAT<T>) add_later(pending, cell, -value);
    else add_later(pending, cell, wrapping_neg(value));
}

// Each run of lanes with the same cell makes one addition. Every thread of the wave must make the call.
template <class T> DV_INLINE void add_together(Pending& pending) {
    T* const cell = static_cast<T*>(pending.cell);
    T sum = reinterpret<T>(pending.bits);
    pending.cell = nullptr;
    const u32 lane = threadIdx.x % DV_WAVE;
    const bool starts_run = shuffle_up(u64(cell), 1) != u64(cell) || lane == 0;
    const u64 starts = DV_VOTE(starts_run, DV_WAVE);
    const bool combines = __popcll(starts) <= DV_WAVE * 3 / 4;
    if (combines) {
        const u64 later_starts = starts >> lane >> 1;
        const u32 followers = later_starts ? __ffsll(later_starts) - 1 : DV_WAVE - 1 - lane;
#pragma unroll
        for (u32 distance = 1; distance < DV_WAVE; distance *= 2) {
            const T higher = shuffle_down(sum, distance);
            if (distance <= followers) sum = field_add(sum, higher);
        }
    }
    if (cell && (starts_run || !combines)) atomic_add(cell, sum);
}

// Adding it changes no cell, not even a negative zero.
template <class T> DV_INLINE T empty_bin() { return T(-0.0); }

template <class T, u32 LEN> DV_INLINE void clear_bins(T (&bins)[LEN]) {
    for (u32 at = threadIdx.x; at < LEN; at += BLOCK_THREADS) bins[at] = empty_bin<T>();
    __syncthreads();
}

// The bins past the view's end are still empty.
template <class T, u32 LEN> DV_INLINE void add_bins(const T (&bins)[LEN], T* cells) {
    __syncthreads();
    for (u32 at = threadIdx.x; at < LEN; at += BLOCK_THREADS) {
        if (reinterpret<Unsigned<T>>(bins[at]) != reinterpret<Unsigned<T>>(empty_bin<T>())) atomic_add(cells + at, bins[at]);
    }
}

}  // namespace dv
