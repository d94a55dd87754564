// Where a work-item is in the range, its group and its sub-group.
// Built for each pointer width.
#include "library.h"

#define QUERY(name, primitive, beyond) \
    BUILTIN size_t name(uint dimension) { \
        size_t x = __cruller_##primitive##_0(), y = __cruller_##primitive##_1(), z = __cruller_##primitive##_2(); \
        return dimension == 0 ? x : dimension == 1 ? y : dimension == 2 ? z : beyond; \
    }
QUERY(get_global_id, global_id, 0)
QUERY(get_local_id, local_id, 0)
QUERY(get_group_id, group_id, 0)
QUERY(get_global_offset, global_offset, 0)
QUERY(get_global_size, global_size, 1)
QUERY(get_local_size, local_size, 1)
QUERY(get_enqueued_local_size, enqueued_local_size, 1)
QUERY(get_num_groups, group_count, 1)

BUILTIN uint get_work_dim(void) { return __cruller_dimensions(); }

BUILTIN size_t get_global_linear_id(void) {
    size_t x = __cruller_global_id_0() - __cruller_global_offset_0();
    size_t y = __cruller_global_id_1() - __cruller_global_offset_1();
    size_t z = __cruller_global_id_2() - __cruller_global_offset_2();
    return (z * __cruller_global_size_1() + y) * __cruller_global_size_0() + x;
}

BUILTIN uint __group_place(uint x, uint y, uint z) {
    return (z * (uint)__cruller_local_size_1() + y) * (uint)__cruller_local_size_0() + x;
}

BUILTIN uint __group_place(void) {
    return __group_place(__cruller_local_id_0(), __cruller_local_id_1(), __cruller_local_id_2());
}

BUILTIN uint __group_items(void) {
    return __cruller_local_size_0() * __cruller_local_size_1() * __cruller_local_size_2();
}

BUILTIN size_t get_local_linear_id(void) { return __group_place(); }

HELPER uint sub_groups_of(uint items) { return (items + __cruller_sub_group_size() - 1) / __cruller_sub_group_size(); }

BUILTIN uint get_max_sub_group_size(void) { return __cruller_sub_group_size(); }
BUILTIN uint get_sub_group_id(void) { return __cruller_sub_group_id(); }
BUILTIN uint get_sub_group_local_id(void) { return __cruller_lane(); }
BUILTIN uint get_num_sub_groups(void) { return sub_groups_of(__group_items()); }

BUILTIN uint get_enqueued_num_sub_groups(void) {
    return sub_groups_of(__cruller_enqueued_local_size_0() * __cruller_enqueued_local_size_1() *
                         __cruller_enqueued_local_size_2());
}

BUILTIN uint get_sub_group_size(void) {
    uint size = __cruller_sub_group_size(), items = __group_items();
    // A known local size folds the first test, and so the whole function.
    if (items % size == 0) return size;
    return __builtin_elementwise_min(size, items - __cruller_sub_group_id() * size);
}
