//! Algebraic identities. They tidy up after our own lowerings: LLVM has done the real folding before.
//!
//! Floating-point arithmetic is left alone, so that all variants of a kernel give the same bits.

use smallvec::SmallVec;

use crate::{Builder, Leaf, Op, Type, Value, eval};

/// A simpler value equal to `op(operands)`, if there is one. It may append instructions.
pub(crate) fn fold(builder: &mut Builder, op: Op, operands: &[Value], ty: Type) -> Option<Value> {
    let source = builder.ty(operands[0]);
    let constants: Option<SmallVec<u64, 3>> = operands.iter().map(|&value| builder.as_constant(value)).collect();
    if let Some(constants) = constants
        && (op == Op::Bitcast || !source.is_float())
        && let Some(bits) = eval::pure(op, &constants, builder.bits(operands[0]), ty.bits(builder.pointer_bits))
    {
        return Some(builder.constant(ty, bits));
    }
    match *operands {
        [value] => conversion(builder, op, value, ty),
        [a, b] => binary(builder, op, a, b),
        [condition, a, b] if op == Op::Select => select(builder, condition, a, b),
        _ => None,
    }
}

fn conversion(builder: &mut Builder, op: Op, value: Value, ty: Type) -> Option<Value> {
    use Op::*;
    if !matches!(op, Trunc | Zext | Sext | Bitcast | SpaceCast | Fconvert) {
        return None;
    }
    if builder.ty(value) == ty {
        return Some(value);
    }
    match (op, builder.as_leaf(value)) {
        (Trunc | Bitcast, Some(Leaf::Undefined)) => return Some(builder.undefined(ty)),
        (Trunc, Some(leaf @ Leaf::System(_))) if ty.is_int() => return Some(builder.leaf(ty, leaf)),
        _ => {}
    }
    let producer = builder.producer(value)?;
    let (inner, &source) = (producer.op, producer.operands.first()?);
    match (op, inner) {
        (Trunc, Trunc | Zext | Sext) | (Zext | Sext, Zext) | (Sext, Sext) => {
            Some(builder.resize(source, ty, inner == Sext))
        }
        (Bitcast | SpaceCast, _) if inner == op && builder.ty(source) == ty => Some(source),
        _ => None,
    }
}

fn binary(builder: &mut Builder, op: Op, a: Value, b: Value) -> Option<Value> {
    use Op::*;
    let ty = builder.ty(a);
    if op.is_commutative() && builder.as_constant(a).is_some() && builder.as_constant(b).is_none() {
        return Some(builder.pure(op, &[b, a]));
    }
    match (op, builder.as_signed(b)) {
        (Add | Sub | Or | Xor | Shl | Lshr | Ashr | PtrAdd, Some(0))
        | (Mul | Udiv | Sdiv, Some(1))
        | (And, Some(-1)) => Some(a),
        (Mul | And, Some(0)) | (Or, Some(-1)) => Some(b),
        (Urem | Srem, Some(1)) => Some(builder.constant(ty, 0)),
        (Sub, Some(constant)) => Some(builder.with_constant(Add, a, constant.wrapping_neg() as u64)),
        (Mul | Udiv | Urem, Some(constant)) if constant > 0 && constant.count_ones() == 1 => Some(match op {
            Mul => builder.with_constant(Shl, a, constant.ilog2().into()),
            Udiv => builder.with_constant(Lshr, a, constant.ilog2().into()),
            _ => builder.with_constant(And, a, constant as u64 - 1),
        }),
        (Add | Xor, Some(_)) => {
            let [inner, first] = builder.operands_of(a, op)?;
            builder.as_constant(first)?;
            let combined = builder.pure(op, &[first, b]);
            Some(builder.pure(op, &[inner, combined]))
        }
        (And | Or, _) if a == b => Some(a),
        (Sub | Xor, _) if a == b => Some(builder.constant(ty, 0)),
        _ => None,
    }
}

fn select(builder: &mut Builder, condition: Value, a: Value, b: Value) -> Option<Value> {
    if let Some(truth) = builder.as_constant(condition) {
        return Some(if truth != 0 { a } else { b });
    }
    if a == b || builder.is_undefined(b) {
        return Some(a);
    }
    if builder.is_undefined(a) {
        return Some(b);
    }
    if builder.ty(a) != Type::Bool {
        return None;
    }
    let (op, negated, other) = match (builder.as_constant(a), builder.as_constant(b)) {
        (Some(1), _) => (Op::Or, false, b),
        (Some(_), _) => (Op::And, true, b),
        (_, Some(1)) => (Op::Or, true, a),
        (_, Some(_)) => (Op::And, false, a),
        _ => return None,
    };
    let condition = if negated { builder.not(condition) } else { condition };
    Some(builder.pure(op, &[condition, other]))
}
