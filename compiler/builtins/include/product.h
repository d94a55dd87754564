// The high halves of products.
#pragma once

#include "library.h"

HELPER uint product_high(uint a, uint b) { return (ulong)a * b >> 32; }

HELPER ulong product_high(ulong a, ulong b) { return __cruller_umul_hi(a, b); }

// As unsigned, a negative factor is 2^64 too large, which adds the other factor to the high half.
HELPER long product_high(long a, long b) { return product_high((ulong)a, (ulong)b) - (a >> 63 & b) - (b >> 63 & a); }
