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
    bool over = rest < 0;
    return (Division){scale(pick(over, rest + divisor.mantissa, rest), divisor.exponent), multiple - over};
}

// Divides |x| by |y|, towards zero.
HELPER Division divide(T x, T y) {
    T a = magnitude(x), b = magnitude(y);
    bool valid = is_finite(a) & (b > 0);
    if (valid & (a >= b)) return divide_ordered(a, b);
    return (Division){pick(valid, a, T_NAN), 0};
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
