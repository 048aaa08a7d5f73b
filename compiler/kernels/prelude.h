// The types that generated code uses, and its ways to fault and print.
// `index_t`, `BLOCK_THREADS` and `HAS_RESULT` are defined before this file.

#define DV_INLINE __device__ __forceinline__

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

namespace dv {

template <int BYTES> struct UnsignedOfSize;
template <> struct UnsignedOfSize<1> { using Type = u8; };
template <> struct UnsignedOfSize<2> { using Type = u16; };
template <> struct UnsignedOfSize<4> { using Type = u32; };
template <> struct UnsignedOfSize<8> { using Type = u64; };
template <class T> using Unsigned = typename UnsignedOfSize<sizeof(T)>::Type;

// The bytes of `from` as another type. Bytes that it lacks are zero.
template <class To, class From> DV_INLINE To reinterpret(const From& from) {
    To to{};
    memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}

// Rust has checked mutability, so one pointer type serves `&T` and `&mut T`.
template <class T> DV_INLINE T* address(const T& place) { return const_cast<T*>(&place); }

struct Unit {};

// Unlike a C array, it is copied by value.
template <class T, u64 N> struct Array {
    T items[N ? N : 1];

    DV_INLINE T& operator[](u64 at) { return items[at]; }
    DV_INLINE const T& operator[](u64 at) const { return items[at]; }

    static DV_INLINE Array filled(const T& item) {
        Array array{};
        for (u64 at = 0; at != N; ++at) array[at] = item;
        return array;
    }

    template <class From> static DV_INLINE Array converted(const From& from) {
        Array array{};
        for (u64 at = 0; at != N; ++at) array[at] = T(from[at]);
        return array;
    }
};

// A range with `rev` and `step_by`. It counts the steps that are left, so it can end at the type's last value.
template <class T> struct Steps {
    T value;
    u64 step, left;
    bool more;

    DV_INLINE Steps(T start, T end, bool included)
        : value(start), step(1), left(u64(end) - u64(start) - !included), more(included ? start <= end : start < end) {}

    DV_INLINE void rev() {
        value = T(u64(value) + left * step);
        step = -step;
    }

    DV_INLINE void step_by(u64 count) {
        left /= count;
        step *= count;
    }

    DV_INLINE void advance() {
        value = T(u64(value) + step);
        more = left-- != 0;
    }
};

// NVIDIA's compiler, in CUDA 12.6 to 13.0 at least, cuts a loop short if it can be left when a counter wraps past its
// start, as with `k < start` or `len - 1 - k >= len`. So one side of each ordering of two integer variables goes through
// this, which hides where it came from and costs no instruction.
template <class T> DV_INLINE T opaque(T value) {
    auto words = reinterpret<Array<u32, (sizeof(T) + 3) / 4>>(value);
    for (u32& word : words.items) DV_OPAQUE(word);
    return reinterpret<T>(words);
}

// Division as a multiplication and a shift, for dividends below 2³¹.
struct Divisor {
    u32 multiplier, shift;

    DV_INLINE u32 quotient(u32 dividend) const { return (__umulhi(dividend, multiplier) + dividend) >> shift; }
};

// An atomic addition that has not been made yet.
struct Pending {
    void* cell;
    u64 bits;
};

struct Context {
    u64* fault_record;
    u64* fault_claim;
    u64 ticket;
    // The words asked for, the words that fit, the capacity, and then the records.
    u64* printed;
    // Whether this iteration has faulted.
    bool failed;
    // Whether another thread of the team is running the same code, and prints for both.
    bool quiet;
    // The iteration's number, in a flat mapping.
    index_t linear;
    // Whether the iteration lies inside the margin of a tiled mapping.
    bool is_inside;
    const Divisor* divisors;
    Pending pending[8];
};

template <class T> DV_INLINE void append(u64*& words, const T& value) {
    constexpr u64 COUNT = (sizeof(T) + 7) / 8;
    const auto padded = reinterpret<Array<u64, COUNT>>(value);
    for (u64 at = 0; at != COUNT; ++at) *words++ = padded[at];
}

// The first thread of a launch to fault writes the record. A trap would poison the context instead.
template <class... A> DV_INLINE void fault(Context& cx, u64 report, const A&... arguments) {
    cx.failed = true;
    if (*(volatile u64*)cx.fault_claim == cx.ticket || atomicExch(cx.fault_claim, cx.ticket) == cx.ticket) return;
    u64* words = cx.fault_record;
    append(words, cx.ticket);
    append(words, report);
    (append(words, arguments), ...);
    // The host may read the record as soon as a result arrives. A fence anywhere makes each atomic wait for its old value.
    if constexpr (HAS_RESULT) __threadfence_system();
}

// A loop with a bad bound must not run for long after its first miss.
template <class T> DV_INLINE T next_look_at_misses(T at, T end) { return u64(end) - u64(at) > 256 ? T(u64(at) + 256) : end; }

// The host formats the line afterwards, with Rust's own formatting.
template <class... A> DV_INLINE void print(Context& cx, u64 report, const A&... arguments) {
    constexpr u64 COUNT = (((sizeof(A) + 7) / 8) + ... + 1);
    if (cx.quiet) return;
    const u64 start = atomicAdd(&cx.printed[0], COUNT);
    if (start + COUNT > cx.printed[2]) return;
    atomicMax(&cx.printed[1], start + COUNT);
    u64* words = cx.printed + 3 + start;
    append(words, report);
    (append(words, arguments), ...);
}

}  // namespace dv
