// Powers and roots.
// Built for each T of: float double
#include "exponential.h"
#include "logarithm.h"

// 2^(y * logarithm). It is a NaN for zero times infinity.
HELPER T exp2_of_product(T y, Pair logarithm) {
    T product = y * logarithm.high;
    Whole n = nearest_whole(scalable(product));
    T r = muladd(y, logarithm.low, residual(y, logarithm.high, -n.value));
    r = pick(magnitude(product) > EXP2_LIMIT, 0, r);
    return scale(SERIES(EXP2, r), n);
}

// x^y, for x that is not negative.
HELPER T positive_power(T x, T y) {
    if (estimates_suffice()) return __cruller_estimate_exp2(y * __cruller_estimate_log2(x));
    if (is_relaxed()) return full_exp2(y * full_log2(x));
    return exp2_of_product(y, precise_log2(x));
}

// |x|^(y + y * excess), for an exponent that T cannot hold.
HELPER T extended_power(T x, T y, T excess) {
    Pair logarithm = precise_log2(magnitude(x));
    logarithm.low = muladd(logarithm.high, excess, logarithm.low);
    return exp2_of_product(y, logarithm);
}

BUILTIN T powr(T x, T y) { return positive_power(x, y); }

// Where pow(x, y) differs from `power`, which is powr(|x|, y).
HELPER T special_power(T x, T y, T power) {
    bool integral = nearest_integer(y) == y, odd = integral & (2 * nearest_integer(0.5f * y) != y);
    power = flip_sign(power, odd ? bits_of(x) : 0);
    power = pick((x < 0) & (x > -T_INFINITY) & !integral, T_NAN, power);
    return pick((x == 1) | (y == 0) | ((x == -1) & (magnitude(y) == T_INFINITY)), 1, power);
}

BUILTIN T pow(T x, T y) {
    T result = positive_power(magnitude(x), y);
    if (RARELY(is_negative(x) | (result != result))) result = special_power(x, y, result);
    // Programs often square this way. With a constant 2, all the rest folds away.
    return pick(y == 2, x * x, result);
}

// Gives the power the sign of x if n is odd.
HELPER T odd_keeps_sign(T power, T x, int n) { return flip_sign(power, n & 1 ? bits_of(x) : 0); }

// An integer exactly, though float has too few digits for it.
HELPER Pair pair_of(int n) { return ordered_sum((T)(n & ~0xff), (T)(n & 0xff)); }

BUILTIN T pown(T x, int n) {
    Pair y = pair_of(n);
    T power = BITS(T) == 32 ? extended_power(x, y.high, quotient(y.low, y.high)) : positive_power(magnitude(x), n);
    return pick(n == 2, x * x, pick(n == 0, 1, odd_keeps_sign(power, x, n)));
}

BUILTIN T rootn(T x, int n) {
    Pair degree = pair_of(n);
    T y = quotient(1, degree.high), excess = muladd(-y, degree.low, residual(-y, degree.high, 1));
    // On Gen a subnormal number does not compare below zero.
    bool below_zero = bits_of(x) > SIGN_BIT;
    return pick((n == 0) | (below_zero & !(n & 1)), T_NAN, odd_keeps_sign(extended_power(x, y, excess), x, n));
}

// Newton's method on the inverse root needs no division. A last step on the root itself leaves less than an ulp.
BUILTIN T cbrt(T x) {
    Parts parts = parts_of(magnitude(x), 1);
    T mantissa = __cruller_has_scale() ? __cruller_mantissa(magnitude(x)) : parts.mantissa;
    T exponent = __cruller_has_scale() ? __cruller_exponent(x) : parts.exponent;
    Whole n = nearest_whole_product(exponent, (T)(1.0 / 3));
    T left = muladd(n.value, -3, exponent), cube = scale_within_range(mantissa, whole(left));
    T inverse_of_left = pick(left > 0, (T)0.7937005259840998, pick(left < 0, (T)1.2599210498948732, 1));
    T inverse = POLYNOMIAL(INVERSE_CBRT, mantissa) * inverse_of_left;
    if (BITS(T) == 64) inverse = muladd(muladd(-cube * inverse, inverse * inverse, 1), inverse * (T)(1.0 / 3), inverse);

    T slope = inverse * inverse, y = cube * slope;
    y = muladd(muladd(-y * y, y, cube), slope * (T)(1.0 / 3), y);
    return with_sign_of(pick(is_finite(x) & (x != 0), scale_within_range(y, n), x), x);
}

// For sides whose squares may overflow or underflow.
HELPER T scaled_hypot(T a, T b) {
    T size = a + b;
    T up = power_of_two(BIAS * 3 / 4), down = power_of_two(-BIAS * 3 / 4);
    bool huge = size > power_of_two(BIAS / 2 - 1), tiny = size < power_of_two(-BIAS / 3);
    T factor = pick(huge, down, pick(tiny, up, 1)), inverse = pick(huge, up, pick(tiny, down, 1));
    T result = root(muladd(a * factor, a * factor, (b * factor) * (b * factor))) * inverse;
    return pick((a == T_INFINITY) | (b == T_INFINITY), T_INFINITY, result);
}

BUILTIN T hypot(T x, T y) {
    T squares = muladd(x, x, y * y);
    if (USUALLY((squares > power_of_two(FRACTION + 2 - BIAS)) & (squares < T_INFINITY))) return root(squares);
    return scaled_hypot(magnitude(x), magnitude(y));
}

BINARY(pow)
BINARY(powr)
VECTORISE_2(T, pown, T, int)
VECTORISE_2(T, rootn, T, int)
UNARY(cbrt)
BINARY(hypot)
