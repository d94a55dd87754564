//! The shape of an instruction's result, from those of its operands.

use smallvec::SmallVec;

use super::{Dims, Lanes, LowBits, Range, Scope, Shape, Shapes, Tile};
use crate::{Effect, Flags, Function, InstData, MAX_DISPLACEMENT, Op, Value, eval, sign_extend};

type Operands = SmallVec<Shape, 3>;

pub(super) fn result(shapes: &Shapes, function: &Function, data: &InstData, result: Value) -> Shape {
    let (tile, bits) = (shapes.tile, function.bits(result));
    let operands: Operands = data.operands.iter().map(|&value| shapes.operand(function, value)).collect();
    let scope = operands.iter().map(|operand| operand.scope).max().unwrap_or(Scope::Launch);
    let opaque = |scope: Scope, free: Dims| Shape { free, ..Shape::uniform(scope, bits) };
    let varying = || operands.iter().fold(Dims::empty(), |dims, operand| dims | operand.varying(tile));
    let is_float = |&value: &Value| function.ty(value).is_float();
    match data.op.effect() {
        Effect::Pure if data.op == Op::Select => operands[1].join(&operands[2], tile).decided_by(&operands[0], tile),
        Effect::Pure if is_float(&result) || data.operands.iter().any(is_float) => opaque(scope, varying()),
        Effect::Pure => integer(data, &operands, Shape::uniform(scope, bits), tile),
        Effect::Read if data.is_plain() => opaque(scope, varying()),
        Effect::Read if shapes.lanes != Lanes::Drifting => opaque(scope.max(Scope::SubGroup), varying()),
        Effect::Lanes if data.op != Op::Shuffle || operands[1].scope <= Scope::SubGroup => {
            opaque(Scope::SubGroup, if tile.is_sub_group { Dims::empty() } else { tile.dims() })
        }
        _ => opaque(Scope::Item, tile.dims()),
    }
}

/// A pure operation on integers, truth values or pointers. `blank` has the result's scope and width.
fn integer(data: &InstData, operands: &[Shape], blank: Shape, tile: Tile) -> Shape {
    let free = operands.iter().fold(Dims::empty(), |dims, operand| dims | operand.free);
    let mut operands: Operands = operands.iter().map(|operand| operand.freed(free, tile)).collect();
    let mut op = data.op;
    if op == Op::PtrAdd {
        let offset = &operands[1];
        let is_near = |item: usize| offset.offset(item).unsigned_abs() <= MAX_DISPLACEMENT;
        if offset.bits < blank.bits {
            let wide = Shape::uniform(offset.scope, blank.bits);
            let keeps = data.flags.contains(Flags::SMALL) && (0..tile.items()).all(is_near);
            operands[1] = apply(Op::Sext, &operands[1..], wide, keeps, tile);
        }
        let free = operands[1].free;
        operands[0] = operands[0].freed(free, tile);
        op = Op::Add;
    }
    apply(if op == Op::SpaceCast { Op::Bitcast } else { op }, &operands, blank, false, tile)
}

/// The operands have the same free dimensions. `keeps` promises that an extension does not wrap within the tile.
fn apply(op: Op, operands: &[Shape], blank: Shape, keeps: bool, tile: Tile) -> Shape {
    let (a, b) = (&operands[0], &operands[operands.len() - 1]);
    let range = Range::of(op, a.range, b.range, a.bits, blank.bits);
    let mut shape = Shape { free: a.free, base: low_bits(op, operands, blank.bits), range, ..blank };
    if !operands.iter().any(Shape::has_offsets) || is_shared_comparison(op, a, b) {
        return shape;
    }
    if matches!(op, Op::Sext | Op::Zext) && (keeps || cannot_wrap(op, a, tile)) {
        return shape.with_offsets(tile, |item| a.offset(item));
    }
    // Where the offsets do not depend on the bits of the bases that are unknown, zeros may stand for those bits.
    let bits = shape.bits;
    let sample = |offset: &dyn Fn(&Shape) -> i64| {
        let value =
            |operand: &Shape| crate::truncate(operand.base.bits.wrapping_add_signed(offset(operand)), operand.bits);
        eval::pure(op, &operands.iter().map(value).collect::<SmallVec<u64, 3>>(), a.bits, bits)
    };
    if let Some(first) = sample(&|_| 0).filter(|_| ignores_unknown_bits(op, operands)) {
        let at = |item: usize| sample(&|operand| operand.offset(item)).unwrap_or(first);
        return shape.with_offsets(tile, |item| at(item).wrapping_sub(first) as i64);
    }
    shape.free = operands.iter().fold(Dims::empty(), |dims, operand| dims | operand.varying(tile));
    let freed: Operands = operands.iter().map(|operand| operand.freed(shape.free, tile)).collect();
    Shape { base: low_bits(op, &freed, bits), ..shape }
}

/// The value of an operand that is one constant throughout the tile.
fn constant(shape: &Shape) -> Option<u64> {
    shape.constant(0).filter(|_| !shape.has_offsets())
}

/// Whether the differences among the results are the same whatever the unknown high bits of the bases are.
fn ignores_unknown_bits(op: Op, operands: &[Shape]) -> bool {
    let (a, b) = (&operands[0], &operands[operands.len() - 1]);
    if operands.iter().all(|operand| operand.constant(0).is_some()) {
        return !matches!(op, Op::Sdiv | Op::Udiv | Op::Srem | Op::Urem)
            || constant(b).is_some_and(|bits| sign_extend(bits, b.bits) > 0);
    }
    let known = a.base.count.min(b.base.count);
    match op {
        Op::Add | Op::Sub | Op::Bitcast | Op::Trunc => true,
        Op::Mul => constant(a).or(constant(b)).is_some(),
        Op::Shl => constant(b).is_some(),
        Op::Xor if constant(b).is_some_and(|bits| sign_extend(bits, b.bits) == -1) => true,
        Op::And if constant(b).is_some_and(|mask| mask.bit_width() <= known) => true,
        Op::And | Op::Or | Op::Xor => a.is_confined(known) && b.is_confined(known),
        Op::Lshr | Op::Ashr => constant(b).is_some() && a.is_confined(a.base.count),
        Op::Zext | Op::Sext => a.is_confined(a.base.count),
        _ => false,
    }
}

/// Whether a value's range is too narrow for its offsets to stand for a wrap.
fn cannot_wrap(op: Op, shape: &Shape, tile: Tile) -> bool {
    let width = i128::from(shape.range.max) - i128::from(shape.range.min);
    (op == Op::Sext || shape.range.min >= 0)
        && (0..tile.items()).all(|item| width + i128::from(shape.offset(item)).abs() < 1 << shape.bits)
}

/// Whether each item compares as its representative does.
fn is_shared_comparison(op: Op, a: &Shape, b: &Shape) -> bool {
    // `lesser < greater` where one side stays within an aligned block, and the other is at the edge of such a block.
    let splits_no_block = |lesser: &Shape, greater: &Shape| {
        let ones = lesser.base.bits.trailing_ones().min(lesser.base.count).min(a.bits - 1);
        let zeros = greater.base.zeros().min(a.bits - 1);
        !greater.has_offsets() && lesser.is_confined(zeros.min(lesser.base.count))
            || !lesser.has_offsets() && greater.is_confined(ones.min(greater.base.count))
    };
    match op {
        Op::Eq | Op::Ne => a.offsets == b.offsets,
        Op::Slt | Op::Ult => splits_no_block(a, b),
        Op::Sle | Op::Ule => splits_no_block(b, a),
        _ => false,
    }
}

/// What is known of the low bits of the representatives' results.
fn low_bits(op: Op, operands: &[Shape], width: u32) -> LowBits {
    let (from, a, b) = (operands[0].bits, operands[0].base, operands[operands.len() - 1].base);
    let amount = (b.count >= from).then_some((b.bits % u64::from(from)) as u32);
    let both = a.count.min(b.count);
    let count = match op {
        Op::Sdiv | Op::Udiv | Op::Srem | Op::Urem if sign_extend(b.bits, from) <= 0 => 0,
        _ if operands.iter().all(|operand| operand.base.count >= operand.bits) => width,
        Op::And if b.count >= from && b.bits.bit_width() <= a.count => width,
        Op::And => both.max(a.zeros()).max(b.zeros()),
        Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Trunc | Op::Zext | Op::Sext | Op::Bitcast => both,
        Op::Mul => (a.count + b.zeros()).min(b.count + a.zeros()),
        Op::Shl if amount.is_none() => return LowBits::new(0, a.zeros()),
        Op::Shl => a.count + amount.unwrap_or(0),
        Op::Lshr | Op::Ashr => amount.map_or(0, |amount| a.count.saturating_sub(amount)),
        _ => 0,
    };
    let known: SmallVec<u64, 3> = operands.iter().map(|operand| operand.base.bits).collect();
    eval::pure(op, &known, from, width).map_or(LowBits::default(), |bits| LowBits::new(bits, count.min(width)))
}
