// Team loops. `TEAM_THREADS`, `SUBTEAM_THREADS` and `BATCH` are defined before this file.
//
// A group of threads runs the same code on the same values, so they take the same branches and meet at every barrier.
// They share out its inner loops, and leave every other effect to the first of them. A team is such a group, and so is
// the subteam that runs one iteration of an inner loop that has loops inside it.

namespace dv {

// `SIZE` consecutive threads: some lanes of a wave, or else the whole block. Every one of them must make each call.
template <u32 COUNT> struct Group {
    static constexpr u32 SIZE = COUNT;
    static constexpr bool IS_BLOCK = SIZE > DV_WAVE;
    static_assert(!IS_BLOCK || SIZE == BLOCK_THREADS);

    static DV_INLINE u32 rank() { return threadIdx.x % SIZE; }

    static DV_INLINE void sync() {
        if constexpr (IS_BLOCK) __syncthreads();
        else if constexpr (SIZE > 1) DV_SYNC_WAVE(SIZE);
    }

    // A barrier after which all have failed if any has.
    static DV_INLINE void sync(Context& cx) {
        if constexpr (IS_BLOCK) {
            cx.failed = DV_SYNC_OR(cx.failed);
        } else if constexpr (SIZE > 1) {
            sync();
            cx.failed = DV_VOTE(cx.failed, SIZE) != 0;
        }
    }

    // The thread of this rank takes the step. Every thread gets its result, or its fault.
    template <class Step> static DV_INLINE auto once(Context& cx, const Step& step, u32 taker = 0) {
        using Result = decltype(step());
        if constexpr (IS_BLOCK) {
            auto& result = *exchange<Result, 1>();
            sync();
            if (rank() == taker) result = step();
            sync(cx);
            return result;
        } else {
            Result result{};
            sync();
            if (rank() == taker) result = step();
            sync(cx);
            if constexpr (SIZE == 1 || __is_empty(Result)) return result;
            else return value_of_lane<SIZE>(result, taker);
        }
    }

    // Every thread gets the states of all, merged in order.
    template <class State, class Merge> static DV_INLINE State merge_all(Context& cx, State state, const Merge& merge) {
        if constexpr (IS_BLOCK) {
            state = merge_block(state, merge);
            return once(cx, [&] { return state; });
        } else if constexpr (SIZE > 1) {
            state = value_of_lane<SIZE>(merge_wave<SIZE>(state, merge), 0);
            cx.failed = DV_VOTE(cx.failed, SIZE) != 0;
        }
        return state;
    }

    // Each thread gets `start`, merged with the states of the threads before it.
    template <class State, class Merge> static DV_INLINE State merge_earlier(State start, State state, const Merge& merge) {
        constexpr u32 WIDTH = IS_BLOCK ? DV_WAVE : SIZE;
        const u32 lane = threadIdx.x % WIDTH;
        for (u32 distance = 1; distance < WIDTH; distance *= 2) {
            const State lower = shuffle_up<WIDTH>(state, distance);
            if (lane >= distance) state = merge(lower, state);
        }
        if constexpr (IS_BLOCK) {
            State* waves = exchange<State, WAVES>();
            sync();
            if (lane == WIDTH - 1) waves[threadIdx.x / WIDTH] = state;
            sync();
            for (u32 wave = 0; wave < threadIdx.x / WIDTH; ++wave) start = merge(start, waves[wave]);
        }
        const State before = shuffle_up<WIDTH>(state, 1);
        return lane > 0 ? merge(start, before) : start;
    }
};

using Team = Group<TEAM_THREADS>;
using Subteam = Group<SUBTEAM_THREADS>;
using Thread = Group<1>;

constexpr u32 TEAMS_PER_BLOCK = BLOCK_THREADS / TEAM_THREADS;

struct Teams {
    template <int UNROLL, bool COLUMN_MAJOR, int N, class Loop>
    static DV_INLINE void tile(Context& cx, const Space<N>& space, Loop& loop, index_t tile) {
        const index_t team = tile * TEAMS_PER_BLOCK + index_t(threadIdx.x / TEAM_THREADS);
        if (TEAMS_PER_BLOCK > 1 && team >= space.cells) return;
        cx.quiet = Team::rank() != 0;
        Flat::cell<COLUMN_MAJOR>(cx, space, loop, team);
        cx.quiet = false;
    }
};

// One array for each team of the block.
template <class T, u64 LEN> struct Scratch {
    struct alignas(16) {
        T cells[LEN ? LEN : 1];
    } teams[TEAMS_PER_BLOCK];

    DV_INLINE T* own() { return teams[threadIdx.x / TEAM_THREADS].cells; }
};

template <class T, int N> DV_INLINE void clear_cells(const View<T, N>& scratch) {
    for (u32 at = Team::rank(); at < u32(len(scratch)); at += TEAM_THREADS) scratch.first[at] = T{};
}

template <class... Views> DV_INLINE void clear(const Views&... scratch) {
    Team::sync();
    (clear_cells(scratch), ...);
    Team::sync();
}

// One axis of an inner loop.
struct Span {
    u64 start, extent;

    template <class I> static DV_INLINE Span of(I start, I end) {
        return {u64(start), start < end ? u64(end) - u64(start) : 0};
    }
};

// The group `All` shares out the iterations, each to a group `One`. Neighbours take neighbouring indices of the last axis.
// If one faults, all do.
template <class All, class One, u64 N, class Body>
DV_INLINE void team_for(Context& cx, const Array<Span, N>& axes, const Body& body) {
    u64 count = 1;
#pragma unroll
    for (const Span& axis : axes.items) count = __umul64hi(count, axis.extent) ? ~0ull : count * axis.extent;
    All::sync();
    cx.quiet = One::rank() != 0;
    for (u64 number = All::rank() / One::SIZE; number < count && !cx.failed; number += All::SIZE / One::SIZE) {
        Array<u64, N> at;
        u64 rest = number;
#pragma unroll
        for (int axis = N - 1; axis > 0; --axis) {
            at[axis] = axes[axis].start + rest % axes[axis].extent;
            rest /= axes[axis].extent;
        }
        at[0] = axes[0].start + rest;
        body(at);
    }
    cx.quiet = All::rank() != 0;
    All::sync(cx);
}

// The same in rounds, each of which scans one value for every `One`. `store` takes an index and its running total.
template <class All, class One, bool INCLUSIVE, class State, class Body, class Merge, class Store>
DV_INLINE State team_scan(Context& cx, Span axis, State identity, const Body& body, const Merge& merge, const Store& store) {
    State total = identity;
    All::sync();
    cx.quiet = One::rank() != 0;
    for (u64 left = axis.extent; left > 0 && !cx.failed; left -= left < All::SIZE / One::SIZE ? left : All::SIZE / One::SIZE) {
        const u64 step = All::rank() / One::SIZE;
        const Array<u64, 1> at{{axis.start + (axis.extent - left) + step}};
        State value = identity;
        if (step < left) value = body(at);
        if (cx.failed || cx.quiet) value = identity;
        const State before = All::merge_earlier(total, value, merge), through = merge(before, value);
        One::sync(cx);
        if (step < left && !cx.failed) store(at, INCLUSIVE ? through : before);
        total = All::once(cx, [&] { return through; }, All::SIZE - 1);
    }
    cx.quiet = All::rank() != 0;
    return total;
}

// A thread merges its values in runs, so that the rounding error of a float sum does not grow with their number.
template <class State> struct Runs {
    static constexpr u32 LEN = 1024;
    State start, ended;
    u32 taken;
    bool has_ended;

    // Takes the state after one more value, and gives the one to go on from.
    template <class Merge> DV_INLINE State after(const State& state, const Merge& merge) {
        if (++taken % LEN != 0) return state;
        ended = finish(state, merge);
        has_ended = true;
        return start;
    }

    template <class Merge> DV_INLINE State finish(const State& state, const Merge& merge) const {
        return has_ended ? merge(ended, state) : state;
    }
};

// A reduction whose body only reads. Each thread finds `BATCH` values before it merges any, so that their loads overlap.
// Past the end it repeats its first, which costs less than a branch. If `fast` sets `missed`, the thread starts again with `checked`.
template <class All, class I, class State, class Fast, class Checked, class Merge>
DV_INLINE State reduce_in_batches(Context& cx, I start, I end, const bool& missed, State identity, const Fast& fast,
                                  const Checked& checked, const Merge& merge) {
    using Count = decltype(Unsigned<I>() + 0u);
    const Count count = start < end ? Count(end) - Count(start) : 0;
    // The number of indices from this thread's first to the end.
    const Count reach = count > All::rank() ? count - All::rank() : 0;
    Runs<State> runs{identity};
    State state = identity;
#pragma unroll 1
    for (Count left = reach; left > 0 && !missed; left -= left < BATCH * All::SIZE ? left : BATCH * All::SIZE) {
        const Count first = Count(end) - left;
        State values[BATCH];
#pragma unroll
        for (u32 n = 0; n < BATCH; ++n) values[n] = fast({{I(n * All::SIZE < left ? first + n * All::SIZE : first)}});
#pragma unroll
        for (u32 n = 0; n < BATCH; ++n) state = n * All::SIZE < left ? merge(state, values[n]) : state;
        state = runs.after(state, merge);
    }
    if (missed) {
        runs = {state = identity};
#pragma unroll 1
        for (Count left = reach; left > 0 && !cx.failed; left -= left < All::SIZE ? left : All::SIZE) {
            state = runs.after(merge(state, checked({{I(Count(end) - left)}})), merge);
        }
    }
    return All::merge_all(cx, runs.finish(state, merge), merge);
}

}  // namespace dv
