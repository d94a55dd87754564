// Numbers of about twice T's precision, as unevaluated sums.
#pragma once

#include "real.h"

typedef struct {
    T high, low;
} Pair;

// The exact sum, where |a| >= |b| or a is zero.
HELPER Pair ordered_sum(T a, T b) {
    T sum = a + b;
    return (Pair){sum, b - (sum - a)};
}

// The leading half of the digits of x.
HELPER T leading_half(T x) { return from_bits(bits_of(x) & (U)-1 << (FRACTION / 2 + 1)); }

// The exact product, by Dekker's method where fma is slow.
HELPER Pair exact_product(T a, T b) {
    T product = a * b;
    if (__cruller_has_fast_fma()) return (Pair){product, __builtin_elementwise_fma(a, b, -product)};
    T a1 = leading_half(a), a2 = a - a1, b1 = leading_half(b), b2 = b - b1;
    return (Pair){product, a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2};
}

// a * b + c where the two terms nearly cancel, so that no digit of the product may be lost.
HELPER T residual(T a, T b, T c) {
    if (__cruller_has_fast_fma()) return __builtin_elementwise_fma(a, b, c);
    Pair product = exact_product(a, b);
    return (product.high + c) + product.low;
}
