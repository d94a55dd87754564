// cl_khr_integer_dot_product.
#include "library.h"

#define DOT(R, A, B, signs) \
    BUILTIN R dot(A##4 a, B##4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; } \
    BUILTIN R dot_acc_sat(A##4 a, B##4 b, R sum) { return __builtin_elementwise_add_sat(dot(a, b), sum); } \
    BUILTIN R dot_4x8packed_##signs##_##R(uint a, uint b) { return dot(as_##A##4(a), as_##B##4(b)); } \
    BUILTIN R dot_acc_sat_4x8packed_##signs##_##R(uint a, uint b, R sum) { \
        return dot_acc_sat(as_##A##4(a), as_##B##4(b), sum); \
    }

DOT(uint, uchar, uchar, uu)
DOT(int, char, char, ss)
DOT(int, uchar, char, us)
DOT(int, char, uchar, su)
