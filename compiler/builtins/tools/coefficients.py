#!/usr/bin/env python3
"""Writes the tables of the library: math/coefficients.h and image/srgb.h. It needs mpmath and numpy.

Each polynomial is a weighted minimax fit on a dense grid. The weight turns the polynomial's error into the relative
error of the function that it is part of. Errors are computed with 200 bits, and Lawson's reweighted least squares finds
the corrections. The coefficients are rounded one at a time, and the rest are fitted again to make up for the rounding.
"""

import subprocess
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp  # type: ignore  # It has no type hints, and only this script needs it.
import numpy as np
from mpmath import (
    asin,
    atan,
    cos,
    cosh,
    erf,
    erfc,
    exp,
    expm1,
    gamma,
    log,
    mpf,
    pi,
    sin,
    sinh,
    sqrt,
)

mp.mp.prec = 200
GRID = 400
LAWSON_STEPS = 60
LN2 = log(2)


@dataclass
class Fit:
    """`count` coefficients of P, so that `offset(x) + factor(x) * P(variable(x))` is near `function(x)`."""

    name: str
    formula: str
    count: int
    low: float
    high: float
    function: Callable
    offset: Callable = lambda x: 0
    factor: Callable = lambda x: 1
    variable: Callable = lambda x: x
    # The size that errors are measured against, if that is not the function's own.
    scale: Callable | None = None


def rounded(value, bits):
    with mp.workprec(bits):
        return +value


def minimax(basis, targets):
    """The combination of the basis's columns whose greatest distance from the targets is least."""
    norms = np.linalg.norm(basis, axis=0)
    basis, emphasis = basis / norms, np.ones(len(targets))
    for _ in range(LAWSON_STEPS):
        root = np.sqrt(emphasis)
        solution = np.linalg.lstsq(basis * root[:, None], targets * root, rcond=1e-15)[0]
        emphasis *= np.abs(basis @ solution - targets)
        emphasis = emphasis / emphasis.max() + 1e-8
    return solution / norms


def solve(fit, bits):
    """The rounded coefficients, lowest first, and the fit's relative error."""
    xs = [fit.low + (fit.high - fit.low) * (1 - cos(pi * (i + 0.5) / GRID)) / 2 for i in range(GRID)]
    points = [fit.variable(x) for x in xs]
    targets = [(fit.function(x) - fit.offset(x)) / fit.factor(x) for x in xs]
    weights = [fit.factor(x) / (fit.scale or fit.function)(x) for x in xs]
    basis = np.array([[float(w * x**k) for k in range(fit.count)] for x, w in zip(points, weights)])
    coefficients = [mpf(0)] * fit.count

    def errors():
        values = (mp.polyval(coefficients[::-1], x) for x in points)
        return np.array([float(w * (t - v)) for v, t, w in zip(values, targets, weights)])

    def improve(first):
        for k, correction in enumerate(minimax(basis[:, first:], errors()), first):
            coefficients[k] += correction

    improve(0)
    for k in range(fit.count):
        improve(k)
        coefficients[k] = rounded(coefficients[k], bits)
    return coefficients, np.abs(errors()).max()


def plain(name, function, count, reach):
    return Fit(name, "1 + r P(r)", count, -reach, reach, function, lambda r: 1, lambda r: r)


def odd(name, function, count, reach):
    return Fit(name, "r + r^3 P(r^2)", count, 0, reach, function, lambda r: r, lambda r: r**3, lambda r: r * r)


def even(name, function, count, reach):
    return Fit(name, "1 + r^2 P(r^2)", count, 0, reach, function, lambda r: 1, lambda r: r * r, lambda r: r * r)


def logarithm_fits(single):
    """Mantissas m lie between the roots of 1/2 and of 2. Here f = m - 1 and s = f / (m + 1)."""
    root, k = sqrt(2), 2 / LN2
    reach = (root - 1) / (root + 1)

    def series(name, formula, count, unit, offset, power):
        return Fit(name, formula, count, 0, reach, lambda s: unit * mp.atanh(s), offset, lambda s: s**power,
                   lambda s: s * s)

    if single:
        return [
            Fit("LOG", "f + f^2 P(f)", 8, 1 / root - 1, root - 1, mp.log1p, lambda f: f, lambda f: f * f),
            series("LOG2", "2 s / ln 2 + s^3 P(s^2)", 3, k, lambda s: k * s, 3),
        ]
    return [
        series("LOG", "2 s + s^3 P(s^2)", 7, 2, lambda s: 2 * s, 3),
        series("LOG2", "2 (s + s^3 / 3) / ln 2 + s^5 P(s^2)", 7, k, lambda s: k * (s + s**3 / 3), 5),
    ]


def scaled_erfc(q):
    a = 2 * q / (1 - q)
    return erfc(a) * exp(a * a) * (a + 2)


def fits(single):
    def either(for_float, for_double):
        return for_float if single else for_double

    # Reduced arguments stray a little beyond their ideal intervals.
    half, right = mpf("0.5001"), pi / 2 * either(1.005, 1.0001)
    return [
        plain("EXP", exp, either(5, 11), LN2 * half),
        plain("EXP2", lambda r: 2**r, either(5, 11), half),
        plain("EXP10", lambda r: 10**r, either(6, 11), log(2, 10) * half),
        Fit("EXPM1", "r + r^2 P(r)", either(5, 10), -LN2 * half, LN2 * half, expm1, lambda r: r, lambda r: r * r),
        odd("SINH", sinh, either(2, 5), LN2 * half),
        even("COSH", cosh, either(3, 5), LN2 * half),
        *logarithm_fits(single),
        odd("WIDE_SIN", sin, either(4, 8), right),
        odd("SIN", sin, either(3, 6), right / 2 * 1.005),
        even("COS", cos, either(4, 6), right / 2 * 1.005),
        odd("ASIN", asin, either(5, 12), 0.5),
        odd("ATAN", atan, either(8, 19), 1),
        Fit("INVERSE_CBRT", "P(m)", 5, 1, 2, lambda m: 1 / mp.cbrt(m)),
        Fit("ERF", "a P(a^2)", either(6, 11), 0, 1, erf, factor=lambda a: a, variable=lambda a: a * a),
        Fit("LOG2_ERFC", "P(a - 2)", either(6, 16), 1, either(4, 6), lambda a: log(erfc(a), 2),
            variable=lambda a: a - 2, scale=lambda a: min(erf(a) / erfc(a) / LN2, 2 ** either(21, 50))),
        Fit("SCALED_ERFC", "(2 + q P(q - 1/2)) / (a + 2), where q = a / (a + 2)", either(9, 24), 0,
            either(10.1 / 12.1, 27.3 / 29.3), scaled_erfc, lambda q: 2, lambda q: q, lambda q: q - 0.5),
        plain("INVERSE_GAMMA", lambda r: 1 / gamma(1 + r), either(7, 15), 0.5),
        Fit("STIRLING", "1 + u P(u), where u = 1 / a", either(3, 8), 0, 1 / 8.5,
            lambda u: gamma(1 / u) * exp(1 / u) * u ** (1 / u - 0.5) / sqrt(2 * pi), lambda u: 1, lambda u: u),
    ]


def pieces(value, widths):
    """Numbers of so many bits each, whose sum is near the value."""
    parts = []
    for bits in widths:
        parts.append(rounded(value - sum(parts), bits))
    return parts


def positive_pieces(value, short, bits):
    """Two such numbers of one sign, so that their multiples by infinity do not cancel."""
    first = mp.floor(value * 2**short) / 2**short
    return [first, rounded(value - first, bits)]


def print_table(name, values, single, element="T"):
    def literal(value):
        digits, exponent = float(value).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}{'f' * single}"

    print(f"static constant {element} {name}[] = {{{', '.join(map(literal, values))}}};")


def print_type(single):
    bits, word = (24, 32) if single else (53, 64)
    for fit in fits(single):
        coefficients, error = solve(fit, bits)
        print(f"// {fit.formula}: off by {float(error * 2**bits):.2g} ulp at most")
        print_table(fit.name, coefficients, single)

    print("\n// Constants as sums. All but the last part of a SHORT one are so short that small multiples are exact.")
    for name, value in [("SHORT_LN2", LN2), ("SHORT_LOG10_2", log(2, 10))]:
        print_table(name, positive_pieces(value, 15 if single else 41, bits), single)
    for name, value, widths in [
        ("SHORT_PI", pi, [11, 11, 11, 11, bits] if single else [32, 32, 32, bits]),
        ("PI", pi, [bits] * 3),
        ("LOG2_E", 1 / LN2, [bits] * 2),
        ("LOG10_E", 1 / log(10), [bits] * 2),
        ("THIRD_LOG2_E", 1 / LN2 / 3, [bits] * 2),
    ]:
        print_table(name, pieces(value, widths), single)

    print("\n// The bits of 1 / (2 pi), after a word of zeros.")
    with mp.workprec(1400):
        words = [int(2 ** (word * i) / (2 * mp.pi)) % 2**word for i in range(8 if single else 20)]
    print(f"static constant U TURNS_PER_RADIAN[] = {{{', '.join(map(hex, words))}}};")


def print_coefficients():
    print("#if BITS(T) == 32")
    print_type(single=True)
    print("#else")
    print_type(single=False)
    print("#endif")


def print_srgb():
    def linear(c):
        return c / mpf("12.92") if c <= 0.04045 else ((c + mpf("0.055")) / mpf("1.055")) ** mpf("2.4")

    print("// The linear value of each sRGB byte, by the formula of the OpenCL C specification.")
    print_table("LINEAR_OF_SRGB", [rounded(linear(mpf(byte) / 255), 24) for byte in range(256)], True, "float")


def main():
    library = Path(__file__).parent.parent / "library"
    for name, print_body in [("math/coefficients.h", print_coefficients), ("image/srgb.h", print_srgb)]:
        with open(library / name, "w") as file, redirect_stdout(file):
            print("// Generated by tools/coefficients.py, which tells how.\n#pragma once\n")
            print_body()
        subprocess.run(["clang-format-22", "-i", library / name], check=True)


if __name__ == "__main__":
    main()
