// How the threads of a launch cover its range. `src/launch/gpu/grid.rs` chooses the numbers.

namespace dv {

// One axis of the range. The axes of a `Space` go from the slowest to the fastest.
struct Axis {
    u64 start;
    index_t extent;
    // The number of steps along this axis that a linear number is split by: cells if flat, tiles if tiled.
    index_t steps;
    // It serves unless indices are wide.
    Divisor by_steps;
    // The bits of a thread's number that give its place in the tile.
    u32 thread_shift, thread_bits;

    // Removes this axis from a linear number, and returns its share.
    DV_INLINE index_t split(index_t& number) const {
        const index_t all = number;
        if constexpr (sizeof(index_t) == 4) number = index_t(by_steps.quotient(u32(all)));
        else number = index_t(u64(all) / u64(steps));
        return all - number * steps;
    }
};

template <int N> struct Space {
    Axis axes[N];
    index_t cells, tiles;
    // The threads that idle at the start of each row, so that the others are aligned with memory.
    index_t lead;
    // The layers at each end of the slowest axis in which the body's wraps, clamps and guards along it do something.
    index_t margin;
};

// A range with a step or a colour, as `Bounds` in `src/range/bounds.rs` has it.
template <int N> struct Gaps {
    Array<u64, N> origin, steps;
    u64 colour_mask, colour;

    // Turns a position into its index, and returns whether the loop visits that.
    DV_INLINE bool locate(Array<u64, N>& at) const {
        u64 sum = 0;
#pragma unroll
        for (int axis = 0; axis != N; ++axis) sum ^= at[axis] = origin[axis] + steps[axis] * at[axis];
        return (sum & colour_mask) == colour;
    }
};

template <bool COLUMN_MAJOR, int N, class Place> DV_INLINE Array<u64, N> index_of(const Space<N>& space, const Place& place) {
    Array<u64, N> index;
#pragma unroll
    for (int depth = 0; depth < N; ++depth) {
        index[COLUMN_MAJOR ? N - 1 - depth : depth] = space.axes[depth].start + u64(place[depth]);
    }
    return index;
}

template <bool COLUMN_MAJOR, int N, class Loop>
DV_INLINE void visit(Context& cx, const Space<N>& space, Loop& loop, const Array<index_t, N>& place, index_t linear) {
    cx.failed = false;
    cx.linear = linear;
    loop(cx, index_of<COLUMN_MAJOR>(space, place));
}

// A full tile has no test between its cells, so the compiler can issue all their loads at once.
struct Flat {
    template <bool COLUMN_MAJOR, int N, class Loop>
    static DV_INLINE void cell(Context& cx, const Space<N>& space, Loop& loop, index_t linear) {
        Array<index_t, N> place;
        place[0] = linear;
#pragma unroll
        for (int depth = N - 1; depth > 0; --depth) place[depth] = space.axes[depth].split(place[0]);
        visit<COLUMN_MAJOR, N>(cx, space, loop, place, linear);
    }

    template <int UNROLL, bool COLUMN_MAJOR, int N, class Loop>
    static DV_INLINE void tile(Context& cx, const Space<N>& space, Loop& loop, index_t tile) {
        const index_t first = tile * (UNROLL * BLOCK_THREADS) + index_t(threadIdx.x);
        if (first + (UNROLL - 1) * BLOCK_THREADS < space.cells) {
#pragma unroll
            for (int n = 0; n < UNROLL; ++n) cell<COLUMN_MAJOR>(cx, space, loop, first + n * BLOCK_THREADS);
        } else if (UNROLL > 1) {
#pragma unroll 1
            for (index_t at = first; at < space.cells; at += BLOCK_THREADS) cell<COLUMN_MAJOR>(cx, space, loop, at);
        }
    }
};

// Each thread takes neighbouring cells along the slowest axis, and so keeps in registers what they share.
struct Tiled {
    // Finds the thread's place, and returns whether the range holds it on all axes but the slowest.
    template <int N, class Place> static DV_INLINE bool locate(const Space<N>& space, index_t tile, Place& place) {
        bool inside = true;
#pragma unroll
        for (int depth = N - 1; depth >= 0; --depth) {
            const Axis& axis = space.axes[depth];
            const index_t thread = index_t(threadIdx.x >> axis.thread_shift & ((1u << axis.thread_bits) - 1));
            place[depth] = ((depth > 0 ? axis.split(tile) : tile) << axis.thread_bits) + thread;
            if (depth == N - 1) place[depth] -= space.lead;
            if (depth > 0) inside &= Unsigned<index_t>(place[depth]) < Unsigned<index_t>(axis.extent);
        }
        return inside;
    }

    template <int UNROLL, bool COLUMN_MAJOR, int N, class Loop>
    static DV_INLINE void tile(Context& cx, const Space<N>& space, Loop& loop, index_t tile) {
        Array<index_t, N> place;
        if (!locate(space, tile, place)) return;
        // The margins and the cells that are left over get a thread each. From a loop over them the compiler would hoist
        // the captures, which then fill the registers.
        const index_t full = (space.axes[0].extent - 2 * space.margin) / UNROLL;
        if (place[0] < full) {
            place[0] = space.margin + place[0] * UNROLL;
            cx.is_inside = true;
#pragma unroll
            for (int n = 0; n < UNROLL; ++n, ++place[0]) visit<COLUMN_MAJOR, N>(cx, space, loop, place, 0);
        } else if (UNROLL > 1) {
            place[0] += place[0] - full < space.margin ? -full : full * (UNROLL - 1);
            cx.is_inside = false;
            if (place[0] < space.axes[0].extent) visit<COLUMN_MAJOR, N>(cx, space, loop, place, 0);
        }
    }
};

// With `REPEATS` there may be fewer blocks than tiles.
template <class Mapping, int UNROLL, bool COLUMN_MAJOR, bool REPEATS, int N, class Loop>
DV_INLINE void run_tiles(Context& cx, const Space<N>& space, Loop& loop) {
    if constexpr (REPEATS) {
        for (index_t tile = index_t(blockIdx.x); tile < space.tiles; tile += index_t(gridDim.x)) {
            Mapping::template tile<UNROLL, COLUMN_MAJOR>(cx, space, loop, tile);
            loop.after_tile(cx);
        }
    } else {
        Mapping::template tile<UNROLL, COLUMN_MAJOR>(cx, space, loop, index_t(blockIdx.x));
        loop.after_tile(cx);
    }
}

}  // namespace dv
