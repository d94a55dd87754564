//! Passes each value out through the results of the nodes between its definition and its uses.
//!
//! This is the one pass whose input need not be valid. Each use must come after its definition, and a work-item that
//! gets to a use must have run the definition, in the last iteration of each loop that holds only that. Then what the
//! other arm of an `if` yields does not matter.

use crate::{Block, Function, Node, SecondaryMap, Value};

/// Brings all uses in the body into scope.
pub fn close_scopes(function: &mut Function) {
    let mut body = std::mem::take(&mut function.body);
    let mut uses = SecondaryMap::new();
    body.for_each_use(function, &mut |value| uses[value] += 1);
    Closer { function, uses, names: SecondaryMap::new() }.block(&mut body);
    function.body = body;
}

struct Closer<'f> {
    function: &'f mut Function,
    /// How many uses of each value are still ahead.
    uses: SecondaryMap<Value, u32>,
    /// What stands for a value in the present scope.
    names: SecondaryMap<Value, Option<Value>>,
}

impl Closer<'_> {
    fn name(&self, value: Value) -> Value {
        self.names[value].unwrap_or(value)
    }

    fn read(&mut self, values: &mut [Value]) {
        for value in values {
            self.uses[*value] -= 1;
            *value = self.name(*value);
        }
    }

    /// Gives the values that the block defines, at any depth, and that may still be needed.
    fn block(&mut self, block: &mut Block) -> Vec<Value> {
        let mut defined = Vec::new();
        for node in &mut block.nodes {
            defined.extend(node.results(self.function));
            self.node(node, &mut defined);
        }
        self.read(&mut block.yields);
        defined
    }

    fn node(&mut self, node: &mut Node, defined: &mut Vec<Value>) {
        match node {
            Node::Inst(inst) => {
                let mut operands = std::mem::take(&mut self.function[*inst].operands);
                self.read(&mut operands);
                self.function[*inst].operands = operands;
            }
            Node::If(node) => {
                self.read(std::slice::from_mut(&mut node.condition));
                let inside = node.arms.each_mut().map(|arm| self.block(arm));
                for (arm, values) in inside.into_iter().enumerate() {
                    for value in self.needed(values) {
                        let mut yields = [self.function.undefined(self.function.ty(value)); 2];
                        yields[arm] = self.name(value);
                        self.names[value] = Some(node.add_result(self.function, yields));
                        defined.push(value);
                    }
                }
            }
            Node::Loop(node) => {
                self.read(&mut node.initial);
                let mut inside = self.block(&mut node.body);
                inside.extend(&node.parameters);
                self.read(std::slice::from_mut(&mut node.repeat));
                self.read(&mut node.exits);
                for value in self.needed(inside) {
                    let exit = self.name(value);
                    self.names[value] = Some(node.add_result(self.function, exit));
                    defined.push(value);
                }
            }
        }
    }

    fn needed(&self, mut values: Vec<Value>) -> Vec<Value> {
        values.retain(|&value| self.uses[value] > 0);
        values
    }
}
