//! Makes the image and the sampler of each image instruction leaves.
//!
//! A message names both in its descriptor. OpenCL C has no variables of these types, but LLVM makes some when it
//! merges the arms of a branch; such an instruction is repeated under a test for each leaf that may reach it.

use cruller_ir::{Function, InstData, Leaf, Op, SecondaryMap, Type, Value, Values};
use cruller_program::Chip;

use super::term::{Code, Terms, rewrite};

/// How many of an operation's first operands are handles.
fn handles(op: Op) -> usize {
    use Op::*;
    match op {
        ImageSample => 2,
        ImageLoad | ImageStore | ImageOrder | ImageDataType | ImageWidth | ImageHeight | ImageDepth => 1,
        _ => 0,
    }
}

/// Splits the instructions whose handles are chosen at run time.
pub fn lower(function: &mut Function, chip: Chip) {
    let is_chosen = |function: &Function, data: &InstData| {
        data.operands[..handles(data.op)].iter().any(|&handle| function.as_leaf(handle).is_none())
    };
    if !function.body.any_inst(function, &|data| is_chosen(function, data)) {
        return;
    }
    let sources = function.body.merge_sources();
    rewrite(function, chip, |code, data| {
        let is_chosen = is_chosen(&code.builder(), data);
        is_chosen.then(|| split(code, data.clone(), &sources))
    });
}

fn split<'a>(code: &'a Code<'a>, data: InstData, sources: &SecondaryMap<Value, Values>) -> Terms<'a> {
    for index in 0..handles(data.op) {
        let leaves = candidates(&code.builder(), data.operands[index], sources);
        if !leaves.is_empty() && leaves != [data.operands[index]] {
            return try_each(code, &data, index, &leaves, sources);
        }
    }
    let types: Vec<Type> = code.terms(&data.results).iter().map(|result| result.ty()).collect();
    code.append(data.op, &code.terms(&data.operands), &types, data.flags, 0)
}

fn try_each<'a>(
    code: &'a Code<'a>,
    data: &InstData,
    index: usize,
    leaves: &[Value],
    sources: &SecondaryMap<Value, Values>,
) -> Terms<'a> {
    let mut first = data.clone();
    first.operands[index] = leaves[0];
    if leaves.len() == 1 {
        return split(code, first, sources);
    }
    let is_first = code.term(data.operands[index]).bits().equals(code.term(leaves[0]).bits());
    code.branch(is_first, || split(code, first, sources), || try_each(code, data, index, &leaves[1..], sources))
}

/// The leaves that selects and merges may pass to a value.
fn candidates(function: &Function, value: Value, sources: &SecondaryMap<Value, Values>) -> Vec<Value> {
    let (mut reached, mut next) = (vec![value], 0);
    while let Some(&value) = reached.get(next) {
        let choices = function.operands_of::<3>(value, Op::Select);
        for &source in choices.as_ref().map_or(&sources[value][..], |choices| &choices[1..]) {
            if !reached.contains(&source) {
                reached.push(source);
            }
        }
        next += 1;
    }
    reached.retain(|&value| function.as_leaf(value).is_some_and(|leaf| leaf != Leaf::Undefined));
    reached
}
