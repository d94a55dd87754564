//! Uses the ranges of integers: 64-bit operations on small numbers become 32-bit ones, and signed divisions of
//! numbers that are not negative become unsigned.

use cruller_ir::shapes::{Range, Shapes};
use cruller_ir::{Builder, Function, Inst, Leaf, Op, SecondaryMap, Type, Value, passes};
use smallvec::SmallVec;

/// Shrinks what the ranges allow.
pub fn shrink(function: &mut Function, shapes: &Shapes) {
    let mut ranges = SecondaryMap::with_default(Range::full(64));
    function.values().for_each(|value| ranges[value] = shapes[value].range);
    passes::rewrite(function, |builder, inst| {
        let value = shrunk(builder, inst, &ranges)?;
        ranges[value] = ranges[builder[inst].results[0]];
        Some(SmallVec::from([value]))
    });
    passes::replace_leaves(function, |builder, value, leaf| {
        let is_small = matches!(leaf, Leaf::System(_)) && is_dword(ranges[value]);
        (is_small && builder.ty(value) == Type::I64).then(|| {
            let low = builder.leaf(Type::I32, leaf);
            builder.resize(low, Type::I64, false)
        })
    });
}

fn is_dword(range: Range) -> bool {
    i32::try_from(range.min).is_ok() && i32::try_from(range.max).is_ok()
}

fn shrunk(builder: &mut Builder, inst: Inst, ranges: &SecondaryMap<Value, Range>) -> Option<Value> {
    use Op::*;
    let (&[a, b], &[result]) = (&builder[inst].operands[..], &builder[inst].results[..]) else { return None };
    let is_natural = ranges[a].min >= 0 && ranges[b].min >= 0;
    let op = match builder[inst].op {
        Sdiv if is_natural => Udiv,
        Srem if is_natural => Urem,
        op => op,
    };
    let is_same_in_dwords = match op {
        Eq | Ne | Slt | Sle | Ult | Ule | Smin | Smax | Umin | Umax | And | Or | Xor => true,
        Udiv | Urem => is_natural,
        Add | Sub | Mul => is_dword(ranges[result]),
        Shl | Lshr | Ashr => is_natural && ranges[b].max < 32 && is_dword(ranges[result]),
        _ => false,
    };
    if !(is_same_in_dwords && builder.ty(a) == Type::I64 && is_dword(ranges[a]) && is_dword(ranges[b])) {
        return (op != builder[inst].op).then(|| builder.pure(op, &[a, b]));
    }
    let operands = [a, b].map(|operand| builder.resize(operand, Type::I32, true));
    let (narrow, ty) = (builder.pure(op, &operands), builder.ty(result));
    Some(builder.resize(narrow, ty, ranges[result].min < 0))
}
