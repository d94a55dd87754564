//! Floating-point operations that Gen lacks.

use cruller_ir::{Flags, Op, Type, eval};

use super::double;
use super::term::{Term, Terms};
use crate::chip::Abilities;

/// Lowers an operation on floats, other than a conversion.
pub fn rule<'a>(op: Op, operands: &[Term<'a>], flags: Flags) -> Option<Term<'a>> {
    use Op::*;
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let widened = |ty: Type| {
        let operands: Terms = operands.iter().map(|operand| operand.convert(Fconvert, ty)).collect();
        a.code.apply(op, &operands, ty, flags).convert(Fconvert, a.ty())
    };
    // The older chips offer no arithmetic on halves, but LLVM makes some of that between `vload_half` and its users.
    let lacks_halves = !a.code.chip.is_gen8_or_later();
    Some(match (op, a.ty()) {
        (Fadd | Fsub | Fmul, Type::F16) if lacks_halves => widened(Type::F32),
        (Fma, Type::F16) if lacks_halves => widened(Type::F64),
        (Feq | Flt | Fle, Type::F16) if lacks_halves => {
            a.convert(Fconvert, Type::F32).binary(op, b.convert(Fconvert, Type::F32))
        }
        (Fdiffer, _) => a.less(b) | b.less(a),
        (Fordered, _) if b.as_constant().is_some_and(|bits| !eval::widen(bits, b.width()).is_nan()) => a.equals(a),
        (Fordered, _) => a.equals(a) & b.equals(b),
        (Copysign, ty) => {
            let sign = 1 << (a.width() - 1);
            (a.bits() & !sign | b.bits() & sign).cast(ty)
        }
        (Fdiv | Sqrt | Floor | Ceil | Ftrunc | RoundEven | Fmin | Fmax, Type::F16) => widened(Type::F32),
        // The wider type has over twice the precision, so rounding twice does no harm.
        (Fdiv | Sqrt, Type::F32) if !flags.contains(Flags::APPROXIMATE) => widened(Type::F64),
        (Fdiv, Type::F32) => approximate_quotient(a, b),
        (Fdiv, Type::F64) => double::quotient(a, b),
        (Sqrt, Type::F64) => double::root(a),
        (Floor | Ceil | Ftrunc | RoundEven, Type::F64) => double::round(op, a),
        _ => return None,
    })
}

/// The reciprocal of a huge divisor would be flushed to zero, so such a divisor is scaled down first.
///
/// Even a constant's reciprocal is left to the hardware: it must not differ from that of the same number as a variable.
fn approximate_quotient<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let (huge, scale) = (2f64.powi(96), 2f64.powi(-32));
    if b.as_constant().is_some_and(|bits| eval::widen(bits, 32).abs() <= huge) {
        return a * b.unary(Op::EstimateRecip);
    }
    let scale = b.unary(Op::Fabs).greater(huge).choose(b.like(scale), 1.0);
    a * (b * scale).unary(Op::EstimateRecip) * scale
}
