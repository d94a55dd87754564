// A program's own function that has a builtin's name and parameters serves the program, and not the other builtins.
#include "check.h"

__attribute__((overloadable)) float floor(float x) { return (int)x; }
__attribute__((overloadable)) float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

TEST(builtins_keep_their_meaning) {
    float whole;
    CHECK(floor(zero - 0.25f) == 0);
    CHECK(fract(zero - 0.25f, &whole) == 0.75f && whole == -1);
    float4 side = (float4)(zero + 1, 2, 2, 4);
    CHECK(dot(side, side) == 9);
    CHECK(length(side) > 4.5f);
}
