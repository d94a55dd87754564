// Asynchronous copies. The work-items share the work at once, so waiting for it is a barrier.
// Built for each T of: char uchar short ushort int uint long ulong half float double
#include "library.h"

#define V(n) VECTOR(T, n)

// A vector of three is copied as one of four.
#define STRIDED(n, Size, TO, FROM, to_step, from_step) \
    BUILTIN event_t async_work_group_strided_copy(TO V(n) * to, const FROM V(n) * from, Size count, Size stride, \
                                                  event_t event) { \
        for (uint i = __group_place(); i < (uint)count; i += __group_items()) to[i * to_step] = from[i * from_step]; \
        return event; \
    }

// Vectors are copied as scalars, so that neighbouring work-items touch neighbouring words.
#define CONTIGUOUS(n, Size, TO, FROM) \
    BUILTIN event_t async_work_group_copy(TO V(n) * to, const FROM V(n) * from, Size count, event_t event) { \
        count *= vec_step(V(n)); \
        return async_work_group_strided_copy((TO T *)to, (const FROM T *)from, count, (Size)1, event); \
    }

#define COPIES(n, Size) \
    STRIDED(n, Size, local, global, 1, stride) \
    STRIDED(n, Size, global, local, stride, 1) \
    CONTIGUOUS(n, Size, local, global) \
    CONTIGUOUS(n, Size, global, local) \
    BUILTIN void prefetch(const global V(n) *, Size) {}

#define WITH_SIZE(Size) FOR_WIDTHS(COPIES, Size)
FOR_SIZE_TYPES(WITH_SIZE)
