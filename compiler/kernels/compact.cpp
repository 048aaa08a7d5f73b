// Keeps the cells under a mask, in one pass. src/algorithms/compact.rs defines the constants.
//
// A wave takes a run of cells, a row of lanes at a time, so that a vote tells each lane its place among those kept.
// A tile learns where it starts from the mask alone. So it holds no cell while it waits, and reads only those it keeps.

using Cell = dv::Blob<BYTES, ALIGN>;

struct Counting {
    DV_INLINE u64 start(dv::Context&) { return 0; }
    DV_INLINE u64 merge(dv::Context&, u64 a, u64 b) { return a + b; }
};

// Each wave takes `rows` rows: a multiple of ROWS_AT_ONCE, up to MAX_ROWS.
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    dualview_kernel(u64*, u64*, u64 ticket, const dv::Column<const bool> mask, const dv::Column<const Cell> from,
                    const dv::Column<Cell> to, u64 len, u64 rows, u64* tile_states, dv::Destination<u64> result) {
    constexpr u32 CELLS_AT_ONCE = BYTES <= 4 ? ROWS_AT_ONCE : BYTES <= 16 ? ROWS_AT_ONCE / 2 : 1;
    __shared__ dv::Lanes votes[dv::WAVES][MAX_ROWS];
    __shared__ u32 waves[dv::WAVES];
    const u32 lane = threadIdx.x % DV_WAVE, wave = threadIdx.x / DV_WAVE;
    const u64 tile = dv::take_tile(tile_states), first = (tile * dv::WAVES + wave) * rows * DV_WAVE + lane;

    u32 kept = 0;
    for (u32 row = 0; row < rows; row += ROWS_AT_ONCE) {
        const u64 start = first + row * DV_WAVE;
        u8 flags[ROWS_AT_ONCE];
#pragma unroll
        for (u32 n = 0; n < ROWS_AT_ONCE; ++n) {
            // A lane past the end reads the last flag, so that no load waits for a branch.
            const u64 at = start + n * DV_WAVE;
            flags[n] = reinterpret_cast<const u8&>(mask[at < len ? at : len - 1]);
        }
#pragma unroll
        for (u32 n = 0; n < ROWS_AT_ONCE; ++n) {
            const dv::Lanes keeping = DV_VOTE(flags[n] != 0 && start + n * DV_WAVE < len, DV_WAVE);
            if (lane == 0) votes[wave][row + n] = keeping;
            kept += dv::count_lanes(keeping);
        }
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
    const u64 before = dv::look_back(cx, counting, dv::TileStates<u64>{tile_states, gridDim.x}, tile, u64(total));
    if (threadIdx.x == 0 && tile == gridDim.x - 1) dv::deliver(cx, result, before + total);

    u64 next = before + before_wave;
    for (u32 row = 0; row < rows; row += CELLS_AT_ONCE) {
        Cell cells[CELLS_AT_ONCE];
#pragma unroll
        for (u32 n = 0; n < CELLS_AT_ONCE; ++n) {
            const u64 at = first + (row + n) * DV_WAVE;
            if constexpr (POSITIONS) cells[n] = dv::reinterpret<Cell>(at);
            else if (votes[wave][row + n] >> lane & 1) cells[n] = from[at];
        }
#pragma unroll
        for (u32 n = 0; n < CELLS_AT_ONCE; ++n) {
            const dv::Lanes keeping = votes[wave][row + n];
            if (keeping >> lane & 1) to[next + dv::count_lanes(keeping & dv::lower_lanes())] = cells[n];
            next += dv::count_lanes(keeping);
        }
    }
}
