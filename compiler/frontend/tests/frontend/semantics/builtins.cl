// A builtin of each family. Their values have their own tests: these show that calls reach them.
#include "check.h"

TEST(mathematics) {
    float whole;
    int exponent;
    CHECK(fract(zero + 2.25f, &whole) == 0.25f && whole == 2);
    CHECK(frexp(zero + 12.0f, &exponent) == 0.75f && exponent == 4);
    CHECK(ldexp((float2)(1, 3), (int2)(zero - 1)).y == 1.5f);
    CHECK(fmod(zero - 7.0f, 4) == -3 && clamp(zero + 7.0f, 1.0f, 2.0f) == 2);
    CHECK(dot((float3)(1, 2, 3), (float3)(zero + 2)) == 12);
    CHECK(isnan(zero + NAN) && !isinf(zero + 1.0f) && signbit(zero - 1.0f));
}

TEST(integer_functions) {
    CHECK(max(zero - 1, 1) == 1 && max(zero - 1u, 1u) == UINT_MAX);
    CHECK(mul_hi(zero - 2, 3) == -1 && upsample((short)(zero - 1), (ushort)2) == -65534);
    CHECK(convert_uchar_sat(zero + 300) == 255 && convert_int_rtp(zero + 1.25f) == 2);
    CHECK(popcount(zero + 7) == 3 && clz(zero + 1) == 31);
}

TEST(vector_transfers) {
    global float *floats = SCRATCH;
    vstore3((float3)(1, 2, 3), zero + 1, floats);
    CHECK(vload2(zero + 2, floats).y == 3);
    vstore_half_rtz(65535.0f, zero, (global half *)floats);
    CHECK(vload_half(zero, (global half *)floats) == 65504);
}

TEST(collectives) {
    int id = get_local_id(0) + zero;
    CHECK(work_group_reduce_add(id) == 28);
    CHECK(work_group_scan_exclusive_add(id) == id * (id - 1) / 2);
    CHECK(sub_group_broadcast(id * 2, 3) == 6);
}

TEST(copies_and_atomics) {
    local int shared[8];
    global atomic_int *cells = SCRATCH;
    int id = get_local_id(0) + zero;
    atomic_store(&cells[id], id);
    atomic_fetch_add(&cells[id], 10);
    barrier(CLK_GLOBAL_MEM_FENCE);
    event_t copied = async_work_group_copy(shared, (global int *)cells, 8, 0);
    wait_group_events(1, &copied);
    CHECK(shared[7 - id] == 17 - id);
    CHECK(sub_group_shuffle(id, 7 - id) == 7 - id);
}
