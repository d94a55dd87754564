//! Moves pure instructions out of loops that do not change them. LLVM has done so for the source; this is for what
//! our own lowerings add.

use crate::{Block, Effect, EntitySet, Function, Node, Value};

/// Hoists each invariant pure instruction that a loop runs in every iteration.
pub fn hoist_invariants(function: &mut Function) {
    if super::Optional::Hoist.is_off() {
        return;
    }
    let mut body = std::mem::take(&mut function.body);
    hoist(function, &mut body);
    function.body = body;
}

fn hoist(function: &Function, block: &mut Block) {
    for mut node in std::mem::take(&mut block.nodes) {
        node.blocks_mut().iter_mut().for_each(|inner| hoist(function, inner));
        if let Node::Loop(node) = &mut node {
            let mut changing: EntitySet<Value> = EntitySet::new();
            changing.extend(node.parameters.iter().copied());
            block.nodes.extend(node.body.nodes.extract_if(.., |inner| {
                let is_invariant = matches!(inner, Node::Inst(inst) if function[*inst].op.effect() == Effect::Pure)
                    && !inner.inputs(function).iter().any(|&value| changing.contains(value));
                if !is_invariant {
                    changing.extend(inner.results(function).iter().copied());
                }
                is_invariant
            }));
        }
        block.nodes.push(node);
    }
}
