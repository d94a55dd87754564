//! What is probably true of a value, where shapes cannot be sure. Only speed depends on it.

use std::borrow::Borrow;

use cruller_ir::shapes::{Dims, Scope, Shapes};
use cruller_ir::{Dim, Effect, Function, InstData, MAX_ELEMENTS, Node, Op, Type, Value};
use cruller_program::Simd;
use smallvec::SmallVec;

/// How many instructions back a guess looks.
const DEPTH: u32 = 10;

/// A period of which few vectors straddle the end.
const COARSE: i64 = 32;

/// What most vectors will have for the difference between neighbouring lanes.
pub fn likely_stride(function: &Function, shapes: &Shapes, value: Value) -> Option<i64> {
    stride(function, shapes, value, DEPTH)
}

fn stride(function: &Function, shapes: &Shapes, value: Value, depth: u32) -> Option<i64> {
    if !shapes[value].free.contains(Dims::X) {
        return shapes[value].stride(shapes.tile(), Dim::X);
    }
    let data = function.producer(value).filter(|_| depth > 0)?;
    let operand = |index: usize| stride(function, shapes, *data.operands.get(index)?, depth - 1);
    let constant = data.operands.get(1).and_then(|&operand| function.as_signed(operand));
    // A divisor or a mask that few vectors straddle.
    let is_coarse = |period: Option<i64>| operand(1) == Some(0) && period.is_none_or(|period| period >= COARSE);
    let either = |a: i64, b: i64| (a == 0 || b == 0 || a == b).then_some(if a == 0 { b } else { a });
    match data.op {
        Op::Add | Op::PtrAdd => operand(0)?.checked_add(operand(1)?),
        Op::Sub => operand(0)?.checked_sub(operand(1)?),
        Op::Mul | Op::Shl if constant.is_none() => (operand(0)? == 0 && operand(1)? == 0).then_some(0),
        Op::Mul => operand(0)?.checked_mul(constant?),
        Op::Shl => operand(0)?.checked_mul(1_i64.checked_shl(constant?.try_into().ok()?)?),
        Op::Sext | Op::Zext | Op::Trunc | Op::Abs => operand(0),
        Op::Smin | Op::Smax | Op::Umin | Op::Umax | Op::Or | Op::Xor | Op::UsubSat => either(operand(0)?, operand(1)?),
        Op::Select => either(operand(1)?, operand(2)?),
        Op::And if constant.is_some_and(|mask| mask.trailing_zeros() >= COARSE.ilog2()) => operand(0).map(|_| 0),
        Op::And if is_coarse(constant.map(|mask| 1 << mask.trailing_ones().min(32))) => operand(0),
        Op::And if constant.is_none() => either(operand(0)?, operand(1)?),
        Op::Urem | Op::Srem if is_coarse(constant) => operand(0),
        Op::Udiv | Op::Sdiv if is_coarse(constant) => operand(0).map(|_| 0),
        Op::Lshr | Op::Ashr if is_coarse(constant.map(|amount| 1 << (amount & 31))) => operand(0).map(|_| 0),
        _ => None,
    }
}

/// Whether a condition only compares ids, counters and what a group agrees on, not each item's data. Then it changes at
/// few places in the range.
pub fn follows_ids(function: &Function, shapes: &Shapes, condition: Value) -> bool {
    fn follows(function: &Function, shapes: &Shapes, value: Value, depth: u32) -> bool {
        let Some(data) = function.producer(value).filter(|_| shapes[value].scope > Scope::Group) else {
            return !function.ty(value).is_float();
        };
        let is_plain =
            data.op.effect() == Effect::Pure && !matches!(data.op, Op::Select | Op::FunnelShl | Op::FunnelShr);
        is_plain && depth > 0 && data.operands.iter().all(|&operand| follows(function, shapes, operand, depth - 1))
    }
    follows(function, shapes, condition, DEPTH)
}

/// How many of the first nodes look like the elements of one operation on vectors, and fit a register: 1 or more.
pub fn bundle_length<N: Borrow<Node>>(function: &Function, nodes: &[N], simd: Simd) -> usize {
    let data = |node: &N| node.borrow().as_inst(function);
    let types = |data: &InstData| -> SmallVec<Type, 4> {
        data.results.iter().chain(&data.operands).map(|&value| function.ty(value)).collect()
    };
    let Some(first) = data(&nodes[0]).filter(|first| first.op.effect() == Effect::Pure) else { return 1 };
    let widest = types(first).iter().map(|ty| if ty.space().is_some() { u32::MAX } else { ty.bits(0) }).max();
    let room = (32 * simd.lanes() / widest.unwrap_or(u32::MAX)) as usize;
    let mut results = SmallVec::<Value, MAX_ELEMENTS>::new();
    for data in nodes.iter().take(room.min(MAX_ELEMENTS)).map_while(data) {
        let is_alike = data.op == first.op && types(data) == types(first);
        if !is_alike || data.operands.iter().any(|operand| results.contains(operand)) {
            break;
        }
        results.push(data.results[0]);
    }
    1 << results.len().max(1).ilog2()
}

/// Whether a work-item may spin until another does something, as on a lock. OpenCL promises it no progress, but
/// programs rely on it between groups, so their work-items must not share a tile.
pub fn may_wait(function: &Function) -> bool {
    let (sources, mut waits) = (function.body.decision_sources(), false);
    function.body.for_each_node(&mut |node| {
        let Node::Loop(node) = node else { return };
        let deciders = node.deciders(function, &sources);
        let mut producers = deciders.iter().filter_map(|value| function.producer(value));
        waits |= producers.any(|data| data.op.is_atomic() || !data.is_plain());
    });
    waits
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A loop that counts and does an atomic operation, and repeats on a test of `decider`.
    fn waits(decider: &str) -> bool {
        let text = format!(
            "kernel k 64
            loop %i:i32 = 0:i32
              %old:i32 = atomic_swap align 4 arg0+0:global, 1:i32
              store align 4 arg1+8:global, %old
              %next:i32 = add %i, 1:i32
              %again:bool = ult {decider}, 9:i32
            repeat %again with %next exit"
        );
        may_wait(&text.parse().unwrap())
    }

    #[test]
    fn only_a_loop_that_an_atomic_operation_decides_waits() {
        assert!(waits("%old"));
        assert!(!waits("%next"));
    }
}
