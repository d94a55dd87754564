// Vectors become scalars.
#include "check.h"

TEST(swizzles_and_variable_indices) {
    int8 v = (int8)(0, 1, 2, 3, 4, 5, 6, 7) + zero;
    v.odd = v.lo.wzyx * 10;
    int id = get_local_id(0);
    const int expected[] = {0, 30, 2, 20, 4, 10, 6, 0};
    CHECK(v[id] == expected[id]);
    v[id] = -1;
    CHECK(v.s3 == (id == 3 ? -1 : 20));
}

TEST(reinterpretation) {
    uint4 words = (uint4)(0x03020100, 0x07060504, 0x0b0a0908, 0x3f800000) + zero;
    CHECK(as_uchar16(words).s9 == 9);
    CHECK(as_ulong2(words).x == 0x0706050403020100);
    CHECK(as_float4(as_short8(words)).w == 1);
}

TEST(comparisons_and_choices) {
    float4 v = (float4)(1, NAN, -2, 0) + zero;
    int4 less = v < 0.5f, other = v != 1;
    CHECK(less.x == 0 && less.y == 0 && less.z == -1 && other.x == 0 && other.y == -1);
    CHECK((less ? v : 9).z == -2 && (less ? v : 9).y == 9);
    CHECK((less.x | less.y) == 0 && (less.z & less.w) == -1);
}

TEST(parts_of_a_stored_vector) {
    global float4 *whole = SCRATCH;
    *whole = (float4)(1, 2, 3, 4) + zero;
    CHECK(((global float *)whole)[2] == 3);
    CHECK(((global ushort *)whole)[7] == 0x4080);
}

TEST(the_widest_vectors) {
    global long16 *wide = SCRATCH;
    wide[zero] = (long16)(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16) << 40;
    wide[1] = wide[0] + wide[0].sfedcba9876543210;
    CHECK(wide[zero + 1].s5 == 17L << 40);
}
