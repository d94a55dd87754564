//! Integer division: by a constant, as a multiplication; of 64-bit numbers, bit by bit.

use cruller_ir::{Op, Type, sign_extend};
use smallvec::SmallVec;

use super::term::Term;

/// Lowers a division of 32 or 64 bits, unless the math unit is to do it.
pub fn rule<'a>(op: Op, operands: &[Term<'a>]) -> Option<Term<'a>> {
    let (Op::Sdiv | Op::Udiv | Op::Srem | Op::Urem, &[a, b]) = (op, operands) else { return None };
    let (signed, wants_quotient) = (matches!(op, Op::Sdiv | Op::Srem), matches!(op, Op::Sdiv | Op::Udiv));
    let quotient = match b.as_constant() {
        Some(0) => return Some(a),
        Some(divisor) if op == Op::Urem && divisor.is_power_of_two() => return Some(a & (divisor - 1) as i64),
        Some(divisor) if signed => by_signed_constant(a, sign_extend(divisor, a.width())),
        Some(divisor) => by_unsigned_constant(a, divisor),
        None if a.ty() == Type::I32 => return None,
        None if signed => a.unary(Op::Abs).binary(Op::Udiv, b.unary(Op::Abs)).negated_by((a ^ b).sign()),
        None => long_quotient(a, b),
    };
    Some(if wants_quotient { quotient } else { a - quotient * b })
}

/// `2^power / divisor` rounded up, and what the rounding adds to the product.
fn reciprocal(power: u32, divisor: u64) -> (u128, u128) {
    let below = u128::MAX >> (128 - power);
    (below / u128::from(divisor) + 1, u128::from(divisor) - 1 - below % u128::from(divisor))
}

/// After Granlund and Montgomery, "Division by invariant integers using multiplication".
fn by_unsigned_constant(a: Term, divisor: u64) -> Term {
    let shift = divisor.ilog2();
    if divisor.is_power_of_two() {
        return a >> i64::from(shift);
    }
    let (factor, excess) = reciprocal(a.width() + shift, divisor);
    if excess <= 1 << shift {
        return a.binary(Op::UmulHi, factor as i64) >> i64::from(shift);
    }
    // The factor needs one more bit than there is. Its top bit is the addition of `a`, done without overflow.
    let product = a.binary(Op::UmulHi, reciprocal(a.width() + shift + 1, divisor).0 as i64);
    (((a - product) >> 1) + product) >> i64::from(shift)
}

fn by_signed_constant(a: Term, divisor: i64) -> Term {
    let (magnitude, width) = (divisor.unsigned_abs(), a.width());
    let shift = magnitude.ilog2();
    let quotient = if magnitude.is_power_of_two() {
        (a + (a.sign() & (magnitude - 1) as i64)).binary(Op::Ashr, i64::from(shift))
    } else {
        let (factor, excess) = reciprocal(width + shift - 1, magnitude);
        let floor = match excess < 1 << shift {
            true => a.binary(Op::SmulHi, factor as i64).binary(Op::Ashr, i64::from(shift) - 1),
            // This factor reads as negative, which adding `a` makes up for.
            false => (a.binary(Op::SmulHi, reciprocal(width + shift, magnitude).0 as i64) + a)
                .binary(Op::Ashr, i64::from(shift)),
        };
        floor - a.sign()
    };
    if divisor < 0 { -quotient } else { quotient }
}

/// Numbers that fit 32 bits go to the math unit. The others take a step for each bit of the quotient.
fn long_quotient<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let low = |number: Term<'a>| number.resize(Type::I32, false);
    let short = || SmallVec::from([low(a).binary(Op::Udiv, low(b)).resize(Type::I64, false)]);
    let long = || {
        let steps = (low(b.unary(Op::Clz)) - low(a.unary(Op::Clz))).binary(Op::Smax, 0);
        let start = [a.like(0), a, b << steps.resize(Type::I64, false), steps];
        let [quotient, ..] = a.code.repeat(start, |[quotient, rest, part, steps]| {
            let fits = !rest.below(part);
            let quotient = quotient << 1 | fits.resize(Type::I64, false);
            ([quotient, fits.choose(rest - part, rest), part >> 1, steps - 1], steps.differs(0))
        });
        SmallVec::from([quotient])
    };
    a.code.branch(((a | b) >> 32).equals(0), short, long)[0]
}
