//! Unstructured control flow, as the front end finds it.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::{Node, Position, Value};

/// A block of a [`Graph`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);
entity_impl!(Label, "block");

/// Blocks that jump to one another. The first is the entry, to which nothing jumps.
pub type Graph = PrimaryMap<Label, BasicBlock>;

/// Straight-line code and where it goes next.
#[derive(Clone, Debug, Default)]
pub struct BasicBlock {
    /// Values from [`crate::Function::merge`], which each edge to the block supplies.
    pub parameters: Vec<Value>,
    /// The code. It may hold ifs and loops that are structured already.
    pub nodes: Vec<Node>,
    /// How it ends.
    pub exit: Exit,
    /// The position of that end.
    pub position: Position,
}

/// The end of a block.
#[derive(Clone, Debug, Default)]
pub enum Exit {
    /// The work-item is done, or never gets here.
    #[default]
    Return,
    /// Goes on at another block.
    Jump(Edge),
    /// Takes the first edge if the `Bool` is true, else the second.
    Branch(Value, [Edge; 2]),
}

/// A way to a block.
#[derive(Clone, Debug)]
pub struct Edge {
    /// The block.
    pub target: Label,
    /// The values of its parameters.
    pub arguments: Vec<Value>,
}

impl Exit {
    /// The ways out.
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Return => &[],
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
        }
    }

    pub(super) fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Return => &mut [],
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
        }
    }
}

/// The part of a graph among `labels`. A node's index is its place in that list, and its weight is the label.
pub(super) fn subgraph(graph: &Graph, labels: &[Label]) -> petgraph::Graph<Label, ()> {
    let mut part = petgraph::Graph::new();
    let nodes: rustc_hash::FxHashMap<_, _> = labels.iter().map(|&label| (label, part.add_node(label))).collect();
    for label in labels {
        for target in graph[*label].exit.edges().iter().filter_map(|edge| nodes.get(&edge.target)) {
            part.add_edge(nodes[label], *target, ());
        }
    }
    part
}
