// Values of type T across the lanes of a sub-group, which has at most 32.
#pragma once

#include "library.h"

// Lanes exchange words of 32 bits.
#if BITS(T) == 64
#define ACROSS(primitive, x, lane) AS(T, (uint2)(primitive(AS(uint2, x).x, lane), primitive(AS(uint2, x).y, lane)))
#else
#define ACROSS(primitive, x, lane) AS(T, (U)primitive(AS(U, x), lane))
#endif

// The value in another lane, which each lane names for itself or all name together.
HELPER CONVERGENT T of_lane(T x, uint lane) { return ACROSS(__cruller_shuffle, x, lane % __cruller_sub_group_size()); }
HELPER CONVERGENT T of_one_lane(T x, uint lane) { return ACROSS(__cruller_broadcast, x, lane); }

HELPER T either(bool condition, T chosen, T otherwise) { return condition ? chosen : otherwise; }

// The lowest and the highest lane of a set. The highest of none is -1.
HELPER uint lowest(uint lanes) { return __builtin_ctzg(lanes, 32); }
HELPER int highest(uint lanes) { return 31 - __builtin_clzg(lanes, 32); }
HELPER uint lanes_below(void) { return (1u << __cruller_lane()) - 1; }
