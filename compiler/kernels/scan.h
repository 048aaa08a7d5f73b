// A scan in one pass, in the same launch as its loop.

namespace dv {

// Neighbouring threads run neighbouring iterations, and each then scans a run of ITEMS values. ITEMS is odd, which
// spreads those runs over the banks of shared memory.
template <int ITEMS, bool INCLUSIVE, class Loop, class State>
DV_INLINE void scan_tile(Context& cx, const Space<1>& space, Loop& loop, const State& initial,
                         const TileStates<State>& tile_states, index_t tile, Destination<State> result) {
    // What precedes the tile, and then one value for each cell.
    __shared__ State values[1 + ITEMS * BLOCK_THREADS];
    __shared__ State waves[WAVES];
    const u32 lane = threadIdx.x % DV_WAVE, wave = threadIdx.x / DV_WAVE;
    const index_t first = tile * (ITEMS * BLOCK_THREADS), cells = space.cells - first;
    const auto each_cell = [&](auto visit) {
        if (cells >= ITEMS * BLOCK_THREADS) {
#pragma unroll
            for (int n = 0; n < ITEMS; ++n) visit(index_t(threadIdx.x) + n * BLOCK_THREADS);
        } else {
#pragma unroll 1
            for (index_t at = index_t(threadIdx.x); at < cells; at += BLOCK_THREADS) visit(at);
        }
    };

    each_cell([&](index_t at) {
        Flat::cell<false>(cx, space, loop, first + at);
        values[1 + at] = cx.failed ? loop.start(cx) : loop.state;
    });
    cx.failed = false;
    __syncthreads();

    State run[ITEMS];
#pragma unroll
    for (int n = 0; n < ITEMS; ++n) {
        const index_t at = index_t(threadIdx.x) * ITEMS + n;
        const State value = at < cells ? values[1 + at] : loop.start(cx);
        run[n] = n == 0 ? value : loop.merge(cx, run[n - 1], value);
    }
    State through_lane = run[ITEMS - 1];
#pragma unroll
    for (u32 distance = 1; distance < DV_WAVE; distance *= 2) {
        const State lower = shuffle_up(through_lane, distance);
        if (lane >= distance) through_lane = loop.merge(cx, lower, through_lane);
    }
    const State before_lane = shuffle_up(through_lane, 1);
    if (lane == DV_WAVE - 1) waves[wave] = through_lane;
    __syncthreads();

    State total = loop.start(cx), before = total;
#pragma unroll
    for (u32 earlier = 0; earlier < WAVES; ++earlier) {
        if (earlier == wave) before = total;
        total = loop.merge(cx, total, waves[earlier]);
    }
    if (space.tiles > 1) before = loop.merge(cx, look_back(cx, loop, tile_states, u64(tile), total), before);
    before = loop.merge(cx, initial, before);
    if (lane > 0) before = loop.merge(cx, before, before_lane);
    if (threadIdx.x == 0) values[0] = before;
#pragma unroll
    for (int n = 0; n < ITEMS; ++n) values[1 + threadIdx.x * ITEMS + n] = loop.merge(cx, before, run[n]);
    __syncthreads();

    each_cell([&](index_t at) { loop.output(space.axes[0].start + u64(first + at)) = values[at + INCLUSIVE]; });
    if (threadIdx.x == 0 && tile == space.tiles - 1) deliver(cx, result, values[cells]);
}

template <int ITEMS, bool INCLUSIVE, bool REPEATS, class Loop, class State>
DV_INLINE void scan(Context& cx, const Space<1>& space, Loop& loop, const State& initial, u64* tile_states,
                    Destination<State> result) {
    __shared__ u64 taken;
    do {
        if (threadIdx.x == 0) taken = space.tiles > 1 ? atomicAdd(tile_states, 1ull) : 0;
        __syncthreads();
        if (taken >= u64(space.tiles)) return;
        scan_tile<ITEMS, INCLUSIVE>(cx, space, loop, initial, TileStates<State>{tile_states, u64(space.tiles)}, index_t(taken),
                                    result);
    } while (REPEATS && space.tiles > 1);
}

}  // namespace dv
