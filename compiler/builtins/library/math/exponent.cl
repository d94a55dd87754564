// Functions that take a number apart into mantissa and exponent, or scale it.
// Built for each T of: float double
#include "scale.h"

HELPER bool has_parts(T x) { return is_finite(x) & (x != 0); }

BUILTIN T frexp(T x, private int *exponent) {
    Parts parts = parts_of(magnitude(x), 0.5f);
    *exponent = has_parts(x) ? parts.exponent : 0;
    return pick(has_parts(x), with_sign_of(parts.mantissa, x), x);
}

BUILTIN T ldexp(T x, int n) {
    if (__cruller_has_scale()) return scale(x, n);
    Parts parts = parts_of(magnitude(x), 1);
    T scaled = scale(with_sign_of(parts.mantissa, x), __builtin_elementwise_add_sat(parts.exponent, n));
    return pick(has_parts(x), scaled, x);
}

BUILTIN int ilogb(T x) {
    int exponent = parts_of(magnitude(x), 1).exponent;
    return has_parts(x) ? exponent : x == 0 ? FP_ILOGB0 : FP_ILOGBNAN;
}

BUILTIN T logb(T x) {
    if (__cruller_has_scale()) return __cruller_exponent(x);
    return pick(has_parts(x), parts_of(magnitude(x), 1).exponent, pick(x == 0, -T_INFINITY, magnitude(x)));
}

#include "exponent.h"
