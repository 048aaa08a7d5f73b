// Views and their parts, as `src/view/geometry.rs` has them on the host. `SUBDOMAINS` and `WINDOWS` are defined before this file.

namespace dv {

template <int N> struct Geometry {
    Array<index_t, N> shape, strides;
};

// One process's part of a distributed view is indexed as the whole is: the index of its first cell, and the whole's shape.
template <int N> struct Subdomain {
    Array<u64, N> origin, shape;
};

// In a fused kernel, the index of a view's first cell: a variable plus a constant. They stand apart, since a compiler sees
// that `(i + 1) - i` is constant more surely than `(i + 1) - (i - 1)`.
template <int N> struct Corner {
    Array<u64, N> base;
    Array<int, N> shift;
};

// What a bad index reads, if its check is deferred.
__device__ const u64 NO_CELL = 0;

template <class T, int N> struct View {
    T* first;
    Array<index_t, N> shape, strides;
    // For messages: the number of a declared view, or the complement of that of a scratch array.
    int number;
    Subdomain<SUBDOMAINS ? N : 0> whole;
    Corner<WINDOWS ? N : 0> corner;

    static DV_INLINE View of(const T* first, Geometry<N> geometry, int unit_axis, int number) {
        if (unit_axis >= 0) geometry.strides[unit_axis] = 1;
        View view{const_cast<T*>(first), geometry.shape, geometry.strides, number, {}, {}};
        if constexpr (SUBDOMAINS) view.whole.shape = Array<u64, N>::converted(geometry.shape);
        return view;
    }

    DV_INLINE View part_of(const Subdomain<N>& larger) const { return {first, shape, strides, number, larger, {}}; }

    // Counts a coordinate from the first cell.
    template <class I> DV_INLINE auto local(int axis, I index) const {
        if constexpr (SUBDOMAINS) return u64(index) - whole.origin[axis];
        else return index;
    }

    // The cells from `first` to this many steps along one axis.
    template <class I> DV_INLINE index_t along(int axis, I steps) const {
        // The base need not fit `I`, so the sum is at least as wide as a fused kernel's `index_t`.
        using Sum = decltype(Unsigned<I>() + 0u);
        // NVIDIA's compiler takes `(i - 1) - i` for a variable, but not `(i + 63) - i`.
        if constexpr (WINDOWS) return (index_t(Sum(steps) + 64 - Sum(corner.base[axis])) - 64 - corner.shift[axis]) * strides[axis];
        else return index_t(steps) * strides[axis];
    }

    // The length that the user sees.
    DV_INLINE u64 extent(int axis) const {
        if constexpr (SUBDOMAINS) return whole.shape[axis];
        else return u64(shape[axis]);
    }

    DV_INLINE u64 limit(int axis) const { return opaque(Unsigned<index_t>(shape[axis])); }

    template <class I> DV_INLINE bool lacks(int axis, I index) const { return u64(local(axis, index)) >= limit(axis); }

    DV_INLINE bool lacks(int axis, u64 start, u64 end) const {
        const u64 skipped = local(axis, start);
        return skipped > limit(axis) || end - start > limit(axis) - skipped;
    }

    // The index has been checked or proven, so narrowing it loses nothing.
    template <class... I> DV_INLINE T& operator()(I... index) const {
        index_t offset = 0;
        [[maybe_unused]] int axis = 0;
        ((offset += along(axis, local(axis, index)), ++axis), ...);
        return first[offset];
    }

    // It has no branch, so that the loads of several steps can be in flight at once.
    template <class I> DV_INLINE T* cell_or_miss(bool& missed, I index) const {
        const bool is_bad = lacks(0, index);
        missed |= is_bad;
        return is_bad ? (T*)&NO_CELL : &(*this)(index);
    }

    template <class I> DV_INLINE bool lacks_any(I start, I end) const { return start < end && (lacks(0, start) || lacks(0, I(end - 1))); }

    // The cell that iterating over a view of rank 1 gives at this step.
    DV_INLINE T& in_order(u64 step) const { return first[along(0, step)]; }

    template <class... I> DV_INLINE Array<u64, 2 * N + 1> bad_index(I... index) const {
        Array<u64, 2 * N + 1> report{{u64(number), u64(index)...}};
        for (int axis = 0; axis != N; ++axis) report[1 + N + axis] = extent(axis);
        return report;
    }

    DV_INLINE Array<u64, 5> bad_range(int axis, u64 start, u64 end) const {
        return {{u64(number), u64(axis), start, end, extent(axis)}};
    }

    // Keeps the cells `start..end` of one axis, which then count from 0.
    DV_INLINE void narrow(int axis, u64 start, u64 end) {
        // The part's first cell may lie outside a window.
        if constexpr (WINDOWS) corner.base[axis] -= start;
        else first += along(axis, local(axis, start));
        shape[axis] = index_t(end - start);
        if constexpr (SUBDOMAINS) whole.origin[axis] = 0, whole.shape[axis] = end - start;
    }

    // Takes over one axis of another view. It selects, since an index that varies would put the arrays in memory.
    template <int M> DV_INLINE void take_axis(int axis, const View<T, M>& from, u64 source) {
#pragma unroll
        for (int old = 0; old != M; ++old) {
            if (old != 0 && source != u64(old)) continue;
            shape[axis] = from.shape[old], strides[axis] = from.strides[old];
            if constexpr (SUBDOMAINS) whole.origin[axis] = from.whole.origin[old], whole.shape[axis] = from.whole.shape[old];
            if constexpr (WINDOWS) corner.base[axis] = from.corner.base[old], corner.shift[axis] = from.corner.shift[old];
        }
    }

    // What `first` becomes without some axes that have been narrowed to one: the chosen one, or else all others.
    DV_INLINE T* first_without(u64 chosen, bool is_dropped) const {
        index_t offset = 0;
        if constexpr (WINDOWS) {
#pragma unroll
            for (int axis = 0; axis != N; ++axis) offset += (u64(axis) == chosen) == is_dropped ? along(axis, u64(0)) : 0;
        }
        return first + offset;
    }

    // The same cells without an axis that has been narrowed to one.
    DV_INLINE auto without_axis(u64 dropped) const {
        View<T, N - 1> part{first_without(dropped, true), {}, {}, number, {}, {}};
#pragma unroll
        for (int axis = 0; axis != N - 1; ++axis) part.take_axis(axis, *this, axis + (u64(axis) >= dropped));
        return part;
    }

    // The same, with all axes but one narrowed.
    DV_INLINE View<T, 1> only_axis(u64 kept) const {
        View<T, 1> part{first_without(kept, false), {}, {}, number, {}, {}};
        part.take_axis(0, *this, kept);
        return part;
    }
};

template <class T, int N> DV_INLINE Array<u64, N> shape(const View<T, N>& view) {
    Array<u64, N> extents{};
    for (int axis = 0; axis != N; ++axis) extents[axis] = view.extent(axis);
    return extents;
}

template <class T, int N> DV_INLINE u64 len(const View<T, N>& view) {
    u64 cells = 1;
    for (int axis = 0; axis != N; ++axis) cells *= view.extent(axis);
    return cells;
}

template <class T, int N> DV_INLINE bool is_empty(const View<T, N>& view) { return len(view) == 0; }

}  // namespace dv
