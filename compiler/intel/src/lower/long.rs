//! 64-bit integers as pairs of dwords.
//!
//! Gen7 has no 64-bit integers. The later chips run them at a fraction of the rate and under strict operand rules, and
//! an upper half is often zero or unused, so all chips take this way.
//!
//! All that stays is what selection does by renaming registers: [`pack`], [`halves`], bit casts and merges.

use cruller_ir::{Flags, Leaf, Op, Type};

use super::term::Term;

/// The number `high:low`.
pub fn pack<'a>(low: Term<'a>, high: Term<'a>) -> Term<'a> {
    let code = low.code;
    if let (Some(low), Some(high)) = (low.as_constant(), high.as_constant()) {
        return code.constant(Type::I64, (high << 32 | low) as i64);
    }
    let shifted = exactly(Op::Shl, &[exactly(Op::Zext, &[high], Type::I64), code.constant(Type::I64, 32)], Type::I64);
    exactly(Op::Or, &[exactly(Op::Zext, &[low], Type::I64), shifted], Type::I64)
}

/// The low and the high dword of a 64-bit integer.
pub fn halves(number: Term) -> [Term; 2] {
    let code = number.code;
    let leaf = code.builder().as_leaf(number.value);
    match leaf {
        Some(Leaf::Constant(bits)) => [bits, bits >> 32].map(|half| code.constant(Type::I32, half as i64)),
        Some(Leaf::Undefined) => [code.term(code.builder().undefined(Type::I32)); 2],
        _ => unpack(number).unwrap_or_else(|| {
            let shifted = exactly(Op::Lshr, &[number, number.like(32)], Type::I64);
            [number, shifted].map(|whole| exactly(Op::Trunc, &[whole], Type::I32))
        }),
    }
}

fn unpack(number: Term) -> Option<[Term; 2]> {
    let [low, shifted] = number.operands_of(Op::Or)?;
    let [high, amount] = shifted.operands_of(Op::Shl)?;
    let ([low], [high]) = (low.operands_of(Op::Zext)?, high.operands_of(Op::Zext)?);
    (amount.as_constant() == Some(32) && [low.ty(), high.ty()] == [Type::I32; 2]).then_some([low, high])
}

fn exactly<'a>(op: Op, operands: &[Term<'a>], ty: Type) -> Term<'a> {
    operands[0].code.append(op, operands, &[ty], Flags::empty(), 0)[0]
}

/// Lowers an integer operation with a 64-bit operand or result.
pub fn rule<'a>(op: Op, operands: &[Term<'a>], ty: Type) -> Option<Term<'a>> {
    match *operands {
        [a] if ty == Type::I64 && matches!(op, Op::Zext | Op::Sext) => {
            let low = a.resize(Type::I32, op == Op::Sext);
            Some(pack(low, if op == Op::Sext { low.sign() } else { low.like(0) }))
        }
        [a] if a.ty() == Type::I64 && op != Op::Bitcast => unary(op, a, ty),
        [a, b] if a.ty() == Type::I64 => binary(op, a, b),
        [condition, a, b] if op == Op::Select && ty == Type::I64 => {
            let ([a_low, a_high], [b_low, b_high]) = (halves(a), halves(b));
            Some(pack(condition.choose(a_low, b_low), condition.choose(a_high, b_high)))
        }
        _ => None,
    }
}

fn unary(op: Op, number: Term, ty: Type) -> Option<Term> {
    let [low, high] = halves(number);
    let widen = |count| pack(count, low.like(0));
    Some(match op {
        Op::Trunc => low.resize(ty, false),
        Op::Abs => number.negated_by(number.sign()),
        Op::Clz => widen(high.equals(0).choose(low.unary(op) + 32, high.unary(op))),
        Op::Ctz => widen(low.equals(0).choose(high.unary(op) + 32, low.unary(op))),
        Op::Popcount => widen(low.unary(op) + high.unary(op)),
        Op::ByteSwap | Op::BitReverse => pack(high.unary(op), low.unary(op)),
        _ => return None,
    })
}

fn binary<'a>(op: Op, a: Term<'a>, b: Term<'a>) -> Option<Term<'a>> {
    let ([a_low, a_high], [b_low, b_high]) = (halves(a), halves(b));
    let is_zero = |half: Term| half.as_constant() == Some(0);
    let carry = |lesser: Term<'a>, greater: Term<'a>| lesser.below(greater).resize(Type::I32, false);
    let ordered = |high: Op, low: Op| a_high.binary(high, b_high) | a_high.equals(b_high) & a_low.binary(low, b_low);
    Some(match op {
        Op::Add if is_zero(a_low) || is_zero(b_low) => pack(a_low + b_low, a_high + b_high),
        Op::Add => {
            let low = a_low + b_low;
            pack(low, a_high + b_high + carry(low, b_low))
        }
        Op::Sub => pack(a_low - b_low, a_high - b_high - carry(a_low, b_low)),
        Op::Mul => match b.as_constant().filter(|factor| factor.is_power_of_two()) {
            Some(factor) => a << i64::from(factor.ilog2()),
            None => pack(a_low * b_low, a_low.binary(Op::UmulHi, b_low) + a_low * b_high + a_high * b_low),
        },
        Op::UmulHi => high_product(a, b),
        Op::SmulHi => high_product(a, b) - (a.sign() & b) - (b.sign() & a),
        Op::And | Op::Or | Op::Xor => pack(a_low.binary(op, b_low), a_high.binary(op, b_high)),
        Op::Shl | Op::Lshr | Op::Ashr => shift(op, [a_low, a_high], b_low),
        Op::Eq => a_low.equals(b_low) & a_high.equals(b_high),
        Op::Ne => a_low.differs(b_low) | a_high.differs(b_high),
        Op::Slt if is_zero(b_low) => a_high.less(b_high),
        Op::Slt => ordered(Op::Slt, Op::Ult),
        Op::Sle => ordered(Op::Slt, Op::Ule),
        Op::Ult | Op::Ule => ordered(Op::Ult, op),
        Op::Smin => a.less(b).choose(a, b),
        Op::Smax => a.less(b).choose(b, a),
        Op::Umin => a.below(b).choose(a, b),
        Op::Umax => a.below(b).choose(b, a),
        _ => return None,
    })
}

fn high_product<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let ([a_low, a_high], [b_low, b_high]) = ([a & 0xffff_ffff, a >> 32], [b & 0xffff_ffff, b >> 32]);
    let first = a_high * b_low + ((a_low * b_low) >> 32);
    let second = a_low * b_high + (first & 0xffff_ffff);
    a_high * b_high + (first >> 32) + (second >> 32)
}

fn shift<'a>(op: Op, [low, high]: [Term<'a>; 2], amount: Term<'a>) -> Term<'a> {
    let is_far = (amount & 32).differs(0);
    let near = amount.as_constant().map_or(amount, |_| amount & 31);
    if op == Op::Shl {
        let (moved, mixed) = (low << near, high.ternary(Op::FunnelShl, low, near));
        return pack(is_far.choose(low.like(0), moved), is_far.choose(moved, mixed));
    }
    let (moved, mixed) = (high.binary(op, near), high.ternary(Op::FunnelShr, low, near));
    let fill = if op == Op::Ashr { high.sign() } else { high.like(0) };
    pack(is_far.choose(moved, mixed), is_far.choose(fill, moved))
}
