// Branches of every shape, taken differently by each work-item.
#include "check.h"

TEST(switches) {
    int id = get_local_id(0) + zero, value = 0;
    switch (id) {
    case 0: value += 1;
    case 1:
    case 5: value += 10; break;
    case 2: value = 100;
    default: value += 1000; break;
    case 7: value = -1;
    }
    const int expected[] = {11, 10, 1100, 1000, 1000, 10, 1000, -1};
    CHECK(value == expected[id]);
}

TEST(a_switch_on_few_bits) {
    ulong id = get_local_id(0) + zero;
    int value = 0;
    for (int round = 0; round < 3 + zero; round++) {
        switch ((id + round) & 3) {
        case 0: continue;
        case 1: value += 1; break;
        case 2: value += 20; break;
        case 3: value += 300; break;
        }
        value += 4000;
    }
    const int expected[] = {8021, 12321, 8320, 8301};
    CHECK(value == expected[id & 3]);
}

TEST(irreducible) {
    int left = get_local_id(0) + zero, steps = 0;
    if (left & 1) goto odd;
even:
    steps += 1;
    if (--left < 0) goto done;
odd:
    steps += 10;
    if (--left >= 0) goto even;
done:
    CHECK(steps == get_local_id(0) / 2 * 11 + (get_local_id(0) & 1 ? 11 : 1));
}

int find(int wanted, int limit) {
    for (int i = 0; i < limit; i++)
        for (int j = 0; j < limit; j++)
            if (i * 3 + j == wanted) return i * 10 + j;
    return -1;
}

TEST(early_returns) {
    int id = get_local_id(0);
    CHECK(find(id, zero + 3) == id / 3 * 10 + id % 3);
    CHECK(find(100, zero + 3) == -1);
}

inline int twice(int x) { return 2 * x; }
__attribute__((noinline)) int thrice(int x) { return 3 * x; }

TEST(every_function_is_inlined) {
    CHECK(twice(zero + 4) + thrice(zero + 1) == 11);
    switches(report, zero);
}

TEST(loads_in_branches) {
    global int *a = SCRATCH, *b = a + 16;
    int id = get_local_id(0) + zero, value;
    a[id] = id;
    b[id] = 10 * id;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (id < 2) value = a[id + 1];
    else if (id < 5) value = b[id - 1];
    else b[id] = 7, value = b[id + zero];
    const int expected[] = {1, 2, 10, 20, 30, 7, 7, 7};
    CHECK(value == expected[id]);
    global int *chosen = id & 1 ? a + id : a + 8 + id;
    a[8 + id] = 99;
    CHECK(*chosen == (id & 1 ? id : 99));
}
