//! Makes each if and loop around a barrier one that the whole group provably agrees on.
//!
//! OpenCL demands that it does agree, but shapes cannot always tell, and real kernels return early before a barrier
//! and expect the rest to go on. Such an if is taken apart: its barriers run unconditionally, and the code
//! between them under a guard. Such a loop runs until no work-item is left in it, which they vote on in local memory.

use cruller_program::Facts;

use crate::shapes::{Scope, Shapes, Tile};
use crate::{Block, Builder, Flags, Function, If, Loop, Node, Op, SecondaryMap, SlotData, Space, Type, Value, passes};

/// Whether a node is a barrier or holds one.
pub fn has_barrier(function: &Function, node: &Node) -> bool {
    node.any_inst(function, &|data| data.op == Op::Barrier)
}

/// Afterwards each condition that decides a barrier has the scope of the group.
pub fn make_barriers_uniform(function: &mut Function, facts: &Facts) {
    let shapes = Shapes::new(function, facts, Tile::ITEM);
    let mut body = std::mem::take(&mut function.body);
    let mut pass = Pass { shapes, names: SecondaryMap::new() };
    let mut builder = Builder::new(function);
    pass.nodes(&mut builder, std::mem::take(&mut body.nodes), None);
    body.nodes = builder.nodes;
    passes::rename(function, &mut body, &|value| pass.names[value].unwrap_or(value));
    function.body = body;
    passes::close_scopes(function);
    passes::simplify(function);
}

struct Pass {
    shapes: Shapes,
    /// What stands for the results of the nodes that were taken apart.
    names: SecondaryMap<Value, Option<Value>>,
}

impl Pass {
    fn name(&self, value: Value) -> Value {
        self.names[value].unwrap_or(value)
    }

    /// Appends nodes that only the work-items for which `guard` holds may run.
    fn nodes(&mut self, builder: &mut Builder, nodes: Vec<Node>, guard: Option<Value>) {
        let mut region = Vec::new();
        for node in nodes {
            if !has_barrier(builder, &node) {
                region.push(node);
                continue;
            }
            guarded(builder, std::mem::take(&mut region), guard);
            builder.position = node.position(builder);
            let is_agreed = |condition: Value| guard.is_none() && self.shapes[condition].scope <= Scope::Group;
            match node {
                Node::If(node) if !is_agreed(node.condition) => self.split_if(builder, *node, guard),
                Node::Loop(node) if !is_agreed(node.repeat) => self.vote_on_loop(builder, *node, guard),
                mut node => {
                    for block in node.blocks_mut() {
                        let mut inner = Builder::new(builder);
                        self.nodes(&mut inner, std::mem::take(&mut block.nodes), None);
                        block.nodes = inner.nodes;
                    }
                    builder.nodes.push(node);
                }
            }
        }
        guarded(builder, region, guard);
    }

    fn split_if(&mut self, builder: &mut Builder, node: If, guard: Option<Value>) {
        let (outer, condition) = (guard.unwrap_or(builder.boolean(true)), self.name(node.condition));
        let conditions = [condition, builder.not(condition)];
        let mut yields = Vec::new();
        for (arm, condition) in node.arms.into_iter().zip(conditions) {
            let guard = builder.pure(Op::And, &[outer, condition]);
            self.nodes(builder, arm.nodes, Some(guard));
            yields.push(arm.yields);
        }
        for (index, &result) in node.results.iter().enumerate() {
            let operands = [condition, self.name(yields[0][index]), self.name(yields[1][index])];
            self.names[result] = Some(builder.pure(Op::Select, &operands));
        }
    }

    fn vote_on_loop(&mut self, builder: &mut Builder, mut node: Loop, guard: Option<Value>) {
        let mut inner = Builder::new(builder);
        inner.position = node.position;
        let inside = inner.merge(Type::Bool);
        self.nodes(&mut inner, std::mem::take(&mut node.body.nodes), Some(inside));
        let staying = inner.pure(Op::And, &[inside, self.name(node.repeat)]);
        node.parameters.push(inside);
        node.initial.push(guard.unwrap_or(inner.boolean(true)));
        node.body.yields.push(staying);
        // A work-item that has left keeps its results in parameters.
        for exit in &mut node.exits {
            let ty = inner.ty(*exit);
            let kept = inner.merge(ty);
            *exit = inner.pure(Op::Select, &[inside, self.name(*exit), kept]);
            node.parameters.push(kept);
            node.initial.push(inner.undefined(ty));
            node.body.yields.push(*exit);
        }
        node.repeat = any_in_group(&mut inner, staying);
        node.body.nodes = inner.nodes;
        builder.nodes.push(Node::Loop(Box::new(node)));
    }
}

fn guarded(builder: &mut Builder, nodes: Vec<Node>, guard: Option<Value>) {
    match (guard, nodes.first().map(|first| first.position(builder))) {
        (Some(condition), Some(position)) => {
            let arms = [Block { nodes, yields: Vec::new() }, Block::default()];
            builder.nodes.push(Node::If(Box::new(If { condition, arms, results: Vec::new(), position })));
        }
        _ => builder.nodes.extend(nodes),
    }
}

/// Whether any work-item of the group votes true.
fn any_in_group(builder: &mut Builder, vote: Value) -> Value {
    let flag = builder.add_slot(SlotData { space: Space::Local, size: 4, align: 4, bytes: Vec::new() });
    let [no, yes] = [0, 1].map(|bits| builder.constant(Type::I32, bits));
    let barrier = |builder: &mut Builder| {
        let inst = builder.append(Op::Barrier, &[], &[]);
        builder[inst].flags = Flags::LOCAL;
    };
    builder.store(flag, &[no], 4);
    barrier(builder);
    builder.store(flag, &[yes], 4);
    let store = builder.nodes.split_off(builder.nodes.len() - 1);
    guarded(builder, store, Some(vote));
    barrier(builder);
    let load = builder.load(flag, Type::I32, 1, 4);
    barrier(builder);
    builder.pure(Op::Ne, &[builder[load].results[0], no])
}
