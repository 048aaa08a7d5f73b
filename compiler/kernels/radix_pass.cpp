// One stable pass of a radix sort that reads and writes each pair once: Adinets and Merrill's Onesweep (2022).
//
// A block counts its tile's digits and publishes the counts. It orders the tile in shared memory, and then adds up the
// counts of earlier tiles until it meets one that already knows where its own digits end. The pairs then leave in runs.

namespace radix {

using Value = dv::Blob<VALUE_BYTES, VALUE_ALIGN>;
// A position. In a progress word its two top bits say what it is.
using Word = typename dv::UnsignedOfSize<WORD_BYTES>::Type;

constexpr Word COUNT = Word(1) << (8 * WORD_BYTES - 2), END = 2 * COUNT, NUMBER = COUNT - 1;
constexpr u32 TILE = ITEMS * BLOCK_THREADS;

// The sum of the lower threads' values. Every thread of the block calls it.
template <class T> DV_INLINE T sum_before(T value) {
    __shared__ T waves[dv::WAVES];
    const u32 lane = threadIdx.x % DV_WAVE, wave = threadIdx.x / DV_WAVE;
    T sum = value;
#pragma unroll
    for (u32 distance = 1; distance < DV_WAVE; distance *= 2) {
        const T lower = dv::shuffle_up(sum, distance);
        if (lane >= distance) sum += lower;
    }
    if (lane == DV_WAVE - 1) waves[wave] = sum;
    __syncthreads();
#pragma unroll
    for (u32 earlier = 0; earlier < dv::WAVES - 1; ++earlier) sum += earlier < wave ? waves[earlier] : 0;
    return sum - value;
}

// The lanes of this wave that have the same digit.
DV_INLINE dv::Lanes peers_of(u32 digit) {
    dv::Lanes differing = 0;
#pragma unroll
    for (u32 bit = 1; bit < DIGITS; bit *= 2) {
        const dv::Lanes votes = DV_VOTE(digit & bit, DV_WAVE);
        differing |= digit & bit ? ~votes : votes;
    }
    return ~differing;
}

struct Pairs {
    dv::Column<Key> keys;
    dv::Column<Value> values;
};

// `FULL` spares all but the last tile the tests of its end. There the missing keys count as the greatest.
template <bool FULL>
DV_INLINE void move_tile(const Pairs& from, const Pairs& to, Word tile, u32 size, Key flip, u32 pass, const u64* counts,
                         volatile Word* progress, u32 (&places)[dv::WAVES][DIGITS], Word (&offsets)[DIGITS], void* stage) {
    const u32 lane = threadIdx.x % DV_WAVE, wave = threadIdx.x / DV_WAVE, first = wave * (ITEMS * DV_WAVE) + lane;
    const Word start = tile * TILE;
    const auto exists = [&](u32 at) { return FULL || at < size; };
    Key* const staged_keys = static_cast<Key*>(stage);

    Key bits[ITEMS];
#pragma unroll
    for (u32 n = 0; n < ITEMS; ++n) {
        const u32 at = first + n * DV_WAVE;
        bits[n] = exists(at) ? to_ordered(from.keys[start + at], flip) : ONES;
    }
#pragma unroll
    for (u32 n = 0; n < ITEMS; ++n) atomicAdd(&places[wave][digit_of(bits[n], pass)], 1u);
    __syncthreads();

    // From here to the next barrier, and in the look back, a thread stands for a digit.
    u32 count = 0;
#pragma unroll
    for (u32 each = 0; each < dv::WAVES; ++each) count += places[each][threadIdx.x];
    volatile Word* const own = progress + u64(tile) * DIGITS + threadIdx.x;
    Word before = 0;
    if (tile == 0) before = Word(sum_before(counts[pass * DIGITS + threadIdx.x]));
    *own = (tile == 0 ? END : COUNT) | (before + count & NUMBER);
    const u32 in_tile = sum_before(count);
    u32 next = in_tile;
#pragma unroll
    for (u32 each = 0; each < dv::WAVES; ++each) {
        const u32 found = places[each][threadIdx.x];
        places[each][threadIdx.x] = next;
        next += found;
    }
    __syncthreads();

    u32 ranks[ITEMS];
#pragma unroll
    for (u32 n = 0; n < ITEMS; ++n) {
        const u32 digit = digit_of(bits[n], pass);
        const dv::Lanes peers = peers_of(digit);
        ranks[n] = places[wave][digit] + dv::count_lanes(peers & dv::lower_lanes());
        DV_SYNC_WAVE(DV_WAVE);
        if (peers >> lane == 1) places[wave][digit] = ranks[n] + 1;
        DV_SYNC_WAVE(DV_WAVE);
        staged_keys[ranks[n]] = bits[n];
    }
    Value values[STAGED_BYTES > 0 ? ITEMS : 1];
    if constexpr (STAGED_BYTES > 0) {
#pragma unroll
        for (u32 n = 0; n < ITEMS; ++n) {
            if (exists(first + n * DV_WAVE)) values[n] = from.values[start + first + n * DV_WAVE];
        }
    }

    if (tile > 0) {
        for (volatile Word* earlier = own - DIGITS;; earlier -= DIGITS) {
            Word word;
            do word = *earlier;
            while (word < COUNT);
            before += word & NUMBER;
            if (word >= END) break;
        }
        *own = END | (before + count & NUMBER);
    }
    offsets[threadIdx.x] = before - in_tile;
    __syncthreads();

    Word targets[ITEMS];
#pragma unroll
    for (u32 n = 0; n < ITEMS; ++n) {
        const u32 at = threadIdx.x + n * BLOCK_THREADS;
        const Key key = staged_keys[at];
        targets[n] = offsets[digit_of(key, pass)] + at;
        if (exists(at)) to.keys[targets[n]] = from_ordered(key, flip);
    }
    if constexpr (STAGED_BYTES > 0) {
        Value* const staged_values = static_cast<Value*>(stage);
        __syncthreads();
#pragma unroll
        for (u32 n = 0; n < ITEMS; ++n) {
            if (exists(first + n * DV_WAVE)) staged_values[ranks[n]] = values[n];
        }
        __syncthreads();
#pragma unroll
        for (u32 n = 0; n < ITEMS; ++n) {
            const u32 at = threadIdx.x + n * BLOCK_THREADS;
            if (exists(at)) to.values[targets[n]] = staged_values[at];
        }
    } else if constexpr (VALUE_BYTES > 0) {
#pragma unroll
        for (u32 n = 0; n < ITEMS; ++n) {
            const u32 at = first + n * DV_WAVE;
            if (exists(at)) to.values[Word(offsets[digit_of(bits[n], pass)] + ranks[n])] = from.values[start + at];
        }
    }
}

}  // namespace radix

// `progress` is zeroed: a row for the counter of tiles, and then one for each tile.
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    dualview_kernel(u64*, u64*, u64, const radix::Pairs from, const radix::Pairs to, u64 len, u64 flip, u64 pass,
                    const u64* counts, radix::Word* progress) {
    using namespace radix;
    // For each wave and digit: first how many keys have it, and then where the next one goes in the tile.
    __shared__ u32 places[dv::WAVES][DIGITS];
    // For each digit: from a place in the tile to one in the output.
    __shared__ Word offsets[DIGITS];
    __shared__ dv::Blob<TILE * (KEY_BYTES > STAGED_BYTES ? KEY_BYTES : STAGED_BYTES), 16> stage;
#pragma unroll
    for (u32 wave = 0; wave < dv::WAVES; ++wave) places[wave][threadIdx.x] = 0;
    const u64 tile = dv::take_tile(reinterpret_cast<u64*>(progress)), left = len - tile * TILE;
    if (left >= TILE) {
        move_tile<true>(from, to, Word(tile), TILE, Key(flip), u32(pass), counts, progress + DIGITS, places, offsets, &stage);
    } else {
        move_tile<false>(from, to, Word(tile), u32(left), Key(flip), u32(pass), counts, progress + DIGITS, places, offsets, &stage);
    }
}
