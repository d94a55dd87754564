// The geometric functions.
// Built for each T of: half float double
#include "real.h"

#define V(n) VECTOR(T, n)
#define FOR_DIMENSIONS(F) F() F(2) F(3) F(4)

BUILTIN T dot(T a, T b) { return a * b; }
BUILTIN T dot(V(2) a, V(2) b) { return muladd(a.y, b.y, a.x * b.x); }
BUILTIN T dot(V(3) a, V(3) b) { return muladd(a.z, b.z, muladd(a.y, b.y, a.x * b.x)); }
BUILTIN T dot(V(4) a, V(4) b) { return muladd(a.w, b.w, dot(a.xyz, b.xyz)); }

// Not fused, so that the product of a vector with itself is exactly zero.
BUILTIN V(3) cross(V(3) a, V(3) b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
BUILTIN V(4) cross(V(4) a, V(4) b) { return (V(4))(cross(a.xyz, b.xyz), 0); }

#if BITS(T) == 16
#define WIDE(n, v) convert_float##n(v)
#define THROUGH_FLOAT(n) \
    BUILTIN float##n normalize(float##n); \
    BUILTIN half length(V(n) v) { return fast_length(WIDE(n, v)); } \
    BUILTIN half distance(V(n) a, V(n) b) { return fast_distance(WIDE(n, a), WIDE(n, b)); } \
    BUILTIN V(n) normalize(V(n) v) { return convert_half##n(normalize(WIDE(n, v))); }
FOR_DIMENSIONS(THROUGH_FLOAT)
#else

HELPER T quick_root(T x) { return BITS(T) == 32 ? __cruller_approximate_sqrt(x) : root(x); }

// Whether a sum of squares has overflowed, or may have lost digits to underflow.
HELPER bool is_extreme(T squares) { return (squares < power_of_two(FRACTION + 2 - BIAS)) | (squares == T_INFINITY); }

// A power of two that brings such a vector back.
HELPER T rescue(T squares) { return pick(squares > 1, power_of_two(-BIAS * 3 / 4), power_of_two(BIAS * 3 / 4)); }

BUILTIN T length(T x) { return magnitude(x); }
BUILTIN T distance(T a, T b) { return magnitude(a - b); }
BUILTIN T normalize(T x) { return pick(magnitude(x) > 0, with_sign_of(1, x), x); }

// What stands for an element of a vector that has an infinite one.
HELPER T direction(T x) { return pick(magnitude(x) == T_INFINITY, with_sign_of(1, x), 0 * x); }

// A huge vector shrinks only this far before it is normalised, or its small elements would lose their digits.
#define FIRST_SHRINKING power_of_two(-BIAS / 4)

#define LENGTHS(n) \
    BUILTIN T length(V(n) v) { \
        T squares = dot(v, v), undo = 1; \
        if (RARELY(is_extreme(squares))) { \
            v *= rescue(squares); \
            undo = pick(squares > 1, rescue(0), rescue(2)); \
            squares = dot(v, v); \
        } \
        return quick_root(squares) * undo; \
    } \
    BUILTIN T distance(V(n) a, V(n) b) { return length(a - b); } \
    BUILTIN V(n) normalize(V(n) v) { \
        T squares = dot(v, v), rest = 1; \
        if (RARELY(is_extreme(squares))) { \
            V(n) a = v, scaled = v * rescue(squares), directions = FROM_PARTS(T, n, CALL_1, direction); \
            bool is_infinite = dot(scaled, scaled) == T_INFINITY, is_huge = (squares > 1) & !is_infinite; \
            v = is_infinite ? directions : scaled; \
            squares = pick(dot(v, v) == 0, 1, dot(v, v)); \
            v = is_huge ? a * FIRST_SHRINKING : v; \
            rest = pick(is_huge, rescue(2) / FIRST_SHRINKING, 1); \
        } \
        return v * (rsqrt(squares) * rest); \
    }
LENGTHS(2)
LENGTHS(3)
LENGTHS(4)
#endif

#if BITS(T) == 32
#define FAST(n) \
    BUILTIN T fast_length(V(n) v) { return quick_root(dot(v, v)); } \
    BUILTIN T fast_distance(V(n) a, V(n) b) { return fast_length(a - b); } \
    BUILTIN V(n) fast_normalize(V(n) v) { \
        T squares = dot(v, v); \
        return v * pick(squares < FLT_MIN, 1, native_rsqrt(squares)); \
    }
FOR_DIMENSIONS(FAST)
#endif
