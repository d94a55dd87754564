// The functions of half that are computed in float, whose errors vanish in the rounding.
// Built for each T of: half
#include "library.h"

// Once a name is declared here, clang no longer supplies its other overloads.
#define THROUGH_FLOAT_1(name) \
    BUILTIN float name(float); \
    BUILTIN half name(half x) { return name((float)x); } \
    UNARY(name)
#define THROUGH_FLOAT_2(name) \
    BUILTIN float name(float, float); \
    BUILTIN half name(half x, half y) { return name((float)x, (float)y); } \
    BINARY(name)
#define WITH_INTEGER(name) \
    BUILTIN float name(float, int); \
    BUILTIN half name(half x, int n) { return name((float)x, n); } \
    VECTORISE_2(half, name, half, int)

// clang-format off
THROUGH_FLOAT_1(acos) THROUGH_FLOAT_1(acosh) THROUGH_FLOAT_1(acospi)
THROUGH_FLOAT_1(asin) THROUGH_FLOAT_1(asinh) THROUGH_FLOAT_1(asinpi)
THROUGH_FLOAT_1(atan) THROUGH_FLOAT_1(atanh) THROUGH_FLOAT_1(atanpi)
THROUGH_FLOAT_1(cos) THROUGH_FLOAT_1(cosh) THROUGH_FLOAT_1(cospi)
THROUGH_FLOAT_1(sin) THROUGH_FLOAT_1(sinh) THROUGH_FLOAT_1(sinpi)
THROUGH_FLOAT_1(tan) THROUGH_FLOAT_1(tanh) THROUGH_FLOAT_1(tanpi)
THROUGH_FLOAT_1(exp) THROUGH_FLOAT_1(exp2) THROUGH_FLOAT_1(exp10) THROUGH_FLOAT_1(expm1)
THROUGH_FLOAT_1(log) THROUGH_FLOAT_1(log2) THROUGH_FLOAT_1(log10) THROUGH_FLOAT_1(log1p)
THROUGH_FLOAT_1(sqrt) THROUGH_FLOAT_1(rsqrt) THROUGH_FLOAT_1(cbrt)
THROUGH_FLOAT_1(erf) THROUGH_FLOAT_1(erfc) THROUGH_FLOAT_1(lgamma) THROUGH_FLOAT_1(tgamma)
THROUGH_FLOAT_2(atan2) THROUGH_FLOAT_2(atan2pi) THROUGH_FLOAT_2(hypot)
THROUGH_FLOAT_2(fmod) THROUGH_FLOAT_2(remainder) THROUGH_FLOAT_2(pow) THROUGH_FLOAT_2(powr)
WITH_INTEGER(pown) WITH_INTEGER(rootn)

BUILTIN float lgamma_r(float, private int *), remquo(float, float, private int *), sincos(float, private float *);
// clang-format on
BUILTIN float frexp(float, private int *), ldexp(float, int), logb(float);
BUILTIN int ilogb(float);

BUILTIN half lgamma_r(half x, private int *sign) { return lgamma_r((float)x, sign); }
BUILTIN half remquo(half x, half y, private int *low) { return remquo((float)x, (float)y, low); }

BUILTIN half sincos(half x, private half *cosine) {
    float wide, sine = sincos((float)x, &wide);
    *cosine = wide;
    return sine;
}

WITH_RESULT(1, lgamma_r, int)
WITH_RESULT(2, remquo, int)
WITH_RESULT(1, sincos, half)

BUILTIN half frexp(half x, private int *exponent) { return frexp((float)x, exponent); }
BUILTIN half ldexp(half x, int n) { return ldexp((float)x, n); }
BUILTIN int ilogb(half x) { return ilogb((float)x); }
BUILTIN half logb(half x) { return logb((float)x); }

#include "exponent.h"
