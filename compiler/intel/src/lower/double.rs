//! Correctly rounded division, square root and rounding of doubles, from single-precision estimates and `fma`.
//!
//! Operands of ordinary size take the short way. The rest are brought near 1 first, and their results scaled back.

use cruller_ir::{Op, Type};
use smallvec::SmallVec;

use super::long::{halves, pack};
use super::term::Term;

const BIAS: i64 = 1023;
/// Where the exponent starts in the upper dword.
const EXPONENT_SHIFT: i64 = 20;
const EXPONENT_MASK: i64 = 0x7ff << EXPONENT_SHIFT;
/// The exponents that a single-precision estimate handles with room to spare.
const ESTIMATED: i64 = 100;

/// Whether a number is positive, with an exponent within `-limit..limit`. `high` is its upper dword.
fn is_ordinary(high: Term, limit: i64) -> Term {
    (high - ((BIAS - limit) << EXPONENT_SHIFT)).below((2 * limit) << EXPONENT_SHIFT)
}

fn upper(x: Term) -> Term {
    halves(x.bits())[1]
}

fn power_of_two(exponent: Term) -> Term {
    pack(exponent.like(0), (exponent + BIAS) << EXPONENT_SHIFT).cast(Type::F64)
}

/// A number as a signed mantissa from 1 to 2, and an exponent.
fn decompose(x: Term) -> (Term, Term) {
    const LIFT: i32 = 64;
    let is_tiny = x.unary(Op::Fabs).less(f64::MIN_POSITIVE);
    let [low, high] = halves(is_tiny.choose(x * 2f64.powi(LIFT), x).bits());
    let exponent = ((high & EXPONENT_MASK) >> EXPONENT_SHIFT) - is_tiny.choose(high.like(BIAS + i64::from(LIFT)), BIAS);
    (pack(low, high & !EXPONENT_MASK | (BIAS << EXPONENT_SHIFT)).cast(Type::F64), exponent)
}

/// Whether a number is neither zero, infinite nor a NaN.
fn is_regular(x: Term) -> Term {
    x.unary(Op::Fabs).greater(0.0) & x.unary(Op::Fabs).less(f64::INFINITY)
}

fn estimate(op: Op, x: Term) -> Term {
    x.convert(Op::Fconvert, Type::F32).unary(op).convert(Op::Fconvert, Type::F64)
}

/// `a / b`.
pub fn quotient<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let magnitude = |x: Term<'a>| upper(x) & i64::from(i32::MAX);
    let ordinary = is_ordinary(magnitude(a), 800) & is_ordinary(magnitude(b), ESTIMATED);
    let normalise = || {
        let ((a, a_exponent), (b, b_exponent)) = (decompose(a), decompose(b));
        SmallVec::from([a, b, a_exponent - b_exponent])
    };
    let parts = a.code.branch(ordinary, || SmallVec::from([a, b, a.code.constant(Type::I32, 0)]), normalise);
    let (top, bottom, exponent) = (parts[0], parts[1], parts[2]);

    let error = |inverse: Term<'a>| (-bottom).fma(inverse, 1.0);
    let refine = |inverse: Term<'a>| error(inverse).fma(inverse, inverse);
    let inverse = refine(refine(estimate(Op::EstimateRecip, bottom)));
    // Markstein's theorem needs the reciprocal correctly rounded. One more step does that, except for a mantissa of
    // all ones, where it ends in a tie unless the error is nudged.
    let inverse = (error(inverse) * (1.0 + f64::EPSILON)).fma(inverse, inverse);
    let remainder = |quotient: Term<'a>| (-bottom).fma(quotient, top);
    let correct = |quotient: Term<'a>| remainder(quotient).fma(inverse, quotient);
    let quotient = correct(correct(top * inverse));

    let rescale = || {
        // Past these exponents the result is zero or infinite anyway.
        let exponent = exponent.binary(Op::Smin, 1100).binary(Op::Smax, -1100);
        let half = exponent.binary(Op::Ashr, 1);
        let (first, second) = (power_of_two(half), power_of_two(exponent - half));
        let scaled = quotient * first * second;
        // A subnormal result has been rounded twice. Its own remainder says whether it is a step out.
        let rest = remainder(scaled * power_of_two(-half) * power_of_two(half - exponent));
        let corrected = (rest * first).fma(inverse * second, scaled).binary(Op::Copysign, quotient);
        let is_doubtful = exponent.less(2 - BIAS) & !remainder(quotient).equals(0.0);
        // With a zero, an infinity or a NaN, the size of the other operand does not matter.
        let single = |x: Term<'a>, mantissa: Term<'a>| is_regular(x).choose(mantissa, x);
        let special = single(a, top) * estimate(Op::EstimateRecip, single(b, bottom));
        SmallVec::from([(is_regular(a) & is_regular(b)).choose(is_doubtful.choose(corrected, scaled), special)])
    };
    a.code.branch(ordinary, || SmallVec::from([quotient]), rescale)[0]
}

/// The square root, by Goldschmidt's iteration and two corrections.
pub fn root<'a>(x: Term<'a>) -> Term<'a> {
    let ordinary = is_ordinary(upper(x), ESTIMATED);
    let normalise = || {
        let (mantissa, exponent) = decompose(x);
        SmallVec::from([mantissa * power_of_two(exponent & 1), exponent.binary(Op::Ashr, 1)])
    };
    let parts = x.code.branch(ordinary, || SmallVec::from([x, x.code.constant(Type::I32, 0)]), normalise);
    let (square, exponent) = (parts[0], parts[1]);

    let inverse = estimate(Op::EstimateRsqrt, square);
    let (rough, half_inverse) = (square * inverse, inverse * 0.5);
    let error = (-half_inverse).fma(rough, 0.5);
    let (rough, half_inverse) = (rough.fma(error, rough), half_inverse.fma(error, half_inverse));
    let correct = |root: Term<'a>| (-root).fma(root, square).fma(half_inverse, root);
    let root = correct(correct(rough));

    // A negative number has become a NaN by itself.
    let rescale = || SmallVec::from([(is_regular(x) | x.less(0.0)).choose(root * power_of_two(exponent), x)]);
    x.code.branch(ordinary, || SmallVec::from([root]), rescale)[0]
}

/// Rounds to an integer. From 2⁵² on a double has no fraction, so adding that much rounds to the nearest.
pub fn round(op: Op, x: Term) -> Term {
    let (whole, magnitude) = (2f64.powi(52), x.unary(Op::Fabs));
    let nearest = magnitude.less(whole).choose(magnitude + whole - whole, magnitude);
    let down = || nearest.greater(magnitude).choose(nearest - 1.0, nearest);
    let up = || nearest.less(magnitude).choose(nearest + 1.0, nearest);
    let rounded = match op {
        Op::Floor => x.less(0.0).choose(up(), down()),
        Op::Ceil => x.less(0.0).choose(down(), up()),
        Op::Ftrunc => down(),
        _ => nearest,
    };
    rounded.binary(Op::Copysign, x)
}
