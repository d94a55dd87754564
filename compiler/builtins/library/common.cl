// The common functions.
// Built for each T of: half float double
#include "real.h"

#define V(n) VECTOR(T, n)

// The specification leaves min and max of a NaN undefined, but on GPUs they drop it, and programs count on that.
BUILTIN T min(T x, T y) { return __builtin_elementwise_minnum(x, y); }
BUILTIN T max(T x, T y) { return __builtin_elementwise_maxnum(x, y); }
BUILTIN T clamp(T x, T low, T high) { return min(max(x, low), high); }

BUILTIN T degrees(T radians) { return radians * (T)(180 / M_PI); }
BUILTIN T radians(T degrees) { return degrees * (T)(M_PI / 180); }
BUILTIN T mix(T x, T y, T a) { return muladd(y - x, a, x); }
BUILTIN T step(T edge, T x) { return pick(x < edge, 0, 1); }
BUILTIN T sign(T x) { return pick(x != x, 0, with_sign_of(pick(x == 0, 0, 1), x)); }

BUILTIN T smoothstep(T low, T high, T x) {
    T t = clamp(quotient(x - low, high - low), (T)0, (T)1);
    return t * t * muladd(t, -2, 3);
}

BINARY(min)
BINARY(max)
TERNARY(clamp)
UNARY(degrees)
UNARY(radians)
TERNARY(mix)
BINARY(step)
UNARY(sign)
TERNARY(smoothstep)

#define WITH_SCALARS(n) \
    BUILTIN V(n) min(V(n) x, T y) { return min(x, (V(n))y); } \
    BUILTIN V(n) max(V(n) x, T y) { return max(x, (V(n))y); } \
    BUILTIN V(n) clamp(V(n) x, T low, T high) { return clamp(x, (V(n))low, (V(n))high); } \
    BUILTIN V(n) mix(V(n) x, V(n) y, T a) { return mix(x, y, (V(n))a); } \
    BUILTIN V(n) step(T edge, V(n) x) { return step((V(n))edge, x); } \
    BUILTIN V(n) smoothstep(T low, T high, V(n) x) { return smoothstep((V(n))low, (V(n))high, x); }
FOR_VECTOR_WIDTHS(WITH_SCALARS)
