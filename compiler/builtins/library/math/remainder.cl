// Exact remainders.
// Built for each T of: float double
#include "pair.h"
#include "scale.h"

// The bits of the quotient that one step finds. With more, its estimate could be off by more than one.
#define STEP (FRACTION - 4)

typedef struct {
    T rest;
    uint multiple; // the low bits of the quotient
} Division;

// Takes back the last unit of a quotient that has overshot.
HELPER Division settle(T rest, uint multiple, T divisor) {
    return (Division){pick(rest < 0, rest + divisor, rest), multiple - (rest < 0)};
}

// Long division, where the dividend's exponent is no less. The rest is in the scale of the divisor's mantissa.
// Between steps it may be negative.
HELPER Division divide_parts(Parts dividend, Parts divisor) {
    T rest = dividend.mantissa, inverse = quotient(1, divisor.mantissa);
    uint multiple = 0;
    int left = dividend.exponent - divisor.exponent;
    do {
        int bits = __builtin_elementwise_min(left, STEP);
        rest *= power_of_two(bits);
        Whole digit = nearest_whole_product(rest, inverse);
        rest = residual(-digit.value, divisor.mantissa, rest);
        multiple = (uint)(((U)multiple << bits) + low_bits(digit));
        left -= bits;
    } while (left > 0);
    return settle(rest, multiple, divisor.mantissa);
}

HELPER Division rescale(Division division, Parts divisor) {
    return (Division){scale(division.rest, divisor.exponent), division.multiple};
}

// Whether a rest may be subnormal on Gen, which would flush it and so lose its sign or its size.
HELPER bool may_flush(T divisor) { return uses_math_unit() & (divisor < power_of_two(FRACTION + 1 - BIAS)); }

HELPER Division divide_any(T a, T b) {
    bool valid = is_finite(a) & (b > 0);
    if (valid & (a >= b)) return rescale(divide_parts(parts_of(a, 1), parts_of(b, 1)), parts_of(b, 1));
    return (Division){pick(valid, a, T_NAN), 0};
}

// Divides |x| by |y|, towards zero. Most quotients take one step, and with fma that needs no scaling.
HELPER Division divide(T x, T y) {
    T a = magnitude(x), b = magnitude(y);
    if (!__cruller_has_fast_fma()) return divide_any(a, b);
    Whole digit = nearest_whole(pick(a < b, 0, quotient(a, b)));
    T rest = residual(-digit.value, b, a);
    if (USUALLY((digit.value < power_of_two(STEP)) & (rest == rest) & !may_flush(b)))
        return settle(rest, low_bits(digit), b);
    return divide_any(a, b);
}

BUILTIN T fmod(T x, T y) { return with_sign_of(divide(x, y).rest, x); }

// Rounds a quotient that was cut off to the nearest instead.
HELPER Division to_nearest(Division division, T divisor) {
    T rest = magnitude(division.rest), beyond = divisor - rest;
    bool up = (rest > beyond) | ((rest == beyond) & division.multiple & 1);
    return (Division){pick(up, -beyond, rest), division.multiple + up};
}

HELPER Division divide_to_nearest(T x, T y) {
    T a = magnitude(x), b = magnitude(y);
    if (USUALLY(!(may_flush(b) & is_finite(a) & (b > 0)))) return to_nearest(divide(x, y), b);
    Parts dividend = parts_of(a, 1), divisor = parts_of(b, 1);
    int gap = dividend.exponent - divisor.exponent;
    if (gap < -1) return (Division){a, 0};
    Division division = gap < 0 ? (Division){0.5f * dividend.mantissa, 0} : divide_parts(dividend, divisor);
    return rescale(to_nearest(division, divisor.mantissa), divisor);
}

BUILTIN T remquo(T x, T y, private int *multiple) {
    Division division = divide_to_nearest(x, y);
    int low = division.multiple & 0x7f;
    *multiple = is_negative(x) != is_negative(y) ? -low : low;
    return flip_sign(division.rest, bits_of(x));
}

BUILTIN T remainder(T x, T y) {
    int multiple;
    return remquo(x, y, &multiple);
}

BINARY(fmod)
BINARY(remainder)
WITH_RESULT(2, remquo, int)
