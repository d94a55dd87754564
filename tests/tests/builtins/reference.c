// Measures the errors of maths functions against the C library's long double, which has eleven more bits than double.
//
// Usage: reference FUNCTION DIGITS MAX_EXPONENT. It reads records of four doubles: three operands and our result. For
// each it writes one double: the error in ulp. A wrong zero, infinity or NaN is an infinite error.
#define _GNU_SOURCE
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef long double Real;

static int digits, max_exponent;

static Real ulp_of(Real x) {
    int exponent = ilogbl(nextafterl(fabsl(x), 0));
    return ldexpl(1, (exponent > 1 - max_exponent ? exponent : 1 - max_exponent) + 1 - digits);
}

static Real within_turn(Real x) { return x - 2 * rintl(x / 2); }
static Real cos_pi(Real x) { return sinl((0.5L - fabsl(within_turn(x))) * M_PIl); }

static Real sin_pi(Real x) {
    Real turn = within_turn(x), folded = fminl(fabsl(turn), 1 - fabsl(turn));
    return copysignl(sinl(folded * M_PIl), folded == 0 ? x : turn);
}

static Real powr(Real x, Real y) {
    int undefined = x < 0 || isnan(x) || isnan(y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));
    return undefined ? NAN : powl(fabsl(x), y);
}

static Real root_n(Real x, long n) {
    if (n == 0 || (x < 0 && n % 2 == 0)) return NAN;
    return copysignl(powl(fabsl(x), 1.0L / n), n % 2 ? x : 1);
}

static Real fract(Real x) {
    return x == 0 || isinf(x) ? copysignl(0, x) : x != x ? x : fminl(x - floorl(x), 1 - ulp_of(1));
}

static Real next_after(Real x, Real y) {
    if (x == y || isnan(x) || isnan(y)) return isnan(x) ? x : y;
    if (isinf(x)) return copysignl(ldexpl(2 - 2 * ulp_of(1), max_exponent), x);
    Real next = x + copysignl(ulp_of(x == 0 ? 0x1p-2000L : nextafterl(x, y)), y - x);
    return next == 0 ? copysignl(0, x) : next;
}

static Real reference(const char *name, Real a, Real b, Real c) {
    int exponent;
    Real whole;
#define IS(function, value) \
    if (strcmp(name, #function) == 0) return value;
#define C1(function) IS(function, function##l(a))
#define C2(function) IS(function, function##l(a, b))
    // clang-format off
    C1(acos) C1(acosh) C1(asin) C1(asinh) C1(atan) C1(atanh) C2(atan2) C1(cbrt) C1(ceil) C1(cos) C1(cosh) C1(erf)
    C1(erfc) C1(exp) C1(exp2) C1(exp10) C1(expm1) C2(fdim) C1(floor) C2(fmod) C2(hypot) C2(ldexp) C1(lgamma)
    C1(log) C1(log2) C1(log10) C1(log1p) C1(logb) C2(pow) C2(remainder) C1(rint) C1(round) C1(sin) C1(sinh)
    C1(sqrt) C1(tan) C1(tanh) C1(tgamma) C1(trunc)
    IS(acospi, acosl(a) / M_PIl) IS(asinpi, asinl(a) / M_PIl) IS(atanpi, atanl(a) / M_PIl)
    IS(atan2pi, atan2l(a, b) / M_PIl) IS(cospi, cos_pi(a)) IS(sinpi, sin_pi(a)) IS(tanpi, sin_pi(a) / cos_pi(a))
    IS(fma, fmal(a, b, c)) IS(fract, fract(a)) IS(frexp, frexpl(a, &exponent)) IS(modf, modfl(a, &whole))
    IS(nextafter, next_after(a, b)) IS(pown, powl(a, b)) IS(powr, powr(a, b)) IS(rootn, root_n(a, b))
    IS(rsqrt, 1 / sqrtl(a)) IS(degrees, a * 180 / M_PIl) IS(radians, a * M_PIl / 180)
    IS(length, sqrtl(a * a + b * b + c * c))
        // clang-format on
        fprintf(stderr, "no reference for %s\n", name);
    exit(EXIT_FAILURE);
}

static double error_of(Real result, Real exact) {
    if (isnan(result) || isnan(exact)) return isnan(result) && isnan(exact) ? 0 : INFINITY;
    // Infinity stands for the first power of two that is too large, and for all beyond.
    Real overflow = ldexpl(2, max_exponent);
    if (isinf(result) && exact / copysignl(overflow, result) >= 1) return 0;
    if (exact == 0 || isinf(exact)) return result == exact && !signbit(result) == !signbit(exact) ? 0 : INFINITY;
    return fabsl((isinf(result) ? copysignl(overflow, result) : result) - exact) / ulp_of(exact);
}

int main(int argc, char **argv) {
    if (argc != 4) return EXIT_FAILURE;
    digits = atoi(argv[2]);
    max_exponent = atoi(argv[3]);
    double record[4];
    while (fread(record, sizeof record, 1, stdin) == 1) {
        double error = error_of(record[3], reference(argv[1], record[0], record[1], record[2]));
        fwrite(&error, sizeof error, 1, stdout);
    }
    return EXIT_SUCCESS;
}
