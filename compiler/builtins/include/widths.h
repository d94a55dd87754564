// Vector forms. Most are thin: they call the scalar function for each element, or a narrower form for each half.
#pragma once

#include "types.h"

// Calls F with each vector width, or with each width, where a scalar's is empty.
#define FOR_VECTOR_WIDTHS(F, ...) \
    F(2, ##__VA_ARGS__) F(3, ##__VA_ARGS__) F(4, ##__VA_ARGS__) F(8, ##__VA_ARGS__) F(16, ##__VA_ARGS__)
#define FOR_WIDTHS(F, ...) F(, ##__VA_ARGS__) FOR_VECTOR_WIDTHS(F, ##__VA_ARGS__)

#define VECTOR(type, n) JOIN(type, n)

// Lists F(selector, width, …) for the parts of a vector.
#define PARTS_2(F, ...) F(s0, , __VA_ARGS__), F(s1, , __VA_ARGS__)
#define PARTS_3(F, ...) PARTS_2(F, __VA_ARGS__), F(s2, , __VA_ARGS__)
#define PARTS_4(F, ...) PARTS_3(F, __VA_ARGS__), F(s3, , __VA_ARGS__)
#define PARTS_8(F, ...) F(lo, 4, __VA_ARGS__), F(hi, 4, __VA_ARGS__)
#define PARTS_16(F, ...) F(lo, 8, __VA_ARGS__), F(hi, 8, __VA_ARGS__)
#define FROM_PARTS(type, n, ...) (VECTOR(type, n))(PARTS_##n(__VA_ARGS__))

#define CALL_1(part, n, name) name(a.part)
#define CALL_2(part, n, name) name(a.part, b.part)
#define CALL_3(part, n, name) name(a.part, b.part, c.part)

#define VECTOR_1(n, R, name, A) \
    BUILTIN VECTOR(R, n) name(VECTOR(A, n) a) { return FROM_PARTS(R, n, CALL_1, name); }
#define VECTOR_2(n, R, name, A, B) \
    BUILTIN VECTOR(R, n) name(VECTOR(A, n) a, VECTOR(B, n) b) { return FROM_PARTS(R, n, CALL_2, name); }
#define VECTOR_3(n, R, name, A, B, C) \
    BUILTIN VECTOR(R, n) name(VECTOR(A, n) a, VECTOR(B, n) b, VECTOR(C, n) c) { return FROM_PARTS(R, n, CALL_3, name); }

// Defines the vector forms of the scalar function `R name(A, …)`.
#define VECTORISE_1(R, name, A) FOR_VECTOR_WIDTHS(VECTOR_1, R, name, A)
#define VECTORISE_2(R, name, A, B) FOR_VECTOR_WIDTHS(VECTOR_2, R, name, A, B)
#define VECTORISE_3(R, name, A, B, C) FOR_VECTOR_WIDTHS(VECTOR_3, R, name, A, B, C)

// The same, where every type is T.
#define UNARY(name) VECTORISE_1(T, name, T)
#define BINARY(name) VECTORISE_2(T, name, T, T)
#define TERNARY(name) VECTORISE_3(T, name, T, T, T)

// Functions with a second result, which they store through their last argument. Given the scalar form with `arity`
// operands and a private pointer to R, WITH_RESULT defines those for every width and address space.
#define NAME_PART(part, n, B) part_##part
#define CALL_WITH_RESULT_1(part, n, name) name(a.part, &part_##part)
#define CALL_WITH_RESULT_2(part, n, name) name(a.part, b.part, &part_##part)
#define PART_WIDTH_2
#define PART_WIDTH_3
#define PART_WIDTH_4
#define PART_WIDTH_8 4
#define PART_WIDTH_16 8
#define OPERANDS_1(n) VECTOR(T, n) a
#define OPERANDS_2(n) VECTOR(T, n) a, VECTOR(T, n) b
#define ARGUMENTS_1 a
#define ARGUMENTS_2 a, b

#define PRIVATE_RESULT(n, arity, name, R) \
    BUILTIN VECTOR(T, n) name(OPERANDS_##arity(n), private VECTOR(R, n) * second) { \
        VECTOR(R, PART_WIDTH_##n) PARTS_##n(NAME_PART, R); \
        VECTOR(T, n) first = FROM_PARTS(T, n, CALL_WITH_RESULT_##arity, name); \
        *second = FROM_PARTS(R, n, NAME_PART, R); \
        return first; \
    }

#define RESULT_IN_SPACE(n, SPACE, arity, name, R) \
    BUILTIN VECTOR(T, n) name(OPERANDS_##arity(n), SPACE VECTOR(R, n) * second) { \
        VECTOR(R, n) value; \
        VECTOR(T, n) first = name(ARGUMENTS_##arity, &value); \
        *second = value; \
        return first; \
    }

#define WITH_RESULT(arity, name, R) \
    FOR_VECTOR_WIDTHS(PRIVATE_RESULT, arity, name, R) \
    FOR_WIDTHS(RESULT_IN_SPACE, global, arity, name, R) \
    FOR_WIDTHS(RESULT_IN_SPACE, local, arity, name, R) \
    FOR_WIDTHS(RESULT_IN_SPACE, generic, arity, name, R)
