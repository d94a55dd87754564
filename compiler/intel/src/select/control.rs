//! Ifs and loops. Each merged value gets registers of its own, and copies that the coalescer mostly removes.

use cruller_ir::{If, Loop, Node, Value};

use super::Selector;
use super::condition::Test;
use crate::machine::{Action, Channels, Flow, Operand};

impl Selector<'_> {
    /// Selects nodes in order.
    pub(super) fn nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            match node {
                Node::Inst(inst) => self.inst(&self.function[*inst]),
                Node::If(node) => self.branch(node),
                Node::Loop(node) => self.repetition(node),
            }
        }
    }

    fn marker(&mut self, flow: Flow, uniform: bool, test: Option<Test>) {
        let channels = if uniform { Channels::SCALAR } else { self.out.program.all_lanes() };
        self.within(channels, |this| _ = this.push(Action::Flow(flow), Operand::NULL, &[]));
        if let Some(test) = test {
            test.guard(self.last());
        }
        self.flags.forget();
    }

    fn branch(&mut self, node: &If) {
        self.position = node.position;
        let uniform = self.is_uniform(node.condition);
        // Both arms of a divergent `if` may run, so a scalar that only one of them gives must live through both.
        let is_early = |this: &Self, result: Value| !uniform && this.is_uniform(result);
        for &result in &node.results {
            self.make_home(result);
            if is_early(self, result) {
                self.declare(result);
            }
        }
        let test = self.test(node.condition, uniform);
        self.divergence += u32::from(!uniform);
        for (arm, (flow, test)) in node.arms.iter().zip([(Flow::If, Some(test)), (Flow::Else, None)]) {
            self.marker(flow, uniform, test);
            self.nodes(&arm.nodes);
            self.position = node.position;
            for (&result, &value) in node.results.iter().zip(&arm.yields) {
                if !(is_early(self, result) && self.shapes.is_undefined(value)) {
                    self.assign(result, value);
                }
            }
        }
        self.divergence -= u32::from(!uniform);
        self.marker(Flow::EndIf, uniform, None);
    }

    fn repetition(&mut self, node: &Loop) {
        self.position = node.position;
        let uniform = self.is_uniform(node.repeat);
        for (&parameter, &value) in node.parameters.iter().zip(&node.initial) {
            self.make_home(parameter);
            self.assign(parameter, value);
        }
        self.marker(Flow::Do, uniform, None);
        self.divergence += u32::from(!uniform);
        self.nodes(&node.body.nodes);
        self.position = node.position;
        let test = self.test(node.repeat, uniform);
        for (&result, &exit) in node.results.iter().zip(&node.exits) {
            // A lane that has left keeps the last value that it gave a parameter.
            match node.parameters.iter().zip(&node.body.yields).find(|(_, value)| **value == exit) {
                Some((&parameter, _)) if self.is_uniform(parameter) == self.is_uniform(result) => {
                    self.homes[result] = self.homes[parameter];
                }
                _ => {
                    self.make_home(result);
                    self.assign(result, exit);
                }
            }
        }
        self.assign_together(&node.parameters, &node.body.yields);
        self.divergence -= u32::from(!uniform);
        self.marker(Flow::While, uniform, Some(test));
    }

    /// The number of registers that hold a value.
    pub(super) fn part_count(&self, value: Value) -> usize {
        1 + usize::from(self.is_pair(value))
    }

    fn make_home(&mut self, value: Value) {
        self.across(self.is_uniform(value), |this| {
            let (mut parts, count) = ([Operand::ZERO; 2], this.part_count(value));
            parts[..count].fill_with(|| this.temporary(this.slot_type(value)));
            this.define_parts(value, parts);
        });
    }

    /// Makes something for each register of a merged value, given the index of that part.
    fn for_each_part(&mut self, value: Value, mut make: impl FnMut(&mut Self, Operand, usize)) {
        self.across(self.is_uniform(value), |this| {
            for index in 0..this.part_count(value) {
                let part = this.home(value)[index];
                make(this, part, index);
            }
        });
    }

    fn declare(&mut self, value: Value) {
        self.for_each_part(value, |this, part, _| _ = this.push(Action::Declare, part, &[]));
    }

    fn assign(&mut self, target: Value, value: Value) {
        if self.function.is_undefined(value) {
            return self.declare(target);
        }
        self.for_each_part(target, |this, part, index| {
            let source = this.parts(value)[index].view(part.ty);
            this.mov(part, source);
        });
    }

    /// Reads all the values before it writes any target.
    fn assign_together(&mut self, targets: &[Value], values: &[Value]) {
        let (function, mut copies) = (self.function, Vec::new());
        for (&target, &value) in targets.iter().zip(values).filter(|(_, value)| !function.is_undefined(**value)) {
            self.for_each_part(target, |this, part, index| {
                let (source, between) = (this.parts(value)[index].view(part.ty), this.temporary(part.ty));
                this.mov(between, source);
                copies.push((this.channels, part, between));
            });
        }
        for (channels, part, between) in copies {
            self.within(channels, |this| this.mov(part, between));
        }
    }
}
