// vloadn and vstoren, which need only the alignment of an element.
// Built for each T of: char uchar short ushort int uint long ulong half float double
#include "library.h"

#define FOR_POWERS_OF_TWO(F, ...) F(2, __VA_ARGS__) F(4, __VA_ARGS__) F(8, __VA_ARGS__) F(16, __VA_ARGS__)

#define LOOSE(n, ...) typedef VECTOR(T, n) __attribute__((aligned(sizeof(T)))) Loose##n;
FOR_POWERS_OF_TWO(LOOSE, )

#define LOAD(n, SPACE, Size) \
    BUILTIN VECTOR(T, n) vload##n(Size offset, const SPACE T *p) { return *(const SPACE Loose##n *)(p + offset * n); }
#define STORE(n, SPACE, Size) \
    BUILTIN void vstore##n(VECTOR(T, n) v, Size offset, SPACE T *p) { *(SPACE Loose##n *)(p + offset * n) = v; }

// A vector of three has room for four, so it is moved element by element.
#define LOADS(SPACE, Size) \
    FOR_POWERS_OF_TWO(LOAD, SPACE, Size) \
    BUILTIN VECTOR(T, 3) vload3(Size offset, const SPACE T *p) { \
        p += offset * 3; \
        return (VECTOR(T, 3))(p[0], p[1], p[2]); \
    }
#define STORES(SPACE, Size) \
    FOR_POWERS_OF_TWO(STORE, SPACE, Size) \
    BUILTIN void vstore3(VECTOR(T, 3) v, Size offset, SPACE T *p) { \
        p += offset * 3; \
        p[0] = v.x, p[1] = v.y, p[2] = v.z; \
    }

#define WITH_SIZE(Size) FOR_ALL_SPACES(LOADS, Size) FOR_WRITABLE_SPACES(STORES, Size)
FOR_SIZE_TYPES(WITH_SIZE)
