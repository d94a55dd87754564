// Address arithmetic steps through the type at each index.
#include "check.h"

typedef struct {
    char tag;
    float3 place;
    short grid[3][5];
    long count;
} Padded;

typedef struct __attribute__((packed)) {
    char tag;
    int value;
} Packed;

#define DISTANCE(to, from) ((int)((size_t)(to) - (size_t)(from)))

TEST(variable_indices) {
    global Padded *items = SCRATCH;
    CHECK(DISTANCE(&items[zero + 2].place, items) == 2 * 80 + 16);
    CHECK(DISTANCE(&items[zero + 1].grid[zero + 2][zero + 3], items) == 80 + 32 + 2 * 10 + 3 * 2);
    CHECK(DISTANCE(&items[zero].count, items) == 64);
    CHECK(DISTANCE((global float3 *)items + zero + 3, items) == 48);
    CHECK(DISTANCE(&((global Packed *)items)[zero + 3], items) == 15);
}

TEST(negative_indices) {
    global Padded *items = (global Padded *)SCRATCH + 4;
    char back = zero - 2;
    CHECK(DISTANCE(&items[back].grid[1][back], items) == -160 + 32 + 10 - 4);
    CHECK(DISTANCE(&items[-1].count, items) == -16);
    CHECK(DISTANCE(items - (uint)(zero + 3), items) == -240);
    items[back].grid[2][4] = 77;
    CHECK(((global short *)SCRATCH)[(160 + 32 + 28) / 2] == 77);
}

TEST(unsigned_indices_that_wrap) {
    global int *left = (global int *)SCRATCH + 2 * get_local_id(0), *centre = left + 1;
    *left = 5;
    centre[(size_t)~zero] = 7;
    CHECK(*left == 7);
}

constant Padded table[2] = {{1, (float3)(2, 3, 4), {{5}, {6, 7}}, 8}, {9, (float3)(10), {{0}, {0}, {0, 0, 11}}, -12}};

TEST(constant_expressions) {
    constant short *inner = &table[1].grid[2][1];
    CHECK(inner[zero + 1] == 11);
    CHECK(DISTANCE(inner + zero, table) == 80 + 32 + 22);
    CHECK((&table[1])[zero - 1].place.z == 4);
    CHECK(table[zero + 1].count == -12);
    CHECK(table[zero].grid[1][1] == 7);
}

TEST(packed_fields) {
    global Packed *items = SCRATCH;
    items[zero + 1].value = 0x12345678;
    CHECK(((global uchar *)items)[6] == 0x78);
    CHECK(((global uchar *)items)[9] == 0x12);
}

TEST(private_arrays) {
    int square[4][4];
    for (int i = 0; i < 16; i++) square[i / 4][i % 4] = i + zero;
    CHECK(square[get_local_id(0) % 4][3] == get_local_id(0) % 4 * 4 + 3);
    const int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
    CHECK(primes[zero + 5] == 13);
}
