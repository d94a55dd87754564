// The native_ and half_ forms of the transcendental functions.
//
// Programs that were written for GPUs expect native_ functions to be good to about twenty bits. So without a math
// unit they are the full functions, less the care for subnormal numbers and huge angles.
// Built for each T of: float
#include "angle.h"
#include "exponential.h"

BUILTIN T native_exp2(T x) { return __cruller_has_math_unit() ? __cruller_estimate_exp2(x) : full_exp2(x); }
BUILTIN T native_exp(T x) { return native_exp2(x * M_LOG2E_F); }
BUILTIN T native_exp10(T x) { return native_exp2(x * (T)(M_LN10 / M_LN2)); }

BUILTIN T native_log2(T x) { return __cruller_has_math_unit() ? __cruller_estimate_log2(x) : log2(x); }
BUILTIN T native_log(T x) { return __cruller_has_math_unit() ? __cruller_estimate_log2(x) * M_LN2_F : log(x); }
BUILTIN T native_log10(T x) { return native_log(x) * M_LOG10E_F; }

BUILTIN T native_powr(T x, T y) { return native_exp2(y * native_log2(x)); }

BUILTIN T native_sin(T x) {
    return __cruller_has_math_unit() ? __cruller_estimate_sin(x) : sine_of(reduce_near(x, HALF_TURNS, false));
}

BUILTIN T native_cos(T x) {
    return __cruller_has_math_unit() ? __cruller_estimate_cos(x) : sine_of(reduce_near(x, HALF_TURNS, true));
}

BUILTIN T native_tan(T x) { return native_divide(native_sin(x), native_cos(x)); }

// The half_ forms keep every special case, and a relative error even near their zeros.
BUILTIN T half_exp2(T x) { return native_exp2(x); }
BUILTIN T half_exp(T x) { return native_exp(x); }
BUILTIN T half_exp10(T x) { return native_exp10(x); }
BUILTIN T half_log2(T x) { return log2(x); }
BUILTIN T half_log(T x) { return log(x); }
BUILTIN T half_log10(T x) { return log10(x); }
BUILTIN T half_powr(T x, T y) { return native_exp2(y * log2(x)); }
BUILTIN T half_sin(T x) { return sin(x); }
BUILTIN T half_cos(T x) { return cos(x); }
BUILTIN T half_tan(T x) { return tan(x); }

#define BOTH_FORMS(VECTORISE, name) VECTORISE(native_##name) VECTORISE(half_##name)
BOTH_FORMS(UNARY, exp2)
BOTH_FORMS(UNARY, exp)
BOTH_FORMS(UNARY, exp10)
BOTH_FORMS(UNARY, log2)
BOTH_FORMS(UNARY, log)
BOTH_FORMS(UNARY, log10)
BOTH_FORMS(BINARY, powr)
BOTH_FORMS(UNARY, sin)
BOTH_FORMS(UNARY, cos)
BOTH_FORMS(UNARY, tan)
