// How the tiles of a one-pass scan learn what precedes them.
//
// Tiles form a tree with DV_WAVE children to a node. Each tile publishes its total, and the last tile under a node
// publishes the node's. What precedes a tile is then the sum of its ancestors' earlier siblings, level by level. The
// tree alone fixes the order of merging, so the result repeats bit for bit. Blocks take their tiles from a counter, so
// a block waits only for blocks that are already running.

namespace dv {

// Zeroed words: the counter, and then the totals of each level. `scan_state_bytes` in `src/launch/gpu/encode.rs` leaves room.
template <class State> struct TileStates {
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
DV_INLINE State look_back(Context& cx, Loop& loop, const TileStates<State>& tile_states, u64 tile, State total) {
    constexpr u32 LEVELS = 8, LAST = DV_WAVE - 1;
    __shared__ State before[LEVELS];
    const auto merge = [&](State a, State b) { return loop.merge(cx, a, b); };
    const u32 lane = threadIdx.x % DV_WAVE, wave = threadIdx.x / DV_WAVE;
    u32 levels = 0;
    for (u64 node = tile; node > 0; node /= DV_WAVE) ++levels;

    if (threadIdx.x == 0) tile_states.publish(0, tile, total);
    for (u32 lowest = 0; lowest < levels; lowest += WAVES) {
        const u32 level = lowest + wave;
        u64 node = tile;
        for (u32 below = 0; below < level; ++below) node /= DV_WAVE;
        const u32 siblings = u32(node % DV_WAVE);
        const State sum = merge_wave(lane < siblings ? tile_states.await(level, node - siblings + lane) : loop.start(cx), merge);
        if (lane == 0) before[level] = sum;
        // Before the barrier, which would chain each node of level 1 to the one before it.
        if (lane == 0 && level == 0 && siblings == LAST) tile_states.publish(1, node / DV_WAVE, total = merge(sum, total));
    }
    __syncthreads();
    if (threadIdx.x == 0 && tile % DV_WAVE == LAST) {
        u64 node = tile / DV_WAVE;
        for (u32 level = 1; node % DV_WAVE == LAST; ++level) {
            tile_states.publish(level + 1, node /= DV_WAVE, total = merge(before[level], total));
        }
    }
    State sum = loop.start(cx);
    while (levels > 0) sum = merge(sum, before[--levels]);
    return sum;
}

}  // namespace dv
