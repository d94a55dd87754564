// Exponential and hyperbolic functions.
// Built for each T of: float double
#include "exponential.h"
#include "pair.h"

// A little above the logarithm of the greatest number.
#define LN_OVERFLOW EITHER(88.75, 709.8)

// Gen's exp2 is within the bound: Intel's own driver uses it as it is.
BUILTIN T exp2(T x) { return uses_math_unit() ? __cruller_estimate_exp2(x) : full_exp2(x); }

BUILTIN T exp(T x) {
    if (estimates_suffice()) return __cruller_estimate_exp2(x * LOG2_E[0]);
    x = between(x, -EXP2_LIMIT * (T)M_LN2, LN_OVERFLOW);
    if (uses_math_unit()) {
        Pair exponent = exact_product(x, LOG2_E[0]);
        return __cruller_estimate_exp2(exponent.high) * muladd(muladd(x, LOG2_E[1], exponent.low), (T)M_LN2, 1);
    }
    Reduced a = reduce_by_ln2(x);
    return scale(SERIES(EXP, a.rest), a.n);
}

BUILTIN T exp10(T x) {
    T limit = EXP2_LIMIT * SHORT_LOG10_2[0];
    Reduced a = reduce(between(x, -limit, limit), SHORT_LOG10_2, (T)(M_LN10 / M_LN2));
    return scale(SERIES(EXP10, a.rest), a.n);
}

BUILTIN T expm1(T x) { return pick(is_tiny(x), x, 2 * half_of_expm1(between(x, -FRACTION, LN_OVERFLOW))); }

// With |x| = n ln 2 + r, these are sums of sinh r and cosh r, weighted by (2^n - 2^-n) / 2 and (2^n + 2^-n) / 2.
// The weights are halved until the end, lest they overflow before the result does.
HELPER T hyperbolic(T x, bool sine) {
    Reduced a = reduce_by_ln2(at_most(magnitude(x), LN_OVERFLOW + 0.75f));
    T up = power_of_two(a.n, -2);
    T down = from_bits(bits_of(power_of_two(-2)) * 2 - bits_of(at_most(up, power_of_two(BIAS - 8))));
    T of_cosh = sine ? up - down : up + down, of_sinh = sine ? up + down : up - down;
    return 2 * (of_cosh + muladd(of_sinh, ODD_SERIES(SINH, a.rest), of_cosh * EVEN_TAIL(COSH, a.rest)));
}

BUILTIN T sinh(T x) { return pick(is_tiny(x), x, with_sign_of(hyperbolic(x, true), x)); }
BUILTIN T cosh(T x) { return hyperbolic(x, false); }

BUILTIN T tanh(T x) {
    T t = half_of_expm1(2 * at_most(magnitude(x), FRACTION));
    return with_sign_of(quotient(t, t + 1), x);
}

UNARY(exp)
UNARY(exp2)
UNARY(exp10)
UNARY(expm1)
UNARY(sinh)
UNARY(cosh)
UNARY(tanh)
