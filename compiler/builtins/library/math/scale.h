// Small integers that are held in T, and scaling by powers of two.
#pragma once

#include "real.h"

// A number so large that adding it rounds to an integer, which then stands in the low bits of the sum. They hold it
// with twice the exponent bias added, as `scale` wants.
#define SHIFTER ((T)((3L << (FRACTION - 1)) + 2 * BIAS))

// An integer, far below 2^FRACTION in magnitude.
typedef struct {
    T value, shifted;
} Whole;

HELPER Whole whole(T integer) { return (Whole){integer, integer + SHIFTER}; }
HELPER Whole whole_of_shifted(T shifted) { return (Whole){shifted - SHIFTER, shifted}; }
HELPER Whole nearest_whole_product(T a, T b) { return whole_of_shifted(muladd(a, b, SHIFTER)); }

HELPER Whole nearest_whole(T x) {
    return __cruller_has_scale() ? (Whole){nearest_integer(x), x + SHIFTER} : whole_of_shifted(x + SHIFTER);
}

// The integer's low bits, in two's complement.
HELPER U low_bits(Whole n) { return bits_of(n.shifted) - bits_of(SHIFTER); }

// 2^(n + offset), which must be a normal number.
HELPER T power_of_two(Whole n, int offset) { return from_bits((bits_of(n.shifted) + offset - BIAS) << FRACTION); }

// x * 2^n, where 2^n is a normal number.
HELPER T scale_within_range(T x, Whole n) {
    return __cruller_has_scale() ? __cruller_scale(x, n.value) : x * power_of_two(n, 0);
}

// The greatest magnitude of an exponent for `scale`.
#define SCALE_LIMIT (2 * BIAS - 8)

// x * 2^n, rounded once if x is near 1. It takes two steps, so that it reaches infinity and the subnormal numbers.
HELPER T scale(T x, Whole n) {
    if (__cruller_has_scale()) return __cruller_scale(x, n.value);
    U both = bits_of(n.shifted), first = both >> 1;
    return x * from_bits(first << FRACTION) * from_bits((both - first) << FRACTION);
}

// The same for any exponent.
HELPER T scale(T x, int n) {
    if (__cruller_has_scale()) return __cruller_scale(x, (T)n);
    return scale(x, whole(__builtin_elementwise_min(__builtin_elementwise_max(n, -SCALE_LIMIT), SCALE_LIMIT)));
}
