// The fused multiply-add in integers of two words.
#pragma once

#include "product.h"
#include "real.h"

#define WORD BITS(T)

// The value (high * 2^WORD + low) * 2^exponent, in two's complement.
typedef struct {
    U high, low;
    int exponent;
} Long;

// The magnitude of a finite number that is not zero, with its first digit in the second bit of `high`.
HELPER Long long_of(T x) {
    Parts parts = parts_of(magnitude(x), 1);
    U digits = (bits_of(parts.mantissa) & FRACTION_MASK) | (U)1 << FRACTION;
    return (Long){digits << (WORD - 2 - FRACTION), 0, parts.exponent - (2 * WORD - 2)};
}

HELPER Long negate_if(bool negative, Long x) {
    return (Long){negative ? ~x.high + (x.low == 0) : x.high, negative ? -x.low : x.low, x.exponent};
}

// Gives a positive number a greater exponent. The lowest bit records whether any ones were shifted out.
HELPER Long align(Long x, int exponent) {
    uint distance = __builtin_elementwise_min(exponent - x.exponent, 2 * WORD - 1), shift = distance % WORD;
    bool far = distance >= WORD;
    U high = far ? 0 : x.high, low = far ? x.high : x.low;
    bool lost = (far & (x.low != 0)) | ((low & (((U)1 << shift) - 1)) != 0);
    return (Long){high >> shift, __builtin_elementwise_fshr(high, low, (U)shift) | lost, exponent};
}

// Rounds a positive number to the nearest T.
HELPER T round_long(Long x) {
    bool small = x.high == 0;
    U high = small ? x.low : x.high, low = small ? 0 : x.low;
    int zeros = __builtin_elementwise_clzg(high);
    U digits = __builtin_elementwise_fshl(high, low, (U)zeros) | (low << zeros != 0);
    int biased = x.exponent + (small ? WORD : 2 * WORD) - 1 - zeros + BIAS;

    int dropped = WORD - 1 - FRACTION + __builtin_elementwise_max(1 - biased, 0);
    U kept = dropped < WORD ? digits >> dropped : 0, rest = dropped <= WORD ? digits << (WORD - dropped) : 0;
    kept += (rest | (kept & 1)) > SIGN_BIT;
    // The leading digit adds one to the exponent's field, and so does a carry.
    T result = from_bits(((U)__builtin_elementwise_max(biased - 1, 0) << FRACTION) + kept);
    return pick(biased > 2 * BIAS, T_INFINITY, result);
}

HELPER T fma_in_integers(T a, T b, T c) {
    bool ordinary = is_finite(a) & is_finite(b) & (a != 0) & (b != 0);
    if (RARELY(!ordinary | !is_finite(c) | (c == 0))) return ordinary ? pick(c == 0, a * b, c) : a * b + c;

    Long x = long_of(a), y = long_of(b), addend = long_of(c);
    Long product = {product_high(x.high, y.high), x.high * y.high, x.exponent + y.exponent + 2 * WORD};
    // One more than the greater exponent leaves room for the carry and the sign.
    int exponent = __builtin_elementwise_max(product.exponent, addend.exponent) + 1;
    product = negate_if(is_negative(a) != is_negative(b), align(product, exponent));
    addend = negate_if(is_negative(c), align(addend, exponent));

    U low = product.low + addend.low, high = product.high + addend.high + (low < addend.low);
    T result = flip_sign(round_long(negate_if((S)high < 0, (Long){high, low, exponent})), high);
    return pick((high | low) == 0, 0, result);
}
