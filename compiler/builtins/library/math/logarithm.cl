// Logarithms and inverse hyperbolic functions.
// Built for each T of: float double
#include "logarithm.h"

BUILTIN T log(T x) {
    Octaves a = octaves_of(x);
    return muladd(a.exponent, (T)M_LN2, a.fraction + log_tail(a.fraction));
}

BUILTIN T log2(T x) { return full_log2(x); }

BUILTIN T log10(T x) {
    Octaves a = octaves_of(x);
    return muladd(a.exponent, SHORT_LOG10_2[0], muladd(a.exponent, SHORT_LOG10_2[1], log_in_base(a.fraction, LOG10_E)));
}

BUILTIN T log1p(T x) {
    T sum = 1 + x, lost = quotient(x - (sum - 1), sum);
    Octaves a = octaves_of(sum);
    T small = muladd(a.exponent, SHORT_LN2[1], log_tail(a.fraction) + lost);
    T result = muladd(a.exponent, SHORT_LN2[0], a.fraction + small);
    return pick(x == 0, x, pick(is_finite(a.exponent), result, a.exponent + a.fraction));
}

// ln(1 + near), or ln(2 x) for an x so large that its square, in `near`, may have overflowed.
HELPER T inverse_hyperbolic(T x, T near) {
    bool large = x > 0x1p60f;
    return log1p(pick(large, x, near)) + pick(large, (T)M_LN2, 0);
}

BUILTIN T asinh(T x) {
    T a = magnitude(x);
    return with_sign_of(inverse_hyperbolic(a, a + quotient(a * a, 1 + root(muladd(a, a, 1)))), x);
}

BUILTIN T acosh(T x) {
    T t = pick(x < 1, T_NAN, x - 1);
    return inverse_hyperbolic(x, t + root(muladd(t, t, 2 * t)));
}

BUILTIN T atanh(T x) {
    T a = magnitude(x);
    return with_sign_of(0.5f * log1p(quotient(2 * a, 1 - a)), x);
}

UNARY(log)
UNARY(log2)
UNARY(log10)
UNARY(log1p)
UNARY(asinh)
UNARY(acosh)
UNARY(atanh)
