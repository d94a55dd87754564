// The fused multiply-add, for targets with and without the instruction.
// Built for each T of: half float double
#include "real.h"

#if BITS(T) < 64
#if BITS(T) == 16
#define WIDE float
#else
#define WIDE double
#endif

// The wider type holds the product exactly. Its sum is rounded to odd, after which a second rounding does no harm.
HELPER T fma_in_wider_type(T a, T b, T c) {
    WIDE product = (WIDE)a * b, sum = product + c;
    WIDE of_c = sum - product, lost = (product - (sum - of_c)) + (c - of_c);
    UNSIGNED(WIDE) bits = AS(UNSIGNED(WIDE), sum), odd = (bits - ((lost < 0) != (sum < 0))) | 1;
    return AS(WIDE, lost < 0 || lost > 0 ? odd : bits);
}
#endif

#if BITS(T) > 16
#include "long_fma.h"
#endif

BUILTIN T fma(T a, T b, T c) {
#if BITS(T) == 16
    return fma_in_wider_type(a, b, c);
#else
    if (__cruller_has_fast_fma()) return __builtin_elementwise_fma(a, b, c);
#if BITS(T) == 32
    if (__cruller_has_fp64()) return fma_in_wider_type(a, b, c);
#endif
    return fma_in_integers(a, b, c);
#endif
}

TERNARY(fma)
