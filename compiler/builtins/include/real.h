// The format of the floating-point type T, and the small steps that its functions are made of.
#pragma once

#include "library.h"

#define FRACTION FRACTION_BITS(T)
#define BIAS ((1 << (BITS(T) - FRACTION - 2)) - 1)
#define SIGN_BIT ((U)((U)1 << (BITS(T) - 1)))
#define FRACTION_MASK (((U)1 << FRACTION) - 1)
#define T_NAN ((T)__builtin_nanf(""))
#define T_INFINITY ((T)INFINITY)

// Picks the value for float or for double.
#if BITS(T) == 64
#define EITHER(for_float, for_double) ((T)(for_double))
#else
#define EITHER(for_float, for_double) ((T)(for_float))
#endif

HELPER bool uses_math_unit(void) { return BITS(T) == 32 && __cruller_has_math_unit(); }

// Whether the build options let the functions that they name be inexact, and whether hardware estimates then serve.
HELPER bool is_relaxed(void) { return BITS(T) == 32 && __cruller_relaxed_math(); }
HELPER bool estimates_suffice(void) { return is_relaxed() && uses_math_unit(); }

HELPER U bits_of(T x) { return AS(U, x); }
HELPER T from_bits(U bits) { return AS(T, bits); }

// 2^n, which must be a normal number.
HELPER T power_of_two(S n) { return from_bits((U)(n + BIAS) << FRACTION); }

// A choice between two values that are both computed, so never a branch.
HELPER T pick(bool condition, T chosen, T otherwise) { return condition ? chosen : otherwise; }

// These pass a NaN in x on. Each is one instruction on x86, where fmin and fmax are three.
HELPER T at_most(T x, T limit) { return pick(limit < x, limit, x); }
HELPER T at_least(T x, T limit) { return pick(limit > x, limit, x); }
HELPER T between(T x, T low, T high) { return at_most(at_least(x, low), high); }

HELPER T magnitude(T x) { return __builtin_elementwise_abs(x); }
HELPER T nearest_integer(T x) { return __builtin_elementwise_roundeven(x); }
HELPER T with_sign_of(T x, T sign) { return __builtin_elementwise_copysign(x, sign); }
HELPER bool is_negative(T x) { return AS(S, x) < 0; }
HELPER bool is_finite(T x) { return magnitude(x) < T_INFINITY; }

// Correctly rounded where that is as fast. With a math unit it is not, so in float these may be off by two ulp.
HELPER T root(T x) { return uses_math_unit() ? __cruller_approximate_sqrt(x) : __builtin_elementwise_sqrt(x); }
HELPER T quotient(T a, T b) { return uses_math_unit() ? __cruller_approximate_fdiv(a, b) : a / b; }

// Negates x if the top bit of `signs` is set.
HELPER T flip_sign(T x, U signs) { return from_bits(bits_of(x) ^ (signs & SIGN_BIT)); }

// a * b + c, with one rounding or two, whichever is faster.
HELPER T muladd(T a, T b, T c) {
#pragma clang fp contract(on)
    return a * b + c;
}

// A finite number that is not zero is mantissa * 2^exponent, with a mantissa from `low` up to twice that.
typedef struct {
    T mantissa;
    int exponent;
} Parts;

// The parts of a positive number that is normal.
HELPER Parts parts_of_normal(T x, T low) {
    U above = bits_of(x) - bits_of(low);
    return (Parts){from_bits((above & FRACTION_MASK) + bits_of(low)), (S)above >> FRACTION};
}

// The same for one that may be subnormal.
HELPER Parts parts_of(T x, T low) {
    bool subnormal = x < power_of_two(1 - BIAS);
    // This is x * 2^FRACTION, even where arithmetic takes x for zero and a test of its class does not.
    T leading = power_of_two(FRACTION + 1 - BIAS), scaled = from_bits(bits_of(x) | bits_of(leading)) - leading;
    Parts parts = parts_of_normal(pick(subnormal, scaled, x), low);
    return (Parts){parts.mantissa, parts.exponent - (subnormal ? FRACTION : 0)};
}
