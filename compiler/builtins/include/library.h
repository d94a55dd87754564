// What every source of the library starts from.
#pragma once

#include "primitives.h"
#include "types.h"
#include "widths.h"

// A module that does not ask to be built for each pointer width must not depend on it.
#ifndef KNOWN_POINTER_WIDTH
#pragma GCC poison size_t ptrdiff_t intptr_t uintptr_t
#endif

// A function that programs, or other modules, call.
#define BUILTIN OVERLOAD
// One that the work-items of a group or sub-group call together.
#define COLLECTIVE OVERLOAD CONVERGENT
// A function that is inlined while the library is built.
#define HELPER static inline __attribute__((overloadable, always_inline, unused))

// Conditions for branches that stay branches, and whose rare side the lanes can skip.
#define RARELY(condition) __builtin_expect(condition, 0)
#define USUALLY(condition) __builtin_expect(condition, 1)

// The address spaces that a pointer argument may have.
#define FOR_WRITABLE_SPACES(F, ...) \
    F(private, ##__VA_ARGS__) F(global, ##__VA_ARGS__) F(local, ##__VA_ARGS__) F(generic, ##__VA_ARGS__)
#define FOR_ALL_SPACES(F, ...) FOR_WRITABLE_SPACES(F, ##__VA_ARGS__) F(constant, ##__VA_ARGS__)

// What size_t may be. Where it is only an argument's type, one module holds the overloads for both pointer widths.
#define FOR_SIZE_TYPES(F) F(uint) F(ulong)

// The linear local id, the same for any local id, and the size of the group, for modules that know no size_t.
PURE BUILTIN uint __group_place(void);
PURE BUILTIN uint __group_place(uint x, uint y, uint z);
PURE BUILTIN uint __group_items(void);
