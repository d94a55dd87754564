// Reductions and scans over the active lanes: cl_khr_subgroup_non_uniform_arithmetic and _clustered_reduce.
// Built for each T of: char uchar short ushort int uint long ulong half float double
#include "reduction.h"

#define FUNCTIONS(name, operation, operand) \
    COLLECTIVE T sub_group_non_uniform_scan_inclusive_##name(T x) { \
        return scan_among(operation, operand, __cruller_ballot(true), __cruller_sub_group_size()); \
    } \
    COLLECTIVE T sub_group_non_uniform_scan_exclusive_##name(T x) { \
        int before = highest(__cruller_ballot(true) & lanes_below()); \
        T sum = of_lane(sub_group_non_uniform_scan_inclusive_##name(x), before); \
        x = identity(operation); \
        return either(before >= 0, sum, operand); \
    } \
    COLLECTIVE T sub_group_non_uniform_reduce_##name(T x) { \
        return of_one_lane(sub_group_non_uniform_scan_inclusive_##name(x), highest(__cruller_ballot(true))); \
    } \
    COLLECTIVE T sub_group_clustered_reduce_##name(T x, uint size) { \
        uint cluster = __cruller_ballot(true) & UINT_MAX >> (32 - size) << (__cruller_lane() & -size); \
        return of_lane(scan_among(operation, operand, cluster, size), highest(cluster)); \
    }

FUNCTIONS(add, OP_add, x)
FUNCTIONS(mul, OP_mul, x)
FUNCTIONS(min, OP_min, x)
FUNCTIONS(max, OP_max, x)

#if !IS_FLOAT(T)
FUNCTIONS(and, OP_and, x)
FUNCTIONS(or, OP_or, x)
FUNCTIONS(xor, OP_xor, x)
#endif

#if IS_INT(T)
FUNCTIONS(logical_and, OP_and, x != 0)
FUNCTIONS(logical_or, OP_or, x != 0)
FUNCTIONS(logical_xor, OP_xor, x != 0)
#endif
