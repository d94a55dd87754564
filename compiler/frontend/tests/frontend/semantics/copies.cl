// Structures are copied and cleared by memcpy and memset.
#include "check.h"

#define COPY(name, Element, count) \
    TEST(name) { \
        typedef struct { \
            Element at[count]; \
        } Row; \
        Row row = {0}; \
        row.at[zero + 1] = 5; \
        row.at[zero + count - 1] = 7; \
        global Row *rows = SCRATCH; \
        rows[1].at[0] = 9; \
        rows[zero] = row; \
        int sum = 0; \
        for (int i = 0; i < count; i++) sum += rows[0].at[i] * (i + 1); \
        CHECK(sum == 10 + 7 * count); \
        CHECK(rows[1].at[0] == 9); \
    }
COPY(few_bytes, char, 7)
COPY(many_bytes, char, 71)
COPY(shorts, short, 19)
COPY(few_words, int, 6)
COPY(many_words, int, 43)
COPY(longs, long, 21)

TEST(overlapping_and_variable_lengths) {
    char text[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    __builtin_memmove(text + 1, text + zero, zero + 4);
    CHECK(text[1] == 1 && text[4] == 4 && text[5] == 6);
    __builtin_memmove(text + zero, text + 2, 5);
    CHECK(text[0] == 2 && text[3] == 6 && text[4] == 7);
    __builtin_memset(text, zero + 0x5a, zero + 3);
    __builtin_memset(text, 1, zero);
    CHECK(text[0] == 0x5a && text[2] == 0x5a && text[3] == 6);
}
