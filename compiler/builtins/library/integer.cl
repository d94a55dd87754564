// Integer functions.
// Built for each T of: char uchar short ushort int uint long ulong
#include "product.h"

#define V(n) VECTOR(T, n)
#define UV(n) VECTOR(U, n)

#if IS_SIGNED(T)
#define MAGNITUDE(x) __builtin_elementwise_abs(x)
#else
#define MAGNITUDE(x) x
#endif

#define AT_EVERY_WIDTH(n) \
    BUILTIN V(n) min(V(n) x, V(n) y) { return __builtin_elementwise_min(x, y); } \
    BUILTIN V(n) max(V(n) x, V(n) y) { return __builtin_elementwise_max(x, y); } \
    BUILTIN V(n) clamp(V(n) x, V(n) low, V(n) high) { \
        return __builtin_elementwise_min(__builtin_elementwise_max(x, low), high); \
    } \
    BUILTIN UV(n) abs(V(n) x) { return AS(UV(n), MAGNITUDE(x)); } \
    BUILTIN UV(n) abs_diff(V(n) x, V(n) y) { return AS(UV(n), max(x, y)) - AS(UV(n), min(x, y)); } \
    BUILTIN V(n) add_sat(V(n) x, V(n) y) { return __builtin_elementwise_add_sat(x, y); } \
    BUILTIN V(n) sub_sat(V(n) x, V(n) y) { return __builtin_elementwise_sub_sat(x, y); } \
    BUILTIN V(n) hadd(V(n) x, V(n) y) { return (x & y) + ((x ^ y) >> 1); } \
    BUILTIN V(n) rhadd(V(n) x, V(n) y) { return (x | y) - ((x ^ y) >> 1); } \
    BUILTIN V(n) clz(V(n) x) { return __builtin_elementwise_clzg(x, (V(n))BITS(T)); } \
    BUILTIN V(n) ctz(V(n) x) { return __builtin_elementwise_ctzg(x, (V(n))BITS(T)); } \
    BUILTIN V(n) popcount(V(n) x) { return __builtin_elementwise_popcount(x); } \
    BUILTIN V(n) rotate(V(n) x, V(n) bits) { return __builtin_elementwise_fshl(x, x, bits); }
FOR_WIDTHS(AT_EVERY_WIDTH)

#define WITH_SCALAR_LIMITS(n) \
    BUILTIN V(n) min(V(n) x, T y) { return min(x, (V(n))y); } \
    BUILTIN V(n) max(V(n) x, T y) { return max(x, (V(n))y); } \
    BUILTIN V(n) clamp(V(n) x, T low, T high) { return clamp(x, (V(n))low, (V(n))high); }
FOR_VECTOR_WIDTHS(WITH_SCALAR_LIMITS)

// a + b, wrapping even if T is signed.
HELPER T wrapping_sum(U a, U b) { return (U)(a + b); }

#if BITS(T) < 64
#define TWICE_char short
#define TWICE_uchar ushort
#define TWICE_short int
#define TWICE_ushort uint
#define TWICE_int long
#define TWICE_uint ulong
#define TWICE JOIN(TWICE_, T)

BUILTIN T mul_hi(T x, T y) { return (TWICE)x * y >> BITS(T); }

BUILTIN T mad_sat(T a, T b, T c) {
    TWICE exact = (TWICE)a * b + c;
    return __builtin_elementwise_min(__builtin_elementwise_max(exact, (TWICE)LEAST(T)), (TWICE)GREATEST(T));
}

BUILTIN TWICE upsample(T high, U low) { return (UNSIGNED(TWICE))high << BITS(T) | low; }
VECTORISE_2(TWICE, upsample, T, U)
#else
BUILTIN T mul_hi(T x, T y) { return product_high(x, y); }

BUILTIN T mad_sat(T a, T b, T c) {
    U low = (U)a * b + c;
    T high = mul_hi(a, b) + (low < (U)c);
#if IS_SIGNED(T)
    high += c >> 63;
    return high == (T)low >> 63 ? (T)low : high < 0 ? LEAST(T) : GREATEST(T);
#else
    return high == 0 ? low : GREATEST(T);
#endif
}
#endif

BUILTIN T mad_hi(T a, T b, T c) { return wrapping_sum(mul_hi(a, b), c); }

BINARY(mul_hi)
TERNARY(mad_hi)
TERNARY(mad_sat)

#if BITS(T) == 32
// Operands beyond 24 bits give what the implementation likes: here, the full product.
#define OF_24_BITS(n) \
    BUILTIN V(n) mul24(V(n) x, V(n) y) { return AS(V(n), AS(UV(n), x) * AS(UV(n), y)); } \
    BUILTIN V(n) mad24(V(n) x, V(n) y, V(n) z) { return AS(V(n), AS(UV(n), x) * AS(UV(n), y) + AS(UV(n), z)); }
FOR_WIDTHS(OF_24_BITS)
#endif

// cl_khr_extended_bit_ops. A field may be empty or the whole word, and shifts take their count modulo the width.
HELPER U low_ones(uint count) { return count >= BITS(T) ? (U)-1 : ((U)1 << count) - 1; }

// The field's top bit, or nothing.
HELPER U top_of(uint count) { return low_ones(count) ^ low_ones(count) >> 1; }

#define BIT_FIELDS(n) \
    BUILTIN V(n) bit_reverse(V(n) x) { return __builtin_elementwise_bitreverse(x); } \
    BUILTIN V(n) bitfield_insert(V(n) base, V(n) field, uint offset, uint count) { \
        T mask = low_ones(count) << offset; \
        return base ^ ((base ^ field << (V(n))offset) & mask); \
    } \
    BUILTIN UV(n) bitfield_extract_unsigned(V(n) base, uint offset, uint count) { \
        return AS(UV(n), base) >> (UV(n))offset & low_ones(count); \
    } \
    BUILTIN VECTOR(S, n) bitfield_extract_signed(V(n) base, uint offset, uint count) { \
        UV(n) extended = (bitfield_extract_unsigned(base, offset, count) ^ top_of(count)) - top_of(count); \
        return AS(VECTOR(S, n), extended); \
    }
FOR_WIDTHS(BIT_FIELDS)
