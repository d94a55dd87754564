// The opaque types of pipes and device-side enqueue, as the front end's `handles` pass leaves them: pipes are global
// pointers, and the others are integers as wide as a pointer.
#pragma once

#include "library.h"

typedef uintptr_t Handle;

// CLK_NULL_EVENT and CLK_NULL_RESERVE_ID.
#define NO_HANDLE ((Handle)-1)

// Defines a function under the name that clang mangles for the opaque types.
#define MANGLED(Result, name, symbol, ...) \
    Result name(__VA_ARGS__) __asm__(symbol); \
    Result name(__VA_ARGS__)

#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_SEQ_CST)
#define UPDATE(operation, word, value) __atomic_##operation(&(word), value, __ATOMIC_SEQ_CST)

// Sets a word that holds `*expected`, or else gives what it holds there.
HELPER bool replace(global int *word, private int *expected, int desired) {
    return __atomic_compare_exchange_n(word, expected, desired, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

// Takes one from a count unless there is none. The count may be negative for a moment, but only when it is spent.
HELPER bool take_one(global int *count) {
    if (UPDATE(fetch_sub, *count, 1) > 0) return true;
    UPDATE(fetch_add, *count, 1);
    return false;
}
