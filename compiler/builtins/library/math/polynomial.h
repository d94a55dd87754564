// Evaluates the polynomials of coefficients.h, whose lowest terms stand first.
// The loops are unrolled, and the tables gone, once the library is built.
#pragma once

#include "real.h"

#include "coefficients.h"

#define COUNT(table) (int)(sizeof(table) / sizeof(table[0]))
#define POLYNOMIAL(table, x) polynomial(table, COUNT(table), x)

// Horner's rule on every `step`th coefficient from `first`.
HELPER T horner(constant T *table, int count, int first, int step, T x) {
    int last = count - 1 - (count - 1 - first) % step;
    T sum = table[last];
#pragma unroll
    for (int k = last - step; k >= first; k -= step) sum = muladd(sum, x, table[k]);
    return sum;
}

// A long polynomial is split into even and odd terms, which halves its latency for one more multiplication.
HELPER T polynomial(constant T *table, int count, T x) {
    if (count < 10) return horner(table, count, 0, 1, x);
    T square = x * x;
    T rest = muladd(horner(table, count, 2, 2, square), x, horner(table, count, 1, 2, square));
    return muladd(rest, x, table[0]);
}

// r^2 P(r^2): what follows the first term of an even function.
#define EVEN_TAIL(table, r) ((r) * (r) * POLYNOMIAL(table, (r) * (r)))

// r + r^3 P(r^2), 1 + r^2 P(r^2) and 1 + r P(r).
#define ODD_SERIES(table, r) muladd((r) * ((r) * (r)), POLYNOMIAL(table, (r) * (r)), r)
#define EVEN_SERIES(table, r) muladd((r) * (r), POLYNOMIAL(table, (r) * (r)), 1)
#define SERIES(table, r) muladd(r, POLYNOMIAL(table, r), 1)
