// Reduces an angle by multiples of pi or of pi / 2.
#pragma once

#include "pair.h"
#include "polynomial.h"
#include "product.h"
#include "scale.h"

// An angle, as a number of steps and a rest of at most about half a step. Only the lowest bits of `steps` are known.
typedef struct {
    U steps;
    T rest;
} Angle;

// What a step is: a half turn or a quarter turn. The value is the logarithm of the steps in a turn.
typedef enum { HALF_TURNS = 1, QUARTER_TURNS = 2 } Step;

// The word of 1 / (2 pi) that starts at this bit of the table.
HELPER U turn_bits(uint bit) {
    constant U *word = TURNS_PER_RADIAN + bit / BITS(T);
    return __builtin_elementwise_fshl(word[0], word[1], (U)bit);
}

// Payne and Hanek's reduction. Of the bits of 1 / (2 pi), the first give whole turns and the last are too small to
// matter, so three words of them give the fraction of a turn as two words.
HELPER Angle reduce_huge(T x, Step step, bool ahead) {
    U mantissa = (bits_of(x) & FRACTION_MASK) | (U)1 << FRACTION;
    uint bit = (uint)(bits_of(x) >> FRACTION) - BIAS - FRACTION + BITS(T);
    U first = turn_bits(bit), second = turn_bits(bit + BITS(T)), third = turn_bits(bit + 2 * BITS(T));
    U carried = product_high(mantissa, third), low = mantissa * second + carried;
    U high = mantissa * first + product_high(mantissa, second) + (low < carried);
    high += (low >> (BITS(T) - 1)) + (ahead ? SIGN_BIT / 2 : 0); // From here on `low` is signed.

    int shift = BITS(T) - step;
    U steps = (high + ((U)1 << (shift - 1))) >> shift;
    S left = high - (steps << shift);
    T leading = left, trailing = muladd((S)low, power_of_two(-BITS(T)), (T)(int)(left - (S)leading));
    Pair most = exact_product(leading, PI[0]);
    T rest = (most.high + muladd(leading, PI[1], muladd(trailing, PI[0], most.low))) * power_of_two(1 - BITS(T));
    return (Angle){steps, rest + (x - x)}; // An infinity gives a NaN.
}

// Cody and Waite's reduction: takes a multiple of pi from x, part by part.
HELPER T subtract_multiple(T x, T multiple, constant T *parts, int count, T unit) {
#pragma unroll
    for (int k = 0; k < count; k++) x = muladd(multiple, -parts[k] * unit, x);
    return x;
}

// Beyond this, the parts of pi are too few, or their multiples inexact.
HELPER T near_limit(void) { return __cruller_has_fast_fma() ? EITHER(0x1p17, 0x1p36) : EITHER(0x1p13, 0x1p21); }

// Reduces x, which is not negative and not beyond `near_limit`, or with `ahead`, x + pi / 2.
HELPER Angle reduce_near(T x, Step step, bool ahead) {
    T unit = step == HALF_TURNS ? 1 : 0.5f, inverse = (T)M_1_PI / unit;
    Whole n = ahead ? nearest_whole(muladd(x, inverse, 0.5f)) : nearest_whole_product(x, inverse);
    T multiple = ahead ? n.value - 0.5f : n.value;
    if (__cruller_has_fast_fma()) return (Angle){low_bits(n), subtract_multiple(x, multiple, PI, COUNT(PI), unit)};
    return (Angle){low_bits(n), subtract_multiple(x, multiple, SHORT_PI, COUNT(SHORT_PI), unit)};
}

// The same for any x that is not negative. Relaxed maths asks nothing of large angles.
HELPER Angle reduce_angle(T x, Step step, bool ahead) {
    Angle angle = reduce_near(x, step, ahead);
    if (is_relaxed()) return angle;
    if (RARELY(x > near_limit())) angle = reduce_huge(x, step, ahead);
    return angle;
}

// The sine of at most a right angle. Rounding must not take it past 1, which programs give to asin and sqrt.
HELPER T wide_sine(T r) { return between(ODD_SERIES(WIDE_SIN, r), -1, 1); }

// The sine of an angle in half turns.
HELPER T sine_of(Angle angle) { return flip_sign(wide_sine(angle.rest), angle.steps << (BITS(T) - 1)); }
