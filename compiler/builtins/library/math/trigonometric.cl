// Sines, cosines and tangents.
// Built for each T of: float double
#include "angle.h"

BUILTIN T sin(T x) {
    if (estimates_suffice()) return __cruller_estimate_sin(x);
    return flip_sign(sine_of(reduce_angle(magnitude(x), HALF_TURNS, false)), bits_of(x));
}

BUILTIN T cos(T x) {
    if (estimates_suffice()) return __cruller_estimate_cos(x);
    return sine_of(reduce_angle(magnitude(x), HALF_TURNS, true));
}

BUILTIN T sincos(T x, private T *cosine) {
    if (estimates_suffice()) return *cosine = cos(x), sin(x);
    Angle angle = reduce_angle(magnitude(x), QUARTER_TURNS, false);
    T s = ODD_SERIES(SIN, angle.rest), c = EVEN_SERIES(COS, angle.rest);
    U quadrant = angle.steps << (BITS(T) - 2);
    bool odd = angle.steps & 1;
    *cosine = flip_sign(pick(odd, s, c), quadrant + SIGN_BIT / 2);
    return flip_sign(pick(odd, c, s), quadrant ^ bits_of(x));
}

BUILTIN T tan(T x) {
    T cosine, sine = sincos(x, &cosine);
    if (!uses_math_unit()) return sine / cosine;
    // The bound leaves no room for an approximate quotient, so it is corrected once.
    T inverse = __cruller_estimate_recip(cosine), t = sine * inverse;
    return with_sign_of(muladd(residual(-t, cosine, sine), inverse, t), t);
}

// Takes whole turns from an angle in half turns, exactly. That leaves at most 1 in magnitude.
HELPER T within_turn(T x) { return muladd(nearest_integer(0.5f * x), -2, x); }

BUILTIN T sinpi(T x) {
    T turn = within_turn(x), a = magnitude(turn), r = at_most(a, 1 - a);
    return with_sign_of(wide_sine(r * PI[0]), pick(r == 0, x, turn));
}

BUILTIN T cospi(T x) { return wide_sine((0.5f - magnitude(within_turn(x))) * PI[0]); }

BUILTIN T tanpi(T x) {
    T turn = within_turn(x), a = magnitude(turn), r = at_most(a, 1 - a);
    bool steep = r > 0.25f;
    T angle = pick(steep, 0.5f - r, r) * PI[0], s = ODD_SERIES(SIN, angle), c = EVEN_SERIES(COS, angle);
    // The sine's sign and the cosine's give those that the specification asks of the zeros and poles.
    T t = with_sign_of(quotient(pick(steep, c, s), pick(steep, s, c)), pick(r == 0, x, turn));
    return pick(a > 0.5f, -t, t);
}

UNARY(sin)
UNARY(cos)
UNARY(tan)
UNARY(sinpi)
UNARY(cospi)
UNARY(tanpi)
WITH_RESULT(1, sincos, T)
