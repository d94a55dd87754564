// Comparisons and selections.
// Built for each T of: char uchar short ushort int uint long ulong half float double
#include "library.h"

#define V(n) VECTOR(T, n)
#define SV(n) VECTOR(S, n)
#define UV(n) VECTOR(U, n)

// The conditional operator tests a scalar against zero and a vector's top bits, just as `select` must.
#define SELECTIONS(n) \
    BUILTIN V(n) select(V(n) a, V(n) b, SV(n) c) { return c ? b : a; } \
    BUILTIN V(n) select(V(n) a, V(n) b, UV(n) c) { return AS(SV(n), c) ? b : a; } \
    BUILTIN V(n) bitselect(V(n) a, V(n) b, V(n) c) { \
        UV(n) bits = AS(UV(n), a) ^ ((AS(UV(n), a) ^ AS(UV(n), b)) & AS(UV(n), c)); \
        return AS(V(n), bits); \
    }
FOR_WIDTHS(SELECTIONS)

#if IS_FLOAT(T)
#include "real.h"

// So do comparisons give 1 for a scalar and all ones for a vector.
#define MAGNITUDE(x) __builtin_elementwise_abs(x)

#define COMPARISONS(n, R) \
    BUILTIN VECTOR(R, n) isequal(V(n) x, V(n) y) { return x == y; } \
    BUILTIN VECTOR(R, n) isnotequal(V(n) x, V(n) y) { return x != y; } \
    BUILTIN VECTOR(R, n) isgreater(V(n) x, V(n) y) { return x > y; } \
    BUILTIN VECTOR(R, n) isgreaterequal(V(n) x, V(n) y) { return x >= y; } \
    BUILTIN VECTOR(R, n) isless(V(n) x, V(n) y) { return x < y; } \
    BUILTIN VECTOR(R, n) islessequal(V(n) x, V(n) y) { return x <= y; } \
    BUILTIN VECTOR(R, n) islessgreater(V(n) x, V(n) y) { return (x < y) | (x > y); } \
    BUILTIN VECTOR(R, n) isordered(V(n) x, V(n) y) { return (x == x) & (y == y); } \
    BUILTIN VECTOR(R, n) isunordered(V(n) x, V(n) y) { return (x != x) | (y != y); } \
    BUILTIN VECTOR(R, n) isnan(V(n) x) { return x != x; } \
    BUILTIN VECTOR(R, n) isinf(V(n) x) { return MAGNITUDE(x) == T_INFINITY; } \
    BUILTIN VECTOR(R, n) isfinite(V(n) x) { return MAGNITUDE(x) < T_INFINITY; } \
    BUILTIN VECTOR(R, n) isnormal(V(n) x) { return isfinite(x) & (MAGNITUDE(x) >= power_of_two(1 - BIAS)); } \
    BUILTIN VECTOR(R, n) signbit(V(n) x) { return AS(SV(n), x) < (S)0; }
COMPARISONS(, int)
FOR_VECTOR_WIDTHS(COMPARISONS, S)

#elif IS_SIGNED(T)
BUILTIN int any(T x) { return x < 0; }
BUILTIN int all(T x) { return x < 0; }

#define VOTES(n) \
    BUILTIN int any(V(n) x) { return any(JOINED(|, n)); } \
    BUILTIN int all(V(n) x) { return all(JOINED(&, n)); }
#define JOINED(operator, n) JOINED_##n(operator)
#define JOINED_2(operator) (T)(x.s0 operator x.s1)
#define JOINED_3(operator) (T)(x.s0 operator x.s1 operator x.s2)
#define JOINED_4(operator) (x.lo operator x.hi)
#define JOINED_8 JOINED_4
#define JOINED_16 JOINED_4
FOR_VECTOR_WIDTHS(VOTES)
#endif
