//! Computes both arms of a short branch that only computes, and selects.
//!
//! Lanes then need not part and meet again, and a loop around the branch can be unrolled.

use cruller_ir::{Block, Builder, Effect, Function, If, Node, Op, SecondaryMap, Value, passes};

/// The most instructions that a branch may become.
const MAX_SIZE: usize = 16;

/// Needs a simplified function. Inner branches go first, and count towards the size of those around them.
pub fn flatten_branches(function: &mut Function) {
    let (mut body, mut names) = (std::mem::take(&mut function.body), SecondaryMap::new());
    flatten(function, &mut body, &mut names);
    passes::rename(function, &mut body, &|value| names[value].unwrap_or(value));
    function.body = body;
    passes::simplify(function);
}

fn flatten(function: &mut Function, block: &mut Block, names: &mut SecondaryMap<Value, Option<Value>>) {
    let mut builder = Builder::new(function);
    for mut node in std::mem::take(&mut block.nodes) {
        node.blocks_mut().iter_mut().for_each(|inner| flatten(&mut builder, inner, names));
        match node {
            Node::If(mut node) if is_short(&builder, &node) => {
                node.arms.iter_mut().for_each(|arm| builder.nodes.append(&mut arm.nodes));
                builder.position = node.position;
                for (index, &result) in node.results.iter().enumerate() {
                    let operands = [node.condition, node.arms[0].yields[index], node.arms[1].yields[index]];
                    names[result] =
                        Some(builder.pure(Op::Select, &operands.map(|value| names[value].unwrap_or(value))));
                }
            }
            _ => builder.nodes.push(node),
        }
    }
    block.nodes = builder.nodes;
}

fn is_short(function: &Function, node: &If) -> bool {
    let is_cheap = |inner: &Node| {
        let &Node::Inst(inst) = inner else { return false };
        let op = function[inst].op;
        op.effect() == Effect::Pure && !matches!(op, Op::Sdiv | Op::Udiv | Op::Srem | Op::Urem | Op::Fdiv | Op::Sqrt)
    };
    let mut inner = node.arms.iter().flat_map(|arm| &arm.nodes);
    inner.clone().count() + node.results.len() <= MAX_SIZE && inner.all(is_cheap)
}
