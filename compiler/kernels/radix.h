// The digits of a key. src/algorithms/sort/gpu.rs defines the constants.

namespace radix {

enum Kind { UNSIGNED, SIGNED, FLOAT };

constexpr u32 DIGITS = 256;
static_assert(DIGITS == BLOCK_THREADS, "each thread looks after one digit");

using Key = typename dv::UnsignedOfSize<KEY_BYTES>::Type;

constexpr Key SIGN = Key(1) << (8 * KEY_BYTES - 1), ONES = Key(~Key(0));

// Bits that ascend as the keys should: `Scalar::ordered_bits`, and `flip` for the direction.
DV_INLINE Key to_ordered(Key key, Key flip) {
    return key ^ flip ^ (KIND == UNSIGNED ? 0 : KIND == FLOAT && key & SIGN ? ONES : SIGN);
}

DV_INLINE Key from_ordered(Key bits, Key flip) {
    bits ^= flip;
    return bits ^ (KIND == UNSIGNED ? 0 : KIND == FLOAT && !(bits & SIGN) ? ONES : SIGN);
}

DV_INLINE u32 digit_of(Key bits, u32 pass) { return u32(bits >> 8 * pass) % DIGITS; }

}  // namespace radix
