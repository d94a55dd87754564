// Device-side enqueue: ranges, and the questions about a block. Every block of a device gets the same answers.
// Built for each pointer width.
#include "handles.h"

// A local size of zero is left to the driver.
HELPER ndrange_t range_of(uint dimensions, const generic size_t *offset, const generic size_t *size,
                          const generic size_t *group) {
    ndrange_t range;
    range.workDimension = dimensions;
#pragma unroll
    for (uint d = 0; d < 3; d++) {
        range.globalWorkOffset[d] = offset && d < dimensions ? offset[d] : 0;
        range.globalWorkSize[d] = d < dimensions ? size[d] : 0;
        range.localWorkSize[d] = group && d < dimensions ? group[d] : 0;
    }
    return range;
}

#define RANGES(n, Sizes, at) \
    BUILTIN ndrange_t ndrange_##n##D(Sizes size) { return range_of(n, NULL, at size, NULL); } \
    BUILTIN ndrange_t ndrange_##n##D(Sizes size, Sizes group) { return range_of(n, NULL, at size, at group); } \
    BUILTIN ndrange_t ndrange_##n##D(Sizes offset, Sizes size, Sizes group) { \
        return range_of(n, at offset, at size, at group); \
    }
RANGES(1, size_t, &)
RANGES(2, const private size_t *, )
RANGES(3, const private size_t *, )

typedef const generic void *Unused;

uint __get_kernel_work_group_size_impl(Unused, Unused) { return __cruller_max_group_size(); }
uint __get_kernel_preferred_work_group_size_multiple_impl(Unused, Unused) { return __cruller_usual_sub_group_size(); }

uint __get_kernel_max_sub_group_size_for_ndrange_impl(const private ndrange_t *, Unused, Unused) {
    return __cruller_usual_sub_group_size();
}

uint __get_kernel_sub_group_count_for_ndrange_impl(const private ndrange_t *range, Unused, Unused) {
    uint items = 1, lanes = __cruller_usual_sub_group_size();
#pragma unroll
    for (uint d = 0; d < 3; d++)
        if (d < range->workDimension && range->localWorkSize[d] != 0) items *= range->localWorkSize[d];
    return (items + lanes - 1) / lanes;
}

Handle __null_queue(void) { return 0; }
Handle __null_event(void) { return NO_HANDLE; }
