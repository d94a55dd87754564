// What work-items share.
#include "check.h"

int exchange(global int *restrict slots, int id, int value) {
    slots[id] = value;
    barrier(CLK_GLOBAL_MEM_FENCE);
    slots[id ^ 1] += 100;
    barrier(CLK_GLOBAL_MEM_FENCE);
    return slots[id];
}

TEST(restrict_does_not_cross_a_barrier) {
    int id = get_local_id(0);
    CHECK(exchange(SCRATCH, id, id + zero) == id + 100);
}

TEST(a_reduction) {
    local int part[8];
    uint id = get_local_id(0);
    part[id] = id + zero;
    for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < step) part[id] += part[id + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(part[0] == 28);
}

TEST(atomics) {
    global int *cells = SCRATCH;
    int id = get_local_id(0) + zero;
    atomic_min(cells, -id);
    atomic_or(cells + 1, 1 << id);
    atomic_add(cells + 2, atomic_cmpxchg(cells + 3, 0, id + 1) == 0);
    atomic_xchg((global float *)cells + 4, 1.5f);
    barrier(CLK_GLOBAL_MEM_FENCE);
    CHECK(cells[0] == -7 && cells[1] == 255 && cells[2] == 1 && cells[4] == as_int(1.5f));
}

TEST(the_range) {
    CHECK(get_global_size(zero) == 8 && get_global_size(zero + 1) == 1 && get_global_size(zero + 3) == 1);
    CHECK(get_global_id(0) == get_local_id(0) && get_group_id(0) == 0 && get_global_offset(0) == 0);
    CHECK(get_num_groups(0) == 1 && get_local_id(2) == 0);
}
