// Keeps the cells under a mask, in one pass. src/algorithms/compact.rs defines the constants.
//
// A wave takes a run of cells, a row of lanes at a time, so that a vote tells each lane its place among those kept.

using Cell = dv::Blob<BYTES, ALIGN>;

struct Counting {
    DV_INLINE u64 start(dv::Context&) { return 0; }
    DV_INLINE u64 merge(dv::Context&, u64 a, u64 b) { return a + b; }
};

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    dualview_kernel(u64*, u64*, u64 ticket, const dv::Column<const bool> mask, const dv::Column<const Cell> from,
                    const dv::Column<Cell> to, u64 len, u64* board, dv::Destination<u64> result) {
    // Small cells wait in registers while the tile learns where it starts.
    constexpr bool HELD = !POSITIONS && BYTES <= 32;
    __shared__ u32 waves[dv::WAVES];
    const u32 lane = threadIdx.x % DV_WAVE, wave = threadIdx.x / DV_WAVE;
    const u64 tile = dv::take_tile(board), first = (tile * dv::WAVES + wave) * (ITEMS * DV_WAVE) + lane;

    bool is_kept[ITEMS];
    Cell cells[HELD ? ITEMS : 1];
#pragma unroll
    for (u32 n = 0; n < ITEMS; ++n) {
        const u64 at = first + n * DV_WAVE;
        is_kept[n] = at < len && mask[at];
        if (HELD && at < len) cells[HELD ? n : 0] = from[at];
    }
    u32 kept = 0, own = 0;
#pragma unroll
    for (u32 n = 0; n < ITEMS; ++n) {
        kept += dv::count_lanes(DV_VOTE(is_kept[n]));
        own |= u32(is_kept[n]) << n;
    }
    if (lane == 0) waves[wave] = kept;
    __syncthreads();

    u32 total = 0, before_wave = 0;
#pragma unroll
    for (u32 earlier = 0; earlier < dv::WAVES; ++earlier) {
        if (earlier == wave) before_wave = total;
        total += waves[earlier];
    }
    dv::Context cx{nullptr, nullptr, ticket};
    Counting counting;
    const u64 before = dv::look_back(cx, counting, dv::Board<u64>{board, gridDim.x}, tile, u64(total));
    u64 next = before + before_wave;
#pragma unroll
    for (u32 n = 0; n < ITEMS; ++n) {
        const dv::Lanes votes = DV_VOTE(own >> n & 1);
        const u64 at = first + n * DV_WAVE;
        if (own >> n & 1) {
            Cell& target = to[next + dv::count_lanes(votes & dv::lower_lanes())];
            if constexpr (POSITIONS) target = dv::reinterpret<Cell>(at);
            else target = HELD ? cells[HELD ? n : 0] : from[at];
        }
        next += dv::count_lanes(votes);
    }
    if (threadIdx.x == 0 && tile == gridDim.x - 1) dv::deliver(cx, result, before + total);
}
