// Reductions and scans over a whole sub-group: cl_khr_subgroups and its extended types.
// Built for each T of: char uchar short ushort int uint long ulong half float double
#include "reduction.h"

#define FUNCTIONS(prefix, name) \
    COLLECTIVE T prefix##_reduce_##name(T x) { return reduce(OP_##name, x, get_sub_group_size()); } \
    COLLECTIVE T prefix##_scan_inclusive_##name(T x) { return scan_inclusive(OP_##name, x); } \
    COLLECTIVE T prefix##_scan_exclusive_##name(T x) { return scan_exclusive(OP_##name, x); }

FUNCTIONS(sub_group, add)
FUNCTIONS(sub_group, min)
FUNCTIONS(sub_group, max)

// cl_intel_subgroups_char and _short have names of their own.
#if BITS(T) < 32 && !IS_FLOAT(T)
FUNCTIONS(intel_sub_group, add)
FUNCTIONS(intel_sub_group, min)
FUNCTIONS(intel_sub_group, max)
#endif
