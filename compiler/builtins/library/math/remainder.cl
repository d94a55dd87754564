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

// Long division of the mantissas of a and b, where 0 < b <= a. Between steps the rest may be negative.
HELPER Division divide_ordered(T a, T b) {
    Parts dividend = parts_of(a, 1), divisor = parts_of(b, 1);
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
    Division division = settle(rest, multiple, divisor.mantissa);
    return (Division){scale(division.rest, divisor.exponent), division.multiple};
}

HELPER Division divide_any(T a, T b) {
    bool valid = is_finite(a) & (b > 0);
    if (valid & (a >= b)) return divide_ordered(a, b);
    return (Division){pick(valid, a, T_NAN), 0};
}

// Divides |x| by |y|, towards zero. Most quotients take one step, and with fma that needs no scaling.
HELPER Division divide(T x, T y) {
    T a = magnitude(x), b = magnitude(y);
    if (!__cruller_has_fast_fma()) return divide_any(a, b);
    Whole digit = nearest_whole(pick(a < b, 0, quotient(a, b)));
    T rest = residual(-digit.value, b, a);
    // Gen would flush a rest that is just below zero, and so hide that the quotient has overshot.
    bool may_flush = uses_math_unit() & (b < power_of_two(FRACTION + 1 - BIAS));
    if (USUALLY((digit.value < power_of_two(STEP)) & (rest == rest) & !may_flush))
        return settle(rest, low_bits(digit), b);
    return divide_any(a, b);
}

BUILTIN T fmod(T x, T y) { return with_sign_of(divide(x, y).rest, x); }

BUILTIN T remquo(T x, T y, private int *multiple) {
    Division division = divide(x, y);
    T rest = magnitude(division.rest), beyond = magnitude(y) - rest;
    bool up = (rest > beyond) | ((rest == beyond) & division.multiple & 1);
    int low = (division.multiple + up) & 0x7f;
    *multiple = is_negative(x) != is_negative(y) ? -low : low;
    return flip_sign(pick(up, -beyond, rest), bits_of(x));
}

BUILTIN T remainder(T x, T y) {
    int multiple;
    return remquo(x, y, &multiple);
}

BINARY(fmod)
BINARY(remainder)
WITH_RESULT(2, remquo, int)
