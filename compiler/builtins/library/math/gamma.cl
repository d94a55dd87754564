// The gamma function and its logarithm.
// Built for each T of: float double
#include "exponential.h"
#include "logarithm.h"

// Stirling's series serves from here on.
#define LARGE 8.5f

// Below LARGE, gamma(a) = product / (1 + excess): the recurrence leads down to gamma(1 + f), with |f| <= 1/2.
// Below 1/2 this is gamma(a + 1).
typedef struct {
    T product, excess;
} Recurrence;

HELPER Recurrence descend(T a) {
    T product = 1, f = a - nearest_integer(a);
#pragma unroll
    for (int k = 1; k < (int)LARGE; k++) product *= pick(a - f > k, f + k, 1);
    return (Recurrence){product, f * POLYNOMIAL(INVERSE_GAMMA, f)};
}

// factor * 2^n, which may lie beyond T's range.
typedef struct {
    T factor;
    Whole n;
} Scaled;

// sqrt(2 pi) 2^((a - 1/2) log2 a - a log2 e) times the series.
HELPER Scaled stirling(T a) {
    Pair logarithm = precise_log2(a), less = ordered_sum(logarithm.high, -LOG2_E[0]);
    less.low += logarithm.low - LOG2_E[1];
    Whole n = nearest_whole_product(a - 0.5f, less.high);
    T r = muladd(a - 0.5f, less.low, residual(a - 0.5f, less.high, -n.value)), u = quotient(1, a);
    T root_of_two_pi_over_e = (T)1.5203469010662808056;
    return (Scaled){SERIES(EXP2, r) * root_of_two_pi_over_e * SERIES(STIRLING, u), n};
}

HELPER bool is_pole(T x) { return (x <= 0) & (nearest_integer(x) == x); }

BUILTIN T tgamma(T x) {
    T a = at_most(magnitude(x), EITHER(45, 190));
    Scaled gamma;
    if (a < LARGE) {
        Recurrence small = descend(a <= 0.5f ? x : a);
        gamma = (Scaled){quotient(small.product, (1 + small.excess) * pick(a <= 0.5f, x, 1)), whole(0)};
    } else {
        gamma = stirling(a);
    }
    if (x < -0.5f) {
        T reflected = quotient(PI[0], a * sinpi(x) * gamma.factor);
        gamma = (Scaled){pick(is_pole(x), T_NAN, reflected), whole(-gamma.n.value)};
    }
    return scale(gamma.factor, gamma.n);
}

// The specification sets no bound. This is within a few ulp for positive x, but not near the zeros below -2.
BUILTIN T lgamma_r(T x, private int *sign) {
    T a = magnitude(x), u = quotient(1, a), logarithm = log(a);
    Recurrence small = descend(a);
    T near = quotient(small.product - 1 - small.excess, 1 + small.excess);
    T result = log1p(pick(a < LARGE, near, u * POLYNOMIAL(STIRLING, u)));
    T half_log_of_two_pi_over_e = (T)0.41893853320467274178;
    result +=
        pick(a < LARGE, pick(a <= 0.5f, -logarithm, 0), muladd(a - 0.5f, logarithm - 1, half_log_of_two_pi_over_e));
    *sign = is_pole(x) || x != x ? 0 : 1;
    if (x < 0) {
        T sine = sinpi(x);
        result = -log(magnitude(pick(is_tiny(x), x, sine * (T)M_1_PI))) - logarithm - result;
        *sign = sine < 0 ? -1 : *sign;
    }
    return pick(is_pole(x), T_INFINITY, result);
}

BUILTIN T lgamma(T x) {
    int sign;
    return lgamma_r(x, &sign);
}

UNARY(tgamma)
UNARY(lgamma)
WITH_RESULT(1, lgamma_r, int)
