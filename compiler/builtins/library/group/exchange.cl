// Broadcasts, shuffles and rotations in a sub-group.
// Built for each T of: char uchar short ushort int uint long ulong half float double
#include "lanes.h"

#define V(n) VECTOR(T, n)

COLLECTIVE T sub_group_broadcast(T x, uint lane) { return of_one_lane(x, lane); }
COLLECTIVE T sub_group_broadcast_first(T x) { return of_one_lane(x, lowest(__cruller_ballot(true))); }
COLLECTIVE int sub_group_non_uniform_all_equal(T x) { return !__cruller_ballot(x != sub_group_broadcast_first(x)); }

COLLECTIVE T sub_group_shuffle(T x, uint lane) { return of_lane(x, lane); }
COLLECTIVE T sub_group_shuffle_xor(T x, uint mask) { return of_lane(x, __cruller_lane() ^ mask); }
COLLECTIVE T sub_group_shuffle_up(T x, uint distance) { return of_lane(x, __cruller_lane() - distance); }
COLLECTIVE T sub_group_shuffle_down(T x, uint distance) { return of_lane(x, __cruller_lane() + distance); }
COLLECTIVE T sub_group_rotate(T x, int distance) { return of_lane(x, __cruller_lane() + distance); }

COLLECTIVE T sub_group_clustered_rotate(T x, int distance, uint size) {
    uint lane = __cruller_lane();
    return of_lane(x, (lane & -size) | ((lane + distance) & (size - 1)));
}

COLLECTIVE T intel_sub_group_shuffle(T x, uint lane) { return of_lane(x, lane); }

// The value in a lane of this sub-group, or of the one before or after it.
HELPER CONVERGENT T of_lane_or_beyond(T within, T beyond, uint lane) {
    return either(lane < __cruller_sub_group_size(), of_lane(within, lane), of_lane(beyond, lane));
}

COLLECTIVE T intel_sub_group_shuffle_down(T current, T next, uint distance) {
    return of_lane_or_beyond(current, next, __cruller_lane() + distance);
}

COLLECTIVE T intel_sub_group_shuffle_up(T previous, T current, uint distance) {
    return of_lane_or_beyond(current, previous, __cruller_lane() - distance);
}

#define OF_ONE(part, n, name) name(a.part, lane)
#define OF_TWO(part, n, name) name(a.part, b.part, lane)
#define VECTORS_OF_ONE(n, name) \
    COLLECTIVE V(n) name(V(n) a, uint lane) { return FROM_PARTS(T, n, OF_ONE, name); }
#define VECTORS_OF_TWO(n, name) \
    COLLECTIVE V(n) name(V(n) a, V(n) b, uint lane) { return FROM_PARTS(T, n, OF_TWO, name); }
FOR_VECTOR_WIDTHS(VECTORS_OF_ONE, sub_group_broadcast)
FOR_VECTOR_WIDTHS(VECTORS_OF_ONE, intel_sub_group_shuffle)
FOR_VECTOR_WIDTHS(VECTORS_OF_TWO, intel_sub_group_shuffle_down)
FOR_VECTOR_WIDTHS(VECTORS_OF_TWO, intel_sub_group_shuffle_up)

#define DERIVED(n) \
    COLLECTIVE V(n) sub_group_non_uniform_broadcast(V(n) x, uint lane) { return sub_group_broadcast(x, lane); } \
    COLLECTIVE V(n) intel_sub_group_broadcast(V(n) x, uint lane) { return sub_group_broadcast(x, lane); } \
    COLLECTIVE V(n) intel_sub_group_shuffle_xor(V(n) x, uint mask) { \
        return intel_sub_group_shuffle(x, __cruller_lane() ^ mask); \
    }
FOR_WIDTHS(DERIVED)
