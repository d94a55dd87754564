// Reductions and scans over a sub-group, in a logarithmic number of steps.
#pragma once

#include "lanes.h"

typedef enum { OP_add, OP_mul, OP_min, OP_max, OP_and, OP_or, OP_xor } Operation;

HELPER T combine(Operation operation, T a, T b) {
#if IS_FLOAT(T)
    if (operation == OP_min) return __builtin_elementwise_minnum(a, b);
    if (operation == OP_max) return __builtin_elementwise_maxnum(a, b);
    return operation == OP_add ? a + b : a * b;
#else
    switch (operation) {
    case OP_add: return (U)a + (U)b;
    case OP_mul: return 1u * (U)a * (U)b;
    case OP_min: return __builtin_elementwise_min(a, b);
    case OP_max: return __builtin_elementwise_max(a, b);
    case OP_and: return a & b;
    case OP_or: return a | b;
    case OP_xor: return a ^ b;
    }
#endif
}

HELPER T identity(Operation operation) {
    if (operation == OP_min) return GREATEST(T);
    if (operation == OP_max) return LEAST(T);
    return operation == OP_mul ? 1 : operation == OP_and ? -1 : 0;
}

// Runs a statement for each power of two below a size. The loop is unrolled, and a known size drops the idle steps.
#define FOR_DISTANCES(distance, size) \
    _Pragma("unroll") for (uint step = 0, distance = 1; step < 5; step++, distance *= 2) if (distance < (size))

// For these, all the `size` lanes that the sub-group has are active.

HELPER CONVERGENT T reduce(Operation operation, T x, uint size) {
    FOR_DISTANCES (distance, __cruller_sub_group_size()) {
        uint other = __cruller_lane() ^ distance;
        x = either(other < size || size == __cruller_sub_group_size(), combine(operation, x, of_lane(x, other)), x);
    }
    // In a short sub-group only the first lane has seen all the others.
    return of_one_lane(x, 0);
}

HELPER CONVERGENT T scan_inclusive(Operation operation, T x) {
    uint lane = __cruller_lane();
    FOR_DISTANCES (distance, __cruller_sub_group_size()) {
        x = either(lane >= distance, combine(operation, of_lane(x, lane - distance), x), x);
    }
    return x;
}

HELPER CONVERGENT T scan_exclusive(Operation operation, T x) {
    uint lane = __cruller_lane();
    return either(lane > 0, of_lane(scan_inclusive(operation, x), lane - 1), identity(operation));
}

// An inclusive scan over any set of active lanes, which spans at most `span`. Each lane keeps the number of the
// lane whose sum comes before its own, and doubles its reach by taking that lane's number too.
HELPER CONVERGENT T scan_among(Operation operation, T x, uint lanes, uint span) {
    int before = highest(lanes & lanes_below());
    FOR_DISTANCES (distance, span) {
        x = either(before >= 0, combine(operation, of_lane(x, before), x), x);
        int further = __cruller_shuffle(before, (uint)before % __cruller_sub_group_size());
        before = before >= 0 ? further : -1;
    }
    return x;
}
