// Inverse sines, cosines and tangents.
// Built for each T of: float double
#include "polynomial.h"

// turns * pi + weight * (head + tail), where the two large terms may cancel.
HELPER T combine(T turns, T weight, T head, T tail) {
    return muladd(weight, head, turns * PI[0]) + muladd(weight, tail, turns * PI[1]);
}

// The inverse sine of a, up to 1/2. Beyond that, of sqrt((1 - a) / 2), which is half the inverse cosine of a.
typedef struct {
    bool far;
    T head, tail;
} Arc;

HELPER Arc arc_of(T a) {
    bool far = a > 0.5f;
    T square = pick(far, muladd(a, -0.5f, 0.5f), a * a), head = pick(far, root(square), a);
    return (Arc){far, head, head * square * POLYNOMIAL(ASIN, square)};
}

BUILTIN T asin(T x) {
    Arc arc = arc_of(magnitude(x));
    return with_sign_of(pick(arc.far, combine(0.5f, -2, arc.head, arc.tail), arc.head + arc.tail), x);
}

BUILTIN T acos(T x) {
    Arc arc = arc_of(magnitude(x));
    T turns = pick(arc.far, pick(x < 0, 1, 0), 0.5f);
    return combine(turns, flip_sign(pick(arc.far, 2, -1), bits_of(x)), arc.head, arc.tail);
}

BUILTIN T atan(T x) {
    T a = magnitude(x), t = at_most(a, quotient(1, a)), angle = ODD_SERIES(ATAN, t);
    return with_sign_of(pick(a > 1, PI[0] / 2 - angle, angle), x);
}

BUILTIN T atan2(T y, T x) {
    T across = magnitude(x), up = magnitude(y);
    bool steep = up > across;
    T t = quotient(pick(steep, across, up), pick(steep, up, across));
    t = pick(up == across, pick(up == 0, 0, 1), t); // Two zeros or two infinities have no quotient.
    T angle = ODD_SERIES(ATAN, t);
    angle = pick(steep, PI[0] / 2 - angle, angle);
    return with_sign_of(pick(is_negative(x), PI[0] - angle, angle), y);
}

BUILTIN T asinpi(T x) { return asin(x) * (T)M_1_PI; }
BUILTIN T acospi(T x) { return acos(x) * (T)M_1_PI; }
BUILTIN T atanpi(T x) { return atan(x) * (T)M_1_PI; }
BUILTIN T atan2pi(T y, T x) { return atan2(y, x) * (T)M_1_PI; }

UNARY(asin)
UNARY(acos)
UNARY(atan)
BINARY(atan2)
UNARY(asinpi)
UNARY(acospi)
UNARY(atanpi)
BINARY(atan2pi)
