// Generic pointers.
#include "check.h"

void bump(int *counter) { ++*counter; }

TEST(a_pointer_to_any_space) {
    local int shared[8];
    int own = 1, id = get_local_id(0);
    global int *outer = (global int *)SCRATCH + id;
    shared[id] = 2;
    *outer = 3;
    int *pointers[] = {&own, &shared[id], outer};
    bump(pointers[(id + zero) % 3]);
    bump(&own);
    CHECK(own == 2 + (id % 3 == 0));
    CHECK(shared[id] == 2 + (id % 3 == 1));
    CHECK(*outer == 3 + (id % 3 == 2));
}
