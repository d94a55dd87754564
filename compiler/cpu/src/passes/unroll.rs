//! Unrolls loops in which each work-item walks along a row of its own, as in a product of a matrix and a vector.
//!
//! Each iteration would gather. Unrolled, a work-item's loads merge into one, and a transposition replaces the gathers.

use cruller_ir::shapes::Shapes;
use cruller_ir::{
    Block, Builder, Effect, EntitySet, Function, If, Inst, Loop, MAX_ELEMENTS, Node, Op, SecondaryMap, Value, passes,
};

use super::elements::is_strided;
use crate::plan::Plan;

/// The most instructions that an unrolled body may have.
const BUDGET: usize = 512;

/// Addresses must be narrow, and are so again afterwards.
pub fn unroll_strided_loops(function: &mut Function, plan: &Plan) {
    let shapes = plan.probe(function);
    let mut body = std::mem::take(&mut function.body);
    let changed = visit(function, &shapes, &mut body);
    function.body = body;
    if changed {
        passes::narrow_addresses(function, &plan.facts);
    }
}

fn visit(function: &mut Function, shapes: &Shapes, block: &mut Block) -> bool {
    let mut changed = false;
    for node in &mut block.nodes {
        node.blocks_mut().iter_mut().for_each(|inner| changed |= visit(function, shapes, inner));
        if let Node::Loop(node) = node
            && let Some(counting) = counting(function, shapes, node)
            && let Some(times) = factor(function, shapes, node)
        {
            unroll(function, node, &counting, times);
            changed = true;
        }
    }
    changed
}

/// The instructions that decide whether a straight loop repeats, if they are pure and the tile agrees on them.
fn counting(function: &Function, shapes: &Shapes, node: &Loop) -> Option<Vec<Inst>> {
    let insts = node.body.insts();
    let (mut needed, mut work) = (EntitySet::new(), vec![node.repeat]);
    let is_inside = |value: Value| insts.iter().any(|&inst| function[inst].results.contains(&value));
    if insts.len() != node.body.nodes.len() || insts.len() > BUDGET || !shapes[node.repeat].is_uniform() {
        return None;
    }
    while let Some(value) = work.pop() {
        if needed.insert(value) {
            work.extend(
                node.parameters.iter().position(|&parameter| parameter == value).map(|index| node.body.yields[index]),
            );
            work.extend(
                function.producer(value).filter(|_| is_inside(value)).into_iter().flat_map(|data| &data.operands),
            );
        }
    }
    let counting: Vec<Inst> =
        insts.iter().copied().filter(|&inst| function[inst].results.iter().any(|&r| needed.contains(r))).collect();
    let is_straight = node.body.nodes.iter().all(|node| matches!(node, Node::Inst(_)));
    (is_straight && counting.iter().all(|&inst| function[inst].op.effect() == Effect::Pure)).then_some(counting)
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

/// Makes the body look ahead, and run `times` iterations if that many are left, else one.
fn unroll(function: &mut Function, node: &mut Loop, counting: &[Inst], times: usize) {
    let all = node.body.insts();
    let mut builder = Builder::new(function);
    let mut condition = builder.boolean(true);
    iterate(&mut builder, node, counting, times - 1, |builder, repeat| {
        condition = builder.pure(Op::And, &[condition, repeat])
    });
    let arms = [times, 1].map(|times| {
        let mut inner = Builder::new(&mut builder);
        let yields = iterate(&mut inner, node, &all, times, |_, _| {});
        Block { nodes: inner.nodes, yields }
    });
    let mut results: Vec<Value> = arms[0]
        .yields
        .iter()
        .map(|&value| builder.ty(value))
        .collect::<Vec<_>>()
        .into_iter()
        .map(|ty| builder.merge(ty))
        .collect();
    builder.nodes.push(Node::If(Box::new(If { condition, arms, results: results.clone(), position: node.position })));
    node.repeat = results.remove(0);
    node.exits = results.split_off(node.parameters.len());
    node.body = Block { nodes: builder.nodes, yields: results };
}

/// Appends copies of some of a loop's instructions. Gives the last copy's condition, yields and exits.
fn iterate(
    builder: &mut Builder,
    node: &Loop,
    insts: &[Inst],
    times: usize,
    mut after: impl FnMut(&mut Builder, Value),
) -> Vec<Value> {
    let mut names = SecondaryMap::<Value, Option<Value>>::new();
    let mut ends = Vec::new();
    for _ in 0..times {
        for &inst in insts {
            let mut data = builder[inst].clone();
            data.operands.iter_mut().for_each(|value| *value = names[*value].unwrap_or(*value));
            let (results, types): (_, Vec<_>) =
                (data.results.clone(), data.results.iter().map(|&value| builder.ty(value)).collect());
            let copy = builder.add_inst(data, &types);
            builder.nodes.push(Node::Inst(copy));
            results.iter().zip(&builder[copy].results).for_each(|(&old, &new)| names[old] = Some(new));
        }
        ends = [&node.repeat]
            .into_iter()
            .chain(&node.body.yields)
            .chain(&node.exits)
            .map(|&value| names[value].unwrap_or(value))
            .collect();
        node.parameters.iter().zip(&ends[1..]).for_each(|(&parameter, &next)| names[parameter] = Some(next));
        after(builder, ends[0]);
    }
    ends
}
