// Relaxed atomics on every primitive. Each returns the old value.

namespace dv {

template <class T> constexpr bool FLOAT = T(0.5) != T(0) && T(0.5) != T(1);

template <class T> DV_INLINE T atomic_load(T* cell) { return *(volatile T*)cell; }
template <class T> DV_INLINE void atomic_store(T* cell, T value) { *(volatile T*)cell = value; }

// Compares bits. A narrow cell is swapped within its 32-bit word, which an allocation always holds whole.
template <class T> DV_INLINE T atomic_compare_and_swap(T* cell, T expected, T value) {
    const auto from = reinterpret<Unsigned<T>>(expected), to = reinterpret<Unsigned<T>>(value);
    if constexpr (sizeof(T) >= 4) {
        return reinterpret<T>(atomicCAS((Unsigned<T>*)cell, from, to));
    } else {
        const u32 byte = u32(u64(cell) & 3), shift = 8 * byte, mask = u32(HIGHEST<Unsigned<T>>) << shift;
        u32* word = (u32*)((u8*)cell - byte);
        u32 seen = atomic_load(word);
        while (Unsigned<T>(seen >> shift) == from) {
            const u32 assumed = seen;
            seen = atomicCAS(word, assumed, (assumed & ~mask) | u32(to) << shift);
            if (seen == assumed) break;
        }
        return reinterpret<T>(Unsigned<T>(seen >> shift));
    }
}

// One attempt. On failure `old` becomes what the cell held.
template <class T> DV_INLINE bool atomic_replace(T* cell, T& old, T value) {
    const auto assumed = reinterpret<Unsigned<T>>(old);
    old = atomic_compare_and_swap(cell, old, value);
    return reinterpret<Unsigned<T>>(old) == assumed;
}

#define DV_RETRY(value)                           \
    T old = atomic_load(cell);                    \
    while (!atomic_replace(cell, old, T(value))) {} \
    return old;

template <class T> DV_INLINE T atomic_add(T* cell, T x) {
    if constexpr (FLOAT<T>) {
        // The 32-bit instruction flushes subnormal numbers to zero, which can matter only if `x` is this small.
        if (sizeof(T) == 8 || !(::fabs(x) < T(0x1p-100))) return atomicAdd(cell, x);
        DV_RETRY(old + x)
    } else if constexpr (sizeof(T) >= 4) {
        return T(atomicAdd((Unsigned<T>*)cell, Unsigned<T>(x)));
    } else {
        DV_RETRY(wrapping_add(old, x))
    }
}

template <class T> DV_INLINE T atomic_sub(T* cell, T x) {
    if constexpr (FLOAT<T>) return atomic_add(cell, -x);
    else return atomic_add(cell, wrapping_neg(x));
}

// What `atomic_add` and `atomic_sub` leave in a cell that held `old`.
template <class T> DV_INLINE T field_add(T old, T x) {
    if constexpr (FLOAT<T>) return old + x;
    else return wrapping_add(old, x);
}

template <class T> DV_INLINE T field_sub(T old, T x) {
    if constexpr (FLOAT<T>) return old - x;
    else return wrapping_sub(old, x);
}

// By their bits, so that the compiler sees that a value never differs from itself, except that all NaNs are alike.
template <class T> DV_INLINE bool differ(T a, T b) {
    return reinterpret<Unsigned<T>>(a) != reinterpret<Unsigned<T>>(b) && a != b && (a == a || b == b);
}

#define DV_ATOMIC(name, instruction, Word, value)                                                  \
    template <class T> DV_INLINE T atomic_##name(T* cell, T x) {                                   \
        if constexpr (sizeof(T) >= 4 && !FLOAT<T>) return T(instruction((Word*)cell, Word(x)));    \
        else { DV_RETRY(value) }                                                                   \
    }
DV_ATOMIC(min, atomicMin, T, least(old, x))
DV_ATOMIC(max, atomicMax, T, greatest(old, x))
DV_ATOMIC(and, atomicAnd, Unsigned<T>, old & x)
DV_ATOMIC(or, atomicOr, Unsigned<T>, old | x)
DV_ATOMIC(xor, atomicXor, Unsigned<T>, old ^ x)
DV_ATOMIC(swap, atomicExch, Unsigned<T>, x)

}  // namespace dv
