//! Finds the integer arguments that shape a kernel: sizes, strides, bounds and switches.
//!
//! Their values may become launch facts, and so reach the cache on disk. Plain data, such as a key, must not. So an
//! argument counts only if it gets to a branch or an address by the arithmetic of indices, unmixed with data.

use crate::{Definition, EntitySet, Function, Leaf, Node, Op, SecondaryMap, Type, Value, Values};

/// The indices of the shaping arguments, in order. An index may also be that of a vector or a structure.
pub fn shaping_arguments(function: &Function) -> Vec<u32> {
    let sources = function.body.merge_sources();
    let data = data_values(function, &sources);
    let mut work = Vec::new();
    function.body.for_each_node(&mut |node| match node {
        Node::If(node) => work.push(node.condition),
        Node::Loop(node) => work.push(node.repeat),
        Node::Inst(inst) if function[*inst].op.is_access() => work.push(function[*inst].operands[0]),
        Node::Inst(_) => {}
    });
    let (mut seen, mut found) = (EntitySet::new(), Vec::new());
    while let Some(value) = work.pop() {
        if !seen.insert(value) {
            continue;
        }
        match function.definition(value) {
            Definition::Leaf(Leaf::Argument { index, .. }) if function.ty(value).is_int() => found.push(index),
            Definition::Leaf(_) => {}
            Definition::Merge if data.contains(value) && function.ty(value).is_int() => {}
            Definition::Merge => work.extend(&sources[value]),
            Definition::Inst(inst) => {
                let operands = function[inst].operands.iter();
                match function[inst].op {
                    _ if !data.contains(value) => work.extend(operands),
                    // A loaded index still has a stride, and a test of data may be joined with a test of bounds.
                    Op::PtrAdd | Op::Mul | Op::Sext | Op::Zext => work.extend(operands),
                    Op::Add | Op::Shl => work.extend(operands.filter(|&&operand| function.as_leaf(operand).is_none())),
                    Op::And | Op::Or | Op::Xor if function.ty(value) == Type::Bool => work.extend(operands),
                    _ => {}
                }
            }
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// The values that depend on memory, on floating-point numbers, or on the mixing of bits.
fn data_values(function: &Function, sources: &SecondaryMap<Value, Values>) -> EntitySet<Value> {
    use Op::*;
    let values = function.body.definitions(function);
    let mut data = EntitySet::new();
    while values.iter().fold(false, |changed, &value| {
        let is_data = match function.producer(value) {
            None => sources[value].iter().any(|&source| data.contains(source)),
            Some(inst) => {
                let is_indexing = match inst.op {
                    Add | Sub | Mul | Sdiv | Udiv | Srem | Urem | Smin | Smax | Umin | Umax | Abs | UsubSat => true,
                    Shl | Lshr | Ashr | And | Or | Trunc | Zext | Sext | PtrAdd | SpaceCast | Select => true,
                    Eq | Ne | Slt | Sle | Ult | Ule => true,
                    // `id ^ stride` pairs up work-items, and a constant operand mixes nothing in.
                    Xor => {
                        function.ty(value) == Type::Bool
                            || inst.operands.iter().any(|&operand| {
                                matches!(function.as_leaf(operand), Some(Leaf::Constant(_) | Leaf::System(_)))
                            })
                    }
                    _ => false,
                };
                !is_indexing || inst.operands.iter().any(|&operand| data.contains(operand))
            }
        };
        (is_data && data.insert(value)) | changed
    }) {}
    data
}
