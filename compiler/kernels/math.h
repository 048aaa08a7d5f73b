// Rust's arithmetic, where C++ differs or has none. The functions carry the names of Rust's methods.

namespace dv {

template <class T> constexpr int BITS = 8 * sizeof(T);
template <class T> constexpr bool SIGNED = T(-1) < T(0);
template <class T> constexpr T HIGHEST = T(~0ull >> (64 - BITS<T> + SIGNED<T>));
template <class T> constexpr T LOWEST = T(~u64(HIGHEST<T>));

// Unsigned, and too wide to be promoted to `int`, so its arithmetic wraps.
template <class T> using Wrapping = typename UnsignedOfSize<(sizeof(T) < 4 ? 4 : sizeof(T))>::Type;

// Keeps 16-bit arithmetic in 32-bit instructions. With NVIDIA's 16-bit ones, `0 - i16::MIN` compared as positive.
template <class T> DV_INLINE T wrapped(Wrapping<T> result) {
    if constexpr (sizeof(T) == 2) DV_OPAQUE(result);
    return T(result);
}

template <class T> DV_INLINE T wrapping_add(T a, T b) { return wrapped<T>(Wrapping<T>(a) + Wrapping<T>(b)); }
template <class T> DV_INLINE T wrapping_sub(T a, T b) { return wrapped<T>(Wrapping<T>(a) - Wrapping<T>(b)); }
template <class T> DV_INLINE T wrapping_mul(T a, T b) { return wrapped<T>(Wrapping<T>(a) * Wrapping<T>(b)); }
template <class T> DV_INLINE T wrapping_neg(T a) { return wrapping_sub(T(0), a); }
template <class T, class S> DV_INLINE T wrapping_shl(T a, S by) { return T(Wrapping<T>(a) << (by & (BITS<T> - 1))); }
template <class T, class S> DV_INLINE T wrapping_shr(T a, S by) { return T(a >> (by & (BITS<T> - 1))); }

// The remainder of a division whose quotient, rounded down, is known to lie between `LEAST` and `MOST`.
template <int LEAST, int MOST> DV_INLINE i32 wrap(i32 dividend, i32 divisor) {
    i32 rest = dividend - LEAST * divisor;
#pragma unroll
    for (int quotient = LEAST; quotient < MOST; ++quotient) rest = rest < divisor ? rest : rest - divisor;
    return rest;
}

template <class T> DV_INLINE bool add_overflows(T a, T b) {
    return SIGNED<T> && i64(b) < 0 ? a < wrapping_sub(LOWEST<T>, b) : a > wrapping_sub(HIGHEST<T>, b);
}

template <class T> DV_INLINE bool sub_overflows(T a, T b) {
    return SIGNED<T> && i64(b) < 0 ? a > wrapping_add(HIGHEST<T>, b) : a < wrapping_add(LOWEST<T>, opaque(b));
}

template <class T> DV_INLINE bool mul_overflows(T a, T b) {
    if constexpr (sizeof(T) < 8) return u64(a) * u64(b) != u64(wrapping_mul(a, b));
    else if constexpr (SIGNED<T>) return __mul64hi(a, b) != wrapping_mul(a, b) >> 63;
    else return __umul64hi(a, b) != 0;
}

template <class T> DV_INLINE u32 count_ones(T a) { return __popcll(Unsigned<T>(a)); }
template <class T> DV_INLINE u32 leading_zeros(T a) { return __clzll(Unsigned<T>(a)) - (64 - BITS<T>); }
template <class T> DV_INLINE u32 trailing_zeros(T a) { return a == 0 ? BITS<T> : __ffsll(i64(Unsigned<T>(a))) - 1; }
template <class T> DV_INLINE u32 leading_ones(T a) { return leading_zeros(T(~a)); }
template <class T> DV_INLINE u32 trailing_ones(T a) { return trailing_zeros(T(~a)); }
template <class T> DV_INLINE T reverse_bits(T a) { return T(__brevll(Unsigned<T>(a)) >> (64 - BITS<T>)); }

template <class T> DV_INLINE T rotate_left(T a, u32 by) {
    return T(wrapping_shl(Unsigned<T>(a), by) | wrapping_shr(Unsigned<T>(a), 0u - by));
}

template <class T> DV_INLINE T rotate_right(T a, u32 by) { return rotate_left(a, 0u - by); }

template <class T> DV_INLINE T swap_bytes(T a) {
    u64 swapped = 0;
    for (int shift = 0; shift < BITS<T>; shift += 8) swapped = swapped << 8 | (u64(a) >> shift & 0xff);
    return T(swapped);
}

template <class T, class S> DV_INLINE T wrapping_add_signed(T a, S b) { return wrapping_add(a, T(b)); }
template <class T, class U> DV_INLINE T wrapping_add_unsigned(T a, U b) { return wrapping_add(a, T(b)); }
template <class T, class U> DV_INLINE T wrapping_sub_unsigned(T a, U b) { return wrapping_sub(a, T(b)); }

// Of integers, rounded towards zero.
template <class T> DV_INLINE T midpoint(T a, T b) {
    const T floor = wrapping_add(T((a ^ b) >> 1), T(a & b));
    return wrapping_add(floor, T(SIGNED<T> && i64(floor) < 0 ? (a ^ b) & 1 : 0));
}

// `as` from a float to an integer. `F(HIGHEST<T>)` is exact or the power of two above, and both give the right answer.
template <class T, class F> DV_INLINE T saturate(F x) {
    return x != x ? T(0) : x <= F(LOWEST<T>) ? LOWEST<T> : x >= F(HIGHEST<T>) ? HIGHEST<T> : T(x);
}

DV_INLINE f32 from_bits(u32 bits) { return __uint_as_float(bits); }
DV_INLINE f64 from_bits(u64 bits) { return __longlong_as_double(i64(bits)); }
DV_INLINE u32 to_bits(f32 x) { return __float_as_uint(x); }
DV_INLINE u64 to_bits(f64 x) { return u64(__double_as_longlong(x)); }

#define DV_UNARY(rust, c) template <class F> DV_INLINE F rust(F x) { return ::c(x); }
#define DV_BINARY(rust, c) template <class F> DV_INLINE F rust(F x, F y) { return ::c(x, y); }
DV_UNARY(sqrt, sqrt) DV_UNARY(cbrt, cbrt) DV_UNARY(abs, fabs)
DV_UNARY(exp, exp) DV_UNARY(exp2, exp2) DV_UNARY(exp_m1, expm1)
DV_UNARY(ln, log) DV_UNARY(log2, log2) DV_UNARY(log10, log10) DV_UNARY(ln_1p, log1p)
DV_UNARY(sin, sin) DV_UNARY(cos, cos) DV_UNARY(tan, tan)
DV_UNARY(asin, asin) DV_UNARY(acos, acos) DV_UNARY(atan, atan)
DV_UNARY(sinh, sinh) DV_UNARY(cosh, cosh) DV_UNARY(tanh, tanh)
DV_UNARY(asinh, asinh) DV_UNARY(acosh, acosh) DV_UNARY(atanh, atanh)
DV_UNARY(erf, erf) DV_UNARY(erfc, erfc) DV_UNARY(gamma, tgamma) DV_UNARY(ln_gamma, lgamma)
DV_UNARY(floor, floor) DV_UNARY(ceil, ceil) DV_UNARY(trunc, trunc)
DV_UNARY(round, round) DV_UNARY(round_ties_even, rint)
DV_BINARY(powf, pow) DV_BINARY(atan2, atan2) DV_BINARY(hypot, hypot) DV_BINARY(copysign, copysign)

template <class F> DV_INLINE F mul_add(F x, F y, F z) { return ::fma(x, y, z); }
template <class F> DV_INLINE bool is_sign_negative(F x) { return to_bits(x) >> (BITS<F> - 1); }
template <class F> DV_INLINE bool is_sign_positive(F x) { return !is_sign_negative(x); }

template <class F> DV_INLINE F next_up(F x) {
    if (x != x || (x > 0 && x + x == x)) return x;
    return from_bits(x == 0 ? Unsigned<F>(1) : x > 0 ? to_bits(x) + 1 : to_bits(x) - 1);
}

template <class F> DV_INLINE i64 total_order_key(F x) {
    const i64 magnitude = i64(to_bits(x) << 1 >> 1);
    return is_sign_negative(x) ? ~magnitude : magnitude;
}

// They ignore a NaN. Between zeros they keep the first, as x86 does; Rust allows either.
template <class T> DV_INLINE T min(T a, T b) { return b < a || a != a ? b : a; }
template <class T> DV_INLINE T max(T a, T b) { return b > a || a != a ? b : a; }

// As the reducers see it: NaN wins, and -0 is below +0.
template <class T> DV_INLINE T least(T a, T b) {
    if (a == b) return reinterpret<T>(Unsigned<T>(reinterpret<Unsigned<T>>(a) | reinterpret<Unsigned<T>>(b)));
    return a < b || a != a ? a : b;
}

template <class T> DV_INLINE T greatest(T a, T b) {
    if (a == b) return reinterpret<T>(Unsigned<T>(reinterpret<Unsigned<T>>(a) & reinterpret<Unsigned<T>>(b)));
    return a > b || a != a ? a : b;
}

// The same multiplications, in the same order, as the host's.
template <class F> DV_INLINE F powi(F x, i32 power) {
    F product = 1;
    for (u32 left = power < 0 ? 0u - u32(power) : u32(power); left != 0; left >>= 1, x *= x) {
        if (left & 1) product *= x;
    }
    return power < 0 ? F(1) / product : product;
}

}  // namespace dv
