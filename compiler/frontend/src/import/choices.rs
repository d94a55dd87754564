//! Turns a load from a choice of addresses back into a choice of loads.
//!
//! LLVM merges the loads of `c ? a[i] : b[i]` into one. In lanes, that makes a gather of two contiguous accesses, and
//! hides which buffer each reads.

use std::mem;

use cruller_ir::{Block, Builder, Effect, Function, If, InstData, Node, Op, SecondaryMap, Value, Values, passes};

/// How many instructions may lie between a choice and its load.
const REACH: usize = 16;

pub fn split_loads(function: &mut Function) {
    let mut splitter = Splitter { uses: SecondaryMap::new(), names: SecondaryMap::new(), changed: false };
    let mut body = mem::take(&mut function.body);
    body.for_each_use(function, &mut |value| splitter.uses[value] += 1);
    splitter.block(function, &mut body);
    passes::rename(function, &mut body, &|value| splitter.names[value].unwrap_or(value));
    function.body = body;
    if splitter.changed {
        passes::simplify(function);
    }
}

struct Splitter {
    uses: SecondaryMap<Value, u32>,
    /// What replaces the results of the loads that were split.
    names: SecondaryMap<Value, Option<Value>>,
    changed: bool,
}

impl Splitter {
    fn block(&mut self, function: &mut Function, block: &mut Block) {
        for mut node in mem::take(&mut block.nodes) {
            if let Node::Inst(inst) = node
                && function[inst].op == Op::Load
                && function[inst].is_plain()
                && let load = function[inst].clone()
                && let Some(values) = self.split(function, &mut block.nodes, &load, load.operands[0], &[])
            {
                load.results.iter().zip(values).for_each(|(&old, new)| self.names[old] = Some(new));
                self.changed = true;
                continue;
            }
            node.blocks_mut().iter_mut().for_each(|inner| self.block(function, inner));
            block.nodes.push(node);
        }
    }

    /// Does `load` at `pointer` plus `offsets`, as if at the end of `nodes`, if they choose that pointer just before
    /// and for this use alone.
    fn split(
        &self,
        function: &mut Function,
        nodes: &mut Vec<Node>,
        load: &InstData,
        pointer: Value,
        offsets: &[Value],
    ) -> Option<Values> {
        let index = (self.uses[pointer] == 1).then(|| recent(function, nodes, pointer))??;
        if let Some([base, offset]) = function.operands_of(pointer, Op::PtrAdd) {
            return self.split(function, nodes, load, base, &[&[offset], offsets].concat());
        }
        let pointers = match (&nodes[index], function.operands_of(pointer, Op::Select)) {
            (_, Some([condition, then, otherwise])) => {
                let node = If { condition, arms: Default::default(), results: Vec::new(), position: load.position };
                nodes.push(Node::If(node.into()));
                return self.load_in_arms(function, nodes.last_mut()?, load, [then, otherwise], offsets);
            }
            // An offset may not have been computed yet in the arms.
            (Node::If(node), _) if offsets.iter().all(|&offset| function.as_leaf(offset).is_some()) => {
                let place = node.results.iter().position(|&result| result == pointer)?;
                node.arms.each_ref().map(|arm| arm.yields[place])
            }
            _ => return None,
        };
        self.load_in_arms(function, &mut nodes[index], load, pointers, offsets)
    }

    fn load_in_arms(
        &self,
        function: &mut Function,
        node: &mut Node,
        load: &InstData,
        pointers: [Value; 2],
        offsets: &[Value],
    ) -> Option<Values> {
        let Node::If(node) = node else { return None };
        let [then, otherwise] = [0, 1].map(|arm| {
            let nodes = &mut node.arms[arm].nodes;
            self.split(function, nodes, load, pointers[arm], offsets).unwrap_or_else(|| {
                let mut builder = Builder::new(function);
                builder.position = load.position;
                let address =
                    offsets.iter().fold(pointers[arm], |base, &offset| builder.pure(Op::PtrAdd, &[base, offset]));
                let ty = builder.ty(load.results[0]);
                let inst = builder.load(address, ty, load.results.len(), load.align);
                nodes.append(&mut builder.nodes);
                builder[inst].results.clone()
            })
        });
        Some(
            then.into_iter()
                .zip(otherwise)
                .map(|(then, otherwise)| node.add_result(function, [then, otherwise]))
                .collect(),
        )
    }
}

/// The place of the node that defines a value, if only a few instructions follow it and none of them writes.
fn recent(function: &Function, nodes: &[Node], value: Value) -> Option<usize> {
    for (index, node) in nodes.iter().enumerate().rev().take(REACH) {
        match node {
            _ if node.results(function).contains(&value) => return Some(index),
            Node::Inst(inst)
                if matches!(function[*inst].op.effect(), Effect::Pure | Effect::Read) && function[*inst].is_plain() => {
            }
            _ => return None,
        }
    }
    None
}
