//! Within a block, holds stores back for as long as nothing may look at their bytes, and drops loads of known values.
//!
//! NVIDIA's assembler does not know which buffers are disjoint, so it cannot start a load before an earlier store. Here
//! loads get ahead of stores, and both come to stand in runs that can merge. Local memory is left alone, for programs
//! that count on lockstep.

use cruller_ir::passes::{self, Address, Roots};
use cruller_ir::{Block, Effect, Function, Inst, InstData, Node, Op, SecondaryMap, Space, Type, Value, Values};
use cruller_program::Facts;
use rustc_hash::FxHashMap;

/// The most stores that are held back, and the most accesses that are remembered.
const WINDOW: usize = 64;

/// Needs narrow addresses.
pub fn forward_accesses(function: &mut Function, facts: &Facts) {
    let (roots, mut body) = (Roots::new(function, facts), std::mem::take(&mut function.body));
    let mut forwarder = Forwarder { function, facts, roots, names: SecondaryMap::new() };
    forwarder.block(&mut body);
    let names = forwarder.names;
    passes::rename(function, &mut body, &|value| names[value].unwrap_or(value));
    function.body = body;
    passes::simplify(function);
}

struct Forwarder<'a> {
    function: &'a Function,
    facts: &'a Facts,
    roots: Roots,
    names: SecondaryMap<Value, Option<Value>>,
}

/// What is known at a point of a block.
#[derive(Default)]
struct Memory {
    /// The stores that were held back, in order.
    held: Vec<Inst>,
    /// The accesses whose elements are still in memory.
    current: Vec<Inst>,
    /// What constant memory and textures gave, by the operands, the index and the type.
    constant: FxHashMap<(Values, usize, Type), Value>,
}

impl Forwarder<'_> {
    fn block(&mut self, block: &mut Block) {
        let (function, mut memory) = (self.function, Memory::default());
        for mut node in std::mem::take(&mut block.nodes) {
            node.blocks_mut().iter_mut().for_each(|inner| self.block(inner));
            match node {
                Node::Inst(inst) if self.reads_constant(&function[inst]) => self.share(&function[inst], &mut memory),
                Node::Inst(inst) if self.is_tracked(&function[inst]) => {
                    self.access(inst, &mut memory, &mut block.nodes);
                    continue;
                }
                _ if node
                    .any_inst(function, &|data| data.op.effect() != Effect::Pure && !self.reads_constant(data)) =>
                {
                    block.nodes.extend(memory.held.drain(..).map(Node::Inst));
                    memory.current.clear();
                }
                _ => {}
            }
            block.nodes.push(node);
        }
        block.nodes.extend(memory.held.into_iter().map(Node::Inst));
    }

    fn reads_constant(&self, data: &InstData) -> bool {
        data.op == Op::ImageSample
            || data.op == Op::Load
                && data.is_plain()
                && self.function.ty(data.operands[0]) == Type::Ptr(Space::Constant)
    }

    fn is_tracked(&self, data: &InstData) -> bool {
        matches!(data.op, Op::Load | Op::Store)
            && data.is_plain()
            && matches!(self.function.ty(data.operands[0]), Type::Ptr(Space::Global | Space::Private))
    }

    fn share(&mut self, data: &InstData, memory: &mut Memory) {
        for (index, &result) in data.results.iter().enumerate() {
            let key = (data.operands.clone(), index, self.function.ty(result));
            self.names[result] = Some(*memory.constant.entry(key).or_insert(result));
        }
    }

    fn access(&mut self, inst: Inst, memory: &mut Memory, nodes: &mut Vec<Node>) {
        let (function, data) = (self.function, &self.function[inst]);
        if data.op == Op::Store {
            memory.held.retain(|&other| !self.is_same(other, inst));
            memory.current.retain(|&other| !self.may_overlap(other, inst));
            memory.held.push(inst);
            nodes.extend(memory.held.drain(..memory.held.len().saturating_sub(WINDOW)).map(Node::Inst));
        } else if let Some(&known) = memory.current.iter().find(|&&other| self.is_same(other, inst)) {
            for (&result, &value) in data.results.iter().zip(function[known].elements()) {
                self.names[result] = Some(self.names[value].unwrap_or(value));
            }
            return;
        } else {
            let needed = memory.held.iter().rposition(|&other| self.may_overlap(other, inst));
            nodes.extend(memory.held.drain(..needed.map_or(0, |index| index + 1)).map(Node::Inst));
            nodes.push(Node::Inst(inst));
        }
        memory.current.push(inst);
        memory.current.drain(..memory.current.len().saturating_sub(WINDOW));
    }

    fn address(&self, access: Inst) -> Address {
        Address::of(self.function, self.function[access].operands[0])
    }

    fn is_same(&self, a: Inst, b: Inst) -> bool {
        let types = |access: Inst| self.function[access].elements().iter().map(|&element| self.function.ty(element));
        self.address(a) == self.address(b) && types(a).eq(types(b))
    }

    fn may_overlap(&self, a: Inst, b: Inst) -> bool {
        let (first, second) = (self.address(a), self.address(b));
        if (first.base, first.offset) != (second.base, second.offset) {
            return self.roots.may_alias(self.function, self.facts, first.base, second.base);
        }
        let size = |access: Inst| self.function.access_size(&self.function[access]) as i64;
        (1 - size(b)..size(a)).contains(&second.displacement.wrapping_sub(first.displacement))
    }
}
