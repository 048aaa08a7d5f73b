// What a kernel of several loops needs. `compiler/src/codegen/fused.rs` prints the rest.

namespace dv {

// A box of indices, modulo 2³². All indices of one kernel lie within 2³⁰ of each other.
template <int N> struct Box {
    Array<u32, N> start, extent;

    DV_INLINE bool holds(const Array<u64, N>& at) const {
        bool is_held = true;
#pragma unroll
        for (int axis = 0; axis != N; ++axis) is_held &= u32(at[axis]) - start[axis] < extent[axis];
        return is_held;
    }
};

// A stage with narrow indices has them added in 32 bits, so that the compiler sees the same sums as in its body.
template <class Sum, u64 N> DV_INLINE Array<u64, N> shifted(Array<u64, N> at, const Array<int, N>& step, const Array<int, N>& shift) {
#pragma unroll
    for (u64 axis = 0; axis != N; ++axis) at[axis] = Sum(at[axis]) + Sum(step[axis] + shift[axis]);
    return at;
}

// The same view, if only cells near `base` are used, and those lie in `cells`. The compiler can then work out each offset,
// and keep the cells in registers. Indices are still checked against the view's own shape.
template <class T, int N, u64 M>
DV_INLINE View<T, N> window(View<T, N> view, T* cells, const Array<u64, M>& base, const Array<int, M>& step, Array<int, M> corner,
                            const Array<index_t, M>& strides) {
#pragma unroll
    for (int axis = 0; axis != N; ++axis) corner[axis] += step[axis];
    view.first = cells, view.strides = strides, view.corner = {base, corner};
    return view;
}

// The same view for a window's producer, which uses only its own cell. No offset is left for the compiler to work out.
template <class T, int N> DV_INLINE View<T, N> one_cell(View<T, N> view, T& cell) {
    view.first = &cell, view.strides = {};
    return view;
}

template <class T, int N, u64 M> DV_INLINE T& cell_at(const View<T, N>& view, const Array<u64, M>& at) {
    index_t offset = 0;
#pragma unroll
    for (int axis = 0; axis != N; ++axis) offset += index_t(at[axis]) * view.strides[axis];
    return view.first[offset];
}

// Fills a window's cell that its loop does not write. A view whose old cells nobody reads may have no memory.
template <class T, int N, u64 M> DV_INLINE void fetch(T& cell, const View<T, N>& view, const Array<u64, M>& at) {
    bool is_there = view.first != nullptr;
#pragma unroll
    for (int axis = 0; axis != N; ++axis) is_there &= at[axis] < u64(view.shape[axis]);
    if (is_there) cell = cell_at(view, at);
}

// `Tiled` with no margin, for loops whose ranges differ. A thread's cells share their loads only if none is on the rim.
struct TiledWithRim {
    template <int UNROLL, bool COLUMN_MAJOR, int N, class Loop>
    static DV_INLINE void tile(Context& cx, const Space<N>& space, Loop& loop, index_t tile) {
        Array<index_t, N> place;
        if (!Tiled::locate(space, tile, place)) return;
        const index_t full = space.axes[0].extent / UNROLL, count = place[0] < full ? UNROLL : 1;
        place[0] = place[0] < full ? place[0] * UNROLL : place[0] + full * (UNROLL - 1);
        if (place[0] >= space.axes[0].extent) return;
        Array<u64, N> at = index_of<COLUMN_MAJOR>(space, place), last = at;
        constexpr int SLOWEST = COLUMN_MAJOR ? N - 1 : 0;
        last[SLOWEST] += UNROLL - 1;
        if (count == UNROLL && loop.is_inside(at) && loop.is_inside(last)) {
#pragma unroll
            for (int n = 0; n < UNROLL; ++n) {
                Array<int, N> step{};
                step[SLOWEST] = n;
                loop.template run<true>(at, step);
            }
        } else {
#pragma unroll 1
            for (int n = 0; n < count; ++n, ++at[SLOWEST]) loop.template run<false>(at, {});
        }
    }
};

}  // namespace dv
