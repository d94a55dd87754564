//! Starts loads of read-only memory ahead of the branches that stand before them in their block.
//!
//! NVIDIA's assembler does not move a load across a branch, so each would otherwise be waited for by itself.

use cruller_ir::{Block, Effect, EntitySet, Function, Node, Op, Value};

use super::forward::reads_constant;

/// The most loaded values that wait in registers across one run of branches.
const MAX_VALUES: usize = 16;

/// Each load still runs exactly when it did. None crosses a loop, or inline PTX, which may end the thread.
pub fn lift_loads(function: &mut Function) {
    let mut body = std::mem::take(&mut function.body);
    lift_in_block(function, &mut body);
    function.body = body;
}

fn lift_in_block(function: &Function, block: &mut Block) {
    block.nodes.iter_mut().flat_map(Node::blocks_mut).for_each(|inner| lift_in_block(function, inner));
    let is_wall = |node: &Node| node.has_loop() || node.any_inst(function, &|data| data.op == Op::Assembly);
    for run in block.nodes.split_mut(is_wall) {
        if let Some(first) = run.iter().position(|node| matches!(node, Node::If(_))) {
            lift(function, &mut run[first..]);
        }
    }
}

/// Moves to the front the loads that can stand there, with the arithmetic of their addresses.
fn lift(function: &Function, nodes: &mut [Node]) {
    let (mut bound, mut lifted, mut room) = (EntitySet::<Value>::new(), EntitySet::<Value>::new(), MAX_VALUES);
    for node in &*nodes {
        let results = node.results(function);
        match node.as_inst(function).filter(|data| !data.operands.iter().any(|&operand| bound.contains(operand))) {
            Some(data) if data.op.effect() == Effect::Pure => {}
            Some(data) if reads_constant(function, data) && results.len() <= room => {
                room -= results.len();
                lifted.extend(results.iter().copied());
            }
            _ => bound.extend(results.iter().copied()),
        }
    }
    let is_among =
        |node: &Node, set: &EntitySet<Value>| node.results(function).iter().any(|&value| set.contains(value));
    for node in nodes.iter().rev() {
        if is_among(node, &lifted) {
            lifted.extend(node.inputs(function).iter().copied());
        }
    }
    nodes.sort_by_key(|node| !is_among(node, &lifted));
}
