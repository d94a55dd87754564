// The error function and its complement.
// Built for each T of: float double
#include "exponential.h"
#include "pair.h"

BUILTIN T erf(T x) {
    T a = at_most(magnitude(x), EITHER(4, 6));
    T far = 1 - normal_exp2(POLYNOMIAL(LOG2_ERFC, a - 2));
    return pick(a < 1, x * POLYNOMIAL(ERF, x * x), with_sign_of(pick(a >= EITHER(4, 6), 1, far), x));
}

// erfc a is e^(-a^2) times a function that is smooth in a / (a + 2).
BUILTIN T erfc(T x) {
    T a = at_most(magnitude(x), EITHER(10.1, 27.3));
    T inverse = quotient(1, a + 2), q = a * inverse;
    T smooth = muladd(q, POLYNOMIAL(SCALED_ERFC, q - 0.5f), 2) * inverse;

    Whole n = nearest_whole_product(a * a, -LOG2_E[0]);
    T r = muladd(n.value, -SHORT_LN2[1], residual(-a, a, n.value * -SHORT_LN2[0]));
    T result = scale(SERIES(EXP, r) * smooth, n);
    return pick(x < 0, 2 - result, result);
}

UNARY(erf)
UNARY(erfc)
