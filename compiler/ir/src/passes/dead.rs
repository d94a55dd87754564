//! Removes what nothing observable depends on. A loop without effects is assumed to end.

use crate::{Block, Definition, EntitySet, Function, Node, SecondaryMap, Value, Values};

/// Removes unused instructions, nodes, results and parameters.
pub fn remove_dead(function: &mut Function) {
    let mut body = std::mem::take(&mut function.body);
    let mut needs = Needs { function, sources: body.merge_sources(), wanted: Vec::new() };
    needs.block(&body);
    let mut live = EntitySet::new();
    while let Some(value) = needs.wanted.pop() {
        if live.insert(value) {
            needs.wanted.extend(match function.definition(value) {
                Definition::Inst(inst) => &function[inst].operands,
                _ => &needs.sources[value],
            });
        }
    }
    sweep(function, &mut body, &live);
    function.body = body;
}

struct Needs<'f> {
    function: &'f Function,
    /// What each merged value is made from, the deciding condition included.
    sources: SecondaryMap<Value, Values>,
    wanted: Vec<Value>,
}

impl Needs<'_> {
    /// Notes what a block needs, and tells whether it does anything observable.
    fn block(&mut self, block: &Block) -> bool {
        block.nodes.iter().fold(false, |observable, node| self.node(node) | observable)
    }

    fn node(&mut self, node: &Node) -> bool {
        let (observable, decided_by) = match node {
            Node::Inst(inst) => (self.function[*inst].is_observable(), &self.function[*inst].operands[..]),
            Node::If(node) => {
                node.results.iter().for_each(|&result| self.sources[result].push(node.condition));
                (self.block(&node.arms[0]) | self.block(&node.arms[1]), std::slice::from_ref(&node.condition))
            }
            Node::Loop(node) => {
                node.results.iter().for_each(|&result| self.sources[result].push(node.repeat));
                (self.block(&node.body), std::slice::from_ref(&node.repeat))
            }
        };
        if observable {
            self.wanted.extend(decided_by);
        }
        observable
    }
}

fn sweep(function: &Function, block: &mut Block, live: &EntitySet<Value>) {
    let prune = |targets: &mut Vec<Value>, sources: &mut [&mut Vec<Value>]| {
        for list in sources {
            let mut targets = targets.iter();
            list.retain(|_| targets.next().is_some_and(|&target| live.contains(target)));
        }
        targets.retain(|&target| live.contains(target));
    };
    block.nodes.retain_mut(|node| {
        match node {
            Node::Inst(inst) if function[*inst].is_observable() => return true,
            Node::Inst(_) => {}
            Node::If(node) => prune(&mut node.results, &mut node.arms.each_mut().map(|arm| &mut arm.yields)),
            Node::Loop(node) => {
                prune(&mut node.results, &mut [&mut node.exits]);
                prune(&mut node.parameters, &mut [&mut node.initial, &mut node.body.yields]);
            }
        }
        node.blocks_mut().iter_mut().for_each(|inner| sweep(function, inner, live));
        node.results(function).iter().any(|&result| live.contains(result))
            || node.blocks().iter().any(|inner| !inner.nodes.is_empty())
    });
}
