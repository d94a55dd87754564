// Signs, rounding to integers, and other functions that are exact in a few steps.
// Built for each T of: half float double
#include "real.h"

#define DIRECT_1(n, name, operation) \
    BUILTIN VECTOR(T, n) name(VECTOR(T, n) x) { return __builtin_elementwise_##operation(x); }
#define DIRECT_2(n, name, operation) \
    BUILTIN VECTOR(T, n) name(VECTOR(T, n) x, VECTOR(T, n) y) { return __builtin_elementwise_##operation(x, y); }
#define WITH_SCALAR(n, name) \
    BUILTIN VECTOR(T, n) name(VECTOR(T, n) x, T y) { return name(x, (VECTOR(T, n))y); }
#define MAD(n) \
    BUILTIN VECTOR(T, n) mad(VECTOR(T, n) a, VECTOR(T, n) b, VECTOR(T, n) c) { \
        _Pragma("clang fp contract(on)") return a * b + c; \
    }

FOR_WIDTHS(DIRECT_1, fabs, abs)
FOR_WIDTHS(DIRECT_1, ceil, ceil)
FOR_WIDTHS(DIRECT_1, floor, floor)
FOR_WIDTHS(DIRECT_1, trunc, trunc)
FOR_WIDTHS(DIRECT_1, rint, roundeven)
FOR_WIDTHS(DIRECT_2, copysign, copysign)
FOR_WIDTHS(DIRECT_2, fmin, minnum)
FOR_WIDTHS(DIRECT_2, fmax, maxnum)
FOR_VECTOR_WIDTHS(WITH_SCALAR, fmin)
FOR_VECTOR_WIDTHS(WITH_SCALAR, fmax)
FOR_WIDTHS(MAD)

HELPER T just_below(T x) { return from_bits(bits_of(x) - 1); }

// Adding 1/2 itself would carry the number just below 1/2 up to 1.
BUILTIN T round(T x) { return trunc(x + with_sign_of(just_below(0.5f), x)); }

BUILTIN T fdim(T x, T y) { return pick(x <= y, 0, x - y); }

BUILTIN T maxmag(T x, T y) { return pick(fabs(x) > fabs(y), x, pick(fabs(y) > fabs(x), y, fmax(x, y))); }
BUILTIN T minmag(T x, T y) { return pick(fabs(x) < fabs(y), x, pick(fabs(y) < fabs(x), y, fmin(x, y))); }

BUILTIN T nan(U code) { return from_bits(bits_of(T_NAN) | (code & FRACTION_MASK)); }

// A number's place among all, counted from zero. Gen's comparisons would take a subnormal number for zero.
HELPER S rank_of(T x) { return is_negative(x) ? -(S)bits_of(magnitude(x)) : (S)bits_of(x); }

BUILTIN T nextafter(T x, T y) {
    S from = rank_of(x), to = rank_of(y), rank = (U)from + (from < to ? 1 : -1);
    T next = flip_sign(from_bits(__builtin_elementwise_abs(rank)), from | rank);
    return pick((x != x) | (y != y), T_NAN, pick(from == to, y, next));
}

BUILTIN T fract(T x, private T *whole) {
    *whole = floor(x);
    return pick((x == 0) | (fabs(x) == T_INFINITY), with_sign_of(0, x), at_most(x - *whole, just_below(1)));
}

BUILTIN T modf(T x, private T *whole) {
    *whole = trunc(x);
    return with_sign_of(pick(fabs(x) == T_INFINITY, 0, x - *whole), x);
}

UNARY(round)
BINARY(fdim)
BINARY(maxmag)
BINARY(minmag)
VECTORISE_1(T, nan, U)
BINARY(nextafter)
WITH_RESULT(1, fract, T)
WITH_RESULT(1, modf, T)
