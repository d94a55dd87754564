// Idioms that LLVM turns into intrinsics, and division.
#include "check.h"

ushort swap16(ushort x) { return x << 8 | x >> 8; }
uint swap32(uint x) { return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24; }
ulong swap64(ulong x) { return as_ulong(as_uchar8(x).s76543210); }

TEST(byte_swaps) {
    CHECK(swap16(0x8182 + zero) == 0x8281);
    CHECK((short)swap16(0x0180 + zero) == (short)0x8001);
    CHECK(swap32(0x81828384 + zero) == 0x84838281);
    CHECK(swap64(0x8182838485868788 + zero) == 0x8887868584838281);
}

TEST(funnel_shifts) {
    uint x = 0x80000001 + zero, by = zero + 36;
    CHECK((x << by | x >> -by) == 0x18);
    CHECK((x >> 4 | (x + 2) << 28) == 0x38000000);
    CHECK(rotate((uchar)(0x81 + zero), (uchar)by) == 0x18);
    CHECK(rotate(0x8000000000000001 + zero, (ulong)by) == 0x1800000000);
}

TEST(overflow_tests) {
    uint big = 0x10000 + zero;
    CHECK(big * big / big != big);
    CHECK(3 * big / big == 3);
    CHECK((big > 5) - (big < 5) == 1);
}

TEST(a_zero_divisor_gives_some_value) {
    global volatile int *sink = SCRATCH;
    *sink = 7 / zero + 7 % zero + 7u / (uint)zero;
    *sink = ((int4)(1, 2, 3, 4) / (int4)(1, zero, 1, 1)).w;
    CHECK(*sink == 4);
    CHECK(-7 / (zero + 2) == -3 && -7 % (zero + 2) == -1);
}
