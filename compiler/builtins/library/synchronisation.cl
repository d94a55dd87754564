// Barriers and fences.
#include "library.h"

HELPER bool reaches_other_groups(memory_scope scope) {
    return scope == memory_scope_device || scope == memory_scope_all_svm_devices;
}

// A barrier orders accesses within the group. This adds what a wider scope asks for.
HELPER void widen(cl_mem_fence_flags spaces, memory_scope scope) {
    if (reaches_other_groups(scope)) __cruller_device_fence(spaces);
}

COLLECTIVE void barrier(cl_mem_fence_flags spaces) { __cruller_barrier(spaces); }
COLLECTIVE void work_group_barrier(cl_mem_fence_flags spaces) { __cruller_barrier(spaces); }

COLLECTIVE void work_group_barrier(cl_mem_fence_flags spaces, memory_scope scope) {
    widen(spaces, scope);
    __cruller_barrier(spaces);
}

COLLECTIVE void sub_group_barrier(cl_mem_fence_flags) { __cruller_sub_group_barrier(); }

COLLECTIVE void sub_group_barrier(cl_mem_fence_flags spaces, memory_scope scope) {
    widen(spaces, scope);
    __cruller_sub_group_barrier();
}

COLLECTIVE void wait_group_events(int, private event_t *) {
    __cruller_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
COLLECTIVE void wait_group_events(int, generic event_t *) {
    __cruller_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

// The specification asks only for the group's scope, but programs that predate scopes use these between groups.
HELPER void legacy_fence(cl_mem_fence_flags spaces) {
    if (spaces & CLK_GLOBAL_MEM_FENCE)
        __cruller_device_fence(spaces);
    else
        __cruller_group_fence(spaces);
}

BUILTIN void mem_fence(cl_mem_fence_flags spaces) { legacy_fence(spaces); }
BUILTIN void read_mem_fence(cl_mem_fence_flags spaces) { legacy_fence(spaces); }
BUILTIN void write_mem_fence(cl_mem_fence_flags spaces) { legacy_fence(spaces); }

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags spaces, memory_order order, memory_scope scope) {
    if (order == memory_order_relaxed) return;
    if (reaches_other_groups(scope))
        __cruller_device_fence(spaces);
    else
        __cruller_group_fence(spaces);
}
