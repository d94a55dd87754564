// Square roots and their inverses.
// Built for each T of: float double
#include "real.h"

// The front end replaces the calls that may be approximate.
#define SQRT(n) \
    BUILTIN VECTOR(T, n) sqrt(VECTOR(T, n) x) { return __builtin_elementwise_sqrt(x); }
FOR_WIDTHS(SQRT)

BUILTIN T rsqrt(T x) {
#if BITS(T) == 32
    if (__cruller_has_math_unit() || __cruller_estimate_bits() >= 14) return native_rsqrt(x);
#else
    if (__cruller_has_fast_fma() && __cruller_estimate_bits() >= 14) {
        // The binomial series of (1 - error)^(-1/2) corrects float's estimate, unless x is beyond float's range.
        T y = __cruller_estimate_rsqrt(x), error = muladd(-x, y * y, 1);
        T series = muladd(muladd(muladd(35.0 / 128, error, 5.0 / 16), error, 3.0 / 8), error, 0.5);
        if (USUALLY(magnitude(error) < 0x1p-11)) return muladd(y * error, series, y);
    }
#endif
    return 1 / root(x);
}

UNARY(rsqrt)

#if BITS(T) == 32
// One step of Newton's method doubles the estimate's bits. It gives a NaN for zero and infinity, which need none.
BUILTIN T native_rsqrt(T x) {
    T y = __cruller_estimate_rsqrt(x);
    if (__cruller_has_math_unit()) return y;
    T error = muladd(-x * y, y, 1);
    return pick(magnitude(error) < 1, muladd(0.5f * y, error, y), y);
}

BUILTIN T native_sqrt(T x) { return __cruller_approximate_sqrt(x); }
BUILTIN T native_recip(T x) { return __cruller_has_math_unit() ? __cruller_estimate_recip(x) : 1 / x; }
BUILTIN T native_divide(T x, T y) { return __cruller_has_math_unit() ? x * __cruller_estimate_recip(y) : x / y; }

// These need eleven bits, which every estimate has.
BUILTIN T half_rsqrt(T x) { return __cruller_estimate_rsqrt(x); }
BUILTIN T half_recip(T x) { return __cruller_estimate_recip(x); }
BUILTIN T half_sqrt(T x) { return native_sqrt(x); }
BUILTIN T half_divide(T x, T y) { return __cruller_approximate_fdiv(x, y); }

UNARY(native_rsqrt)
UNARY(native_sqrt)
UNARY(native_recip)
BINARY(native_divide)
UNARY(half_rsqrt)
UNARY(half_recip)
UNARY(half_sqrt)
BINARY(half_divide)
#endif
