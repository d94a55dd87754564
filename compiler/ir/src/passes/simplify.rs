//! Folds identities, shares equal pure instructions, and removes needless merges and dead code.

use rustc_hash::FxHashMap;

use crate::{
    Block, Builder, Effect, EntitySet, Flags, Function, If, Inst, Loop, Node, Op, SecondaryMap, Type, Value, Values,
    fold,
};

/// Tidies a function. It takes time linear in its size, so it can follow any lowering.
pub fn simplify(function: &mut Function) {
    let body = std::mem::take(&mut function.body);
    let mut simplifier = Simplifier::default();
    function.body = simplifier.block(function, body, &mut []);
    super::remove_dead(function);
}

type Key = (Op, Flags, Type, Values);

#[derive(Default)]
struct Simplifier {
    names: SecondaryMap<Value, Option<Value>>,
    /// The pure instructions in scope, and their keys in order of definition.
    known: FxHashMap<Key, Value>,
    keys: Vec<Key>,
    /// The values whose scope has ended.
    ended: EntitySet<Value>,
}

impl Simplifier {
    fn read(&self, values: &mut [Value]) {
        values.iter_mut().for_each(|value| *value = self.names[*value].unwrap_or(*value));
    }

    /// Simplifies a block as a scope of its own. `more` are other values that are read at its end.
    fn block(&mut self, function: &mut Function, mut block: Block, more: &mut [Value]) -> Block {
        let depth = self.keys.len();
        let mut builder = Builder::new(function);
        self.nodes(&mut builder, block.nodes);
        self.read(&mut block.yields);
        self.read(more);
        for key in self.keys.drain(depth..) {
            self.known.remove(&key);
        }
        self.ended.extend(builder.nodes.iter().flat_map(|node| node.results(&builder)).copied());
        Block { nodes: builder.nodes, yields: block.yields }
    }

    fn nodes(&mut self, builder: &mut Builder, nodes: Vec<Node>) {
        for node in nodes {
            match node {
                Node::Inst(inst) => self.inst(builder, inst),
                Node::If(node) => self.branch(builder, node),
                Node::Loop(node) => self.repetition(builder, node),
            }
        }
    }

    fn inst(&mut self, builder: &mut Builder, inst: Inst) {
        self.read(&mut builder[inst].operands);
        let data = &builder[inst];
        if data.op.effect() == Effect::Pure {
            let result = data.results[0];
            let key = (data.op, data.flags, builder.ty(result), data.operands.clone());
            builder.position = data.position;
            let equal = self.known.get(&key).copied();
            self.names[result] = equal.or_else(|| self.share(builder, |inner| fold::fold(inner, key.0, &key.3, key.2)));
            if self.names[result].is_some() {
                return;
            }
            self.known.insert(key.clone(), result);
            self.keys.push(key);
        }
        builder.nodes.push(Node::Inst(inst));
    }

    /// Builds a value, with the new instructions shared like the old ones.
    fn share(&mut self, builder: &mut Builder, build: impl FnOnce(&mut Builder) -> Option<Value>) -> Option<Value> {
        let start = builder.nodes.len();
        let value = build(builder)?;
        let added = builder.nodes.split_off(start);
        self.nodes(builder, added);
        Some(self.names[value].unwrap_or(value))
    }

    fn branch(&mut self, builder: &mut Builder, mut node: Box<If>) {
        self.read(std::slice::from_mut(&mut node.condition));
        if let Some(inner) = builder.complement(node.condition) {
            node.condition = inner;
            node.arms.swap(0, 1);
        }
        if let Some(truth) = builder.as_constant(node.condition) {
            let mut arm = std::mem::take(&mut node.arms[usize::from(truth == 0)]);
            self.nodes(builder, arm.nodes);
            self.read(&mut arm.yields);
            node.results.iter().zip(arm.yields).for_each(|(&result, value)| self.names[result] = Some(value));
            return;
        }
        node.arms = std::mem::take(&mut node.arms).map(|arm| self.block(builder, arm, &mut []));
        let (condition, position) = (node.condition, node.position);
        let mut merged = FxHashMap::default();
        let mut selected = Vec::new();
        for (index, &result) in node.results.iter().enumerate() {
            let [a, b] = node.arms.each_ref().map(|arm| arm.yields[index]);
            if self.ended.contains(a) || self.ended.contains(b) {
                self.names[result] = Some(*merged.entry([a, b]).or_insert(result));
            } else {
                selected.push((result, [condition, a, b]));
            }
        }
        builder.nodes.push(Node::If(node));
        for (result, operands) in selected {
            builder.position = position;
            self.names[result] = self.share(builder, |inner| Some(inner.pure(Op::Select, &operands)));
        }
    }

    fn repetition(&mut self, builder: &mut Builder, mut node: Box<Loop>) {
        self.read(&mut node.initial);
        for (index, &parameter) in node.parameters.iter().enumerate() {
            if [parameter, node.initial[index]].contains(&node.body.yields[index]) {
                self.names[parameter] = Some(node.initial[index]);
            }
        }
        node.exits.push(node.repeat);
        node.body = self.block(builder, std::mem::take(&mut node.body), &mut node.exits);
        node.repeat = node.exits.pop().expect("it was pushed above");
        self.ended.extend(node.parameters.iter().copied());
        let mut merged = FxHashMap::default();
        for (&result, &exit) in node.results.iter().zip(&node.exits) {
            let inside = self.ended.contains(exit);
            self.names[result] = Some(if inside { *merged.entry(exit).or_insert(result) } else { exit });
        }
        builder.nodes.push(Node::Loop(node));
    }
}
