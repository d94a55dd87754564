// Conversions to T.
// Built for each T of: char uchar short ushort int uint long ulong half float double
#include "rounding.h"

#define FOR_INTEGERS(F) F(char) F(uchar) F(short) F(ushort) F(int) F(uint) F(long) F(ulong)

// 2^n for the least n that is beyond an integer type, as a float.
#define BEYOND(type) (2.0f * (GREATEST(type) / 2 + 1))

#if IS_FLOAT(T)
#if BITS(T) == 16
// Any integer that float rounds is far beyond the range of half.
#define FROM_INTEGER(From) \
    HELPER half convert(From x, Rounding mode) { return to_half((float)x, mode); }
HELPER half convert(half x, Rounding) { return x; }
HELPER half convert(float x, Rounding mode) { return to_half(x, mode); }
HELPER half convert(double x, Rounding mode) { return to_half(x, mode); }
#else
#define FROM_INTEGER(From) \
    HELPER T convert(From x, Rounding mode) { \
        T nearest = x; \
        if (BITS(From) <= FRACTION_BITS(T) || mode == TO_NEAREST) return nearest; \
        bool beyond = nearest >= BEYOND(From); \
        From back = beyond ? GREATEST(From) : (From)nearest; \
        return redirect(nearest, beyond | (back > x), back < x, mode); \
    }
HELPER T convert(half x, Rounding) { return x; }
HELPER T convert(float x, Rounding) { return x; }
HELPER T convert(double x, Rounding mode) { return BITS(T) == 32 ? to_float(x, mode) : (T)x; }
#endif
FOR_INTEGERS(FROM_INTEGER)

#else
#define FROM_INTEGER(From) \
    HELPER T convert(From x, Rounding) { return x; } \
    HELPER T convert_sat(From x, Rounding) { \
        if ((long)LEAST(From) < (long)LEAST(T)) x = __builtin_elementwise_max(x, (From)LEAST(T)); \
        if ((ulong)GREATEST(From) > (ulong)GREATEST(T)) x = __builtin_elementwise_min(x, (From)GREATEST(T)); \
        return x; \
    }
FOR_INTEGERS(FROM_INTEGER)

// A cast truncates, so rounding towards zero needs no step of its own. A comparison with a NaN is false, so the
// lower limit takes its place: zero for an unsigned type. Where From holds T's limits, clamping is all it takes.
#define FROM_REAL(From) \
    HELPER From round_in(Rounding mode, From x) { \
        if (mode == TO_NEAREST) return __builtin_elementwise_roundeven(x); \
        if (mode == UPWARDS) return __builtin_elementwise_ceil(x); \
        return mode == DOWNWARDS ? __builtin_elementwise_floor(x) : x; \
    } \
    HELPER T convert(From x, Rounding mode) { \
        return BITS(T) < 32 ? (T)(int)round_in(mode, x) : (T)round_in(mode, x); \
    } \
    HELPER T convert_sat(From x, Rounding mode) { \
        From whole = round_in(mode, x); \
        if (IS_SIGNED(T)) whole = x == x ? whole : 0; \
        whole = whole > (From)LEAST(T) ? whole : (From)LEAST(T); \
        if (BITS(T) <= FRACTION_BITS(From)) \
            return convert(whole < (From)GREATEST(T) ? whole : (From)GREATEST(T), TO_ZERO); \
        return whole >= BEYOND(T) ? GREATEST(T) : (T)whole; \
    }
FROM_REAL(float)
FROM_REAL(double)
HELPER T convert(half x, Rounding mode) { return convert((float)x, mode); }
HELPER T convert_sat(half x, Rounding mode) { return convert_sat((float)x, mode); }
#endif

#define NAME(n, suffix) JOIN3(JOIN(convert_, T), n, suffix)
#define CONVERT_PART(part, n, suffix) NAME(n, suffix)(a.part)
#define VECTOR_FORM(n, suffix, From) \
    BUILTIN VECTOR(T, n) NAME(n, suffix)(From##n a) { return FROM_PARTS(T, n, CONVERT_PART, suffix); }

#define IN_MODE(rounding, mode, saturation, From) \
    BUILTIN T NAME(, saturation##rounding)(From x) { return convert##saturation(x, mode); } \
    FOR_VECTOR_WIDTHS(VECTOR_FORM, saturation##rounding, From)

#if IS_FLOAT(T)
#define CONVERSIONS(From) FOR_ROUNDINGS(IN_MODE, TO_NEAREST, , From)
#else
#define CONVERSIONS(From) FOR_ROUNDINGS(IN_MODE, TO_ZERO, , From) FOR_ROUNDINGS(IN_MODE, TO_ZERO, _sat, From)
#endif

FOR_INTEGERS(CONVERSIONS)
CONVERSIONS(half)
CONVERSIONS(float)
CONVERSIONS(double)
