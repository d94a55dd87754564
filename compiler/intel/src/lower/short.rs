//! 8-bit and 16-bit integers.
//!
//! Each lives in a dword whose upper bits are arbitrary. Operations whose low bits do not depend on those stay as they
//! are, and the others extend their operands, which costs nothing where a source can be read as bytes or words.

use cruller_ir::{Flags, Op, Type};

use super::term::{Term, Terms};

/// Lowers an operation whose first operand is a short integer.
pub fn rule<'a>(op: Op, operands: &[Term<'a>], ty: Type) -> Option<Term<'a>> {
    use Op::*;
    let first = operands[0];
    if !matches!(first.ty(), Type::I8 | Type::I16) || matches!(op, Add | Sub | Mul | And | Or | Xor | Zext | Sext) {
        return None;
    }
    let width = i64::from(first.width());
    let signed = matches!(op, SmulHi | Sdiv | Srem | Smin | Smax | SaddSat | SsubSat | Abs | Ashr | Slt | Sle);
    let wide = || -> Terms { operands.iter().map(|operand| operand.resize(Type::I32, signed)).collect() };
    let same = |ty: Type| first.code.apply(op, &wide(), ty, Flags::empty());
    let combine = |op: Op| wide()[0].binary(op, wide()[1]);
    let greatest = (1 << (width - 1)) - 1;
    let result = match op {
        Eq | Ne | Slt | Sle | Ult | Ule => return Some(same(ty)),
        Sdiv | Udiv | Srem | Urem | Smin | Smax | Umin | Umax | Abs | UsubSat | Popcount => same(Type::I32),
        SmulHi | UmulHi => combine(Mul) >> width,
        SaddSat => combine(Add).binary(Smin, greatest).binary(Smax, !greatest),
        SsubSat => combine(Sub).binary(Smin, greatest).binary(Smax, !greatest),
        UaddSat => combine(Add).binary(Umin, 2 * greatest + 1),
        Shl | Lshr | Ashr => wide()[0].binary(op, wide()[1] & (width - 1)),
        Clz => same(Type::I32) - (32 - width),
        Ctz => (wide()[0] | (1 << width)).unary(Ctz),
        ByteSwap if width == 8 => return Some(first),
        ByteSwap => return Some(first << 8 | first >> 8),
        BitReverse => same(Type::I32) >> (32 - width),
        _ => return None,
    };
    Some(result.resize(ty, false))
}
