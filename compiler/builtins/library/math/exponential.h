// The reductions and kernels of the exponential functions.
#pragma once

#include "polynomial.h"
#include "scale.h"

// An argument of exp, as n ln 2 + rest.
typedef struct {
    Whole n;
    T rest;
} Reduced;

// Takes the nearest multiple of `unit` from x. The unit's first part is short, so the first step is exact.
HELPER Reduced reduce(T x, constant T *unit, T inverse) {
    Whole n = nearest_whole_product(x, inverse);
    return (Reduced){n, muladd(n.value, -unit[1], muladd(n.value, -unit[0], x))};
}

HELPER Reduced reduce_by_ln2(T x) { return reduce(x, SHORT_LN2, LOG2_E[0]); }

// Beyond this magnitude, 2^x is infinite or zero.
#define EXP2_LIMIT ((T)(BIAS + FRACTION + 4))

// Keeps an exponent within reach of `scale`, which in hardware reaches everywhere.
HELPER T scalable(T x) { return __cruller_has_scale() ? x : between(x, -EXP2_LIMIT, EXP2_LIMIT); }

// 2^x, for a result that is a normal number.
HELPER T normal_exp2(T x) {
    Whole n = nearest_whole(x);
    T r = x - n.value;
    return scale_within_range(SERIES(EXP2, r), n);
}

HELPER T full_exp2(T x) {
    x = scalable(x);
    Whole n = nearest_whole(x);
    T r = x - n.value;
    return scale(SERIES(EXP2, r), n);
}

// (e^x - 1) / 2, where 2^n is a normal number or just beyond.
HELPER T half_of_expm1(T x) {
    Reduced a = reduce_by_ln2(x);
    T power = power_of_two(a.n, -1);
    return muladd(power, muladd(a.rest * a.rest, POLYNOMIAL(EXPM1, a.rest), a.rest), power - 0.5f);
}

// Whether x is so small that a function which starts as x + x^2 is x. Halving such a number might lose a bit.
HELPER bool is_tiny(T x) { return magnitude(x) < power_of_two(-FRACTION - 2); }
