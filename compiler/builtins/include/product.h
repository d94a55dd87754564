// The high halves of products.
#pragma once

#include "library.h"

HELPER uint product_high(uint a, uint b) { return (ulong)a * b >> 32; }

// No target multiplies wider than 32 by 32 bits in its lanes. None of these sums can overflow.
HELPER ulong product_high(ulong a, ulong b) {
    ulong a_low = a & UINT_MAX, a_high = a >> 32, b_low = b & UINT_MAX, b_high = b >> 32;
    ulong first = a_high * b_low + (a_low * b_low >> 32), second = a_low * b_high + (first & UINT_MAX);
    return a_high * b_high + (first >> 32) + (second >> 32);
}

// As unsigned, a negative factor is 2^64 too large, which adds the other factor to the high half.
HELPER long product_high(long a, long b) { return product_high((ulong)a, (ulong)b) - (a >> 63 & b) - (b >> 63 & a); }
