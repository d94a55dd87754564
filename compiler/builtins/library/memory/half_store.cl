// vstore_half and its kin, which every device has, with or without cl_khr_fp16.
// Built for each T of: float double
// Built for each pointer width.
#include "rounding.h"

// The aligned form of a vector of three steps by four.
#define VECTOR_STORES(n, rounding, SPACE) \
    BUILTIN void vstore_half##n##rounding(VECTOR(T, n) v, size_t offset, SPACE half *p) { \
        vstore##n(convert_half##n##rounding(v), offset, p); \
    } \
    BUILTIN void vstorea_half##n##rounding(VECTOR(T, n) v, size_t offset, SPACE half *p) { \
        vstore_half##n##rounding(v, 0, p + offset * vec_step(half##n)); \
    }

#define STORES(rounding, mode, SPACE) \
    BUILTIN void vstore_half##rounding(T x, size_t offset, SPACE half *p) { p[offset] = to_half(x, mode); } \
    FOR_VECTOR_WIDTHS(VECTOR_STORES, rounding, SPACE)

#define IN_SPACE(SPACE) FOR_ROUNDINGS(STORES, TO_NEAREST, SPACE)
FOR_WRITABLE_SPACES(IN_SPACE)
