// vload_half and its kin, which every device has, with or without cl_khr_fp16.
#include "library.h"

// The aligned form of a vector of three steps by four.
#define VECTOR_LOADS(n, SPACE, Size) \
    BUILTIN float##n vload_half##n(Size offset, const SPACE half *p) { \
        return __builtin_convertvector(vload##n(offset, p), float##n); \
    } \
    BUILTIN float##n vloada_half##n(Size offset, const SPACE half *p) { \
        return vload_half##n((Size)0, p + offset * vec_step(half##n)); \
    }

#define LOADS(SPACE, Size) \
    BUILTIN float vload_half(Size offset, const SPACE half *p) { return p[offset]; } \
    FOR_VECTOR_WIDTHS(VECTOR_LOADS, SPACE, Size)

#define WITH_SIZE(Size) FOR_ALL_SPACES(LOADS, Size)
FOR_SIZE_TYPES(WITH_SIZE)
