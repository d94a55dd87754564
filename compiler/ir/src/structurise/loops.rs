//! Finds the loops of a graph, and gives each a single entry.
//!
//! A loop is a strongly connected component; the loops inside it are those that remain without its header. A loop
//! with several entries gets a new header, which is told by a parameter which of them to go to.

use petgraph::Direction::Incoming;
use petgraph::algo::kosaraju_scc;
use petgraph::visit::{Dfs, Walker};

use super::graph::subgraph;
use super::{BasicBlock, Edge, Exit, Graph, Label};
use crate::{Builder, EntitySet, Function, Op, SecondaryMap, Type, Value};

/// How loops nest. A loop is named by its header.
#[derive(Default)]
pub(super) struct Forest {
    /// The innermost loop around each block, not counting the one that it heads.
    outer: SecondaryMap<Label, Option<Label>>,
    headers: EntitySet<Label>,
}

impl Forest {
    pub fn is_header(&self, label: Label) -> bool {
        self.headers.contains(label)
    }

    /// The loops that hold a block, innermost first.
    pub fn around(&self, label: Label) -> impl Iterator<Item = Label> {
        let innermost = if self.is_header(label) { Some(label) } else { self.outer[label] };
        std::iter::successors(innermost, |&header| self.outer[header])
    }
}

/// Makes the graph reducible, and gives its loops.
pub(super) fn find(function: &mut Function, graph: &mut Graph) -> Forest {
    let whole = subgraph(graph, &graph.keys().collect::<Vec<_>>());
    let reachable = Dfs::new(&whole, 0.into()).iter(&whole).map(|node| whole[node]).collect();
    let mut forest = Forest::default();
    let mut regions: Vec<(Option<Label>, Vec<Label>)> = vec![(None, reachable)];
    while let Some((outer, mut labels)) = regions.pop() {
        let mut inside = subgraph(graph, &labels);
        inside.retain_edges(|part, edge| part.edge_endpoints(edge).is_none_or(|(_, to)| Some(part[to]) != outer));
        for component in kosaraju_scc(&inside) {
            if component.len() == 1 && !inside.contains_edge(component[0], component[0]) {
                if Some(inside[component[0]]) != outer {
                    forest.outer[inside[component[0]]] = outer;
                }
                continue;
            }
            let nodes: rustc_hash::FxHashSet<_> = component.iter().copied().collect();
            let is_entry = |&&node: &&_| inside.neighbors_directed(node, Incoming).any(|from| !nodes.contains(&from));
            let entries: Vec<Label> = component.iter().filter(is_entry).map(|&node| inside[node]).collect();
            let mut members: Vec<Label> = component.iter().map(|&node| inside[node]).collect();
            let header = match entries[..] {
                [entry] => entry,
                _ => {
                    let added = dispatch(function, graph, &labels, &entries);
                    members.extend(&added);
                    labels.extend(&added);
                    added[0]
                }
            };
            forest.headers.insert(header);
            forest.outer[header] = outer;
            regions.push((Some(header), members));
        }
    }
    forest
}

/// Leads each edge from `sources` to one of `entries` through a new header. Gives the new blocks, the header first.
fn dispatch(function: &mut Function, graph: &mut Graph, sources: &[Label], entries: &[Label]) -> Vec<Label> {
    let selector = function.merge(Type::I32);
    let mut onward: Vec<Edge> = entries
        .iter()
        .map(|&target| {
            let arguments = graph[target].parameters.iter().map(|&old| function.merge(function.ty(old))).collect();
            Edge { target, arguments }
        })
        .collect();
    let header = graph.next_key();
    for &source in sources {
        for edge in graph[source].exit.edges_mut() {
            let Some(chosen) = entries.iter().position(|&entry| entry == edge.target) else { continue };
            let mut arguments = vec![function.constant(Type::I32, chosen as u64)];
            for (index, way) in onward.iter().enumerate() {
                let unused = way.arguments.iter().map(|&value| function.undefined(function.ty(value)));
                if index == chosen { arguments.extend(&edge.arguments) } else { arguments.extend(unused) }
            }
            *edge = Edge { target: header, arguments };
        }
    }
    let parameters: Vec<Value> =
        std::iter::once(selector).chain(onward.iter().flat_map(|edge| edge.arguments.iter().copied())).collect();
    let mut last = onward.pop();
    let tests = onward.len();
    let mut added = Vec::new();
    for (index, edge) in onward.into_iter().enumerate() {
        let mut builder = Builder::new(function);
        builder.position = graph[edge.target].position;
        let chosen = builder.with_constant(Op::Eq, selector, index as u64);
        let next_test = Edge { target: Label::from_u32(graph.next_key().as_u32() + 1), arguments: Vec::new() };
        let exit = Exit::Branch(chosen, [edge, last.take_if(|_| index + 1 == tests).unwrap_or(next_test)]);
        let Builder { nodes, position, .. } = builder;
        added.push(graph.push(BasicBlock { parameters: Vec::new(), nodes, exit, position }));
    }
    graph[header].parameters = parameters;
    added
}
