// The reduction and kernels of the logarithms.
#pragma once

#include "pair.h"
#include "polynomial.h"

// A logarithm's argument, as (1 + fraction) * 2^exponent, with a mantissa between the roots of 1/2 and of 2.
// For zero, infinity, a NaN or a negative number, the sum of the two parts is the logarithm.
typedef struct {
    T fraction, exponent;
} Octaves;

HELPER Octaves octaves_of(T x) {
    if (__cruller_has_scale()) {
        T mantissa = __cruller_mantissa(x), exponent = __cruller_exponent(x);
        bool high = mantissa > (T)M_SQRT2;
        return (Octaves){pick(high, 0.5f * mantissa, mantissa) - 1, pick(high, exponent + 1, exponent)};
    }
    Parts parts = parts_of_normal(x, (T)M_SQRT1_2);
    T exponent = parts.exponent;
    U least = bits_of(power_of_two(1 - BIAS));
    if (RARELY(bits_of(x) - least >= bits_of(T_INFINITY) - least)) {
        parts = parts_of(x, (T)M_SQRT1_2);
        T beyond = pick(x == 0, -T_INFINITY, pick(x < 0, T_NAN, x));
        exponent = pick((x > 0) & (x < T_INFINITY), parts.exponent, beyond);
    }
    return (Octaves){parts.mantissa - 1, exponent};
}

// ln(1 + f) - f.
HELPER T log_tail(T f) {
#if BITS(T) == 32
    return f * f * POLYNOMIAL(LOG, f);
#else
    // A polynomial in f would need twenty terms. The series in s starts with 2 s, which is f - s f.
    T s = f / (2 + f);
    return s * muladd(s * s, POLYNOMIAL(LOG, s * s), -f);
#endif
}

// The logarithm of 1 + f, in the base whose logarithm of e is `unit`.
HELPER T log_in_base(T f, constant T *unit) { return muladd(f, unit[0], muladd(log_tail(f), unit[0], f * unit[1])); }

HELPER T full_log2(T x) {
    Octaves a = octaves_of(x);
    return a.exponent + log_in_base(a.fraction, LOG2_E);
}

// log2(1 + f), with so many more bits than T has that a multiple as large as T's exponents is still accurate.
// The low part may be a hundredth of the high one.
HELPER Pair precise_log2_of_mantissa(T f) {
    T inverse = quotient(1, 2 + f), s = f * inverse;
    T s_low = residual(-s, f, muladd(s, -2, f)) * inverse;

    T unit = 2 * LOG2_E[0];
    Pair square = exact_product(s, s), sum = exact_product(s, unit);
    sum.low = muladd(s_low, muladd(square.high, unit, unit), muladd(s, 2 * LOG2_E[1], sum.low));
#if BITS(T) == 32
    return (Pair){sum.high, muladd(s * square.high, POLYNOMIAL(LOG2, square.high), sum.low)};
#else
    // Exponents are eight times as large here, so the cubic term needs its low part too.
    T third = 2 * THIRD_LOG2_E[0];
    Pair cube = exact_product(s, square.high), term = exact_product(cube.high, third);
    term.low = muladd(muladd(s, square.low, cube.low), third, term.low);
    term.low = muladd(cube.high, muladd(square.high, POLYNOMIAL(LOG2, square.high), 2 * THIRD_LOG2_E[1]), term.low);
    Pair both = ordered_sum(sum.high, term.high);
    return (Pair){both.high, both.low + sum.low + term.low};
#endif
}

// log2 x likewise. Where the high part is not finite, the low part means nothing.
HELPER Pair precise_log2(T x) {
    Octaves a = octaves_of(x);
    Pair mantissa = precise_log2_of_mantissa(a.fraction);
    T high = a.exponent + (mantissa.high + mantissa.low);
    return (Pair){high, (a.exponent - high) + mantissa.high + mantissa.low};
}
