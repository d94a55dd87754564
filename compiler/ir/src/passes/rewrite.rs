//! The walks that most passes are made of.

use crate::{Block, Builder, Function, Inst, Leaf, Node, SecondaryMap, Value, Values};

/// Replaces each use of a value in a block with what `name` gives for it.
pub fn rename(function: &mut Function, block: &mut Block, name: &impl Fn(Value) -> Value) {
    let all = |values: &mut [Value]| values.iter_mut().for_each(|value| *value = name(*value));
    for node in &mut block.nodes {
        match node {
            Node::Inst(inst) => all(&mut function[*inst].operands),
            Node::If(node) => node.condition = name(node.condition),
            Node::Loop(node) => {
                all(&mut node.initial);
                all(&mut node.exits);
                node.repeat = name(node.repeat);
            }
        }
        node.blocks_mut().iter_mut().for_each(|inner| rename(function, inner, name));
    }
    all(&mut block.yields);
}

/// Offers each instruction of the body to `lower`, in program order.
///
/// What `lower` builds goes before the instruction, at its position, and is not offered. If it gives values, they
/// replace the results and the instruction goes. Operands are up to date when an instruction is offered.
pub fn rewrite(function: &mut Function, mut lower: impl FnMut(&mut Builder, Inst) -> Option<Values>) {
    let mut body = std::mem::take(&mut function.body);
    let mut names = SecondaryMap::new();
    rewrite_block(function, &mut body, &mut names, &mut lower);
    rename(function, &mut body, &|value| names[value].unwrap_or(value));
    function.body = body;
}

fn rewrite_block(
    function: &mut Function,
    block: &mut Block,
    names: &mut SecondaryMap<Value, Option<Value>>,
    lower: &mut impl FnMut(&mut Builder, Inst) -> Option<Values>,
) {
    let mut builder = Builder::new(function);
    for mut node in std::mem::take(&mut block.nodes) {
        if let Node::Inst(inst) = node {
            builder[inst].operands.iter_mut().for_each(|value| *value = names[*value].unwrap_or(*value));
            builder.position = builder[inst].position;
            if let Some(values) = lower(&mut builder, inst) {
                builder[inst].results.iter().zip(values).for_each(|(&old, new)| names[old] = Some(new));
                continue;
            }
        }
        node.blocks_mut().iter_mut().for_each(|inner| rewrite_block(&mut builder, inner, names, lower));
        builder.nodes.push(node);
    }
    block.nodes = builder.nodes;
}

/// Offers each leaf that the body uses to `lower`. A value that it gives replaces the leaf in the old body, and what
/// it builds goes at the start.
pub fn replace_leaves(function: &mut Function, mut lower: impl FnMut(&mut Builder, Value, Leaf) -> Option<Value>) {
    let leaves = function.used_leaves();
    let mut body = std::mem::take(&mut function.body);
    let mut builder = Builder::new(function);
    builder.position = body.insts().first().map(|&inst| builder[inst].position).unwrap_or_default();
    let mut names = SecondaryMap::new();
    for (value, leaf) in leaves {
        names[value] = lower(&mut builder, value, leaf);
    }
    let start = builder.nodes;
    rename(function, &mut body, &|value| names[value].unwrap_or(value));
    body.nodes.splice(..0, start);
    function.body = body;
}
