//! Conversions. Gen has those among dwords, singles and doubles, and between singles and halves.

use cruller_ir::{Flags, Op, Type};
use cruller_program::Generation;

use super::long::{halves, pack};
use super::term::Term;

const DWORD: f64 = (1u64 << 32) as f64;

/// Lowers a conversion to or from a float.
pub fn rule<'a>(op: Op, operands: &[Term<'a>], ty: Type) -> Option<Term<'a>> {
    use Type::*;
    let x = operands[0];
    let signed = matches!(op, Op::SignedToFloat | Op::FloatToSigned);
    Some(match (op, x.ty(), ty) {
        (Op::Fconvert, F16, F64) => x.convert(op, F32).convert(op, ty),
        (Op::Fconvert, F64, F16) => to_odd_single(x).convert(op, ty),
        (Op::Fconvert, F64, F32) if x.code.chip.generation() == Generation::Gen7 => to_nearest_single(x),
        // An integer that a single cannot hold exactly is too large for a half.
        (Op::SignedToFloat | Op::UnsignedToFloat, _, F16) => x.convert(op, F32).convert(Op::Fconvert, ty),
        (Op::SignedToFloat | Op::UnsignedToFloat, I8 | I16, _) => x.resize(I32, signed).convert(op, ty),
        (Op::SignedToFloat | Op::UnsignedToFloat, I64, _) => long_to_float(op, x, ty),
        (Op::FloatToSigned | Op::FloatToUnsigned, F16, _) => x.convert(Op::Fconvert, F32).convert(op, ty),
        (Op::FloatToSigned | Op::FloatToUnsigned, _, I8 | I16) => x.convert(op, I32).resize(ty, signed),
        (Op::FloatToSigned, _, I64) => float_to_long(x.unary(Op::Fabs)).negated_by(x.less(0.0).resize(I64, true)),
        (Op::FloatToUnsigned, _, I64) => float_to_long(x),
        _ => return None,
    })
}

/// The bits of a double's mantissa that a single lacks.
const SURPLUS: i64 = (1 << 29) - 1;

/// The conversion as the hardware does it.
fn to_single(x: Term) -> Term {
    x.code.append(Op::Fconvert, &[x], &[Type::F32], Flags::empty(), 0)[0]
}

/// Rounds so that a second rounding, to a half, gives what one alone would.
fn to_odd_single(x: Term) -> Term {
    let [low, high] = halves(x.bits());
    to_single(pack((low | ((low & SURPLUS) + SURPLUS)) & !SURPLUS, high).cast(Type::F64))
}

/// Ivy Bridge converts towards zero (PRM volume 4 part 3, 2.4.5), so the bits are rounded beforehand.
fn to_nearest_single(x: Term) -> Term {
    let bits = x.bits();
    let rounded = ((bits + ((bits >> 29 & 1) + SURPLUS / 2)) & !SURPLUS).cast(Type::F64);
    let overflows = !rounded.unary(Op::Fabs).less(2f64.powi(128));
    to_single((overflows | !x.equals(x)).choose(x * f64::INFINITY, rounded))
}

fn long_to_float(op: Op, x: Term, ty: Type) -> Term {
    let [low, high] = halves(x);
    if high.as_constant() == Some(0) {
        return low.convert(Op::UnsignedToFloat, ty);
    }
    if ty == Type::F64 {
        return high.convert(op, ty).fma(DWORD, low.convert(Op::UnsignedToFloat, ty));
    }
    if op == Op::SignedToFloat {
        return x.unary(Op::Abs).convert(Op::UnsignedToFloat, ty).binary(Op::Copysign, high.cast(ty));
    }
    // The leading 32 bits round as the whole would, if the last of them is set for any that follow.
    let zeros = high.unary(Op::Clz);
    let [rest, leading] = halves(x << zeros.resize(Type::I64, false));
    let scale = ((zeros.like(127 + 32) - zeros) << 23).cast(ty);
    (leading | rest.binary(Op::Umin, 1)).convert(op, ty) * scale
}

fn float_to_long(x: Term) -> Term {
    let high = (x * DWORD.recip()).convert(Op::FloatToUnsigned, Type::I32);
    let low = high.convert(Op::UnsignedToFloat, x.ty()).fma(-DWORD, x);
    pack(low.convert(Op::FloatToUnsigned, Type::I32), high)
}
