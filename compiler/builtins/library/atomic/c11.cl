// The atomic functions of OpenCL C 2.0, and of cl_ext_float_atomics.
// Built for each T of: int uint long ulong float double
#include "library.h"

#define ATOMIC JOIN(atomic_, T)

// Atomic instructions work on integers.
#if IS_FLOAT(T)
#define WORD U
#else
#define WORD T
#endif

// An instruction is relaxed or sequentially consistent, and its scope is always the device.
#define ORDERED(order, operation, ...) \
    (order == memory_order_relaxed ? __atomic_##operation(__VA_ARGS__, __ATOMIC_RELAXED) \
                                   : __atomic_##operation(__VA_ARGS__, __ATOMIC_SEQ_CST))

// Defines the forms without a scope and without an order, given the full one.
#define LIST(...) __VA_ARGS__
#define DEFAULTS(Result, name, parameters, arguments) \
    BUILTIN Result name##_explicit(LIST parameters, memory_order order) { \
        return name##_explicit(LIST arguments, order, memory_scope_device); \
    } \
    BUILTIN Result name(LIST parameters) { return name##_explicit(LIST arguments, memory_order_seq_cst); }

#define UPDATE(SPACE, name, operation, Operand) \
    BUILTIN T name##_explicit(volatile SPACE ATOMIC *p, Operand value, memory_order order, memory_scope) { \
        return AS(T, ORDERED(order, operation, (SPACE WORD *)p, AS(WORD, value))); \
    } \
    DEFAULTS(T, name, (volatile SPACE ATOMIC * p, Operand value), (p, value))

#define COMPARE_AND_SWAP(SPACE) \
    HELPER bool swap(volatile SPACE ATOMIC *p, private T *expected, T desired, bool relaxed) { \
        SPACE WORD *word = (SPACE WORD *)p; \
        private WORD *old = (private WORD *)expected, new = AS(WORD, desired); \
        return relaxed ? __atomic_compare_exchange_n(word, old, new, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED) \
                       : __atomic_compare_exchange_n(word, old, new, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
    }

// The order on failure is never stronger than that on success.
#define COMPARE_EXCHANGE(name, SPACE, OTHER) \
    BUILTIN bool name##_explicit(volatile SPACE ATOMIC *p, OTHER T *expected, T desired, memory_order order, \
                                 memory_order, memory_scope) { \
        T seen = *expected; \
        bool swapped = swap(p, &seen, desired, order == memory_order_relaxed); \
        if (!swapped) *expected = seen; \
        return swapped; \
    } \
    BUILTIN bool name##_explicit(volatile SPACE ATOMIC *p, OTHER T *expected, T desired, memory_order success, \
                                 memory_order failure) { \
        return name##_explicit(p, expected, desired, success, failure, memory_scope_device); \
    } \
    BUILTIN bool name(volatile SPACE ATOMIC *p, OTHER T *expected, T desired) { \
        return name##_explicit(p, expected, desired, memory_order_seq_cst, memory_order_seq_cst); \
    }
#define COMPARE_EXCHANGES(SPACE, OTHER) \
    COMPARE_EXCHANGE(atomic_compare_exchange_strong, SPACE, OTHER) \
    COMPARE_EXCHANGE(atomic_compare_exchange_weak, SPACE, OTHER)

#if IS_FLOAT(T)
#define RETRIED(SPACE, name, combined) \
    BUILTIN T name##_explicit(volatile SPACE ATOMIC *p, T value, memory_order order, memory_scope) { \
        T old = AS(T, __atomic_load_n((SPACE WORD *)p, __ATOMIC_RELAXED)); \
        while (!swap(p, &old, combined, order == memory_order_relaxed)) {} \
        return old; \
    } \
    DEFAULTS(T, name, (volatile SPACE ATOMIC * p, T value), (p, value))
#define ARITHMETIC(SPACE) \
    RETRIED(SPACE, atomic_fetch_add, old + value) \
    RETRIED(SPACE, atomic_fetch_sub, old - value) \
    RETRIED(SPACE, atomic_fetch_min, __builtin_elementwise_minnum(old, value)) \
    RETRIED(SPACE, atomic_fetch_max, __builtin_elementwise_maxnum(old, value))
#else
// The operand for an atomic_uintptr_t may be a ptrdiff_t.
#define ARITHMETIC(SPACE) \
    UPDATE(SPACE, atomic_fetch_add, fetch_add, S) \
    UPDATE(SPACE, atomic_fetch_add, fetch_add, U) \
    UPDATE(SPACE, atomic_fetch_sub, fetch_sub, S) \
    UPDATE(SPACE, atomic_fetch_sub, fetch_sub, U) \
    UPDATE(SPACE, atomic_fetch_and, fetch_and, T) \
    UPDATE(SPACE, atomic_fetch_or, fetch_or, T) \
    UPDATE(SPACE, atomic_fetch_xor, fetch_xor, T) \
    UPDATE(SPACE, atomic_fetch_min, fetch_min, T) \
    UPDATE(SPACE, atomic_fetch_max, fetch_max, T)
#endif

#define IN_SPACE(SPACE) \
    COMPARE_AND_SWAP(SPACE) \
    BUILTIN void atomic_init(volatile SPACE ATOMIC *p, T value) { *(SPACE T *)p = value; } \
    BUILTIN T atomic_load_explicit(volatile SPACE ATOMIC *p, memory_order order, memory_scope) { \
        return AS(T, ORDERED(order, load_n, (SPACE WORD *)p)); \
    } \
    DEFAULTS(T, atomic_load, (volatile SPACE ATOMIC * p), (p)) \
    BUILTIN void atomic_store_explicit(volatile SPACE ATOMIC *p, T value, memory_order order, memory_scope) { \
        ORDERED(order, store_n, (SPACE WORD *)p, AS(WORD, value)); \
    } \
    DEFAULTS(void, atomic_store, (volatile SPACE ATOMIC * p, T value), (p, value)) \
    UPDATE(SPACE, atomic_exchange, exchange_n, T) \
    ARITHMETIC(SPACE)

#define IN_NAMED_SPACE(SPACE) \
    IN_SPACE(SPACE) COMPARE_EXCHANGES(SPACE, private) COMPARE_EXCHANGES(SPACE, global) COMPARE_EXCHANGES(SPACE, local)

IN_NAMED_SPACE(global)
IN_NAMED_SPACE(local)
IN_SPACE(generic)
COMPARE_EXCHANGES(generic, generic)

// An atomic_flag is an atomic_int.
#if IS_INT(T)
#define FLAG(SPACE) \
    BUILTIN bool atomic_flag_test_and_set_explicit(volatile SPACE atomic_flag *p, memory_order order, \
                                                   memory_scope scope) { \
        return atomic_exchange_explicit(p, 1, order, scope); \
    } \
    DEFAULTS(bool, atomic_flag_test_and_set, (volatile SPACE atomic_flag * p), (p)) \
    BUILTIN void atomic_flag_clear_explicit(volatile SPACE atomic_flag *p, memory_order order, memory_scope scope) { \
        atomic_store_explicit(p, 0, order, scope); \
    } \
    DEFAULTS(void, atomic_flag_clear, (volatile SPACE atomic_flag * p), (p))
FLAG(global)
FLAG(local)
FLAG(generic)
#endif
