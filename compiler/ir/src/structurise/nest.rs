//! Nests a reducible graph along its dominator tree.
//!
//! A block with one way in goes where that edge is. Any other follows the branch or the loop that dominates it,
//! guarded by whether the work-item is bound for it.

use std::collections::BTreeMap;

use petgraph::algo::dominators::simple_fast;
use petgraph::visit::{DfsPostOrder, Walker};

use super::graph::subgraph;
use super::loops::Forest;
use super::{Edge, Exit, Graph, Label};
use crate::{Block, EntitySet, Function, If, Loop, Node, Position, SecondaryMap, Value};

/// How a work-item goes on to a block that is not placed yet.
#[derive(Clone)]
struct Arrival {
    /// Whether it is bound there. This is true for exactly one arrival of a [`Pending`].
    bound: Value,
    arguments: Vec<Value>,
    position: Position,
}

/// The blocks that work-items may be bound for. `None` is the end of the kernel.
type Pending = BTreeMap<Option<Label>, Arrival>;

/// The tree for a graph. Values are not yet passed out of the nodes that define them: see
/// [`crate::passes::close_scopes`].
pub(super) fn nest(function: &mut Function, graph: Graph, forest: &Forest) -> Block {
    let whole = subgraph(&graph, &graph.keys().collect::<Vec<_>>());
    let dominators = simple_fast(&whole, 0.into());
    let mut order: Vec<_> = DfsPostOrder::new(&whole, 0.into()).iter(&whole).collect();
    order.reverse();

    let mut ways_in = SecondaryMap::<Label, u32>::new();
    for source in order.iter().map(|&node| whole[node]) {
        for edge in graph[source].exit.edges() {
            ways_in[edge.target] += u32::from(!forest.around(source).any(|header| header == edge.target));
        }
    }
    let (mut inline, mut after_branch, mut after_loop) = (EntitySet::new(), Followers::new(), Followers::new());
    for &node in &order {
        let Some(dominator) = dominators.immediate_dominator(node) else { continue };
        let (label, dominator) = (whole[node], whole[dominator]);
        let is_left = |&header: &Label| !forest.around(label).any(|around| around == header);
        match forest.around(dominator).take_while(is_left).last() {
            Some(header) => after_loop[header].push(label),
            None if ways_in[label] == 1 => inline.extend([label]),
            None => after_branch[dominator].push(label),
        }
    }
    let mut nester = Nester { function, graph, forest, inline, after_branch, after_loop, names: SecondaryMap::new() };
    let mut body = Block::default();
    nester.enter(whole[order[0]], Vec::new(), &mut body.nodes);
    crate::passes::rename(nester.function, &mut body, &|value| nester.names[value].unwrap_or(value));
    body
}

type Followers = SecondaryMap<Label, Vec<Label>>;

struct Nester<'a> {
    function: &'a mut Function,
    graph: Graph,
    forest: &'a Forest,
    /// The blocks that go where their one forward edge is. A block leaves the set when it is placed.
    inline: EntitySet<Label>,
    after_branch: Followers,
    after_loop: Followers,
    /// What stands for each parameter of a block that is not a header.
    names: SecondaryMap<Value, Option<Value>>,
}

impl Nester<'_> {
    /// Places a block and all that it dominates.
    fn enter(&mut self, label: Label, arguments: Vec<Value>, nodes: &mut Vec<Node>) -> Pending {
        let parameters = std::mem::take(&mut self.graph[label].parameters);
        if !self.forest.is_header(label) {
            for (parameter, argument) in parameters.into_iter().zip(arguments) {
                self.names[parameter] = Some(self.names[argument].unwrap_or(argument));
            }
            return self.place(label, nodes);
        }
        let mut body = Block::default();
        let mut pending = self.place(label, &mut body.nodes);
        let again = pending.remove(&Some(label)).expect("a header is the target of a back edge");
        body.yields = again.arguments;
        let (repeat, position) = (again.bound, again.position);
        let node = Loop { parameters, initial: arguments, body, repeat, exits: vec![], results: vec![], position };
        nodes.push(Node::Loop(Box::new(node)));
        let followers = std::mem::take(&mut self.after_loop[label]);
        self.follow(followers, pending, nodes)
    }

    /// Places a block, and what it dominates short of the exits of the loop that it heads.
    fn place(&mut self, label: Label, nodes: &mut Vec<Node>) -> Pending {
        let block = std::mem::take(&mut self.graph[label]);
        nodes.extend(block.nodes);
        let pending = match block.exit {
            Exit::Return => self.bound_for(None, Vec::new(), block.position),
            Exit::Jump(edge) => self.take(edge, block.position, nodes),
            Exit::Branch(condition, edges) => {
                let mut node = If { condition, arms: Default::default(), results: vec![], position: block.position };
                let [first, second] = edges;
                let first = self.take(first, block.position, &mut node.arms[0].nodes);
                let second = self.take(second, block.position, &mut node.arms[1].nodes);
                self.join(node, [first, second], nodes)
            }
        };
        let followers = std::mem::take(&mut self.after_branch[label]);
        self.follow(followers, pending, nodes)
    }

    fn take(&mut self, edge: Edge, position: Position, nodes: &mut Vec<Node>) -> Pending {
        if self.inline.remove(edge.target) {
            self.enter(edge.target, edge.arguments, nodes)
        } else {
            self.bound_for(Some(edge.target), edge.arguments, position)
        }
    }

    fn bound_for(&mut self, target: Option<Label>, arguments: Vec<Value>, position: Position) -> Pending {
        Pending::from([(target, Arrival { bound: self.function.boolean(true), arguments, position })])
    }

    /// Places blocks in turn, each for the work-items that are bound for it.
    fn follow(&mut self, followers: Vec<Label>, mut pending: Pending, nodes: &mut Vec<Node>) -> Pending {
        for label in followers {
            let arrival = pending.remove(&Some(label)).expect("a follower's predecessors are placed before it");
            if pending.is_empty() {
                pending = self.enter(label, arrival.arguments, nodes);
                continue;
            }
            let (condition, position) = (arrival.bound, arrival.position);
            let mut node = If { condition, arms: Default::default(), results: vec![], position };
            let inside = self.enter(label, arrival.arguments, &mut node.arms[0].nodes);
            // An arrival that the block does not touch is already false for those who enter it.
            let touched = pending.extract_if(.., |target, _| inside.contains_key(target)).collect();
            pending.extend(self.join(node, [inside, touched], nodes));
        }
        pending
    }

    /// Appends an `if`, with results that merge what is pending in its arms.
    fn join(&mut self, mut node: If, mut arms: [Pending; 2], nodes: &mut Vec<Node>) -> Pending {
        let mut merged: Pending = arms.iter().flatten().map(|(&target, arrival)| (target, arrival.clone())).collect();
        for (target, arrival) in &mut merged {
            let sides = [0, 1].map(|arm| arms[arm].remove(target));
            let never = self.function.boolean(false);
            let bound = sides.each_ref().map(|side| side.as_ref().map_or(never, |side| side.bound));
            arrival.bound = self.merge(&mut node, bound);
            for (index, argument) in arrival.arguments.iter_mut().enumerate() {
                let unused = self.function.undefined(self.function.ty(*argument));
                let values = sides.each_ref().map(|side| side.as_ref().map_or(unused, |side| side.arguments[index]));
                *argument = self.merge(&mut node, values);
            }
        }
        nodes.push(Node::If(Box::new(node)));
        merged
    }

    fn merge(&mut self, node: &mut If, [first, second]: [Value; 2]) -> Value {
        if first == second { first } else { node.add_result(self.function, [first, second]) }
    }
}
