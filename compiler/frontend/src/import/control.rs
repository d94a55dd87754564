//! Blocks, phis and terminators, and structured nodes for the operations that expand to them.

use std::mem;

use cruller_ir as ir;
use cruller_ir::{BasicBlock, Edge, Exit, Label, Node, Op};
use rustc_hash::FxHashSet;

use super::parts::parts;
use super::{Importer, Outcome, Parts, Refusal, integer};
use crate::Result;
use crate::llvm::{Block, Opcode, Value};

/// A way that a branch takes less than once in this many times is rare.
const RARE: u64 = 100;

/// The blocks that can be reached, each after all that dominate it.
fn reverse_postorder(kernel: Value) -> Vec<Block> {
    let mut order = Vec::new();
    let mut seen = FxHashSet::from_iter([kernel.entry()]);
    let mut stack = vec![(kernel.entry(), kernel.entry().terminator().successor_count())];
    while let Some((block, left)) = stack.pop() {
        if left == 0 {
            order.push(block);
            continue;
        }
        stack.push((block, left - 1));
        let next = block.terminator().successor(left - 1);
        if seen.insert(next) {
            stack.push((next, next.terminator().successor_count()));
        }
    }
    order.reverse();
    order
}

fn is_phi(instruction: &Value) -> bool {
    instruction.opcode() == Some(Opcode::LLVMPHI)
}

/// Whether a way out of a block is never taken, as the default of a `switch` that has a case for every value.
fn is_dead_end(terminator: Value, successor: u32) -> bool {
    terminator.successor(successor).first().opcode() == Some(Opcode::LLVMUnreachable)
}

impl Importer<'_> {
    pub(super) fn body(&mut self, kernel: Value) -> Result<()> {
        let blocks = reverse_postorder(kernel);
        for &block in &blocks {
            let label = self.graph.push(BasicBlock::default());
            self.labels.insert(block, label);
        }
        for block in blocks {
            let (label, terminator) = (self.labels[&block], block.terminator());
            for instruction in block.instructions().take_while(|&instruction| instruction != terminator) {
                let value = self.at(instruction, |this| match this.fields.get(&instruction) {
                    _ if is_phi(&instruction) => this.parameters(label, instruction),
                    Some(&field) if instruction.opcode() == Some(Opcode::LLVMLoad) => {
                        this.read_field(field, instruction.ty())
                    }
                    Some(_) => Ok(Parts::new()),
                    None => this.instruction(instruction),
                })?;
                self.values.insert(instruction, value);
            }
            self.at(terminator, |this| this.terminator(label, terminator))?;
        }
        Ok(())
    }

    fn parameters(&mut self, label: Label, phi: Value) -> Outcome {
        let values: Parts = parts(phi.ty(), self.layout)?.iter().map(|part| self.builder.merge(part.ty)).collect();
        self.graph[label].parameters.extend_from_slice(&values);
        Ok(values)
    }

    fn terminator(&mut self, label: Label, terminator: Value) -> Outcome<()> {
        let exit = match terminator.opcode() {
            Some(Opcode::LLVMRet | Opcode::LLVMUnreachable) => Exit::Return,
            Some(Opcode::LLVMBr) if terminator.successor_count() == 1 => Exit::Jump(self.edge(terminator, 0)?),
            Some(Opcode::LLVMBr) => {
                let condition = self.scalar(terminator, 0)?;
                match terminator.branch_weights() {
                    Some([taken, other]) if taken.max(other) > RARE * taken.min(other) => {
                        self.builder.expect(condition, taken > other);
                    }
                    _ => {}
                }
                Exit::Branch(condition, [self.edge(terminator, 0)?, self.edge(terminator, 1)?])
            }
            Some(Opcode::LLVMSwitch) => return self.switch(label, terminator),
            _ => return Err(Refusal::Unsupported),
        };
        self.finish(label, exit);
        Ok(())
    }

    fn finish(&mut self, label: Label, exit: Exit) {
        let block = &mut self.graph[label];
        (block.nodes, block.exit, block.position) = (mem::take(&mut self.builder.nodes), exit, self.builder.position);
    }

    fn edge(&mut self, terminator: Value, successor: u32) -> Outcome<Edge> {
        let (from, to) = (terminator.block(), terminator.successor(successor));
        let mut arguments = Vec::new();
        for phi in to.instructions().take_while(is_phi) {
            let (_, value) = phi.incoming().find(|(block, _)| *block == from).expect("a phi names each predecessor");
            arguments.extend(self.value(value)?);
        }
        Ok(Edge { target: self.labels[&to], arguments })
    }

    /// A chain of tests with one for each destination, which nests without guards where a search tree would not.
    fn switch(&mut self, mut label: Label, switch: Value) -> Outcome<()> {
        let (selector, shape) = (self.operand(switch, 0)?, parts(switch.operand(0).ty(), self.layout)?);
        let mut cases: Vec<_> = (1..switch.successor_count()).collect();
        let default = cases.last().copied().filter(|_| is_dead_end(switch, 0)).unwrap_or(0);
        cases.retain(|&case| switch.successor(case) != switch.successor(default));
        cases.sort_by_key(|&case| self.labels[&switch.successor(case)]);
        for group in cases.chunk_by(|&a, &b| switch.successor(a) == switch.successor(b)) {
            let mut taken = self.builder.boolean(false);
            for &case in group {
                let value = self.value(switch.case_value(case))?;
                let equal = integer::apply(&mut self.builder, Op::Eq, &[&selector, &value], &shape)?[0];
                taken = self.builder.pure(Op::Or, &[equal, taken]);
            }
            let next = self.graph.push(BasicBlock::default());
            let edges = [self.edge(switch, group[0])?, Edge { target: next, arguments: Vec::new() }];
            self.finish(mem::replace(&mut label, next), Exit::Branch(taken, edges));
        }
        let default = self.edge(switch, default)?;
        self.finish(label, Exit::Jump(default));
        Ok(())
    }

    /// The nodes that `fill` makes, apart from those before.
    fn nested<T>(&mut self, fill: impl FnOnce(&mut Self) -> T) -> (Vec<Node>, T) {
        let outer = mem::take(&mut self.builder.nodes);
        let result = fill(self);
        (mem::replace(&mut self.builder.nodes, outer), result)
    }

    /// Does what `then` makes only where a condition holds.
    pub(super) fn when(&mut self, condition: ir::Value, then: impl FnOnce(&mut Self)) {
        let (nodes, ()) = self.nested(then);
        let arms = [ir::Block { nodes, yields: Default::default() }, ir::Block::default()];
        let node = ir::If { condition, arms, results: Default::default(), position: self.builder.position };
        self.builder.nodes.push(Node::If(node.into()));
    }

    /// Does what `body` makes for each multiple of `step` below `end`.
    pub(super) fn count_up(&mut self, end: ir::Value, step: u64, body: impl FnOnce(&mut Self, ir::Value)) {
        let ty = self.builder.ty(end);
        let (zero, counter) = (self.builder.constant(ty, 0), self.builder.merge(ty));
        let any = self.builder.pure(Op::Ne, &[end, zero]);
        self.when(any, |this| {
            let (nodes, (next, repeat)) = this.nested(|this| {
                body(this, counter);
                let next = this.builder.with_constant(Op::Add, counter, step);
                (next, this.builder.pure(Op::Ult, &[next, end]))
            });
            let node = ir::Loop {
                initial: vec![zero],
                parameters: vec![counter],
                body: ir::Block { nodes, yields: vec![next] },
                repeat,
                exits: Vec::new(),
                results: Vec::new(),
                position: this.builder.position,
            };
            this.builder.nodes.push(Node::Loop(node.into()));
        });
    }
}
