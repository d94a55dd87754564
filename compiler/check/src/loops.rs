//! Ends a loop when an access that decides it has failed. A search that has run off its buffer would otherwise read
//! zeros for ever, and its fault would never be reported.

use cruller_ir::{Block, Builder, EntitySet, Function, Node, Op, SecondaryMap, Value, Values};

use crate::accesses::Guards;

pub fn end_on_faults(function: &mut Function, guards: &Guards) {
    let mut body = std::mem::take(&mut function.body);
    visit(function, &body.decision_sources(), guards, &mut body);
    function.body = body;
}

fn visit(function: &mut Function, sources: &SecondaryMap<Value, Values>, guards: &Guards, block: &mut Block) {
    for node in &mut block.nodes {
        if let Node::Loop(node) = node {
            let deciders = node.deciders(function, sources);
            if deciders.iter().any(|value| guards[value].is_some()) {
                node.repeat = all_passed(function, guards, &deciders, &mut node.body, node.repeat);
            }
        }
        node.blocks_mut().iter_mut().for_each(|inner| visit(function, sources, guards, inner));
    }
}

/// Adds to the end of a block the conjunction of `first` and the guards of those `deciders` that it has met.
fn all_passed(
    function: &mut Function,
    guards: &Guards,
    deciders: &EntitySet<Value>,
    block: &mut Block,
    first: Value,
) -> Value {
    let (mut builder, mut passed) = (Builder::new(function), first);
    let yes = builder.boolean(true);
    for node in &mut block.nodes {
        builder.position = node.position(&builder);
        let guard =
            node.results(&builder).iter().find_map(|&result| guards[result].filter(|_| deciders.contains(result)));
        let own = match node {
            _ if let Some(guard) = guard => guard,
            Node::Inst(_) => yes,
            Node::If(node) => {
                match node.arms.each_mut().map(|arm| all_passed(&mut builder, guards, deciders, arm, yes)) {
                    arms if arms == [yes; 2] => yes,
                    arms => node.add_result(&mut builder, arms),
                }
            }
            Node::Loop(node) => match all_passed(&mut builder, guards, deciders, &mut node.body, yes) {
                last if last == yes => yes,
                last => node.add_result(&mut builder, last),
            },
        };
        passed = builder.pure(Op::And, &[passed, own]);
    }
    block.nodes.extend(builder.nodes);
    passed
}
