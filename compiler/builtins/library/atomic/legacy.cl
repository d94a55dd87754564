// The atomic functions of OpenCL C 1.x and its extensions. They order no other access.
#include "library.h"

#define UPDATE(name, operation, T, SPACE) \
    BUILTIN T name(volatile SPACE T *p, T value) { return __atomic_##operation((SPACE T *)p, value, __ATOMIC_RELAXED); }

#define STEP(name, step, T, SPACE) \
    BUILTIN T name(volatile SPACE T *p) { return __atomic_fetch_add((SPACE T *)p, (T)step, __ATOMIC_RELAXED); }

#define FAMILY(prefix, T, SPACE) \
    UPDATE(prefix##_add, fetch_add, T, SPACE) \
    UPDATE(prefix##_sub, fetch_sub, T, SPACE) \
    UPDATE(prefix##_min, fetch_min, T, SPACE) \
    UPDATE(prefix##_max, fetch_max, T, SPACE) \
    UPDATE(prefix##_and, fetch_and, T, SPACE) \
    UPDATE(prefix##_or, fetch_or, T, SPACE) \
    UPDATE(prefix##_xor, fetch_xor, T, SPACE) \
    UPDATE(prefix##_xchg, exchange_n, T, SPACE) \
    STEP(prefix##_inc, 1, T, SPACE) \
    STEP(prefix##_dec, -1, T, SPACE) \
    BUILTIN T prefix##_cmpxchg(volatile SPACE T *p, T expected, T value) { \
        __atomic_compare_exchange_n((SPACE T *)p, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
        return expected; \
    }

#define IN_SPACE(SPACE) \
    FAMILY(atomic, int, SPACE) \
    FAMILY(atomic, uint, SPACE) \
    FAMILY(atom, int, SPACE) \
    FAMILY(atom, uint, SPACE) \
    FAMILY(atom, long, SPACE) \
    FAMILY(atom, ulong, SPACE) \
    BUILTIN float atomic_xchg(volatile SPACE float *p, float value) { \
        return as_float(__atomic_exchange_n((SPACE uint *)p, as_uint(value), __ATOMIC_RELAXED)); \
    }

IN_SPACE(global)
IN_SPACE(local)
