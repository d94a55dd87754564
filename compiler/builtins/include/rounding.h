// Conversions to narrower floating-point types, in each rounding mode.
#pragma once

#include "library.h"

typedef enum { TO_NEAREST, TO_ZERO, UPWARDS, DOWNWARDS } Rounding;

// Calls F with the suffix of each mode. The default comes first, with the mode `usual`.
#define FOR_ROUNDINGS(F, usual, ...) \
    F(, usual, ##__VA_ARGS__) \
    F(_rte, TO_NEAREST, ##__VA_ARGS__) \
    F(_rtz, TO_ZERO, ##__VA_ARGS__) F(_rtp, UPWARDS, ##__VA_ARGS__) F(_rtn, DOWNWARDS, ##__VA_ARGS__)

// Given the nearest number, and whether it is above or below the exact one, gives the one that the mode asks for.
// Neighbours differ by one in their bits, and the greatest finite number is the neighbour of infinity.
#define REDIRECT(type) \
    HELPER type redirect(type nearest, bool above, bool below, Rounding mode) { \
        SIGNED(type) bits = AS(SIGNED(type), nearest), up = bits < 0 ? -1 : 1; \
        if (mode == TO_ZERO) bits -= bits < 0 ? below : above; \
        if (mode == UPWARDS) bits += below ? up : 0; \
        if (mode == DOWNWARDS) bits -= above ? up : 0; \
        return AS(type, bits); \
    }
REDIRECT(half)
REDIRECT(float)
REDIRECT(double)

HELPER float to_float(double x, Rounding mode) {
    float nearest = x;
    return redirect(nearest, nearest > x, nearest < x, mode);
}

HELPER half to_half(float x, Rounding mode) {
    half nearest = x;
    return redirect(nearest, nearest > x, nearest < x, mode);
}

// Rounding to an odd float keeps all that a second rounding needs to know.
HELPER half to_half(double x, Rounding mode) {
    float truncated = to_float(x, TO_ZERO);
    return to_half(as_float(as_uint(truncated) | (truncated != x)), mode);
}
