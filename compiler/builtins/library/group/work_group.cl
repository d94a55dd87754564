// Reductions, scans and broadcasts over a work-group.
// Built for each T of: int uint long ulong half float double
#include "reduction.h"

// Each function has two barriers. Outside them a sub-group touches only its own slot and reads the shared one, which
// is written only between them. Lanes run in step, so one call may follow another with no third barrier.
HELPER local T *shared_slot(void) { return (local T *)__cruller_group_scratch(); }
HELPER local T *slot(uint sub_group) { return (local T *)(__cruller_group_scratch() + 1 + sub_group); }

// Given each sub-group's total, leaves in its slot the total of those before it, and the group's in the shared slot.
HELPER CONVERGENT void scan_totals(Operation operation, T total) {
    uint lane = __cruller_lane(), size = get_sub_group_size(), count = get_num_sub_groups();
    if (lane == size - 1) *slot(__cruller_sub_group_id()) = total;
    __cruller_barrier(CLK_LOCAL_MEM_FENCE);
    // The first sub-group is short only if it is the only one.
    if (__cruller_sub_group_id() == 0) {
        T before = identity(operation);
        for (uint first = 0; first < count; first += size) {
            bool present = first + lane < count;
            T sum = scan_inclusive(operation, present ? *slot(first + lane) : identity(operation));
            T earlier = either(lane > 0, combine(operation, before, of_lane(sum, lane - 1)), before);
            if (present) *slot(first + lane) = earlier;
            before = combine(operation, before, of_one_lane(sum, size - 1));
        }
        if (lane == 0) *shared_slot() = before;
    }
    __cruller_barrier(CLK_LOCAL_MEM_FENCE);
}

HELPER CONVERGENT T scan_group(Operation operation, T x, bool inclusive) {
    T sum = scan_inclusive(operation, x);
    scan_totals(operation, sum);
    if (!inclusive) sum = either(__cruller_lane() > 0, of_lane(sum, __cruller_lane() - 1), identity(operation));
    return combine(operation, *slot(__cruller_sub_group_id()), sum);
}

#define FUNCTIONS(name) \
    COLLECTIVE T work_group_reduce_##name(T x) { \
        scan_totals(OP_##name, reduce(OP_##name, x, get_sub_group_size())); \
        return *shared_slot(); \
    } \
    COLLECTIVE T work_group_scan_inclusive_##name(T x) { return scan_group(OP_##name, x, true); } \
    COLLECTIVE T work_group_scan_exclusive_##name(T x) { return scan_group(OP_##name, x, false); }

FUNCTIONS(add)
FUNCTIONS(min)
FUNCTIONS(max)

HELPER CONVERGENT T broadcast(T x, uint place) {
    __cruller_barrier(CLK_LOCAL_MEM_FENCE);
    if (__group_place() == place) *shared_slot() = x;
    __cruller_barrier(CLK_LOCAL_MEM_FENCE);
    return *shared_slot();
}

#define BROADCASTS(Size) \
    COLLECTIVE T work_group_broadcast(T a, Size x) { return broadcast(a, x); } \
    COLLECTIVE T work_group_broadcast(T a, Size x, Size y) { return broadcast(a, __group_place(x, y, 0)); } \
    COLLECTIVE T work_group_broadcast(T a, Size x, Size y, Size z) { return broadcast(a, __group_place(x, y, z)); }
FOR_SIZE_TYPES(BROADCASTS)
