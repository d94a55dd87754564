// The vector forms of the functions of exponent.cl, which half.cl needs too.
#pragma once

#define LDEXP_BY_SCALAR(n) \
    BUILTIN VECTOR(T, n) ldexp(VECTOR(T, n) x, int exponent) { return ldexp(x, (int##n)exponent); }

WITH_RESULT(1, frexp, int)
VECTORISE_2(T, ldexp, T, int)
FOR_VECTOR_WIDTHS(LDEXP_BY_SCALAR)
VECTORISE_1(int, ilogb, T)
UNARY(logb)
