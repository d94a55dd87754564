// Variables and constants at program scope.
#include "check.h"

constant int numbers[] = {10, 20, 30};
constant char word[] = "text";
constant struct {
    char tag;
    constant int *number;
    constant char *word;
} links[] = {{1, &numbers[2], word + 1}, {2, numbers, "other"}};

TEST(constants_that_hold_pointers) {
    CHECK(*links[zero].number == 30 && *links[zero].word == 'e');
    CHECK(links[zero + 1].number == numbers && links[zero + 1].word[4] == 'r');
}

global char flag = 1;
global int4 counts[2] = {(int4)(1, 2, 3, 4)};
global int4 *global last = &counts[1];

TEST(variables) {
    static global int calls;
    atomic_inc(&calls);
    last->y = 6;
    barrier(CLK_GLOBAL_MEM_FENCE);
    CHECK(calls == 8 && flag == 1);
    CHECK(counts[zero].w == 4 && counts[zero + 1].y == 6);
    CHECK((size_t)(counts + zero) % 16 == 0);
}
