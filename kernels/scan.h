// A scan in one pass, in the same launch as its loop.
//
// Tiles form a tree with DV_WAVE children to a node. Each tile publishes its total, and the last tile under a node
// publishes the node's. What precedes a tile is then the sum of its ancestors' earlier siblings, level by level. The
// tree alone fixes the order of merging, so the result repeats bit for bit. Blocks take their tiles from a counter, so
// a block waits only for blocks that are already running.

namespace dv {

// Zeroed words: the counter, and then the totals of each level. `Scan::board_bytes` must leave room for them.
template <class State> struct Board {
    static constexpr u64 COUNT = sizeof(Words<State>) / 4, READY = 1ull << 32;
    u64* words;
    u64 tiles;

    DV_INLINE volatile u64* slot(u32 level, u64 node) const {
        for (u64 nodes = tiles; level > 0; --level, nodes /= DV_WAVE) node += nodes;
        return words + 1 + node * COUNT;
    }

    // Each half word travels with its own flag, so no fence is needed.
    DV_INLINE void publish(u32 level, u64 node, const State& total) const {
        const auto halves = reinterpret<Words<State>>(total);
        volatile u64* target = slot(level, node);
        for (u32 at = 0; at < COUNT; ++at) target[at] = READY | halves[at];
    }

    DV_INLINE State await(u32 level, u64 node) const {
        Words<State> halves;
        const volatile u64* source = slot(level, node);
        for (u64 flags = 0; !flags;) {
            flags = READY;
            for (u32 at = 0; at < COUNT; ++at) {
                const u64 word = source[at];
                halves[at] = u32(word);
                flags &= word;
            }
        }
        return reinterpret<State>(halves);
    }
};

// Every thread of the block calls this with the tile's `total`, and gets that of all earlier tiles.
template <class Loop, class State>
DV_INLINE State look_back(Context& cx, Loop& loop, const Board<State>& board, u64 tile, State total) {
    constexpr u32 LEVELS = 8, LAST = DV_WAVE - 1;
    __shared__ State before[LEVELS];
    const auto merge = [&](State a, State b) { return loop.merge(cx, a, b); };
    const u32 lane = threadIdx.x % DV_WAVE, wave = threadIdx.x / DV_WAVE;
    u32 levels = 0;
    for (u64 node = tile; node > 0; node /= DV_WAVE) ++levels;

    if (threadIdx.x == 0) board.publish(0, tile, total);
    for (u32 lowest = 0; lowest < levels; lowest += WAVES) {
        const u32 level = lowest + wave;
        u64 node = tile;
        for (u32 below = 0; below < level; ++below) node /= DV_WAVE;
        const u32 siblings = u32(node % DV_WAVE);
        const State sum = merge_wave(lane < siblings ? board.await(level, node - siblings + lane) : loop.start(cx), merge);
        if (lane == 0) before[level] = sum;
        // Before the barrier, which would chain each node of level 1 to the one before it.
        if (lane == 0 && level == 0 && siblings == LAST) board.publish(1, node / DV_WAVE, total = merge(sum, total));
    }
    __syncthreads();
    if (threadIdx.x == 0 && tile % DV_WAVE == LAST) {
        u64 node = tile / DV_WAVE;
        for (u32 level = 1; node % DV_WAVE == LAST; ++level) {
            board.publish(level + 1, node /= DV_WAVE, total = merge(before[level], total));
        }
    }
    State sum = loop.start(cx);
    while (levels > 0) sum = merge(sum, before[--levels]);
    return sum;
}

// Neighbouring threads run neighbouring iterations, and each then scans a run of ITEMS values. ITEMS is odd, which
// spreads those runs over the banks of shared memory.
template <int ITEMS, bool INCLUSIVE, class Loop, class State>
DV_INLINE void scan_tile(Context& cx, const Space<1>& space, Loop& loop, const Board<State>& board, index_t tile,
                         Destination<State> result) {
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
    if (space.tiles > 1) before = loop.merge(cx, look_back(cx, loop, board, u64(tile), total), before);
    if (lane > 0) before = loop.merge(cx, before, before_lane);
    if (threadIdx.x == 0) values[0] = before;
#pragma unroll
    for (int n = 0; n < ITEMS; ++n) values[1 + threadIdx.x * ITEMS + n] = loop.merge(cx, before, run[n]);
    __syncthreads();

    each_cell([&](index_t at) { loop.output(space.axes[0].start + u64(first + at)) = values[at + INCLUSIVE]; });
    if (threadIdx.x == 0 && tile == space.tiles - 1) deliver(cx, result, values[cells]);
}

template <int ITEMS, bool INCLUSIVE, bool REPEATS, class Loop, class State>
DV_INLINE void scan(Context& cx, const Space<1>& space, Loop& loop, u64* board, Destination<State> result) {
    __shared__ u64 taken;
    do {
        if (threadIdx.x == 0) taken = space.tiles > 1 ? atomicAdd(board, 1ull) : 0;
        __syncthreads();
        if (taken >= u64(space.tiles)) return;
        scan_tile<ITEMS, INCLUSIVE>(cx, space, loop, Board<State>{board, u64(space.tiles)}, index_t(taken), result);
    } while (REPEATS && space.tiles > 1);
}

}  // namespace dv
