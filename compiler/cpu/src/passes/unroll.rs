//! Unrolls loops in which each work-item walks along a row of its own, as in a product of a matrix and a vector.
//!
//! Each iteration would gather. Unrolled, a work-item's loads merge into one, and a transposition replaces the gathers.

use cruller_ir::passes::{self, Remainder};
use cruller_ir::shapes::Shapes;
use cruller_ir::{Function, Loop, MAX_ELEMENTS, Op, SecondaryMap, Value};

use super::elements::is_strided;
use crate::plan::Plan;

/// The most instructions that an unrolled body may have.
const BUDGET: usize = 512;

/// Addresses must be narrow, and are so again afterwards.
pub fn unroll_strided_loops(function: &mut Function, plan: &Plan) {
    let shapes = plan.probe(function);
    let times = |function: &Function, node: &Loop| {
        let is_fit = node.body.nodes.len() <= BUDGET && shapes[node.repeat].is_uniform();
        is_fit.then(|| factor(function, &shapes, node))?
    };
    if passes::unroll_loops(function, Remainder::Inside, &times) {
        passes::narrow_addresses(function, &plan.facts);
    }
}

/// How many iterations fill a vector with what one lane accesses, if that is worth having.
fn factor(function: &Function, shapes: &Shapes, node: &Loop) -> Option<usize> {
    // What each value gains in an iteration, where that is a constant. Values from outside gain nothing.
    let mut steps = SecondaryMap::<Value, Option<i64>>::with_default(Some(0));
    for (&parameter, &next) in node.parameters.iter().zip(&node.body.yields) {
        let increment = function.operands_of(next, Op::Add).filter(|&[base, _]| base == parameter);
        steps[parameter] = increment.and_then(|[_, step]| function.as_signed(step));
    }
    let mut factor = None;
    for data in node.body.insts().into_iter().map(|inst| &function[inst]) {
        let step = |index: usize| steps[data.operands[index]];
        let constant = data.operands.get(1).and_then(|&operand| function.as_signed(operand));
        let gain = match data.op {
            Op::Add | Op::PtrAdd => step(0).zip(step(1)).map(|(a, b)| a.wrapping_add(b)),
            Op::Mul => step(0).zip(constant).map(|(a, b)| a.wrapping_mul(b)),
            Op::Shl => step(0).zip(constant).map(|(a, b)| a.wrapping_shl(b as u32)),
            Op::Trunc | Op::Sext | Op::Zext => step(0),
            _ => None,
        };
        let walks = matches!(data.op, Op::Load | Op::Store) && step(0) == Some(function.access_size(data) as i64);
        if walks && is_strided(function, shapes, data) {
            factor = factor.max(Some(MAX_ELEMENTS.min(shapes.tile().extent[0] as usize) / data.elements().len()));
        }
        data.results.iter().for_each(|&result| steps[result] = gain);
    }
    factor.map(|factor| factor.min(1 << (BUDGET / node.body.nodes.len()).ilog2())).filter(|&factor| factor > 1)
}
