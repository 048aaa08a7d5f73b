// Counts the keys by each of their digits, for all passes of a sort at once.

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    dualview_kernel(u64*, u64*, u64, const dv::Column<const radix::Key> keys, u64 len, u64 flip, u64 keys_per_block,
                    u64* counts) {
    using namespace radix;
    constexpr u32 AT_ONCE = 8;
    __shared__ u32 own[KEY_BYTES][DIGITS];
    for (u32 pass = 0; pass < KEY_BYTES; ++pass) own[pass][threadIdx.x] = 0;
    __syncthreads();

    const auto count = [&](Key key) {
#pragma unroll
        for (u32 pass = 0; pass < KEY_BYTES; ++pass) atomicAdd(&own[pass][digit_of(to_ordered(key, Key(flip)), pass)], 1u);
    };
    const u64 start = blockIdx.x * keys_per_block, end = len - start < keys_per_block ? len : start + keys_per_block;
    u64 at = start + threadIdx.x;
    for (; at + (AT_ONCE - 1) * BLOCK_THREADS < end; at += AT_ONCE * BLOCK_THREADS) {
        Key loaded[AT_ONCE];
#pragma unroll
        for (u32 n = 0; n < AT_ONCE; ++n) loaded[n] = keys[at + n * BLOCK_THREADS];
#pragma unroll
        for (u32 n = 0; n < AT_ONCE; ++n) count(loaded[n]);
    }
    for (; at < end; at += BLOCK_THREADS) count(keys[at]);
    __syncthreads();

    for (u32 pass = 0; pass < KEY_BYTES; ++pass) {
        if (const u64 found = own[pass][threadIdx.x]) atomicAdd(&counts[pass * DIGITS + threadIdx.x], found);
    }
}
