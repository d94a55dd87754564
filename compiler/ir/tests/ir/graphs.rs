//! The structuriser, on random graphs, against a direct walk of the graph.

use cruller_ir::{
    BasicBlock, Builder, Dim, Edge, EntityRef, Exit, Function, Graph, Label, Leaf, Node, Op, Position, SecondaryMap,
    Space, System, Type, Value, eval, structurise,
};
use fastrand::Rng;
use petgraph::algo::dominators::simple_fast;

use crate::launch::{ROW, Setup};
use crate::{seeds, verify};

/// After this many blocks a work-item only goes forwards. With the most blocks of a graph, that fits in its row.
const FUEL: u64 = 40;
const MOST_BLOCKS: usize = 20;

/// For each block, where it may go: first anywhere, then forwards. Any graph that can end has such a numbering.
fn topology(rng: &mut Rng) -> Vec<Vec<usize>> {
    let count = rng.usize(2..=MOST_BLOCKS);
    let reach = rng.usize(1..=count);
    let targets = |from: usize| match rng.u8(..12) {
        _ if from + 1 == count => vec![],
        0 if from > 0 => vec![],
        1..4 => vec![rng.usize(from + 1..count.min(from + 1 + reach))],
        _ => vec![
            rng.usize(from.saturating_sub(reach).max(1)..count.min(from + 2 + reach)),
            rng.usize(from + 1..count.min(from + 1 + reach)),
        ],
    };
    (0..count).map(targets).collect()
}

/// Each block counts a step in the work-item's row, and records a mix of the values that dominate it. Also tells
/// whether the graph is irreducible.
fn random_graph(rng: &mut Rng, function: &mut Function) -> (Graph, bool) {
    let targets = topology(rng);
    let edges = targets.iter().zip(0..).flat_map(|(targets, from)| targets.iter().map(move |&to| (from, to as u32)));
    let mut shape = petgraph::Graph::<(), ()>::from_edges(edges);
    let dominators = simple_fast(&shape, 0.into());
    let dominators_of = |block: usize| dominators.dominators((block as u32).into()).into_iter().flatten();

    let mut graph = Graph::new();
    let mut defined = Vec::new();
    for index in 0..targets.len() {
        let parameters: Vec<Value> = (0..rng.usize(..3).min(index)).map(|_| function.merge(Type::I32)).collect();
        let position = Position { file: 0, line: index as u32 + 1, column: 1 };
        graph.push(BasicBlock { parameters: parameters.clone(), position, ..Default::default() });
        defined.push(parameters);
    }
    // A dominator may come later in the numbering, so blocks are filled by their depth in the dominator tree.
    let mut order: Vec<usize> = (0..targets.len()).collect();
    order.sort_by_key(|&block| dominators_of(block).count());
    for index in order {
        let mut visible: Vec<Value> = dominators_of(index).flat_map(|node| defined[node.index()].clone()).collect();
        visible.push(function.leaf(Type::I32, Leaf::System(System::GlobalId(Dim::X))));
        defined[index].push(fill(rng, function, &mut graph, Label::new(index), &targets[index], visible));
    }
    shape.retain_edges(|shape, edge| {
        let (from, to) = shape.edge_endpoints(edge).unwrap();
        dominators.dominators(from).is_some_and(|mut above| above.all(|node| node != to))
    });
    (graph, petgraph::algo::is_cyclic_directed(&shape))
}

/// Writes a block, and gives the value that it defines for others.
fn fill(
    rng: &mut Rng,
    function: &mut Function,
    graph: &mut Graph,
    label: Label,
    targets: &[usize],
    mut visible: Vec<Value>,
) -> Value {
    let mut builder = Builder::new(function);
    builder.position = graph[label].position;
    let id = builder.leaf(Type::I32, Leaf::System(System::GlobalId(Dim::X)));
    let buffer = builder.leaf(Type::Ptr(Space::Global), Leaf::Argument { index: 0, offset: 0 });
    let (offset, one) = (builder.with_constant(Op::Mul, id, ROW), builder.constant(Type::I32, 1));
    let row = builder.pure(Op::PtrAdd, &[buffer, offset]);
    if label.index() == 0 {
        builder.store(row, &[one], 4);
    }
    let count = builder.append(Op::AtomicAdd, &[row, one], &[Type::I32]);
    builder[count].align = 4;
    let step = builder[count].results[0];
    let mixed = (0..2).fold(step, |mixed, _| {
        let sum = builder.pure(Op::Add, &[mixed, visible[rng.usize(..visible.len())]]);
        builder.with_constant(Op::Mul, sum, rng.u64(..) | 1)
    });
    let offset = builder.with_constant(Op::Mul, step, 4);
    let place = builder.pure(Op::PtrAdd, &[row, offset]);
    builder.store(place, &[mixed], 4);
    visible.extend([mixed, step]);

    let (coin, fuel) = (builder.constant(Type::I32, rng.u64(1 << 30..3 << 30)), builder.constant(Type::I32, FUEL));
    let tests = [builder.pure(Op::Ult, &[mixed, coin]), builder.pure(Op::Ult, &[step, fuel])];
    let (condition, is_swapped) = (builder.pure(Op::And, &tests), rng.bool());
    let mut edge = |target: usize| {
        let target = Label::new(target);
        Edge {
            target,
            arguments: graph[target].parameters.iter().map(|_| visible[rng.usize(..visible.len())]).collect(),
        }
    };
    let exit = match *targets {
        [only] => Exit::Jump(edge(only)),
        [any, forwards] if is_swapped => Exit::Branch(builder.not(condition), [edge(forwards), edge(any)]),
        [any, forwards] => Exit::Branch(condition, [edge(any), edge(forwards)]),
        _ => Exit::Return,
    };
    (graph[label].nodes, graph[label].exit) = (builder.nodes, exit);
    mixed
}

/// Runs one work-item on a buffer at address 0.
fn walk(function: &Function, graph: &Graph, id: u64, buffer: &mut [u8]) {
    let mut values = SecondaryMap::<Value, u64>::new();
    for value in function.values() {
        let is_id = matches!(function.as_leaf(value), Some(Leaf::System(_)));
        values[value] = function.as_constant(value).unwrap_or(if is_id { id } else { 0 });
    }
    let (words, mut label) = (buffer.as_chunks_mut::<4>().0, Label::new(0));
    loop {
        for node in &graph[label].nodes {
            let Node::Inst(inst) = node else { unreachable!("the blocks are straight") };
            let data = &function[*inst];
            let operands: Vec<u64> = data.operands.iter().map(|&operand| values[operand]).collect();
            let mut exchange = |new: &dyn Fn(u32) -> u32| {
                let old = u32::from_le_bytes(words[operands[0] as usize / 4]);
                words[operands[0] as usize / 4] = new(old).to_le_bytes();
                u64::from(old)
            };
            let bits = match data.op {
                Op::Store => exchange(&|_| operands[1] as u32),
                Op::AtomicAdd => exchange(&|old| old + operands[1] as u32),
                Op::PtrAdd => operands[0] + operands[1],
                op => eval::pure(op, &operands, 32, function.bits(data.results[0])).unwrap(),
            };
            data.results.iter().for_each(|&result| values[result] = bits);
        }
        let edge = match &graph[label].exit {
            Exit::Return => return,
            Exit::Jump(edge) => edge,
            Exit::Branch(condition, edges) => &edges[usize::from(values[*condition] == 0)],
        };
        let arguments: Vec<u64> = edge.arguments.iter().map(|&argument| values[argument]).collect();
        label = edge.target;
        graph[label].parameters.iter().zip(arguments).for_each(|(&parameter, bits)| values[parameter] = bits);
    }
}

#[test]
fn the_tree_does_what_the_graph_does() {
    let (mut irreducible, [untouched, _]) = (0, Setup::PLAIN.run(&Function::new("empty", 64)));
    for seed in seeds(1500) {
        let mut function = Function::new("graph", 64);
        let (graph, is_irreducible) = random_graph(&mut Rng::with_seed(seed), &mut function);
        irreducible += u64::from(is_irreducible);
        let mut expected = untouched.clone();
        (0..Setup::PLAIN.global_size[0]).for_each(|id| walk(&function, &graph, id, &mut expected));

        structurise(&mut function, graph.clone());
        verify(&function);
        assert!(Setup::PLAIN.run(&function)[0] == expected, "seed {seed}\n{graph:?}\n{function}");
        let has_place = crate::passes::positions(&function).iter().all(|position| position.line != 0);
        assert!(has_place, "seed {seed}: a node has no position\n{function}");
        let insts = function.body.insts().into_iter().map(|inst| &function[inst]);
        let mut counters: Vec<u32> = insts.filter(|data| data.op.is_atomic()).map(|data| data.position.line).collect();
        counters.sort_unstable();
        assert!(counters.is_sorted_by(|a, b| a < b), "seed {seed}: a block was copied\n{function}");
    }
    assert!(irreducible > seeds(1500).end / 10, "only {irreducible} graphs were irreducible");
}
