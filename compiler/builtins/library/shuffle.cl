// shuffle and shuffle2. With a constant mask they fold to moves.
// Built for each T of: char uchar short ushort int uint long ulong half float double
#include "library.h"

#define V(n) VECTOR(T, n)
#define UV(n) VECTOR(U, n)

#define BY_HALVES(n, m) \
    BUILTIN V(n) shuffle(V(m) x, UV(n) mask) { return (V(n))(shuffle(x, mask.lo), shuffle(x, mask.hi)); } \
    BUILTIN V(n) shuffle2(V(m) x, V(m) y, UV(n) mask) { \
        return (V(n))(shuffle2(x, y, mask.lo), shuffle2(x, y, mask.hi)); \
    }

#define FROM_WIDTH(m) \
    HELPER T element(V(m) x, U index) { return x[(uint)index % m]; } \
    HELPER T element(V(m) x, V(m) y, U index) { \
        T of_x = element(x, index), of_y = element(y, index); \
        return index & m ? of_y : of_x; \
    } \
    BUILTIN V(2) shuffle(V(m) x, UV(2) mask) { return (V(2))(element(x, mask.x), element(x, mask.y)); } \
    BUILTIN V(2) shuffle2(V(m) x, V(m) y, UV(2) mask) { return (V(2))(element(x, y, mask.x), element(x, y, mask.y)); } \
    BY_HALVES(4, m) BY_HALVES(8, m) BY_HALVES(16, m)

FROM_WIDTH(2)
FROM_WIDTH(4)
FROM_WIDTH(8)
FROM_WIDTH(16)
